// Cuts a very long function into pieces. Many passes of LLVM's code generator take time in the
// square of a function's length, or of a block's.
#ifndef EVOC_COMPILER_CODEGEN_OUTLINING_H
#define EVOC_COMPILER_CODEGEN_OUTLINING_H

#include <string_view>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace evoc::codegen {

/// A piece follows its function in the module, and has its name, then this, then a number.
constexpr std::string_view pieceMark = ".piece";

/// Needs the blocks in the order of structured code, with each loop in one stretch. Guarantees that
/// a function of usual length is left alone, and that a loop which fits in a piece is not cut.
void outlineLongFunctions(llvm::Module &module);

/// Keeps the schedulers from comparing every store of a long block with every other access.
void fenceLongBlocks(llvm::Function &function);

} // namespace evoc::codegen

#endif
