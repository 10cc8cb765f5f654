#include "compiler/codegen/Backend.h"

#include "compiler/codegen/LineTable.h"
#include "compiler/codegen/MachineCode.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <mlir/Conversion/ArithToLLVM/ArithToLLVM.h>
#include <mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h>
#include <mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h>
#include <mlir/Conversion/LLVMCommon/ConversionTarget.h>
#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h>
#include <mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Rewrite/PatternApplicator.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>
#include <mlir/Transforms/DialectConversion.h>

using namespace mlir;

namespace evoc::codegen {

OwningOpRef<ModuleOp> createModule(MLIRContext &context) {
  DialectRegistry registry;
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect, LLVM::LLVMDialect,
                      scf::SCFDialect, vector::VectorDialect>();
  return ModuleOp::create(UnknownLoc::get(&context));
}

/// Last first and outside the conversion, which would record each op that a split moves, again and
/// again.
static void lowerControlFlow(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
      ops.push_back(op);
  });
  PatternRewriter rewriter(root->getContext());
  // One that fails is left for the conversion to refuse.
  for (Operation *op : llvm::reverse(ops))
    (void)applicator.matchAndRewrite(op, rewriter);
}

static LogicalResult lowerToLlvmDialect(Operation *root) {
  lowerControlFlow(root);
  MLIRContext *context = root->getContext();
  LowerToLLVMOptions options(context);
  // Only thread and block numbers have the index type.
  options.overrideIndexBitwidth(32);
  LLVMTypeConverter types(context, options);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  if (isa<gpu::GPUModuleOp>(root)) {
    registerGPUDialectTranslation(*context);
    registerNVVMDialectTranslation(*context);
    context->loadDialect<NVVM::NVVMDialect>();
    configureGpuToNVVMTypeConverter(types);
    populateGpuToNVVMConversionPatterns(types, patterns);
    configureGpuToNVVMConversionLegality(target);
  }
  if (failed(
          applyFullConversion(root, target, std::move(patterns), {.allowPatternRollback = false})))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

LlvmJob translateModule(ModuleOp module, const Machine &machine, Output output,
                        std::vector<Location> *locations) {
  Operation *root = module;
  for (gpu::GPUModuleOp device : module.getOps<gpu::GPUModuleOp>())
    root = device;
  struct Translation {
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module;
    std::optional<LineTable> lines;
  };
  auto made = std::make_unique<Translation>();
  if (succeeded(lowerToLlvmDialect(root))) {
    if (output == Output::AnnotatedAssembly)
      made->lines.emplace(root, output);
    else if (locations)
      *locations = LineTable(root, output).locations();
    made->module = translateModuleToLLVMIR(root, made->context, "evoc");
  }
  return [made = std::move(made), machine, output]() mutable -> Expected<std::string> {
    const std::unique_ptr<Translation> own = std::move(made);
    if (!own->module)
      return runFailure("internal error: the kernels could not be lowered to LLVM");
    Expected<std::string> code = emitMachineCode(*own->module, machine, output);
    return code && own->lines ? own->lines->annotate(*code) : code;
  };
}

} // namespace evoc::codegen
