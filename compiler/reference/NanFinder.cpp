#include "compiler/reference/NanFinder.h"

#include "compiler/reference/Interpreter.h"
#include "runtime/run/Faults.h"
#include "runtime/run/Printer.h"

#include <fmt/ranges.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::reference {

/// The payloads of a quiet f32 and of a quiet bf16.
constexpr uint32_t markBits = (1 << 22) - 1, narrowMarkBits = (1 << 6) - 1;

static bool isNanOf(Element element, ElementType type) {
  switch (type) {
  case ElementType::F32:
    return std::isnan(element.as<float>());
  case ElementType::F64:
    return std::isnan(element.as<double>());
  case ElementType::F16:
  case ElementType::BF16:
    return (element.bits & 0x7FFF) > (type == ElementType::F16 ? 0x7C00 : 0x7F80);
  default:
    return false;
  }
}

static std::string formatElements(const Array &elements, Type element, ArrayRef<int64_t> shape) {
  const Tensor whole = toTensor(elements, RankedTensorType::get(shape, element));
  const TensorType type{whole.type.element == ElementType::I64 ? ElementType::F64
                                                               : whole.type.element,
                        shape.size() > 2 ? std::vector{elementCount(shape)} : shape.vec()};
  const TensorType shown = shownPartOf(type);
  std::vector<double> numbers;
  for (int64_t place = 0; place < shown.elementCount(); ++place) {
    int64_t position = 0, unit = 1, rest = place;
    for (auto [kept, extent] : llvm::zip(llvm::reverse(shown.shape), llvm::reverse(type.shape))) {
      position += unit * (rest % kept + (rest % kept < kept / 2 ? 0 : extent - kept));
      unit *= extent;
      rest /= kept;
    }
    numbers.push_back(whole.numberAt(position));
  }
  return formatShown(type, numbers);
}

static bool isInCore(FileLineColLoc place) {
  return place.getFilename().getValue().starts_with("<core/");
}
static bool isInLibrary(FileLineColLoc place) {
  return evo::isInModule(place) && place.getFilename().getValue().starts_with("<");
}

static std::string moduleOf(FileLineColLoc place) {
  return place.getFilename().getValue().trim("<>").str();
}

/// Whether the user wrote it, or the call of the built-in that it is part of.
static bool isUsers(Operation *op) {
  SmallVector<FileLineColLoc> places = evo::placesOf(op->getLoc());
  llvm::erase_if(places, isInCore);
  return !places.empty() && !isInLibrary(places.back());
}

void NanFinder::beginGeneration() {
  lasting = lasting.value_or(std::pair(births.size(), narrowMarks.size()));
  births.resize(lasting->first);
  narrowMarks.resize(lasting->second);
}

void NanFinder::endGeneration(bool hasFault) {
  const uint32_t mark = compared == 0 && hasFault ? tested : compared;
  compared = tested = 0;
  if (mark == 0 || !onWarning || interpreter.isCutShort())
    return;
  const Error warning = describe(births[mark - 1], "a comparison", "warning");
  Remark remark = warning.remarks.front();
  remark.text = warning.message;
  std::exchange(onWarning, nullptr)(remark);
}

uint32_t NanFinder::readMark(Element element, ElementType type) const {
  if (!isNanOf(element, type))
    return 0;
  const size_t place = element.bits & narrowMarkBits;
  const uint32_t mark = sizeInBytes(type) > 2        ? element.bits & markBits
                        : place < narrowMarks.size() ? narrowMarks[place]
                                                     : 0;
  return mark <= births.size() ? mark : 0;
}

Element NanFinder::markedNan(uint32_t mark, ElementType type) {
  if (sizeInBytes(type) > 2)
    return {(type == ElementType::F32 ? Element::of(NAN) : Element::of(double{NAN})).bits | mark};
  auto isAlike = [&](uint32_t other) {
    return other == mark || (other > 0 && mark > 0 && births[other - 1].op == births[mark - 1].op);
  };
  const size_t place =
      std::min<size_t>(llvm::find_if(narrowMarks, isAlike) - narrowMarks.begin(), narrowMarkBits);
  if (place == narrowMarks.size())
    narrowMarks.push_back(mark);
  return {(type == ElementType::F16 ? 0x7E00 : 0x7FC0) | place};
}

void NanFinder::watchOperands(evo::ApplyOp op) {
  uint32_t first = 0;
  for (Value operand : op.getInputs())
    if (const ElementType type = toElementType(elementTypeOf(operand));
        isFloat(elementTypeOf(operand)))
      for (Element element : interpreter.valueOf(operand))
        if (const uint32_t mark = readMark(element, type); mark > 0 && births[mark - 1].isUsers)
          first = first == 0 ? mark : std::min(first, mark);
  if (first == 0)
    return;
  SmallVector<FileLineColLoc> places = evo::placesOf(op.getLoc());
  if (elementTypeOf(op).isInteger(1)) {
    tested = tested == 0 ? first : tested;
    compared = compared == 0 && !places.empty() && !isInLibrary(places.back()) ? first : compared;
  }
  llvm::erase_if(places, isInCore);
  // The library expects the scores of idle rows, and what has been computed from them.
  if (!places.empty() && isInLibrary(places.back()) && !births[first - 1].takesNan)
    interpreter.failure =
        describe(births[first - 1], "the library's module " + moduleOf(places.back()), "error");
}

void NanFinder::enter(Operation *op, int64_t index) {
  level = std::make_shared<const Level>(op, index, level);
}

/// The elements that go into one of the op's.
Array NanFinder::sourcesOf(Operation *op, int64_t position) const {
  Array sources;
  auto add = [&](Value operand, int64_t first, int64_t count = 1, int64_t stride = 1) {
    const Array &elements = interpreter.valueOf(operand);
    for (int64_t k = 0; k < count; ++k)
      sources.push_back(elements[(first + k * stride) % elements.size()]);
  };
  if (isa<evo::ApplyOp>(op)) {
    for (Value operand : op->getOperands())
      add(operand, position);
  } else if (auto reduce = dyn_cast<evo::ReduceOp>(op)) {
    const ArrayRef<int64_t> shape = shapeOf(reduce.getSource()).drop_front(reduce.getAxis());
    const int64_t inner = elementCount(shape.drop_front());
    add(reduce.getSource(), position / inner * shape[0] * inner + position % inner, shape[0],
        inner);
  } else if (auto scan = dyn_cast<evo::ScanOp>(op)) {
    const int64_t within = position % shapeOf(scan).back();
    add(scan.getSource(), position - within, within + 1);
  } else if (auto dot = dyn_cast<evo::DotOp>(op)) {
    const int64_t length = shapeOf(dot.getLeft()).back(), columns = shapeOf(dot).back();
    const int64_t matrix = position / (shapeOf(dot).end()[-2] * columns);
    add(dot.getLeft(), position / columns * length, length);
    add(dot.getRight(), matrix * length * columns + position % columns, length, columns);
  } else if (auto scatter = dyn_cast<evo::ScatterOp>(op)) {
    add(scatter.getBase(), position);
    add(scatter.getUpdates(), 0, elementCount(shapeOf(scatter.getUpdates())));
  } else if (isa<evo::CompositeOp, evo::ExternOp>(op)) {
    const int64_t rows = isa<evo::ExternOp>(op) ? cast<evo::ExternOp>(op).getRows() : 1;
    const int64_t row = position / (elementCount(shapeOf(op->getResult(0))) / rows);
    const int64_t length = elementCount(shapeOf(op->getOperand(0))) / rows;
    add(op->getOperand(0), rows > 1 ? row * length : 0, length);
  }
  return sources;
}

uint32_t NanFinder::markOf(Operation *op, int64_t position, ElementType from) {
  const Array sources = sourcesOf(op, position);
  bool takesNan = false;
  for (Element source : sources) {
    if (!isNanOf(source, from))
      continue;
    takesNan = true;
    if (const uint32_t mark = readMark(source, from))
      return mark;
  }
  // The library knows which of its rows are left out.
  const bool isOwn =
      !births.empty() && births.back().op == op ? births.back().isUsers : isUsers(op);
  if (takesNan && !isOwn)
    return 0;
  if (births.size() < markBits)
    births.push_back({op, position, {}, takesNan, isOwn, level});
  if (births.back().op == op && isa<evo::ApplyOp>(op))
    births.back().operands.assign(sources.begin(), sources.end());
  return births.size();
}

void NanFinder::follow(Operation *op, Value result, Array &elements) {
  auto apply = dyn_cast<evo::ApplyOp>(op);
  auto scatter = dyn_cast<evo::ScatterOp>(op);
  auto call = dyn_cast<evo::ExternOp>(op);
  const bool computes = apply     ? apply.getFn() != Fn::Where
                        : scatter ? scatter.getKind() == evo::Update::Add
                                  : isa<evo::ReduceOp, evo::ScanOp, evo::DotOp, evo::CompositeOp,
                                        evo::ExternOp, evo::ParamOp>(op);
  if (!computes)
    return;
  if (apply && !births.empty())
    watchOperands(apply);
  const ElementType type = toElementType(elementTypeOf(result));
  const ElementType from =
      op->getNumOperands() > 0 ? toElementType(elementTypeOf(op->getOperand(0))) : type;
  for (auto [position, element] : llvm::enumerate(elements)) {
    if (!isNanOf(element, type) || (isa<evo::CompositeOp>(op) && readMark(element, type) != 0))
      continue;
    if (call && call.getActive() &&
        !interpreter.valueOf(call.getActive())[position / (elements.size() / call.getRows())]
             .isTrue())
      continue;
    element = markedNan(markOf(op, position, from), type);
  }
}

void NanFinder::look(const Array &elements, Value value, function_ref<std::string()> goal) {
  const ElementType type = toElementType(elementTypeOf(value));
  uint32_t first = UINT32_MAX;
  for (Element element : elements)
    if (const uint32_t mark = readMark(element, type))
      first = std::min(first, mark);
  if (first != UINT32_MAX && !interpreter.isCutShort())
    interpreter.failure = describe(births[first - 1], goal(), "error");
}

std::string NanFinder::causeOf(const Birth &birth) const {
  static const std::map<Fn, std::string_view> symbols = {
      {Fn::Add, "+"},       {Fn::Sub, "-"}, {Fn::Mul, "*"}, {Fn::Div, "/"},
      {Fn::FloorDiv, "//"}, {Fn::Mod, "%"}, {Fn::Pow, "**"}};
  if (auto call = dyn_cast<evo::ExternOp>(birth.op))
    return fmt::format("'{}' gives NaN", call.getName().str());
  if (auto input = dyn_cast<evo::ParamOp>(birth.op))
    return fmt::format("the input '{}' holds NaN", input.getName().str());
  if (birth.takesNan)
    return "this computes with `nan`, or with the score of a row that was not active";
  if (auto composite = dyn_cast<evo::CompositeOp>(birth.op))
    return fmt::format("{} fails on this matrix", composite.getName().str());
  auto apply = dyn_cast<evo::ApplyOp>(birth.op);
  if (!apply)
    return "this sum or product meets both inf and -inf, or inf and 0";
  const auto operands = llvm::map_to_vector(birth.operands, [&](Element each) {
    return formatElements({each}, elementTypeOf(apply.getOperand(0)), {});
  });
  if (auto symbol = symbols.find(apply.getFn()); symbol != symbols.end())
    return fmt::format("{} {} {} is NaN", operands[0], symbol->second, operands[1]);
  return fmt::format("{}({}) is NaN", evo::stringifyFn(apply.getFn()).str(),
                     fmt::join(operands, ", "));
}

std::string NanFinder::levelsOf(const Birth &birth) const {
  std::vector<std::string> names;
  std::string individual;
  for (const Level *each = birth.level.get(); each; each = each->outer.get()) {
    if (const auto places = evo::placesOf(each->op->getLoc());
        !places.empty() && isInCore(places.back()))
      continue;
    auto objective = dyn_cast<evo::EvaluateOp>(each->op);
    names.insert(names.begin(), objective ? fmt::format("individual {}{}", each->index,
                                                        objective.getName().starts_with("_")
                                                            ? ""
                                                            : " of " + objective.getName().str())
                                : isa<evo::MapOp>(each->op) ? fmt::format("row {}", each->index)
                                                            : fmt::format("pass {}", each->index));
    // Inside a map or a loop, a later row or pass may have replaced the population.
    if (!objective || each->outer != level)
      continue;
    std::vector<std::string> fields;
    for (Value population : objective.getInputs()) {
      const ArrayRef<int64_t> shape = shapeOf(population).drop_front();
      const ArrayRef<Element> rows = interpreter.valueOf(population);
      fields.push_back(
          formatElements(rows.slice(each->index * elementCount(shape), elementCount(shape)),
                         elementTypeOf(population), shape));
    }
    individual = fmt::format("\nnote: the individual is {}", fmt::join(fields, " and "));
  }
  return names.empty() ? "" : fmt::format("\nnote: in {}{}", fmt::join(names, ", "), individual);
}

Error NanFinder::describe(const Birth &birth, const std::string &goal,
                          std::string_view kind) const {
  const SmallVector<FileLineColLoc> places = evo::placesOf(birth.op->getLoc());
  auto lineAt = [&](FileLineColLoc place) { return graph.linesOf(place)[place.getLine() - 1]; };
  CheckInfo check{.message = fmt::format("{} NaN arises here: {}",
                                         kind == "error" ? "the first" : "a", causeOf(birth)),
                  .file = graph.info.sourcePath};
  std::string notes;
  for (FileLineColLoc place : places) {
    const std::string file = place.getFilename().str();
    if (!isInLibrary(place)) {
      const int column =
          place.getColumn() > 0 ? place.getColumn() : lineAt(place).find_first_not_of(" \t") + 1;
      check = {false,  check.message, file, static_cast<int>(place.getLine()),
               column, lineAt(place)};
      notes.clear();
    } else if (!isInCore(place)) {
      notes = fmt::format("\nnote: on line {} of the module {}: {}", place.getLine(),
                          moduleOf(place), StringRef(lineAt(place)).trim().str());
    }
  }
  Shape indices;
  int64_t rest = birth.position;
  for (int64_t extent : llvm::reverse(shapeOf(birth.op->getResult(0)))) {
    indices.insert(indices.begin(), rest % extent);
    rest /= extent;
  }
  notes += levelsOf(birth);
  if (!indices.empty() && !isa<evo::CompositeOp>(birth.op))
    notes += fmt::format("\nnote: at the element [{}]", fmt::join(indices, ", "));
  Error error = describeFault(check, interpreter.generation, kind);
  error.message += notes + "\nnote: it reaches " + goal;
  return error;
}

} // namespace evoc::reference
