// Builds evo ops at one location, working out their types.
#ifndef EVOC_DIALECTS_EVO_GRAPHBUILDER_H
#define EVOC_DIALECTS_EVO_GRAPHBUILDER_H

#include "dialects/evo/EvoOps.h"

namespace evoc::evo {

/// The parts of an evo.view.
struct ViewMap {
  Shape shape, axes, offsets, strides;

  static ViewMap identity(llvm::ArrayRef<int64_t> shape);
  static ViewMap of(ViewOp view);
  /// Says how the source's next axis is read.
  void read(int64_t axis, int64_t offset = 0, int64_t stride = 1);
  bool operator==(const ViewMap &) const = default;
};

class GraphBuilder {
public:
  GraphBuilder(mlir::OpBuilder &builder, mlir::Location location)
      : builder(builder), location(location) {}

  mlir::Value constant(mlir::DenseElementsAttr value);
  /// A scalar of any type, which must hold the value.
  mlir::Value number(mlir::Type element, double value);
  /// What changes no sum, product, least or greatest element of that type.
  mlir::Value identity(Reduction kind, mlir::Type element);
  mlir::Value intConstant(int64_t value);
  mlir::Value boolConstant(bool value);
  mlir::Value iota(llvm::ArrayRef<int64_t> shape, int64_t axis);
  /// `shape` is that of one key's draw.
  mlir::Value random(Distribution distribution, mlir::Type element, mlir::Value key,
                     mlir::Value generation, uint32_t site, llvm::ArrayRef<int64_t> shape);

  /// The inputs that are not scalars must share one shape.
  mlir::Value apply(Fn fn, mlir::ValueRange inputs);
  mlir::Value apply(Fn fn, mlir::Value x, int64_t y) { return apply(fn, {x, intConstant(y)}); }
  mlir::Value reduce(Reduction kind, mlir::Value source, int64_t axis);
  /// A scalar: whether any element of a tensor of bools is true.
  mlir::Value any(mlir::Value flags);
  /// Between any two types, but not to bool.
  mlir::Value convert(mlir::Value source, mlir::Type element);
  mlir::Value scan(mlir::Value source);
  mlir::Value sort(mlir::Value source);
  mlir::Value dot(mlir::Value left, mlir::Value right);
  mlir::Value topk(mlir::Value scores, int64_t k, bool largest);

  /// A view of a view becomes one view, and a view that changes nothing is left out.
  mlir::Value view(mlir::Value source, const ViewMap &map);
  /// By NumPy's rule, which the shapes must meet.
  mlir::Value broadcast(mlir::Value source, llvm::ArrayRef<int64_t> shape);
  mlir::Value slice(mlir::Value source, int64_t axis, int64_t first, int64_t count);
  /// Axis `i` of the result is axis `order[i]` of the source.
  mlir::Value transpose(mlir::Value source, llvm::ArrayRef<int64_t> order);
  /// Becomes a view where it only adds or drops axes of length 1.
  mlir::Value reshape(mlir::Value source, llvm::ArrayRef<int64_t> shape);
  mlir::Value concat(mlir::ValueRange pieces, int64_t axis);
  /// Lengthens an axis to `length`, with a scalar at its end.
  mlir::Value pad(mlir::Value source, int64_t axis, int64_t length, mlir::Value padding);
  /// Takes an axis to another place, and keeps the order of the rest.
  mlir::Value moveAxis(mlir::Value source, int64_t from, int64_t to);
  mlir::Value gather(mlir::Value source, mlir::ValueRange indices);
  mlir::Value scatter(Update kind, mlir::Value base, mlir::ValueRange indices, mlir::Value updates,
                      mlir::Value mask);
  mlir::Value materialize(mlir::Value source);

private:
  mlir::OpBuilder &builder;
  mlir::Location location;
};

} // namespace evoc::evo

#endif
