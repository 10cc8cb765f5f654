#include "compiler/codegen/cpu/VectorLanes.h"

#include "dialects/kernel/KernelOps.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

Type VectorLanes::partType(Type element) const { return VectorType::get(width, element); }

size_t VectorLanes::partsOf(int64_t stepLength) const {
  return llvm::divideCeil(stepLength, width);
}

Step VectorLanes::beginStep(Value start, int64_t count, int64_t /*perLane*/) {
  Step step{.first = start};
  Pack offsets;
  for (int64_t offset = 0; offset < count; offset += width) {
    offsets.parts.push_back(b.integers(width, 32, [&](int64_t lane) { return offset + lane; }));
    step.active.parts.push_back(
        b.integers(width, 1, [&](int64_t lane) { return offset + lane < count; }));
  }
  step.index = b.make<arith::AddIOp>(start, offsets);
  return step;
}

Value VectorLanes::orZeros(Value guard, Value pointer) {
  if (isAlways(guard))
    return pointer;
  constexpr llvm::StringLiteral name = "evoc_zeros";
  Operation *function = b.currentFunction();
  if (!SymbolTable::lookupSymbolIn(function->getParentOp(), name)) {
    OpBuilder::InsertionGuard restore(b);
    b.setInsertionPoint(function);
    std::string zeros(kernel::mostSpread * width * sizeof(int64_t), '\0');
    LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), zeros.size()),
                           /*isConstant=*/true, LLVM::Linkage::Internal, name,
                           b.getStringAttr(zeros), /*alignment=*/64);
  }
  return LLVM::SelectOp::create(b, guard, pointer,
                                LLVM::AddressOfOp::create(b, pointer.getType(), name));
}

Pack VectorLanes::load(const Access &access) {
  unsigned alignment = access.elementBytes();
  auto loadWhole = [&](Type type, Value pointer) -> Value {
    return LLVM::LoadOp::create(b, type, pointer, alignment, /*isVolatile=*/false,
                                /*isNonTemporal=*/false, access.isReadOnly);
  };
  if (!access.step) {
    Value pointer = b.address(access.buffer, access.element, access.index[0]);
    return loadWhole(access.element, orZeros(access.guard[0], pointer));
  }

  if (access.stride != 1 && isEvenlySpaced(access))
    return loadRun(access, 1).front();
  Type type = partType(access.element);
  Value start =
      access.stride == 1 ? b.address(access.buffer, access.element, access.first) : Value();
  Pack mask = access.step->active;
  if (start && access.guard.isScalar())
    start = orZeros(access.guard[0], start);
  else
    mask = b.both(mask, access.guard);

  Pack result;
  for (size_t part = 0; part < access.step->parts(); ++part) {
    if (!start) {
      Value pointers = b.address(access.buffer, access.element, b.splat(access.index[part], type));
      result.parts.push_back(LLVM::masked_gather::create(b, type, pointers, mask[part],
                                                         ValueRange(b.zero(type)), alignment));
      continue;
    }
    Value pointer = b.address(start, access.element, b.integer(part * width));
    result.parts.push_back(
        isAlways(mask[part])
            ? loadWhole(type, pointer)
            : LLVM::MaskedLoadOp::create(b, type, pointer, mask[part], b.zero(type), alignment));
  }
  return result;
}

void VectorLanes::store(const Access &access, const Pack &value) {
  unsigned alignment = access.elementBytes();
  if (!access.step) {
    LLVM::StoreOp::create(b, value[0], b.address(access.buffer, access.element, access.index[0]),
                          alignment);
    return;
  }
  if (access.stride != 1 && isEvenlySpaced(access))
    return storeRun(access, {value});
  Value start =
      access.stride == 1 ? b.address(access.buffer, access.element, access.first) : Value();
  for (size_t part = 0; part < access.step->parts(); ++part) {
    Value vector = b.splat(value[part], partType(access.element));
    Value mask = access.step->active[part];
    if (!start) {
      Value pointers =
          b.address(access.buffer, access.element, b.splat(access.index[part], vector.getType()));
      LLVM::masked_scatter::create(b, vector, pointers, mask, alignment);
      continue;
    }
    Value pointer = b.address(start, access.element, b.integer(part * width));
    if (isAlways(mask))
      LLVM::StoreOp::create(b, vector, pointer, alignment);
    else
      LLVM::MaskedStoreOp::create(b, vector, pointer, mask, alignment);
  }
}

// One chain of Philox fills two parts. Each 128 bits of the chain hold a block of the first part
// and then one of the second, so that no shuffle has to leave its 128 bits.
Pack VectorLanes::drawRun(evo::Distribution distribution, Type type, const Stream &stream,
                          Value firstColumn, const Step &step) {
  if (!type.isF32())
    return drawWideRun(b, distribution, type, stream, firstColumn, step.parts(), width);
  const int64_t blocksPerPart = width / 4;
  Pack offsets;
  for (size_t part = 0; part < step.parts(); part += 2)
    offsets.parts.push_back(b.integers(width / 2, 64, [&](int64_t lane) {
      return (static_cast<int64_t>(part) + lane % 2) * blocksPerPart + lane / 2;
    }));
  // Inside a concat the first lanes may lie before column 0.
  Pack firstBlock =
      b.convert<arith::ExtUIOp>(b.make<arith::ShRSIOp>(firstColumn, b.integer(2)), b.getI64Type());
  std::array<Pack, 4> words = wideBlockWords(b, stream, b.make<arith::AddIOp>(firstBlock, offsets));

  auto lowHalves = [&](ValueRange in) {
    Type halves = partType(b.getI32Type());
    Value even = LLVM::BitcastOp::create(b, halves, in[0]),
          odd = LLVM::BitcastOp::create(b, halves, in[1]);
    return b.shuffle(even, odd, width,
                     [&](int64_t lane) { return lane % 2 * width + lane / 2 * 2; });
  };
  Pack first = b.map({words[0], words[2]}, lowHalves),
       second = b.map({words[1], words[3]}, lowHalves);
  std::array<Pack, 2> values = toValues(b, distribution, first, second);

  Pack result;
  for (size_t part = 0; part < step.parts(); ++part)
    result.parts.push_back(
        b.shuffle(values[0][part / 2], values[1][part / 2], width, [&](int64_t lane) {
          return lane % 2 * width + lane / 4 * 4 + static_cast<int64_t>(part % 2) * 2 +
                 lane % 4 / 2;
        }));
  return result;
}

Pack VectorLanes::fold(Pack values, Join join) {
  for (size_t half = values.parts.size() / 2; half > 0; half /= 2)
    for (size_t part = 0; part < half; ++part)
      values.parts[part] = join(values[part], values[part + half])[0];
  Value vector = values[0];
  for (int64_t half = width / 2; half > 0; half /= 2) {
    Value low = b.shuffle(vector, vector, half, [](int64_t lane) { return lane; });
    Value high = b.shuffle(vector, vector, half, [&](int64_t lane) { return lane + half; });
    vector = join(low, high)[0];
  }
  return Value(LLVM::ExtractElementOp::create(b, vector, b.integer(0)));
}

} // namespace evoc::codegen
