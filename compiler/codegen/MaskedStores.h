// Rewrites the stores whose masks are constant.
#ifndef EVOC_COMPILER_CODEGEN_MASKEDSTORES_H
#define EVOC_COMPILER_CODEGEN_MASKEDSTORES_H

namespace llvm {
class Function;
} // namespace llvm

namespace evoc::codegen {

/// A row's tail becomes plain stores, since a load of the next row would wait for a masked one.
///
/// Any other mask is left with lanes in pairs only, so that no part of it has a single lane. LLVM
/// 22 turns such a part into a scalar store, and forgets a truncation that it has folded into it:
/// an int stored as 16 bits overwrites its neighbour.
void splitMaskedStores(llvm::Function &function);

} // namespace evoc::codegen

#endif
