// What an evo op comes to by itself. No fold rearranges arithmetic on reals.
#include "dialects/evo/GraphBuilder.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace evoc::evo {

Operation *EvoDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                           Location loc) {
  return ConstantOp::create(builder, loc, type, cast<ElementsAttr>(value));
}

OpFoldResult ConstantOp::fold(FoldAdaptor /*adaptor*/) { return getValue(); }

OpFoldResult ApplyOp::fold(FoldAdaptor /*adaptor*/) {
  if (getFn() == Fn::Mul)
    for (unsigned one : {0, 1})
      if (Value other = getInputs()[1 - one];
          other.getType() == getType() && matchPattern(getInputs()[one], m_OneFloat()))
        return other;
  return {};
}

/// A view of a view becomes one view, and a view that changes nothing is left out.
OpFoldResult ViewOp::fold(FoldAdaptor /*adaptor*/) {
  const ViewMap own = ViewMap::of(*this);
  auto inner = getSource().getDefiningOp<ViewOp>();
  if (!inner)
    return own == ViewMap::identity(shapeOf(getSource())) ? getSource() : Value();
  ViewMap both{own.shape};
  for (auto [axis, offset, stride] :
       llvm::zip(inner.getAxes(), inner.getOffsets(), inner.getStrides())) {
    if (axis < 0)
      both.read(-1, offset);
    else
      both.read(own.axes[axis], offset + stride * own.offsets[axis], stride * own.strides[axis]);
  }
  getSourceMutable().assign(inner.getSource());
  setAxes(both.axes);
  setOffsets(both.offsets);
  setStrides(both.strides);
  const OpFoldResult further = fold(FoldAdaptor({}, *this));
  return further ? further : getResult();
}

} // namespace evoc::evo
