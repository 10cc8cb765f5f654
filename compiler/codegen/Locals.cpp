#include "compiler/codegen/Locals.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

PrivateLocal::PrivateLocal(PackBuilder &b, Type partType, size_t parts, int64_t count)
    : b(&b), partType(partType), holdsBools(getElementTypeOrSelf(partType).isInteger(1)) {
  if (holdsBools)
    this->partType = b.splat(b.integer(0), partType).getType();
  for (size_t part = 0; part < parts; ++part)
    this->parts.push_back(b.allocate(this->partType, count));
}

Value PrivateLocal::addressOf(size_t part, Value index) const {
  auto vector = dyn_cast<VectorType>(index.getType());
  if (!vector)
    return b->address(parts[part], partType, index);
  int64_t width = vector.getNumElements();
  Value lanes =
      b->integers(width, vector.getElementTypeBitWidth(), [](int64_t lane) { return lane; });
  Pack place =
      b->make<arith::AddIOp>(b->make<arith::MulIOp>(index, b->integerLike(index, width)), lanes);
  return b->address(parts[part], getElementTypeOrSelf(partType), place[0]);
}

static unsigned alignmentOf(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

Value PrivateLocal::loadPart(Value address) const {
  if (!isa<VectorType>(address.getType()))
    return LLVM::LoadOp::create(*b, partType, address);
  return LLVM::masked_gather::create(*b, partType, address, b->splat(b->always(), partType),
                                     ValueRange(b->zero(partType)), alignmentOf(partType));
}

Pack PrivateLocal::load(const Pack &index, const Pack &mask) const {
  Pack safe = b->select(mask, index, b->integerLike(index, 0)), value;
  for (size_t part = 0; part < parts.size(); ++part)
    value.parts.push_back(loadPart(addressOf(part, safe[part])));
  return holdsBools ? b->compare(arith::CmpIPredicate::ne, value, b->integer(0)) : value;
}

// Whole loads and stores, since masked ones would keep LLVM from using registers.
void PrivateLocal::store(const Pack &value, const Pack &index, const Pack &mask) const {
  Pack held = holdsBools ? b->convert<arith::ExtSIOp>(value, b->getI32Type()) : value;
  Pack safe = index.isScalar() ? index : b->select(mask, index, b->integerLike(index, 0));
  for (size_t part = 0; part < parts.size(); ++part) {
    Value address = addressOf(part, safe[part]), stored = b->splat(held[part], partType);
    if (isa<VectorType>(address.getType())) {
      LLVM::masked_scatter::create(*b, stored, address, b->splat(mask[part], partType),
                                   alignmentOf(partType));
      continue;
    }
    if (!isAlways(mask[part]))
      stored = b->select(mask[part], stored, loadPart(address))[0];
    LLVM::StoreOp::create(*b, stored, address);
  }
}

} // namespace evoc::codegen
