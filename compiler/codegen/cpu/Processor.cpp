#include "compiler/codegen/cpu/Processor.h"

#include "runtime/support/Levels.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

namespace evoc::codegen {

Expected<Processor> findProcessor(const std::string &name) {
  const bool isNative = name.empty() || name == "native";
  if (name == "aarch64" || (isNative && baselineLevel == "aarch64"))
    return Processor{"aarch64", "generic"};
  if (isNative)
    return Processor{hostSupports("x86-64-v4") ? "x86-64-v4" : "x86-64-v3",
                     llvm::sys::getHostCPUName().str()};
  if (llvm::X86::parseArchX86(name, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return badInput("--cpu {}: there is no such processor; give x86-64-v3 for AVX2, x86-64-v4 for "
                    "AVX-512, aarch64, or a name such as znver4",
                    name);
  llvm::SmallVector<llvm::StringRef> features;
  llvm::X86::getFeaturesForCPU(name, features);
  if (!llvm::is_contained(features, "avx2") || !llvm::is_contained(features, "fma"))
    return badInput("--cpu {}: that processor is too old; evoc needs x86-64-v3 (AVX2 and FMA)",
                    name);
  return Processor{llvm::is_contained(features, "avx512vl") ? "x86-64-v4" : "x86-64-v3", name};
}

} // namespace evoc::codegen
