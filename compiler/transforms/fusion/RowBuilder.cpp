#include "compiler/transforms/fusion/RowBuilder.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {
namespace {

enum OpKind : int64_t { Apply, Draw, Seed, Generation };

} // namespace

RowBuilder::RowBuilder(kernel::RowsOp rows) : location(rows.getLoc()), open{rows.getBody()} {}

size_t RowBuilder::depthOf(ValueRange values, Block *scope) const {
  size_t depth = scope ? llvm::find(open, scope) - open.begin() : 0;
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
  Builder builder(location.getContext());
  return constant(
      builder.getIntegerAttr(builder.getIntegerType(llvm::isInt<32>(value) ? 32 : 64), value));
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

Value RowBuilder::convert(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().isInteger(32) && type.isInteger(64) && intValueOf(value))
    return constant(IntegerAttr::get(type, *intValueOf(value)));
  auto typeKey = reinterpret_cast<int64_t>(type.getAsOpaquePointer());
  return makeOnce({Apply, static_cast<int64_t>(Fn::Convert), typeKey}, value,
                  [&](OpBuilder &builder) {
                    return kernel::ApplyOp::create(builder, location, type, Fn::Convert, value);
                  });
}

Value RowBuilder::combine(Fn fn, Value a, Value b) {
  Type type = (a.getType().isInteger(64) ? a : b).getType();
  a = convert(a, type);
  return apply(fn, {a, convert(b, type)});
}

Value RowBuilder::add(Value a, Value b) {
  if (intValueOf(a) && intValueOf(b))
    return intConstant(*intValueOf(a) + *intValueOf(b));
  if (intValueOf(a) == 0)
    return b;
  return intValueOf(b) == 0 ? a : combine(Fn::Add, a, b);
}

Value RowBuilder::affine(Value index, int64_t offset, int64_t stride, int64_t bound) {
  Type wide = IntegerType::get(location.getContext(), 64);
  if (std::optional<int64_t> known = intValueOf(index))
    index = intConstant(offset + stride * *known);
  if (bound > longestAxis)
    index = convert(index, wide);
  if (intValueOf(index))
    return index;
  return add(stride == 1 ? index : combine(Fn::Mul, index, intConstant(stride)),
             intConstant(offset));
}

Value RowBuilder::both(Value a, Value b) {
  if (!a || a == b)
    return b;
  return b ? apply(Fn::And, {a, b}) : a;
}

Value RowBuilder::load(Value buffer, Value index, Value guard, bool ownRow, Block *scope) {
  OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(open[depthOf({buffer, index, guard ? guard : index}, scope)]);
  return kernel::LoadOp::create(builder, location, elementTypeOf(buffer), buffer, index, guard,
                                ownRow);
}

Value RowBuilder::draw(evo::RandomOp op, Value key, Value generation, Value row, Value column) {
  int64_t kind = 2 * static_cast<int64_t>(op.getDistribution()) + elementTypeOf(op).isF64();
  return makeOnce(
      {Draw, kind, op.getSite()}, {key, generation, row, column}, [&](OpBuilder &builder) {
        return kernel::DrawOp::create(builder, location, elementTypeOf(op), op.getDistribution(),
                                      key, generation, row, column, op.getSite());
      });
}

void RowBuilder::check(Value condition, uint32_t number) {
  kernel::CheckOp &last = checks[condition];
  if (last && last.getNumber() <= number && llvm::is_contained(open, last->getBlock()))
    return;
  OpBuilder builder = innermost();
  last = kernel::CheckOp::create(builder, location, condition, number);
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
                                      bool isOrdered, function_ref<Elements(Value)> body) {
  Location here = location;
  OpBuilder builder(here.getContext());
  Region region;
  open.push_back(&region.emplaceBlock());
  Elements yielded = body(open.back()->addArgument(builder.getI32Type(), here));
  builder.setInsertionPointToEnd(open.pop_back_val());
  kernel::YieldOp::create(builder, here, yielded);
  builder.setInsertionPointToEnd(open.back());
  auto sweep = kernel::SweepOp::create(builder, here, ValueRange(yielded).take_front().getTypes(),
                                       extent, builder.getArrayAttr(reductions), isOrdered);
  sweep.getBodyRegion().takeBody(region);
  return sweep;
}

void RowBuilder::sweep(int64_t extent, bool isOrdered, function_ref<void(Value)> body) {
  if (extent == 1)
    return body(intConstant(0));
  makeSweep(extent, {}, isOrdered, [&](Value index) {
    body(index);
    return Elements();
  });
}

kernel::WhileOp RowBuilder::repeat(Value flag, bool once, function_ref<void()> body) {
  Location here = location;
  Region region;
  open.push_back(&region.emplaceBlock());
  body();
  open.pop_back();
  OpBuilder builder = innermost();
  auto loop = kernel::WhileOp::create(builder, here, flag, once);
  loop.getBodyRegion().takeBody(region);
  return loop;
}

Value RowBuilder::reduce(evo::Reduction kind, int64_t extent, ValueRange inputs, Block *scope,
                         function_ref<Elements(Value)> body) {
  if (extent == 1) {
    Elements only = body(intConstant(0));
    return kind == evo::Reduction::Dot ? apply(Fn::Mul, only) : only.front();
  }
  llvm::SaveAndRestore restore(open);
  open.truncate(depthOf(inputs, scope) + 1);
  return makeSweep(extent, {evo::ReductionAttr::get(location.getContext(), kind)}, false, body)
      .getResult(0);
}

} // namespace evoc::transforms
