#include "compiler/frontend/Logging.h"

#include "compiler/frontend/Records.h"
#include "compiler/frontend/Witnesses.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::frontend {
namespace {

/// Gathers the parts of one entry.
class EntryWriter {
public:
  EntryWriter(Context &context, Span span) : context(context), graph(context.at(span)) {
    const Span where = context.userSpan(span);
    info.place = fmt::format("{}:{}", where.file->path(), where.line());
    info.order = context.nextLogOrder++;
    info.capacity = 1;
    for (const Level &level : context.place.levels) {
      info.levels.push_back(level.info);
      addElements(level.index);
    }
  }

  void add(std::string_view words) { text += words; }

  void add(const Object &object) {
    if (const auto *words = object.as<Text>())
      add(words->characters);
    else if (const auto *record = object.as<Record>())
      add(*record);
    else if (const auto *name = object.as<TypeName>())
      add(formatElement(context, name->type));
    else if (object.as<Value>() || object.as<List>() || object.as<Literal>())
      add(toTensor(context, object));
    else
      add(describe(context, object));
  }

  void add(Value tensor) {
    if (shownPartOf(reference::toTensorType(tensor.getType())).elementCount() > mostShownElements)
      tensor = graph.reshape(tensor, {elementCount(shapeOf(tensor))});
    const TensorType type = reference::toTensorType(tensor.getType()), shown = shownPartOf(type);
    info.parts.push_back({std::exchange(text, {}), type});
    for (auto [axis, extent, kept] : llvm::enumerate(type.shape, shown.shape))
      if (kept < extent)
        tensor = graph.concat({graph.slice(tensor, axis, 0, kept / 2),
                               graph.slice(tensor, axis, extent - kept / 2, kept / 2)},
                              axis);
    if (type.element != ElementType::I64)
      return addElements(tensor);
    for (Fn half : {Fn::FloorDiv, Fn::Mod})
      addElements(graph.apply(half, {tensor, graph.number(elementTypeOf(tensor), 0x1p32)}));
  }

  /// `isReached` is a bool.
  void finish(Value isReached, bool isWitness) {
    info.parts.push_back({text});
    info.isWitness = isWitness;
    if (pieces.empty())
      addElements(graph.intConstant(0));
    context.place.logs.push_back(
        {context.info.logs.size(), graph.convert(isReached, context.builder.getF64Type()),
         graph.convert(isReached, context.builder.getI32Type()),
         graph.reshape(graph.concat(pieces, 0), {1, info.entryElements()})});
    context.info.logs.push_back(std::move(info));
  }

private:
  /// Returns false unless the record is as `spell` makes it.
  bool addSpelled(const Record &record) {
    if (record.fields.size() != 3 || record.fields[0].name != "_words")
      return false;
    const auto *words = record.fields[0].value.as<Text>();
    const Object &picks = record.fields[1].value, &numbers = record.fields[2].value;
    if (!words || !picks.as<Value>() || !numbers.as<Value>())
      return false;
    const TensorType type = reference::toTensorType(numbers.as<Value>()->getType());
    if (type.elementCount() != elementCount(shapeOf(*picks.as<Value>())) ||
        type.elementCount() > mostSpelledWords ||
        !isa<FloatType>(elementTypeOf(*numbers.as<Value>())))
      return false;
    SmallVector<StringRef> list;
    StringRef(words->characters).split(list, '|');
    info.parts.push_back(
        {std::exchange(text, {}), type, std::vector<std::string>(list.begin(), list.end())});
    for (const Object *part : {&picks, &numbers})
      addElements(context.reach(part->span, *part->as<Value>()));
    return true;
  }

  void add(const Record &record) {
    if (addSpelled(record))
      return;
    add("{");
    std::string_view separator;
    for (const Field &field : record.fields) {
      if (field.value.isFunction())
        continue;
      add(fmt::format("{}{}: ", std::exchange(separator, ", "), field.name));
      const auto *tensor = field.value.as<Value>();
      add(tensor ? Object{context.reach(field.value.span, *tensor)} : field.value);
    }
    add("}");
  }

  void addElements(Value tensor) {
    pieces.push_back(graph.reshape(graph.convert(tensor, context.builder.getF64Type()),
                                   {elementCount(shapeOf(tensor))}));
  }

  Context &context;
  evo::GraphBuilder graph;
  LogInfo info;
  std::string text;
  SmallVector<Value> pieces;
};

} // namespace

void enterLevel(Context &context, Value index, std::string before, std::string after) {
  context.place.levels.push_back(
      {{context.nextLogOrder++, std::move(before), std::move(after)}, index});
}

void logValues(Context &context, Span span, ArrayRef<Object> values) {
  EntryWriter entry(context, span);
  for (const Object &value : values) {
    entry.add(&value == values.begin() ? "" : " ");
    entry.add(value);
  }
  entry.finish(context.at(span).boolConstant(true), /*isWitness=*/false);
  Log &log = context.place.logs.back();
  log = unlessFaulted(context, span, log, context.place.faulted);
}

void logWitness(Context &context, Span span, Value fault) {
  const Witness witness = findWitness(context, span, fault);
  EntryWriter entry(context, span);
  if (witness.position) {
    entry.add("\nnote: the first element to fail is at ");
    entry.add(witness.position);
  }
  for (const auto &[label, value] : witness.values) {
    entry.add(fmt::format("\nnote: {} is ", label));
    entry.add(value);
  }
  for (const Level &level : llvm::reverse(context.place.levels)) {
    if (level.parameter.empty())
      continue;
    entry.add(fmt::format("\nnote: the individual is {} = ", level.parameter));
    entry.add(level.individual);
    break;
  }
  entry.finish(context.at(span).any(fault), /*isWitness=*/true);
}

Log unlessFaulted(Context &context, Span span, Log log, Value faulted) {
  evo::GraphBuilder graph = context.at(span);
  if (faulted && !context.info.logs[log.number].isWitness)
    for (Value *count : {&log.count, &log.kept})
      *count = graph.apply(Fn::Where, {faulted, graph.number(elementTypeOf(*count), 0), *count});
  return log;
}

RankedTensorType gatheredEntriesOf(const Context &context, const Log &log) {
  // Each row of the open maps has entries of its own, so many rows keep fewer.
  constexpr int64_t mostEntries = 32, mostElements = 1 << 22;
  const LogInfo &info = context.info.logs[log.number];
  const int64_t width = info.entryElements();
  return RankedTensorType::get({std::clamp<int64_t>(mostElements / width / context.place.rows, 1,
                                                    info.isWitness ? 1 : mostEntries),
                                width},
                               elementTypeOf(log.entries));
}

Log appendLog(evo::GraphBuilder graph, const Log &first, const Log &second) {
  const int64_t capacity = shapeOf(first.entries)[0];
  Value places =
      graph.apply(Fn::Add, {graph.iota(shapeOf(second.entries).take_front(), 0), first.kept});
  Value kept = graph.apply(Fn::Minimum, graph.apply(Fn::Add, {first.kept, second.kept}), capacity);
  return {first.number, graph.apply(Fn::Add, {first.count, second.count}), kept,
          graph.scatter(evo::Update::Set, first.entries,
                        graph.apply(Fn::Minimum, places, capacity - 1), second.entries,
                        graph.apply(Fn::Less, {places, kept}))};
}

Log joinRows(Context &context, Span span, const Log &stacked) {
  evo::GraphBuilder graph = context.at(span);
  const int64_t rows = shapeOf(stacked.entries)[0], perRow = shapeOf(stacked.entries)[1];
  const int64_t capacity =
      std::min(gatheredEntriesOf(context, stacked).getDimSize(0), rows * perRow);
  // An entry comes after those of the rows that end at or before its place.
  const Shape pairs{capacity, rows};
  Value ends = graph.broadcast(graph.scan(graph.reshape(stacked.kept, {1, rows})), pairs);
  Value isBefore = graph.apply(Fn::LessEqual, {ends, graph.iota(pairs, 0)});
  Value row = graph.reduce(Reduction::Sum, graph.convert(isBefore, elementTypeOf(ends)), 1);
  Value first = graph.reduce(Reduction::Max,
                             graph.apply(Fn::Where, {isBefore, ends, graph.intConstant(0)}), 1);
  Value within = graph.apply(Fn::Sub, {graph.iota({capacity}, 0), first});
  return {stacked.number, graph.reduce(Reduction::Sum, stacked.count, 0),
          graph.apply(Fn::Minimum, graph.reduce(Reduction::Sum, stacked.kept, 0), capacity),
          graph.gather(stacked.entries, {graph.apply(Fn::Index, row, rows),
                                         graph.apply(Fn::Index, within, perRow)})};
}

void trackLog(Context &context, const Log &log, bool isInitial) {
  constexpr uint64_t alignmentBytes = 16;
  ProgramInfo &program = context.info;
  LogInfo &info = program.logs[log.number];
  info.isInitial = isInitial;
  info.capacity = shapeOf(log.entries)[0];
  info.offsetBytes = program.trackSlotBytes;
  program.trackSlotBytes += llvm::alignTo(info.bytes(), alignmentBytes);
  evo::GraphBuilder graph(context.builder, log.entries.getLoc());
  auto flatten = [&](Value part) {
    return graph.reshape(graph.convert(part, elementTypeOf(log.entries)),
                         {elementCount(shapeOf(part))});
  };
  evo::TrackOp::create(
      context.builder, log.entries.getLoc(),
      graph.concat({flatten(log.count), flatten(log.kept), flatten(log.entries)}, 0),
      evo::logTrackName, program.tracks.size() + 1 + log.number);
}

} // namespace evoc::frontend
