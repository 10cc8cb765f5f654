// The block copies its Control, and if it fits its arena, into shared memory. It takes the steps in
// turn with a barrier after each, so the first thread can read any flag and tell the others at the
// next one. No block touches the memory of another.
#include "compiler/codegen/cuda/WholeRun.h"

#include "compiler/codegen/cuda/BlockLibrary.h"
#include "compiler/codegen/cuda/GpuFunction.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

using namespace mlir;

namespace evoc::codegen {
namespace {

class WholeRunWriter {
  using U32 = PackBackend::U32;
  using U64 = PackBackend::U64;
  using Mask = PackBackend::Mask;
  enum Pointer { Arenas, Slots, Signal };
  enum Int { Generations, SlotBytes, UsesSharedMemory };

public:
  WholeRunWriter(PackBuilder &b, kernel::ProgramOp program, const ProgramInfo &info, bool isInitial)
      : b(b), n(b), info(info), isInitial(isInitial),
        phase(isInitial ? program.getInitialPhase() : program.getGenerationPhase()),
        threads(program.getBlockThreads()),
        arenaBytes(llvm::alignTo(*program.getArenaBytes(), arenaAlignmentBytes)),
        function(b, isInitial ? CudaCode::WholeRun::initialEntry : CudaCode::WholeRun::laterEntry,
                 threads, 3, 3) {}

  void write() {
    function.preferRegistersToOccupancy();
    function.inputs.changing.insert_range(kernel::BufferUses(phase).all);
    function.inputs.signal = function.pointers()[Signal];
    home = function.inputs.control = partOf(function.inputs.control, n.u64(sizeof(Control)));
    first = readControl<U32>(offsetof(Control, baseGeneration)) + function.generationOffset();
    const U32 last = lastGeneration();
    const Mask isOwnPhase = isInitial ? first == n.u32(0) : first != n.u32(0);
    // Each thread has read the halt word before the first may write it, at the end.
    b.ifThen((isOwnPhase && first <= last).pack[0], [&] {
      const U32 asked = function.intArgument(Generations);
      runInSharedMemory(n.select(last - first < asked, last - first + n.u32(1), asked));
    });
  }

private:
  /// This block's, of equal parts.
  Value partOf(Value all, const U64 &bytes) {
    return b.address(all, b.getI8Type(), (n.widen(function.block()) * bytes).pack[0]);
  }
  Value fieldOf(Value record, size_t offsetBytes) {
    return b.address(record, b.getI8Type(), b.integer(static_cast<int64_t>(offsetBytes)));
  }
  template <class Word> Word read(Value address, bool isVolatile = false) {
    const unsigned bytes = std::is_same_v<Word, U64> ? 8 : 4;
    return n.wrap<Word>(
        Value(LLVM::LoadOp::create(b, b.getIntegerType(8 * bytes), address, bytes, isVolatile)));
  }
  template <class Word> Word readControl(size_t offsetBytes) {
    return read<Word>(function.controlField(offsetBytes));
  }
  U32 lastGeneration() { return n.narrow(readControl<U64>(offsetof(Control, halt)) >> n.u64(32)); }
  U64 readClock() {
    const StringAttr name = b.getStringAttr("llvm.nvvm.read.ptx.sreg.globaltimer");
    return n.wrap<U64>(
        LLVM::CallIntrinsicOp::create(b, b.getI64Type(), name, ValueRange()).getResult(0));
  }
  Value isFirstThread() { return (function.thread() == n.u32(0)).pack[0]; }

  /// What the first thread finds, in all of them. It is a barrier too.
  Value askFirstThread(function_ref<Mask()> question) {
    Value answer =
        b.ifElse(isFirstThread(), [&] { return question().pack; }, b.zero(b.getI1Type()))[0];
    return (n.wrap<U32>(countAtBarrier(b, answer)) != n.u32(0)).pack[0];
  }

  Mask isWanted() {
    if (info.loopLines.empty())
      return n.wrap<Mask>(b.always());
    return read<U32>(fieldOf(function.inputs.signal, offsetof(Control, abandon)),
                     /*isVolatile=*/true) == n.u32(0);
  }

  void copyArena(Value from, Value to) {
    constexpr unsigned pieceBytes = 16;
    const int64_t pieces = arenaBytes / pieceBytes;
    Type piece = VectorType::get(4, b.getI32Type());
    b.loop(b.integer(0), b.integer(llvm::divideCeil(pieces, threads)), [&](Value pass) {
      const U32 index = n.wrap<U32>(pass) * n.u32(threads) + function.thread();
      b.ifThen((index < n.u32(pieces)).pack[0], [&] {
        Value held =
            LLVM::LoadOp::create(b, piece, b.address(from, piece, index.pack[0]), pieceBytes);
        LLVM::StoreOp::create(b, held, b.address(to, piece, index.pack[0]), pieceBytes);
      });
    });
  }

  void runInSharedMemory(const U32 &generations) {
    Value control = function.sharedMemory.take(sizeof(Control));
    Value near = function.sharedMemory.dynamicPart(),
          far = partOf(function.pointers()[Arenas], n.u64(arenaBytes));
    Value isNear = (function.intArgument(UsesSharedMemory) != n.u32(0)).pack[0];
    auto generic = [&](Value pointer) -> Value {
      return LLVM::AddrSpaceCastOp::create(b, b.getType<LLVM::LLVMPointerType>(), pointer);
    };
    arena = LLVM::SelectOp::create(b, isNear, generic(near), generic(far));
    b.ifThen(isNear, [&] { copyArena(far, near); });
    b.ifThen(isFirstThread(), [&] {
      for (size_t field : {offsetof(Control, halt), offsetof(Control, seed),
                           offsetof(Control, evaluationLimit), offsetof(Control, turnNanoseconds)})
        LLVM::StoreOp::create(b, readControl<U64>(field).pack[0], fieldOf(control, field));
    });
    function.inputs.control = control;
    gpu::BarrierOp::create(b);

    const U32 whole = runGenerations(generations), offset = function.generationOffset();
    function.forgetThread();
    b.ifThen(isNear, [&] { copyArena(near, far); });
    b.ifThen(isFirstThread(), [&] {
      LLVM::StoreOp::create(b, readControl<U64>(offsetof(Control, halt)).pack[0], home);
      b.ifThen((whole != n.u32(0) || offset == n.u32(0)).pack[0], [&] {
        LLVM::StoreOp::create(b, (offset + whole).pack[0],
                              fieldOf(home, offsetof(Control, wholeGenerations)));
      });
    });
  }

  /// Gives the number that ended before the run was abandoned, in the first thread.
  U32 runGenerations(const U32 &count) {
    Value passes = b.allocate(b.getI32Type(), 1), abandoned = b.allocate(b.getI32Type(), 1);
    for (Value counter : {passes, abandoned})
      LLVM::StoreOp::create(b, b.integer(0), counter);
    const U64 slotBytes = n.widen(function.intArgument(SlotBytes));
    Value slots =
        partOf(function.pointers()[Slots], slotBytes * n.widen(function.intArgument(Generations)));
    began = readClock();
    b.repeat([&] {
      const U32 pass = read<U32>(passes), generation = first + pass;
      function.inputs.generation = generation.pack[0];
      slot = b.address(slots, b.getI8Type(), (n.widen(pass) * slotBytes).pack[0]);
      emitSteps(*phase.getBody());
      b.setLoc(b.getUnknownLoc());
      LLVM::StoreOp::create(b, (pass + n.u32(1)).pack[0], passes);
      Value mayGoOn = askFirstThread([&] { return endGeneration(generation, abandoned); });
      return isInitial ? b.zero(b.getI1Type()) : b.both(mayGoOn, (pass + n.u32(1) < count).pack)[0];
    });
    return read<U32>(passes) - read<U32>(abandoned);
  }

  /// Whether the next may begin.
  Mask endGeneration(const U32 &generation, Value abandoned) {
    const Mask isWhole = isWanted();
    LLVM::StoreOp::create(b, n.select(isWhole, n.u32(0), n.u32(1)).pack[0], abandoned);
    const U64 turn = readControl<U64>(offsetof(Control, turnNanoseconds));
    auto isLate = [&] { return (readClock() - began >= turn).pack; };
    Mask pauses = n.wrap<Mask>(b.ifElse((turn != n.u64(0)).pack[0], isLate, b.zero(b.getI1Type())));
    if (info.evaluationsOffsetBytes)
      pauses = pauses || read<U64>(fieldOf(slot, *info.evaluationsOffsetBytes)) >=
                             readControl<U64>(offsetof(Control, evaluationLimit));
    const U64 pause = n.widen(generation) << n.u64(32) | n.u64(Control::paused);
    b.ifThen((pauses && pause < readControl<U64>(offsetof(Control, halt))).pack[0],
             [&] { LLVM::StoreOp::create(b, pause.pack[0], function.inputs.control); });
    return isWhole && generation < lastGeneration();
  }

  Value addressOf(Value buffer) { return function.find(bindBuffer(buffer, info), arena, slot); }

  void emitSteps(Block &steps) {
    for (Operation &step : steps) {
      function.forgetThread();
      if (auto repeat = dyn_cast<kernel::RepeatOp>(step)) {
        emitRepeat(repeat);
        continue;
      }
      auto rows = dyn_cast<kernel::RowsOp>(step);
      function.sharedMemory.reuse();
      function.emitStep(
          &step, rows ? rows.getShapeAttr() : nullptr,
          llvm::map_to_vector(argumentsOf(&step), [&](Value buffer) { return addressOf(buffer); }));
      gpu::BarrierOp::create(b);
    }
  }

  void emitRepeat(kernel::RepeatOp repeat) {
    auto isSet = [&] {
      Value byte = LLVM::LoadOp::create(b, b.getI8Type(), addressOf(repeat.getFlag()));
      return n.wrap<Mask>(b.compare(arith::CmpIPredicate::ne, byte, b.integer(0, 8)));
    };
    b.ifThen(askFirstThread(isSet), [&] {
      if (repeat.getOnce())
        return emitSteps(*repeat.getBody());
      b.repeat([&] {
        emitSteps(*repeat.getBody());
        return askFirstThread([&] { return isSet() && isWanted(); });
      });
    });
    function.forgetThread();
  }

  PackBuilder &b;
  PackBackend n;
  const ProgramInfo &info;
  bool isInitial;
  kernel::PhaseOp phase;
  int64_t threads, arenaBytes;
  GpuFunction function;
  /// The block's Control in the GPU's memory, its arena wherever that lies, and the present slot.
  Value home, arena, slot;
  U32 first;
  U64 began;
};

} // namespace

void emitWholeRun(PackBuilder &b, kernel::ProgramOp program, const ProgramInfo &info) {
  for (bool isInitial : {true, false})
    WholeRunWriter(b, program, info, isInitial).write();
}

} // namespace evoc::codegen
