// The slow paths of the elementary functions, kept out of the way of the hot loops.
#include "compiler/codegen/PackBackend.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace evoc::codegen {

Operation *PackBackend::defineOnce(std::string_view name, function_ref<F32(const F32 &)> body) {
  Operation *caller = b->currentFunction();
  if (Operation *known = SymbolTable::lookupSymbolIn(caller->getParentOp(), StringRef(name)))
    return known;
  OpBuilder::InsertionGuard restore(*b);
  b->setInsertionPoint(caller);
  Type real = b->getF32Type();
  auto function = LLVM::LLVMFuncOp::create(
      *b, StringRef(name), LLVM::LLVMFunctionType::get(real, real), LLVM::Linkage::Internal);
  function.setNoInline(true);
  function.setPassthroughAttr(b->getStrArrayAttr({"cold"}));
  b->setInsertionPointToStart(function.addEntryBlock(*b));
  LLVM::ReturnOp::create(*b, body({b, Value(function.getArgument(0))}).pack[0]);
  return function;
}

Pack PackBackend::callWhere(const Pack &rare, const Pack &usual, const Pack &x,
                            Operation *function) {
  auto patchScalar = [&](Value isRare, Value value, Value argument) {
    auto call = [&] {
      return Pack(LLVM::CallOp::create(*b, cast<LLVM::LLVMFuncOp>(function), argument).getResult());
    };
    return b->ifElse(isRare, call, value)[0];
  };
  auto patchPart = [&](ValueRange in) -> Value {
    auto type = dyn_cast<VectorType>(in[1].getType());
    if (!type)
      return patchScalar(in[0], in[1], in[2]);
    auto lanes = scf::ForOp::create(*b, b->integer(0), b->integer(type.getNumElements()),
                                    b->integer(1), in[1]);
    OpBuilder::InsertionGuard restore(*b);
    b->setInsertionPointToEnd(lanes.getBody());
    Value lane = lanes.getInductionVar(), patched = lanes.getRegionIterArg(0);
    auto at = [&](Value vector) -> Value {
      return LLVM::ExtractElementOp::create(*b, vector, lane);
    };
    Value isRare = at(in[0]), value = at(patched), argument = at(in[2]);
    patched =
        LLVM::InsertElementOp::create(*b, patched, patchScalar(isRare, value, argument), lane);
    scf::YieldOp::create(*b, patched);
    return lanes.getResult(0);
  };
  return b->ifElse(b->any(rare), [&] { return b->map({rare, usual, x}, patchPart); }, usual);
}

} // namespace evoc::codegen
