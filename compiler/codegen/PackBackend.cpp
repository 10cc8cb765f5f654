// The slow paths of the elementary functions, kept out of the way of the hot loops.
#include "compiler/codegen/PackBackend.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace evoc::codegen {

Operation *PackBackend::defineOnce(std::string_view name, Type type, size_t arguments, Body body) {
  Operation *caller = b->currentFunction();
  if (Operation *known = SymbolTable::lookupSymbolIn(caller->getParentOp(), StringRef(name)))
    return known;
  OpBuilder::InsertionGuard restore(*b);
  b->setInsertionPoint(caller);
  auto signature = LLVM::LLVMFunctionType::get(type, SmallVector<Type>(arguments, type));
  auto function = LLVM::LLVMFuncOp::create(*b, StringRef(name), signature, LLVM::Linkage::Internal);
  function.setNoInline(true);
  function.setPassthroughAttr(b->getStrArrayAttr({"cold"}));
  b->setInsertionPointToStart(function.addEntryBlock(*b));
  LLVM::ReturnOp::create(*b, body(function.getArguments())[0]);
  return function;
}

Pack PackBackend::callWhere(const Pack &rare, const Pack &usual, ArrayRef<Pack> arguments,
                            std::string_view name, Body body) {
  auto function =
      cast<LLVM::LLVMFuncOp>(defineOnce(name, usual.elementType(), arguments.size(), body));
  // These take the mask, the usual value, and then the arguments.
  auto patchScalar = [&](ValueRange in) {
    auto call = [&] {
      return Pack(LLVM::CallOp::create(*b, function, in.drop_front(2)).getResult());
    };
    return b->ifElse(in[0], call, in[1])[0];
  };
  auto patchPart = [&](ValueRange in) -> Value {
    auto type = dyn_cast<VectorType>(in[1].getType());
    if (!type)
      return patchScalar(in);
    auto lanes = scf::ForOp::create(*b, b->integer(0), b->integer(type.getNumElements()),
                                    b->integer(1), in[1]);
    OpBuilder::InsertionGuard restore(*b);
    b->setInsertionPointToEnd(lanes.getBody());
    Value lane = lanes.getInductionVar();
    SmallVector<Value> own;
    for (Value vector : in)
      own.push_back(LLVM::ExtractElementOp::create(*b, vector, lane));
    Value patched =
        LLVM::InsertElementOp::create(*b, lanes.getRegionIterArg(0), patchScalar(own), lane);
    scf::YieldOp::create(*b, patched);
    return lanes.getResult(0);
  };
  SmallVector<Pack> operands{rare, usual};
  llvm::append_range(operands, arguments);
  return b->ifElse(b->any(rare), [&] { return b->map(operands, patchPart); }, usual);
}

} // namespace evoc::codegen
