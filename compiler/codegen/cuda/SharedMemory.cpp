#include "compiler/codegen/cuda/SharedMemory.h"

using namespace mlir;

namespace evoc::codegen {

constexpr unsigned sharedAddressSpace = 3, sharedAlignmentBytes = 16;

LLVM::GlobalOp SharedMemory::addArray(int64_t bytes, LLVM::Linkage linkage) {
  OpBuilder outside(b.currentFunction());
  return LLVM::GlobalOp::create(outside, b.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), bytes),
                                /*isConstant=*/false, linkage,
                                name + "_shared" + std::to_string(arrays++), Attribute(),
                                sharedAlignmentBytes, sharedAddressSpace);
}

Value SharedMemory::take(int64_t bytes) {
  // Ahead of all else, so that the address serves anywhere in the function.
  const OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(&b.currentFunction()->getRegion(0).front());
  if (!usedBytes)
    return LLVM::AddressOfOp::create(b, addArray(bytes, LLVM::Linkage::Internal));
  if (!pool)
    pool = addArray(bytes, LLVM::Linkage::Internal);
  const int64_t offset = std::exchange(
      *usedBytes, *usedBytes + static_cast<int64_t>(llvm::alignTo(bytes, sharedAlignmentBytes)));
  poolBytes = std::max(poolBytes, *usedBytes);
  pool.setGlobalType(LLVM::LLVMArrayType::get(b.getI8Type(), poolBytes));
  Value start = LLVM::AddressOfOp::create(b, pool);
  return b.address(start, b.getI8Type(), b.integer(offset));
}

void SharedMemory::reuse() { usedBytes = 0; }

Value SharedMemory::dynamicPart() {
  return LLVM::AddressOfOp::create(b, addArray(0, LLVM::Linkage::External));
}

} // namespace evoc::codegen
