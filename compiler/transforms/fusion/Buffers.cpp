#include "compiler/transforms/fusion/Buffers.h"

using namespace mlir;
using evoc::kernel::BufferKind;

namespace evoc::transforms {

Buffers::Buffers(evo::ProgramOp graph, OpBuilder builder) : builder(builder) {
  for (evo::ParamOp param : graph.getOps<evo::ParamOp>())
    given[param] = add(BufferKind::Param, param.getName(), param.getType(), param.getNumber());
  evo::LoopOp loop = graph.getLoop();
  Block &body = loop.getGeneration().front();
  for (auto [number, old] : llvm::enumerate(body.getArguments())) {
    Value state =
        add(BufferKind::State, cast<StringAttr>(loop.getNames()[number]), old.getType(), number);
    numbered[{BufferKind::State, number}] = state;
    bool changes = body.getTerminator()->getOperand(number) != old;
    if (changes && !old.use_empty())
      state = kernel::PreviousOp::create(this->builder, state.getLoc(), state.getType(), state);
    given[old] = state;
  }
}

Value Buffers::add(BufferKind kind, StringRef name, Type tensor, std::optional<uint32_t> number,
                   ElementsAttr data) {
  auto type = cast<ShapedType>(tensor);
  // Reports know a buffer by its name. No name of the user's has a '#'.
  const int count = ++nameCounts[name];
  const std::string uniqueName =
      count == 1 || number ? name.str() : (name + "#" + Twine(count)).str();
  return kernel::BufferOp::create(builder, builder.getUnknownLoc(),
                                  MemRefType::get(type.getShape(), type.getElementType()), kind,
                                  uniqueName, number ? builder.getI32IntegerAttr(*number) : nullptr,
                                  data, /*offsets=*/nullptr, /*chunk=*/nullptr);
}

Value Buffers::addTemporary(StringRef name, ArrayRef<int64_t> shape, Type element) {
  return add(BufferKind::Temporary, name, RankedTensorType::get(shape, element));
}

void Buffers::survey(ArrayRef<Group> groups) {
  for (const Group &group : groups) {
    auto note = [&](Slot *slot) {
      auto [entry, isNew] = onlyUser.try_emplace(&slot->memory(), &group);
      if (entry->second != &group || group.rows == 0)
        entry->second = nullptr;
    };
    for (const Task *task : group.tasks) {
      if (task->isElided)
        continue;
      llvm::for_each(task->targets, note);
      for (const Dependence &dependence : task->dependences)
        note(dependence.slot);
    }
    survey(group.body);
  }
}

bool Buffers::isWithinOneKernel(Slot &slot) const {
  return slot.memory().destination.kind == BufferKind::Temporary && onlyUser.lookup(&slot.memory());
}

Value Buffers::of(Slot &slot) {
  Slot &memory = slot.memory();
  auto [kind, number, name] = memory.destination;
  bool isNumbered = kind == BufferKind::State || kind == BufferKind::Track;
  Value &buffer = isNumbered ? numbered[{kind, number}] : ofSlots[&memory];
  if (!buffer)
    buffer = add(kind, nameOf(memory), memory.value.getType(),
                 isNumbered ? std::optional(number) : std::nullopt);
  return buffer;
}

Value Buffers::find(Slot &slot) const {
  auto [kind, number, name] = slot.memory().destination;
  auto found = numbered.find({kind, number});
  return found != numbered.end() ? found->second : ofSlots.lookup(&slot.memory());
}

Value Buffers::ofGiven(Value tensor) {
  auto constant = tensor.getDefiningOp<evo::ConstantOp>();
  if (!constant || rankOf(tensor) == 0)
    return given.lookup(tensor);
  Value &buffer = constants[constant.getValue()];
  if (!buffer)
    buffer = add(BufferKind::Constant, nameOf(Slot{tensor}), tensor.getType(), std::nullopt,
                 constant.getValue());
  return buffer;
}

} // namespace evoc::transforms
