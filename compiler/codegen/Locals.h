// A kernel.local that each thread or lane keeps for itself, in registers or on its stack.
#ifndef EVOC_COMPILER_CODEGEN_LOCALS_H
#define EVOC_COMPILER_CODEGEN_LOCALS_H

#include "compiler/codegen/Pack.h"

namespace evoc::codegen {

class PrivateLocal {
public:
  PrivateLocal() = default;
  /// `partType` is a vector for a copy in each lane. Bools are held as ints.
  PrivateLocal(PackBuilder &b, mlir::Type partType, size_t parts, int64_t count);

  /// Where `mask` is false the index may be anything.
  Pack load(const Pack &index, const Pack &mask) const;
  /// Where `mask` is false the index may be anything, and nothing changes.
  void store(const Pack &value, const Pack &index, const Pack &mask) const;

private:
  /// A vector of indices gives a vector of addresses.
  mlir::Value addressOf(size_t part, mlir::Value index) const;
  mlir::Value loadPart(mlir::Value address) const;

  PackBuilder *b = nullptr;
  mlir::Type partType;
  bool holdsBools = false;
  llvm::SmallVector<mlir::Value, 4> parts;
};

} // namespace evoc::codegen

#endif
