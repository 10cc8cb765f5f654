#include "compiler/reference/Interpreter.h"

#include "compiler/reference/Elements.h"
#include "compiler/reference/NanFinder.h"
#include "compiler/reference/Reductions.h"

#include <llvm/ADT/TypeSwitch.h>

#include <numeric>

using namespace mlir;

namespace evoc::reference {

static int64_t sizeOf(Value value) { return elementCount(shapeOf(value)); }
static ElementType typeOf(Value value) { return toElementType(elementTypeOf(value)); }

static int64_t sizeFromAxis(Value value, int64_t axis) {
  return elementCount(shapeOf(value).drop_front(axis));
}

std::vector<Array> Interpreter::operandsOf(Operation *op) const {
  std::vector<Array> operands;
  for (Value operand : op->getOperands())
    operands.push_back(valueOf(operand));
  return operands;
}

std::vector<Array> Interpreter::run(Block &block, std::vector<Array> arguments) {
  for (auto [argument, array] : llvm::zip_equal(block.getArguments(), arguments))
    values[Value(argument).getImpl()] = std::move(array);
  for (Operation &op : block.without_terminator())
    if (!isCutShort())
      run(&op);
  if (!isCutShort())
    return operandsOf(block.getTerminator());
  std::vector<Array> zeros;
  for (Value yielded : block.getTerminator()->getOperands())
    zeros.emplace_back(sizeOf(yielded));
  return zeros;
}

void Interpreter::run(Operation *op) {
  using namespace evo;
  if (auto track = dyn_cast<TrackOp>(op)) {
    tracks[track.getNumber()] = toTensor(valueOf(track.getValue()), track.getValue().getType());
    if (nans && track.getName() != evo::logTrackName)
      nans->look(valueOf(track.getValue()), track.getValue(),
                 [&] { return fmt::format("the track '{}'", track.getName().str()); });
    return;
  }
  if (auto check = dyn_cast<CheckOp>(op)) {
    if (llvm::any_of(valueOf(check.getCondition()), [](Element each) { return each.isTrue(); }))
      haltedBy = std::min(check.getNumber(), haltedBy.value_or(UINT32_MAX));
    return;
  }
  if (op->getNumRegions() > 0) {
    for (auto [value, array] : llvm::zip_equal(op->getResults(), runRegion(op)))
      keep(op, value, std::move(array));
    auto objective = dyn_cast<EvaluateOp>(op);
    const auto score =
        llvm::find_if(op->getResults(), [](Value each) { return isFloat(elementTypeOf(each)); });
    if (nans && objective && score != op->result_end())
      nans->look(valueOf(*score), *score, [&] {
        return objective.getName().starts_with("_")
                   ? "a score"
                   : fmt::format("the score of '{}'", objective.getName().str());
      });
    return;
  }
  constexpr int64_t workPerOp = 256;
  workLeft -= workPerOp + sizeOf(op->getResult(0));
  Array result =
      llvm::TypeSwitch<Operation *, Array>(op)
          .Case<ConstantOp, IotaOp, RandomOp, ApplyOp, ReduceOp, ScanOp, SortOp, DotOp, TopKOp,
                FrontsOp, ExternOp, ViewOp, ConcatOp, GatherOp, ScatterOp>(
              [&](auto typed) { return compute(typed); })
          .Case([&](ParamOp param) { return params.at(param.getNumber()); })
          .Case([&](EmptyOp empty) { return Array(sizeOf(empty)); })
          .Case([&](SeedOp) { return Array{{seed}}; })
          .Case([&](GenerationOp) { return Array{Element::of(generation)}; })
          .Case<ReshapeOp, MaterializeOp>([&](auto same) { return valueOf(same.getSource()); });
  keep(op, op->getResult(0), std::move(result));
}

void Interpreter::keep(Operation *op, Value value, Array elements) {
  if (nans && !isCutShort())
    nans->follow(op, value, elements);
  values[value.getImpl()] = std::move(elements);
}

std::vector<Array> Interpreter::runBody(Operation *op, int64_t index,
                                        std::vector<Array> arguments) {
  if (nans)
    nans->enter(op, index);
  std::vector<Array> results = run(bodyOf(op), std::move(arguments));
  if (nans)
    nans->leave();
  return results;
}

Array Interpreter::compute(evo::ConstantOp op) {
  return toArray(cast<DenseElementsAttr>(op.getValue()));
}

Array Interpreter::compute(evo::IotaOp op) {
  int64_t extent = shapeOf(op)[op.getAxis()], inner = sizeFromAxis(op, op.getAxis() + 1);
  Array result(sizeOf(op));
  for (auto [index, element] : llvm::enumerate(result))
    element = Element::of(static_cast<int32_t>(index / inner % extent));
  return result;
}

Array Interpreter::compute(evo::RandomOp op) {
  ArrayRef<int64_t> shape = shapeOf(op).drop_front(rankOf(op.getKey()));
  int64_t columns = shape.empty() ? 1 : shape.back(), rows = elementCount(shape) / columns;
  Array result(sizeOf(op));
  Element *next = result.data();
  for (Element key : valueOf(op.getKey()))
    for (int64_t row = 0; row < rows; ++row, next += columns)
      draw(op.getDistribution(), typeOf(op), key.bits, valueOf(op.getGeneration())[0].word(),
           op.getSite(), row, {next, next + columns});
  return result;
}

Array Interpreter::compute(evo::ApplyOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) { return &valueOf(input); });
  ElementType from = typeOf(op.getInputs().front()), to = typeOf(op);
  evo::Fn fn = op.getFn();
  SmallVector<Element, 4> arguments(inputs.size());
  Array result(sizeOf(op));
  for (size_t index = 0; index < result.size(); ++index) {
    for (size_t k = 0; k < inputs.size(); ++k)
      arguments[k] = (*inputs[k])[inputs[k]->size() == 1 ? 0 : index];
    result[index] =
        fn == evo::Fn::Convert ? convert(arguments[0], from, to) : apply(fn, from, arguments);
  }
  return result;
}

Array Interpreter::compute(evo::ReduceOp op) {
  const Array &source = valueOf(op.getSource());
  int64_t extent = shapeOf(op.getSource())[op.getAxis()];
  int64_t inner = sizeFromAxis(op.getSource(), op.getAxis() + 1);
  Array result(sizeOf(op)), line(extent);
  for (auto [index, element] : llvm::enumerate(result)) {
    for (int64_t k = 0; k < extent; ++k)
      line[k] = source[(index / inner * extent + k) * inner + index % inner];
    element = reduce(op.getKind(), typeOf(op), line);
  }
  return result;
}

Array Interpreter::compute(evo::ScanOp op) {
  Array result = valueOf(op.getSource());
  const size_t length = shapeOf(op).back();
  for (size_t first = 0; first < result.size(); first += length)
    scan(typeOf(op), {&result[first], length});
  return result;
}

Array Interpreter::compute(evo::SortOp op) {
  Array result = valueOf(op.getSource());
  const ElementType type = typeOf(op);
  llvm::sort(result, [&](Element a, Element b) { return ranksBefore(a, b, type, false); });
  return result;
}

Array Interpreter::compute(evo::TopKOp op) {
  const Array &scores = valueOf(op.getScores());
  ElementType type = typeOf(op.getScores());
  bool largest = op.getLargest();
  Array order(scores.size());
  for (auto [index, element] : llvm::enumerate(order))
    element.bits = index;
  llvm::stable_sort(order, [&](Element a, Element b) {
    return ranksBefore(scores[a.bits], scores[b.bits], type, largest);
  });
  order.resize(sizeOf(op));
  return order;
}

Array Interpreter::compute(evo::FrontsOp op) {
  const Array &keys = valueOf(op.getKeys()), &order = valueOf(op.getOrder());
  const size_t points = order.size();
  workLeft -= static_cast<int64_t>(points * keys.size() / 2);
  auto dominates = [&](size_t a, size_t b) {
    bool isLess = false;
    for (size_t row = 0; row < keys.size(); row += points) {
      if (keys[row + a].integer() > keys[row + b].integer())
        return false;
      isLess |= keys[row + a] != keys[row + b];
    }
    return isLess;
  };
  Array fronts(points);
  for (size_t place = 0; place < points && !isCutShort(); ++place)
    for (Element earlier : ArrayRef(order).take_front(place))
      if (uint64_t &own = fronts[order[place].bits].bits;
          fronts[earlier.bits].bits >= own && dominates(earlier.bits, order[place].bits))
        own = fronts[earlier.bits].bits + 1;
  Array ascending = fronts;
  llvm::sort(ascending, [](Element a, Element b) { return a.bits < b.bits; });
  for (Element &front : fronts)
    front.bits = std::min(front.bits, ascending[op.getEnough() - 1].bits + 1);
  return fronts;
}

Array Interpreter::compute(evo::ExternOp op) {
  if (op.getExchanges())
    return valueOf(op.getSource());
  const int64_t rows = op.getRows();
  const int64_t xLength = sizeOf(op.getSource()) / rows, yLength = sizeOf(op) / rows;
  const Array *active = op.getActive() ? &valueOf(op.getActive()) : nullptr;
  const bool isMasked = active && typeOf(op.getActive()) == ElementType::Bool;
  Shape taken;
  Array given;
  for (int64_t row = 0; row < rows; ++row) {
    if (active && !(isMasked ? (*active)[row].isTrue() : row < active->front().integer()))
      continue;
    taken.push_back(row);
    llvm::append_range(given, ArrayRef(valueOf(op.getSource())).slice(row * xLength, xLength));
  }
  Array result(sizeOf(op),
               typeOf(op) == ElementType::F32 ? Element::of(NAN) : Element::of(double{NAN}));
  if (taken.empty())
    return result;

  const Tensor x =
      toTensor(given, RankedTensorType::get({std::ssize(given)}, elementTypeOf(op.getSource())));
  Tensor y{{typeOf(op), {std::ssize(taken), yLength}}};
  y.data.resize(y.type.bytes());
  const ExternBatch batch{.number = op.getNumber(),
                          .seed = seed,
                          .generation = generation,
                          .rows = std::ssize(taken),
                          .x = x.data.data(),
                          .y = y.data.data(),
                          .isAbandoned = [this] { return isCutShort(); }};
  if (Expected<void> done = externs->evaluate(batch); !done)
    failure = done.error();
  const Array scores = toArray(y);
  for (auto [place, row] : llvm::enumerate(taken))
    llvm::copy(ArrayRef(scores).slice(place * yLength, yLength), &result[row * yLength]);
  return result;
}

Array Interpreter::compute(evo::ViewOp op) {
  const Array &source = valueOf(op.getSource());
  ArrayRef<int64_t> shape = shapeOf(op);
  // In the source: where the result starts, and how far a step along each of its axes moves.
  int64_t start = 0;
  Shape steps(shape.size(), 0);
  for (auto [from, axis, offset, stride] :
       llvm::enumerate(op.getAxes(), op.getOffsets(), op.getStrides())) {
    int64_t unit = sizeFromAxis(op.getSource(), from + 1);
    start += offset * unit;
    if (axis >= 0)
      steps[axis] += stride * unit;
  }
  Array result(sizeOf(op));
  for (auto [index, element] : llvm::enumerate(result)) {
    int64_t at = start, rest = index;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      at += rest % shape[axis] * steps[axis];
    element = source[at];
  }
  return result;
}

Array Interpreter::compute(evo::ConcatOp op) {
  Array result;
  for (int64_t outer = 0; outer < elementCount(shapeOf(op).take_front(op.getAxis())); ++outer) {
    for (Value piece : op.getPieces()) {
      int64_t run = sizeFromAxis(piece, op.getAxis());
      llvm::append_range(result, ArrayRef(valueOf(piece)).slice(outer * run, run));
    }
  }
  return result;
}

Array Interpreter::compute(evo::DotOp op) {
  const Array &left = valueOf(op.getLeft()), &right = valueOf(op.getRight());
  size_t length = shapeOf(op.getLeft()).back(), columns = shapeOf(op).back();
  size_t rows = shapeOf(op).end()[-2];
  ElementType type = typeOf(op);
  Array result(sizeOf(op)), a(length), b(length);
  for (size_t index = 0; index < result.size() && !isCutShort(); ++index) {
    size_t leftStart = index / columns * length % left.size();
    size_t rightStart = index / (rows * columns) * (length * columns) % right.size();
    for (size_t k = 0; k < length; ++k) {
      a[k] = left[leftStart + k];
      b[k] = right[rightStart + k * columns + index % columns];
    }
    result[index] = dot(type, a, b);
    workLeft -= length;
  }
  return result;
}

int64_t Interpreter::placeOf(Value source, ValueRange indices, int64_t position) const {
  int64_t place = 0;
  for (auto [index, extent] : llvm::zip(indices, shapeOf(source)))
    place = place * extent + valueOf(index)[position].integer();
  return place;
}

Array Interpreter::compute(evo::GatherOp op) {
  ArrayRef<Element> source = valueOf(op.getSource());
  int64_t run = sizeFromAxis(op.getSource(), op.getIndices().size());
  Array result;
  for (int64_t position = 0, end = sizeOf(op.getIndices().front()); position < end; ++position)
    llvm::append_range(result,
                       source.slice(placeOf(op.getSource(), op.getIndices(), position) * run, run));
  return result;
}

Array Interpreter::compute(evo::ScatterOp op) {
  const Array &updates = valueOf(op.getUpdates()), &mask = valueOf(op.getMask());
  int64_t run = sizeFromAxis(op.getBase(), op.getIndices().size());
  ElementType type = typeOf(op);
  Array result = valueOf(op.getBase());
  for (int64_t position = 0, end = sizeOf(op.getIndices().front()); position < end; ++position) {
    if (!mask[position % mask.size()].isTrue())
      continue;
    Element *old = &result[placeOf(op.getBase(), op.getIndices(), position) * run];
    for (Element update : ArrayRef(updates).slice(position * run, run)) {
      if (op.getKind() == evo::Update::Add)
        *old = apply(evo::Fn::Add, type, {*old, update});
      else if (op.getKind() == evo::Update::Set || ranksBefore(update, *old, type, false))
        *old = update;
      ++old;
    }
  }
  return result;
}

std::vector<Array> Interpreter::runRegion(Operation *op) {
  if (auto map = dyn_cast<evo::MapOp>(op))
    return runRows(op, map.getRows());
  if (isa<evo::EvaluateOp>(op))
    return runRows(op, shapeOf(op->getOperand(0))[0]);
  Block &body = bodyOf(op);
  std::vector<Array> carried = operandsOf(op);
  if (!isa<evo::CarryingOp>(op))
    return run(body, std::move(carried));
  carried.erase(carried.begin(), carried.end() - op->getNumResults());
  if (auto branch = dyn_cast<evo::IfOp>(op))
    return valueOf(branch.getCondition())[0].isTrue() ? run(body, std::move(carried)) : carried;
  if (auto counted = dyn_cast<evo::ForOp>(op)) {
    const int32_t end = valueOf(counted.getEnd())[0].integer();
    for (int32_t at = valueOf(counted.getFirst())[0].integer(); at < end && !isCutShort();
         ++at, --workLeft) {
      carried.insert(carried.begin(), {Element::of(at)});
      carried = runBody(op, at, std::move(carried));
    }
    return carried;
  }
  for (int64_t pass = 0; carried[0][0].isTrue() && !isCutShort(); ++pass, --workLeft)
    carried = runBody(op, pass, std::move(carried));
  return carried;
}

std::vector<Array> Interpreter::runRows(Operation *op, int64_t rows) {
  std::vector<Array> results(op->getNumResults());
  for (int32_t row = 0; row < rows && !isCutShort(); ++row, --workLeft) {
    std::vector<Array> arguments{{Element::of(row)}};
    for (Value input : op->getOperands()) {
      int64_t length = sizeFromAxis(input, 1);
      arguments.push_back(ArrayRef(valueOf(input)).slice(row * length, length).vec());
    }
    for (auto [result, own] : llvm::zip(results, runBody(op, row, std::move(arguments))))
      llvm::append_range(result, own);
  }
  for (auto [result, value] : llvm::zip(results, op->getResults()))
    result.resize(sizeOf(value));
  return results;
}

} // namespace evoc::reference
