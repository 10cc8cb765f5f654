// Gives each kernel a function with the signature of CpuKernel.
#include "compiler/codegen/cpu/CpuCodegen.h"

#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/cpu/Image.h"
#include "compiler/codegen/cpu/VectorLanes.h"
#include "runtime/support/Host.h"

#include <llvm/Support/ThreadPool.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

using Entries = std::map<std::string, CpuCode::Entry>;

static void emitFunction(PackBuilder &b, kernel::RowsOp rows, int64_t width) {
  Type pointer = b.getType<LLVM::LLVMPointerType>(), i32 = b.getI32Type();
  auto type = LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                          {pointer, pointer, i32, i32, i32});
  Block *entry = LLVM::LLVMFuncOp::create(b, rows.getName(), type).addEntryBlock(b);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(entry);
  b.setInsertionPoint(LLVM::ReturnOp::create(b, ValueRange()));
  Value buffers = entry->getArgument(0), firstRow = entry->getArgument(3),
        endRow = entry->getArgument(4);

  KernelInputs inputs{.control = entry->getArgument(1), .generation = entry->getArgument(2)};
  for (auto [number, buffer] : llvm::enumerate(rows.getBuffers()))
    inputs.buffers[buffer] =
        LLVM::LoadOp::create(b, pointer, b.address(buffers, pointer, b.integer(number)));
  VectorLanes lanes(b, rows.getSpread() ? std::min<int64_t>(width, rows.getStep()) : width);
  KernelEmitter emitter(b, lanes, rows, inputs);
  const KernelInputs whole = inputs;
  auto emitWork = [&](Value first, int64_t count) {
    for (Value buffer : rows.getBuffers()) {
      if (!kernel::bufferOf(buffer).getRecycled())
        continue;
      Pack back = b.convert<arith::ExtSIOp>(b.make<arith::SubIOp>(firstRow, first), b.getI64Type());
      Pack bytes =
          b.make<arith::MulIOp>(back, b.integer(kernel::bytesOf(buffer) / rows.getCount(), 64));
      inputs.buffers[buffer] = b.address(whole.buffers.at(buffer), b.getI8Type(), bytes[0]);
      emitter.moveBuffer(buffer, inputs.buffers[buffer]);
    }
    for (kernel::BlockOp block : rows.getOps<kernel::BlockOp>())
      if (block.getCount() == count)
        return KernelEmitter(b, lanes, block, inputs).emitRowBlock(first, 1);
    return rows.getSpread() ? emitter.emitRows(first, count) : emitter.emitRowBlock(first, count);
  };
  auto emitStep = [&](Value first, int64_t count) {
    if (!rows.getLive())
      return emitWork(first, count);
    Type bytes = VectorType::get(count, b.getI8Type());
    Value live = LLVM::LoadOp::create(
        b, bytes, b.address(inputs.buffers[rows.getLive()], b.getI8Type(), first), /*alignment=*/1);
    b.ifThen(b.any(b.compare(arith::CmpIPredicate::ne, live, b.zero(bytes))),
             [&] { emitWork(first, count); });
  };
  const int64_t count = rows.getCount(), stepLength = rows.getStep();
  Value length = b.integer(stepLength);
  if (count >= stepLength) {
    Value firstStep = b.make<arith::DivUIOp>(firstRow, length)[0];
    Value endStep = b.make<arith::DivUIOp>(endRow, length)[0];
    b.loop(firstStep, endStep,
           [&](Value step) { emitStep(b.make<arith::MulIOp>(step, length)[0], stepLength); });
  }
  if (int64_t rest = count % stepLength)
    b.ifThen(b.compare(arith::CmpIPredicate::eq, endRow, b.integer(count))[0],
             [&] { emitStep(b.integer(count - rest), rest); });
}

static Machine machineOf(const Processor &processor, kernel::ProgramOp program) {
  Machine machine{.triple = "aarch64-unknown-linux-gnu",
                  .cpu = "generic",
                  .isHasty = program.getUnfused(),
                  .attributes = {{"no-jump-tables", "true"}}};
  if (processor.level != "aarch64") {
    const std::string vectorBits = std::to_string(32 * processor.lanes);
    machine.triple = "x86_64-unknown-linux-gnu";
    machine.cpu = processor.level;
    machine.attributes.insert(machine.attributes.end(), {{"target-cpu", processor.level},
                                                         {"tune-cpu", processor.tuning},
                                                         {"prefer-vector-width", vectorBits},
                                                         {"min-legal-vector-width", vectorBits}});
  }
  return machine;
}

/// Gives `take` the kernels in modules, each of which ends once it has `leastOps`.
static void emitModules(kernel::ProgramOp program, const Processor &processor, size_t leastOps,
                        Entries &entries, function_ref<void(ModuleOp)> take) {
  OwningOpRef<ModuleOp> module = createModule(*program.getContext());
  PackBuilder b(program.getContext());
  size_t ops = 0;
  program.walk([&](kernel::RowsOp rows) {
    if (ops >= leastOps) {
      take(*std::exchange(module, createModule(*program.getContext())));
      ops = 0;
    }
    b.setInsertionPointToEnd(module->getBody());
    emitFunction(b, rows, processor.lanes);
    entries[rows.getName().str()].rowGranule = static_cast<int32_t>(rows.getStep());
    module->getBody()->back().walk([&](Operation *) { ++ops; });
  });
  take(*module);
}

// LLVM takes most of the time, so it compiles parts side by side. They do not depend on the number
// of cores, and so neither does the code.
Expected<CpuCode> generateCpuCode(kernel::ProgramOp program, const Processor &processor,
                                  CodeOrigins *origins) {
  constexpr size_t leastOpsInPart = 2000;
  CpuCode code{.level = processor.level};
  llvm::DefaultThreadPool threads(llvm::hardware_concurrency(availableCores()));
  std::vector<std::shared_future<Expected<std::string>>> objects;
  std::vector<std::vector<Location>> locations;
  emitModules(program, processor, leastOpsInPart, code.entries, [&](ModuleOp part) {
    locations.emplace_back();
    auto job = std::make_shared<LlvmJob>(translateModule(part, machineOf(processor, program),
                                                         Output::Object,
                                                         origins ? &locations.back() : nullptr));
    objects.push_back(threads.async([job] { return (*job)(); }));
  });
  Image image;
  for (const auto &[object, own] : llvm::zip_equal(objects, locations)) {
    EVOC_TRY(object.get());
    const Expected<ImageLines> lines = linkInto(image, *object.get());
    EVOC_TRY(lines);
    for (auto [offset, number] : *lines)
      if (origins && number < own.size())
        origins->emplace(offset, own[number]);
  }
  code.image = std::move(image.bytes);
  for (auto &[name, entry] : code.entries)
    entry.offsetBytes = image.symbolOffsets.at(name);
  return code;
}

Expected<std::string> printCpuCode(kernel::ProgramOp program, const Processor &processor,
                                   Output output) {
  Entries entries;
  Expected<std::string> text;
  emitModules(program, processor, SIZE_MAX, entries, [&](ModuleOp whole) {
    text = translateModule(whole, machineOf(processor, program), output)();
  });
  return text;
}

} // namespace evoc::codegen
