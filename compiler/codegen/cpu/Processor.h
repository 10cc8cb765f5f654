// Which processor to write code for.
#ifndef EVOC_COMPILER_CODEGEN_CPU_PROCESSOR_H
#define EVOC_COMPILER_CODEGEN_CPU_PROCESSOR_H

#include "runtime/support/Error.h"

namespace evoc::codegen {

struct Processor {
  /// A CpuCode::level. No instruction beyond it is used.
  std::string level;
  /// LLVM's name of the processor that the instructions are ordered for.
  std::string tuning;
  /// Of 32 bits, in a vector. On AArch64 that is two registers.
  int64_t lanes = level == "x86-64-v4" ? 16 : 8;
  /// Whether a sweep that draws takes twice the usual vectors at a time. Two chains of Philox leave
  /// Intel's AVX-512 units waiting on latency. AVX2 has half the registers, and gains little; Zen
  /// has been timed only with two.
  bool doublesDraws = level == "x86-64-v4" && !tuning.starts_with("znver");
};

/// `name` is that of --cpu: a level, one of LLVM's names, or "native" or nothing for this machine.
Expected<Processor> findProcessor(const std::string &name);

} // namespace evoc::codegen

#endif
