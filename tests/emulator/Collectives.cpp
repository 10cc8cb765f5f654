// Instructions that threads execute together: a warp's collectives and a block's barriers.

#include "tests/emulator/Fault.h"
#include "tests/emulator/Machine.h"

namespace evoc::emulator {

/// Runs the instruction for each set of members that is complete. Returns the lanes that must wait.
LaneMask Machine::runCollectives(LaneMask arrived) {
  requireDefined(instruction->address, arrived, "the member mask");
  const Lanes &masks = values[instruction->address];
  LaneMask waiting = 0;
  while (arrived) {
    currentLane = std::countr_zero(arrived);
    auto named = static_cast<LaneMask>(masks[currentLane]);
    if (!(named >> currentLane & 1))
      fail(undefinedBehaviour, "the thread is not in its own member mask ", hex(named));
    LaneMask members = named & warp->live, present = 0;
    forEachLane(members & arrived, [&](unsigned lane) {
      present |= LaneMask{static_cast<LaneMask>(masks[lane]) == named} << lane;
    });
    arrived &= ~present;
    if (present != members)
      waiting |= present;
    else if (instruction->op == Op::WarpBarrier)
      memory.races.passWarpBarrier(warp->index, members);
    else if (instruction->op == Op::Shuffle)
      shuffle(members);
    else
      combine(members);
  }
  return waiting;
}

void Machine::shuffle(LaneMask members) {
  auto [a, b, c, unused] = instruction->operands;
  for (Reg reg : {b, c})
    requireDefined(reg, members, "the lane to read");
  Lanes result{}, inRange{};
  Poison undefined{0, poison[a].origin};
  forEachLane(members, [&](unsigned lane) {
    int self = static_cast<int>(lane), distance = static_cast<int>(values[b][lane] & 31);
    int clamp = static_cast<int>(values[c][lane] & 31);
    int segment = static_cast<int>(values[c][lane] >> 8 & 31);
    int bound = (self & segment) | (clamp & ~segment);
    int source = instruction->mode == Mode::Up          ? self - distance
                 : instruction->mode == Mode::Down      ? self + distance
                 : instruction->mode == Mode::Butterfly ? self ^ distance
                                                        : (self & segment) | (distance & ~segment);
    inRange[lane] = instruction->mode == Mode::Up ? source >= bound : source <= bound;
    if (!inRange[lane])
      source = self;
    if (!(members >> source & 1)) {
      currentLane = lane;
      fail(undefinedBehaviour, "shfl reads lane ", source, ", which ",
           warp->live >> source & 1 ? "is not in the member mask" : "has exited or never ran");
    }
    result[lane] = values[a][source];
    undefined.lanes |= (poison[a].lanes >> source & 1) << lane;
  });
  setResult(instruction->results[0], members, result, undefined);
  setResult(instruction->results[1], members, inRange, {0});
}

/// vote, match and redux.
void Machine::combine(LaneMask members) {
  Reg a = instruction->operands[0];
  Poison undefined{poison[a].lanes & members ? members : 0, poison[a].origin};
  unsigned first = std::countr_zero(members);
  Lanes result{}, allEqual{};
  if (instruction->op == Op::Vote) {
    LaneMask votes = trueLanes(a) & members;
    Mode mode = instruction->mode;
    result.fill(mode == Mode::Ballot ? votes
                : mode == Mode::Any  ? votes != 0
                                     : votes == members || (mode == Mode::Uniform && !votes));
  } else if (instruction->op == Op::Reduce) {
    result.fill(values[a][first]);
    forEachLane(members & (members - 1), [&](unsigned lane) {
      Lanes next;
      next.fill(values[a][lane]);
      instruction->function(result, result, next, next, next);
    });
  } else {
    uint64_t mask = instruction->type.mask();
    forEachLane(members, [&](unsigned other) {
      for (unsigned lane = 0; lane < warpLanes; ++lane)
        result[lane] |= uint64_t{((values[a][lane] ^ values[a][other]) & mask) == 0} << other;
    });
    allEqual.fill(result[first] == members);
    if (instruction->mode == Mode::All)
      result.fill(allEqual[0] ? members : 0);
  }
  setResult(instruction->results[0], members, result, undefined);
  setResult(instruction->results[1], members, allEqual, undefined);
}

void Machine::failStuck(Warp &stuck, const Group &group) {
  enter(stuck);
  instruction = &kernel->code[group.position];
  currentLane = std::countr_zero(group.lanes);
  auto named = static_cast<LaneMask>(values[instruction->address][currentLane]);
  if (LaneMask absent = named & stuck.live & ~group.lanes)
    fail(undefinedBehaviour, "deadlock: the member mask names lanes ", hex(absent),
         ", which never arrive");
  fail(undefinedBehaviour, "deadlock: the lanes of member mask ", hex(named),
       " do not all give that mask");
}

/// Called when no thread of the block can run: either all are at one barrier, or they are stuck.
void Machine::releaseBarrier() {
  for (Warp &each : warps)
    for (const Group &group : each.groups)
      if (group.state == Group::AtCollective)
        failStuck(each, group);

  auto forEachGroup = [&](auto visit) {
    for (Warp &each : warps) {
      for (Group &group : each.groups) {
        enter(each);
        instruction = &kernel->code[group.position];
        currentLane = std::countr_zero(group.lanes);
        visit(group);
      }
    }
  };
  const Instruction *first = nullptr;
  unsigned arrived = 0, votes = 0;
  forEachGroup([&](const Group &group) {
    first = first ? first : instruction;
    if (instruction != first &&
        (first->aligned || instruction->aligned || first->offset != instruction->offset))
      fail(undefinedBehaviour, "divergent barrier: other threads wait at PTX line ", first->line);
    requireDefined(instruction->operands[0], group.lanes, "the barrier's predicate");
    arrived += std::popcount(group.lanes);
    votes += std::popcount(trueLanes(instruction->operands[0]) & group.lanes);
  });
  if (instruction->aligned && arrived != blockThreads)
    fail(undefinedBehaviour, "divergent barrier: ", blockThreads - arrived, " of the block's ",
         blockThreads, " threads exited without reaching it");

  memory.races.passBarrier();
  forEachGroup([&](Group &group) {
    Lanes result;
    result.fill(instruction->mode == Mode::Count ? votes
                : instruction->mode == Mode::All ? votes == arrived
                                                 : votes != 0);
    setResult(instruction->results[0], group.lanes, result, {0});
    group = {group.position + 1, group.lanes};
  });
}

} // namespace evoc::emulator
