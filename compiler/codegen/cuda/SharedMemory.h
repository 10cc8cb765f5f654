// The shared memory of one entry of the PTX.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_SHAREDMEMORY_H
#define EVOC_COMPILER_CODEGEN_CUDA_SHAREDMEMORY_H

#include "compiler/codegen/Pack.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

namespace evoc::codegen {

class SharedMemory {
public:
  /// The names of its arrays begin with `name`, which must be new to the module.
  SharedMemory(PackBuilder &b, std::string name) : b(b), name(std::move(name)) {}

  /// Aligned for any access. It is an array of its own, which ptxas can tell from the others,
  /// unless `reuse` has been called.
  mlir::Value take(int64_t bytes);
  /// From now on, what is taken shares its place with what was taken after an earlier call.
  void reuse();
  /// What the launch adds to all that.
  mlir::Value dynamicPart();

private:
  mlir::LLVM::GlobalOp addArray(int64_t bytes, mlir::LLVM::Linkage linkage);

  PackBuilder &b;
  std::string name;
  int arrays = 0;
  mlir::LLVM::GlobalOp pool;
  int64_t poolBytes = 0;
  std::optional<int64_t> usedBytes;
};

} // namespace evoc::codegen

#endif
