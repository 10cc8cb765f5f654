#include "compiler/transforms/fusion/Accesses.h"

#include "compiler/costs/GraphCosts.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace evoc::transforms {

int Access::depth() const {
  int deepest = -1;
  for (const Term &term : terms)
    deepest = std::max(deepest, term.depth);
  return deepest;
}

double Access::trips() const {
  double count = 1;
  for (int64_t extent : loops)
    count *= static_cast<double>(extent);
  return count;
}

bool Access::isScattered() const {
  return llvm::any_of(terms, [](const Term &term) { return term.isScattered; });
}

bool Access::isDivided() const {
  return llvm::any_of(terms, [](const Term &term) { return term.isDivided; });
}

size_t rowAxisOf(ArrayRef<int64_t> shape) {
  if (shape.empty() || shape[0] >= costs::manyRows)
    return 0;
  const int64_t *longest = llvm::max_element(shape);
  return *longest >= costs::longRow ? longest - shape.begin() : 0;
}

SmallVector<AxisGroup> matchAxes(evo::ReshapeOp reshape) {
  ArrayRef<int64_t> from = shapeOf(reshape.getSource()), to = shapeOf(reshape);
  SmallVector<AxisGroup> groups;
  for (size_t i = 0, j = 0; i < from.size() || j < to.size();) {
    size_t firstFrom = i, firstTo = j;
    bool fromIsOne = i < from.size() && from[i] == 1, toIsOne = j < to.size() && to[j] == 1;
    if (fromIsOne || toIsOne) {
      i += fromIsOne;
      j += toIsOne;
    } else {
      for (int64_t left = from[i++], right = to[j++]; left != right;)
        if (left < right)
          left *= from[i++];
        else
          right *= to[j++];
    }
    groups.push_back({firstFrom, i - firstFrom, firstTo, j - firstTo});
  }
  return groups;
}

Term Accesses::enterLoop(Access &access, int64_t extent, Operation *cause) {
  if (extent == 1)
    return derive({}, 0, 0, cause);
  access.loops.push_back(extent);
  return {static_cast<int>(access.loops.size()) - 1, ++lastForm, false, cause};
}

Term Accesses::derive(Term term, int64_t offset, int64_t stride, Operation *cause) {
  if (offset == 0 && stride == 1)
    return term;
  auto [entry, isNew] = forms.try_emplace({term.form, offset, stride}, lastForm + 1);
  lastForm += isNew;
  return {term.depth, entry->second, term.isScattered, cause, term.isDivided};
}

Term Accesses::mix(ArrayRef<Term> from, bool isScattered, Operation *cause) {
  Access all{nullptr, Terms(from)};
  return {all.depth(), ++lastForm, isScattered || all.isScattered(), cause, all.isDivided()};
}

Access Accesses::sweep(Task &task, ArrayRef<int64_t> shape, std::optional<size_t> rowAxis) {
  Access access{&task, {}, {rowAxis && !shape.empty() ? shape[*rowAxis] : 1}};
  for (auto [axis, extent] : llvm::enumerate(shape))
    access.terms.push_back(axis == rowAxis && extent > 1 ? Term{0}
                                                         : enterLoop(access, extent, nullptr));
  return access;
}

void Accesses::readWhole(Task &task, Value value, Operation *cause) {
  Access access = sweep(task, shapeOf(value), std::nullopt);
  for (Term &term : access.terms)
    term.cause = cause;
  read(value, access);
}

void Accesses::read(Value value, Access access) {
  access.loops.truncate(std::max(access.depth(), 0) + 1);
  // A value that is read in more ways than these is stored, so a repeat does no harm.
  constexpr size_t mostCompared = 64;
  if (!llvm::is_contained(ArrayRef(accesses[value]).take_back(mostCompared), access))
    accesses[value].push_back(std::move(access));
}

Term Accesses::gatheredBy(Value indices, ArrayRef<Term> position, Operation *gather) {
  if (auto iota = indices.getDefiningOp<evo::IotaOp>())
    return position[iota.getAxis()];
  Operation *owner = indices.getParentBlock()->getParentOp();
  if (isa<BlockArgument>(indices) && isa<evo::MapOp>(owner) && !evo::isInsideMap(owner))
    return Term{0};
  return mix(position, /*isScattered=*/true, gather);
}

void Accesses::readOperands(Operation *op, const Access &access) {
  ArrayRef<Term> terms = access.terms;
  access.task->work += access.trips() * costs::workPerElement(op);
  auto readAt = [&](Value operand, ArrayRef<Term> at) {
    read(operand, {access.task, Terms(at), access.loops});
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<evo::ApplyOp, evo::RandomOp, evo::MaterializeOp>([&](auto) {
        for (Value operand : op->getOperands())
          readAt(operand, terms.take_front(rankOf(operand)));
      })
      .Case([&](evo::ReduceOp reduce) {
        ArrayRef<int64_t> shape = shapeOf(reduce.getSource());
        if (reduce.getAxis() + 1 == shape.size() && shape.back() >= costs::wideRow)
          access.task->wideRows = std::max(access.task->wideRows, access.trips());
        Access inner = access;
        Term along = enterLoop(inner, shapeOf(reduce.getSource())[reduce.getAxis()], op);
        inner.terms.insert(inner.terms.begin() + reduce.getAxis(), along);
        read(reduce.getSource(), inner);
      })
      .Case([&](evo::DotOp dot) {
        Access inner = access;
        Term along = enterLoop(inner, shapeOf(dot.getLeft()).back(), op);
        for (auto [operand, fromEnd] :
             {std::pair<Value, int>(dot.getLeft(), 1), {dot.getRight(), 2}}) {
          inner.terms = Terms(terms.take_back(rankOf(operand)));
          inner.terms.end()[-fromEnd] = along;
          read(operand, inner);
        }
      })
      .Case([&](evo::ViewOp view) {
        Terms at;
        for (auto [axis, offset, stride] :
             llvm::zip(view.getAxes(), view.getOffsets(), view.getStrides()))
          at.push_back(axis < 0 ? derive({}, offset, 0, op)
                                : derive(terms[axis], offset, stride, op));
        readAt(view.getSource(), at);
      })
      .Case([&](evo::ReshapeOp reshape) {
        Terms at;
        for (AxisGroup group : matchAxes(reshape)) {
          ArrayRef<Term> own = terms.slice(group.firstTo, group.countTo);
          bool isKept = group.countFrom == 1 && group.countTo == 1;
          Term term = isKept ? own.front() : mix(own, /*isScattered=*/false, op);
          term.isDivided |= group.countFrom > 1 && term.depth > 0;
          at.append(group.countFrom, term);
        }
        readAt(reshape.getSource(), at);
      })
      .Case([&](evo::ConcatOp concat) {
        Terms at(terms);
        int64_t start = 0;
        for (Value piece : concat.getPieces()) {
          at[concat.getAxis()] = derive(terms[concat.getAxis()], -start, 1, op);
          readAt(piece, at);
          start += shapeOf(piece)[concat.getAxis()];
        }
      })
      .Case([&](evo::GatherOp gather) {
        ArrayRef<Term> position = terms.take_front(rankOf(gather.getIndices().front()));
        Terms at;
        for (Value indices : gather.getIndices()) {
          readAt(indices, position);
          at.push_back(gatheredBy(indices, position, op));
        }
        llvm::append_range(at, terms.drop_front(position.size()));
        readAt(gather.getSource(), at);
      });
}

} // namespace evoc::transforms
