#include "compiler/codegen/Pack.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace evoc::codegen {

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

Type Pack::elementType() const { return getElementTypeOrSelf(parts.front()); }
bool Pack::hasVectors() const { return llvm::any_of(parts, isVector); }

Type machineTypeOf(Type element) {
  return element.isF16() || element.isBF16() ? IntegerType::get(element.getContext(), 16) : element;
}

bool isAlways(Value mask) { return matchPattern(mask, m_One()); }

Type PackBuilder::withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? VectorType::get(vector.getShape(), element) : element;
}

Value PackBuilder::constant(TypedAttr value) {
  if (Type type = machineTypeOf(value.getType()); type != value.getType())
    value = getIntegerAttr(type, cast<FloatAttr>(value).getValue().bitcastToAPInt());
  return arith::ConstantOp::create(*this, value);
}

static APInt wrapTo(unsigned bits, int64_t value) { return APInt(64, value).trunc(bits); }

Value PackBuilder::integer(int64_t value, unsigned bits) {
  return constant(getIntegerAttr(getIntegerType(bits), wrapTo(bits, value)));
}

Value PackBuilder::integers(int64_t lanes, unsigned bits, function_ref<int64_t(int64_t)> lane) {
  auto values =
      llvm::map_to_vector(llvm::seq(lanes), [&](int64_t i) { return wrapTo(bits, lane(i)); });
  return constant(DenseElementsAttr::get(VectorType::get(lanes, getIntegerType(bits)), values));
}

Value PackBuilder::splat(Value value, Type like) {
  if (isVector(value) || !isa<VectorType>(like))
    return value;
  auto type = cast<VectorType>(withElement(like, value.getType()));
  if (Attribute known; matchPattern(value, m_Constant(&known)))
    return arith::ConstantOp::create(*this, DenseElementsAttr::get(type, known));
  // MLIR 21 has no direct lowering of vector.broadcast.
  Value first =
      LLVM::InsertElementOp::create(*this, LLVM::PoisonOp::create(*this, type), value, integer(0));
  return shuffle(first, first, type.getNumElements(), [](int64_t) { return 0; });
}

Value PackBuilder::shuffle(Value low, Value high, int64_t lanes,
                           function_ref<int64_t(int64_t)> source) {
  return vector::ShuffleOp::create(*this, low, high, llvm::map_to_vector(llvm::seq(lanes), source));
}

Pack PackBuilder::map(ArrayRef<Pack> operands, function_ref<Value(ValueRange)> make) {
  size_t count = 1;
  for (const Pack &operand : operands)
    count = std::max(count, operand.parts.size());
  Pack result;
  SmallVector<Value> previous;
  llvm::SmallDenseMap<Value, Value> splats;
  for (size_t part = 0; part < count; ++part) {
    auto inputs = llvm::map_to_vector(operands, [&](const Pack &each) { return each[part]; });
    if (llvm::equal(inputs, previous)) {
      result.parts.push_back(result.parts.back());
      continue;
    }
    previous.assign(inputs);
    if (const Value *vector = llvm::find_if(previous, isVector); vector != previous.end()) {
      for (Value &input : inputs) {
        Value &wide = splats[input];
        input = wide = wide ? wide : splat(input, vector->getType());
      }
    }
    result.parts.push_back(make(inputs));
  }
  return result;
}

Pack PackBuilder::compare(arith::CmpIPredicate predicate, const Pack &x, const Pack &y) {
  return map({x, y},
             [&](ValueRange in) { return createOrFold<arith::CmpIOp>(predicate, in[0], in[1]); });
}

Pack PackBuilder::compare(arith::CmpFPredicate predicate, const Pack &x, const Pack &y) {
  return map({x, y},
             [&](ValueRange in) { return createOrFold<arith::CmpFOp>(predicate, in[0], in[1]); });
}

Pack PackBuilder::select(const Pack &mask, const Pack &ifSet, const Pack &ifClear) {
  return map({mask, ifSet, ifClear},
             [&](ValueRange in) { return createOrFold<arith::SelectOp>(in[0], in[1], in[2]); });
}

Pack PackBuilder::intrinsic(StringRef name, ArrayRef<Pack> operands) {
  return map(operands, [&](ValueRange in) {
    return LLVM::CallIntrinsicOp::create(*this, in[0].getType(), getStringAttr(name), in)
        .getResult(0);
  });
}

Value PackBuilder::any(const Pack &mask) {
  Value joined = mask[0];
  for (Value part : llvm::drop_begin(mask.parts))
    joined = make<arith::OrIOp>(joined, part)[0];
  if (!isVector(joined))
    return joined;
  unsigned lanes = cast<VectorType>(joined.getType()).getNumElements();
  Value bits = LLVM::BitcastOp::create(*this, getIntegerType(lanes), joined);
  return compare(arith::CmpIPredicate::ne, bits, integer(0, lanes))[0];
}

Value PackBuilder::seldom(Value condition) {
  if (matchPattern(condition, m_Constant()))
    return condition;
  return LLVM::ExpectOp::create(*this, condition, zero(getI1Type()));
}

void PackBuilder::ifThen(Value condition, function_ref<void()> body) {
  if (isAlways(condition))
    return body();
  if (matchPattern(condition, m_Zero()))
    return;
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard restore(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Pack PackBuilder::ifElse(Value condition, function_ref<Pack()> body, const Pack &fallback) {
  if (isAlways(condition))
    return body();
  auto branch = scf::IfOp::create(*this, ValueRange(fallback.parts).getTypes(), condition,
                                  /*withElseRegion=*/true);
  InsertionGuard restore(*this);
  setInsertionPointToEnd(branch.thenBlock());
  Pack taken = body();
  scf::YieldOp::create(*this, taken.parts);
  setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(*this, fallback.parts);
  Pack result;
  llvm::append_range(result.parts, branch.getResults());
  return result;
}

void PackBuilder::loop(Value first, Value end, function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(*this, first, end, integer(1));
  InsertionGuard restore(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  body(loop.getInductionVar());
}

void PackBuilder::repeat(function_ref<Value()> body) {
  auto loop = scf::WhileOp::create(*this, TypeRange(), ValueRange());
  InsertionGuard restore(*this);
  createBlock(&loop.getAfter());
  scf::YieldOp::create(*this);
  createBlock(&loop.getBefore());
  Value again = body();
  scf::ConditionOp::create(*this, again, ValueRange());
}

Operation *PackBuilder::currentFunction() {
  Operation *op = getInsertionBlock()->getParentOp();
  return isa<FunctionOpInterface>(op) ? op : op->getParentOfType<FunctionOpInterface>();
}

Value PackBuilder::allocate(Type type, int64_t count) {
  InsertionGuard restore(*this);
  setInsertionPointToStart(&currentFunction()->getRegion(0).front());
  return LLVM::AllocaOp::create(*this, getType<LLVM::LLVMPointerType>(), type, integer(count),
                                /*alignment=*/isa<VectorType>(type) ? 0 : 16);
}

Value PackBuilder::address(Value base, Type element, Value index) {
  return LLVM::GEPOp::create(*this, withElement(index.getType(), base.getType()), element, base,
                             ValueRange(index));
}

} // namespace evoc::codegen
