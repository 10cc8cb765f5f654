// Builds the scalar program of one row. Each op is made once, and outside every sweep that it does
// not depend on.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_ROWBUILDER_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_ROWBUILDER_H

#include "dialects/kernel/KernelOps.h"

#include <map>

namespace evoc::transforms {

class RowBuilder {
public:
  explicit RowBuilder(kernel::RowsOp rows);

  /// Given to the ops that are made.
  mlir::Location location;

  mlir::Value constant(mlir::TypedAttr value);
  /// In 32 bits if it fits.
  mlir::Value intConstant(int64_t value);
  static std::optional<int64_t> intValueOf(mlir::Value value);

  mlir::Value apply(evo::Fn fn, mlir::ValueRange inputs);
  mlir::Value convert(mlir::Value value, mlir::Type type);
  /// On two indices, in 64 bits if either has them.
  mlir::Value combine(evo::Fn fn, mlir::Value a, mlir::Value b);
  /// offset + stride * index, with constants folded. `bound` exceeds any result that matters.
  mlir::Value affine(mlir::Value index, int64_t offset, int64_t stride, int64_t bound);
  mlir::Value add(mlir::Value a, mlir::Value b);
  /// Null stands for true.
  mlir::Value both(mlir::Value a, mlir::Value b);

  /// Stays inside `scope`, outside which the buffer may hold something else.
  mlir::Value load(mlir::Value buffer, mlir::Value index, mlir::Value guard, bool ownRow,
                   mlir::Block *scope);
  mlir::Value draw(evo::RandomOp op, mlir::Value key, mlir::Value generation, mlir::Value row,
                   mlir::Value column);
  /// Left out if one with a lower number has already tested the same condition.
  void check(mlir::Value condition, uint32_t number);
  mlir::Value seed();
  mlir::Value generation();

  /// Ops with effects go in the innermost open block.
  mlir::OpBuilder innermost();
  mlir::Block *innermostBlock() const { return open.back(); }

  /// Opens a sweep inside the innermost block. `body` gets the index.
  void sweep(int64_t extent, bool isOrdered, llvm::function_ref<void(mlir::Value)> body);
  kernel::WhileOp repeat(mlir::Value flag, bool once, llvm::function_ref<void()> body);
  using Elements = llvm::SmallVector<mlir::Value, 2>;
  /// Reduces what `body` returns. It may use `inputs` and `scope`, and nothing deeper than those.
  mlir::Value reduce(evo::Reduction kind, int64_t extent, mlir::ValueRange inputs,
                     mlir::Block *scope, llvm::function_ref<Elements(mlir::Value)> body);

private:
  size_t depthOf(mlir::ValueRange values, mlir::Block *scope = nullptr) const;
  /// `kind` and `operands` identify the op that `create` makes.
  mlir::Value makeOnce(std::array<int64_t, 3> kind, mlir::ValueRange operands,
                       llvm::function_ref<mlir::Value(mlir::OpBuilder &)> create);
  kernel::SweepOp makeSweep(int64_t extent, llvm::ArrayRef<mlir::Attribute> reductions,
                            bool isOrdered, llvm::function_ref<Elements(mlir::Value)> body);

  /// The row's block, then those of the open sweeps and loops. Each joins its parent once it is
  /// complete.
  llvm::SmallVector<mlir::Block *> open;
  llvm::DenseMap<mlir::Value, kernel::CheckOp> checks;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  std::map<std::pair<std::array<int64_t, 3>, std::vector<const void *>>, mlir::Value> made;
};

} // namespace evoc::transforms

#endif
