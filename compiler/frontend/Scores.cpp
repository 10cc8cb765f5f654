#include "compiler/frontend/Scores.h"

using namespace mlir;

namespace evoc::frontend {

/// It picks among them, or scales, shifts or sums them.
static bool passesScoresOn(Operation *op) {
  using evo::Fn;
  if (auto apply = dyn_cast<evo::ApplyOp>(op))
    return llvm::is_contained({Fn::Where, Fn::Minimum, Fn::Maximum, Fn::Neg, Fn::Convert, Fn::Add,
                               Fn::Sub, Fn::Mul, Fn::Div},
                              apply.getFn());
  return op->hasTrait<evo::Rearranges>() ||
         isa<evo::ReduceOp, evo::GatherOp, evo::ScatterOp, evo::SortOp>(op);
}

/// The values that take their elements from this use.
static SmallVector<Value> followersOf(OpOperand &use) {
  Operation *user = use.getOwner();
  const unsigned number = use.getOperandNumber();
  if (passesScoresOn(user))
    return user->getResults();
  const bool isYield = isa<evo::YieldOp>(user);
  Operation *holder = isYield ? user->getParentOp() : user;
  // A region's last arguments are its op's last operands, and for a loop what it yields.
  const size_t fromEnd = user->getNumOperands() - number;
  SmallVector<Value> followers;
  if (fromEnd <= holder->getNumResults() && (isYield || isa<evo::CarryingOp>(holder)))
    followers.push_back(holder->getResults().take_back(fromEnd).front());
  if (!isYield || isa<evo::CarryingOp, evo::LoopOp>(holder))
    for (Region &region : holder->getRegions())
      if (fromEnd <= region.getNumArguments())
        followers.push_back(region.getArguments().take_back(fromEnd).front());
  return followers;
}

void markScoreHolders(evo::ProgramOp program, ProgramInfo &info) {
  llvm::SetVector<Value> holders;
  auto isReal = [](Value value) { return isa<FloatType>(elementTypeOf(value)); };
  // Of a record, the first field is the score.
  program.walk([&](evo::EvaluateOp objective) {
    if (auto score = llvm::find_if(objective.getResults(), isReal);
        score != objective->result_end())
      holders.insert(*score);
  });
  for (size_t next = 0; next < holders.size(); ++next)
    for (OpOperand &use : holders[next].getUses())
      holders.insert_range(llvm::make_filter_range(followersOf(use), isReal));

  for (auto [number, state] : llvm::enumerate(info.states))
    state.holdsScores = holders.contains(program.getLoop().getGeneration().getArgument(number));
  program.walk([&](evo::TrackOp track) {
    if (track.getNumber() < info.tracks.size())
      info.tracks[track.getNumber()].holdsScores |= holders.contains(track.getValue());
  });
}

} // namespace evoc::frontend
