// Keeps LLVM's backends from changing the zeros and NaNs that a select gives.
#ifndef EVOC_COMPILER_CODEGEN_EXACTSELECTS_H
#define EVOC_COMPILER_CODEGEN_EXACTSELECTS_H

namespace llvm {
class Function;
} // namespace llvm

namespace evoc::codegen {

/// Instruction selection takes `x < y ? x : y` and its kin for the target's minimum or maximum,
/// which has rules of its own for -0 and for NaN. This hides every such select of floats from it.
/// x86's `minps` is defined as that select, and is still chosen later.
void hideMinimaAndMaxima(llvm::Function &function);

} // namespace evoc::codegen

#endif
