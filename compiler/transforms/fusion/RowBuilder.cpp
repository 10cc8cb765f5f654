#include "compiler/transforms/fusion/RowBuilder.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {
namespace {

enum OpKind : int64_t { Apply, Load, Draw, Seed, Generation };

} // namespace

RowBuilder::RowBuilder(kernel::RowsOp rows) : location(rows.getLoc()), open{rows.getBody()} {}

size_t RowBuilder::depthOf(ValueRange values) const {
  size_t depth = 0;
  for (Value value : values)
    if (const auto *found = llvm::find(open, value.getParentBlock()); found != open.end())
      depth = std::max<size_t>(depth, found - open.begin());
  return depth;
}

OpBuilder RowBuilder::innermost() {
  OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(open.back());
  return builder;
}

Value RowBuilder::makeOnce(std::array<int64_t, 3> kind, ValueRange operands,
                           function_ref<Value(OpBuilder &)> create) {
  std::vector<const void *> identities;
  for (Value operand : operands)
    identities.push_back(operand.getAsOpaquePointer());
  Value &value = made[{kind, identities}];
  if (!value) {
    OpBuilder builder(location.getContext());
    builder.setInsertionPointToEnd(open[depthOf(operands)]);
    value = create(builder);
  }
  return value;
}

Value RowBuilder::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    OpBuilder builder = OpBuilder::atBlockEnd(open.front());
    known = arith::ConstantOp::create(builder, builder.getUnknownLoc(), value);
  }
  return known;
}

Value RowBuilder::intConstant(int64_t value) {
  return constant(Builder(location.getContext()).getI32IntegerAttr(static_cast<int32_t>(value)));
}

std::optional<int64_t> RowBuilder::intValueOf(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return std::nullopt;
  return cast<IntegerAttr>(constant.getValue()).getInt();
}

Value RowBuilder::apply(Fn fn, ValueRange inputs) {
  return makeOnce({Apply, static_cast<int64_t>(fn)}, inputs, [&](OpBuilder &builder) {
    return kernel::ApplyOp::create(builder, location, evo::resultTypeOf(fn, inputs.getTypes()), fn,
                                   inputs);
  });
}

Value RowBuilder::add(Value a, Value b) {
  if (intValueOf(a) && intValueOf(b))
    return intConstant(*intValueOf(a) + *intValueOf(b));
  if (intValueOf(a) == 0)
    return b;
  return intValueOf(b) == 0 ? a : apply(Fn::Add, {a, b});
}

Value RowBuilder::affine(Value index, int64_t offset, int64_t stride) {
  if (std::optional<int64_t> known = intValueOf(index))
    return intConstant(offset + stride * *known);
  return add(stride == 1 ? index : apply(Fn::Mul, {index, intConstant(stride)}),
             intConstant(offset));
}

Value RowBuilder::both(Value a, Value b) {
  if (!a || a == b)
    return b;
  return b ? apply(Fn::And, {a, b}) : a;
}

Value RowBuilder::load(Value buffer, Value index, Value guard, bool ownRow) {
  SmallVector<Value> operands{buffer, index};
  if (guard)
    operands.push_back(guard);
  return makeOnce({Load, ownRow}, operands, [&](OpBuilder &builder) {
    return kernel::LoadOp::create(builder, location, elementTypeOf(buffer), buffer, index, guard,
                                  ownRow);
  });
}

Value RowBuilder::draw(evo::RandomOp op, Value key, Value generation, Value row, Value column) {
  return makeOnce({Draw, static_cast<int64_t>(op.getDistribution()), op.getSite()},
                  {key, generation, row, column}, [&](OpBuilder &builder) {
                    return kernel::DrawOp::create(builder, location, elementTypeOf(op),
                                                  op.getDistribution(), key, generation, row,
                                                  column, op.getSite());
                  });
}

Value RowBuilder::seed() {
  return makeOnce({Seed}, {}, [](OpBuilder &builder) {
    return kernel::SeedOp::create(builder, builder.getUnknownLoc(), builder.getI64Type());
  });
}

Value RowBuilder::generation() {
  return makeOnce({Generation}, {}, [](OpBuilder &builder) {
    return kernel::GenerationOp::create(builder, builder.getUnknownLoc(), builder.getI32Type());
  });
}

kernel::SweepOp RowBuilder::makeSweep(int64_t extent, ArrayRef<Attribute> reductions,
                                      function_ref<Value(Value)> body) {
  Location here = location;
  OpBuilder builder(here.getContext());
  Region region;
  open.push_back(&region.emplaceBlock());
  Value element = body(open.back()->addArgument(builder.getI32Type(), here));
  SmallVector<Value> yielded(reductions.size(), element);
  builder.setInsertionPointToEnd(open.pop_back_val());
  kernel::YieldOp::create(builder, here, yielded);

  builder.setInsertionPointToEnd(open.back());
  auto sweep = kernel::SweepOp::create(builder, here, ValueRange(yielded).getTypes(), extent,
                                       builder.getArrayAttr(reductions));
  sweep.getBodyRegion().takeBody(region);
  return sweep;
}

void RowBuilder::sweep(int64_t extent, function_ref<void(Value)> body) {
  if (extent == 1)
    return body(intConstant(0));
  makeSweep(extent, {}, [&](Value index) {
    body(index);
    return Value();
  });
}

Value RowBuilder::reduce(evo::Reduction kind, int64_t extent, ValueRange inputs,
                         function_ref<Value(Value)> body) {
  if (extent == 1)
    return body(intConstant(0));
  llvm::SaveAndRestore restore(open);
  open.truncate(depthOf(inputs) + 1);
  return makeSweep(extent, {evo::ReductionAttr::get(location.getContext(), kind)}, body)
      .getResult(0);
}

} // namespace evoc::transforms
