// Counts where in the generated code threads are found, at even intervals.
#ifndef EVOC_RUNTIME_CPU_CODESAMPLER_H
#define EVOC_RUNTIME_CPU_CODESAMPLER_H

#include <atomic>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace evoc {

/// Each thread has a timer of its own, which sends it SIGPROF. It runs on the wall clock, since the
/// clocks of processor time tick too seldom for a short run.
class CodeSampler {
public:
  /// Takes SIGPROF over, for good.
  explicit CodeSampler(std::span<const std::byte> code);

  /// Samples the calling thread until it calls `rest` or ends, one of which must come before the
  /// sampler's own end. A thread that can get no timer gives no samples.
  void watch();
  /// To be called before the thread runs code of others, whose system calls a signal would cut
  /// short.
  static void rest();

  /// By offset in the code.
  std::map<uint64_t, uint64_t> samples() const;

private:
  class Timer;

  uintptr_t firstAddress;
  /// One for each byte.
  std::vector<std::atomic<uint32_t>> counts;
};

} // namespace evoc

#endif
