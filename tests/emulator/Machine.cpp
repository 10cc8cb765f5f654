// Schedules blocks, warps and diverged lanes, and runs the instructions that only compute.

#include "tests/emulator/Machine.h"

#include "tests/emulator/Arithmetic.h"
#include "tests/emulator/Fault.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <numeric>

namespace evoc::emulator {
namespace {

constexpr uint64_t maxLoopTurnsPerBlock = uint64_t{1} << 26;

Dim3 coordinates(uint64_t index, Dim3 extents) {
  return {static_cast<uint32_t>(index % extents[0]),
          static_cast<uint32_t>(index / extents[0] % extents[1]),
          static_cast<uint32_t>(index / extents[0] / extents[1])};
}

std::string describe(Dim3 point) {
  return concat("(", point[0], ",", point[1], ",", point[2], ")");
}

/// A device does not follow the host thread's rounding and denormal modes.
class DefaultFloatModes {
public:
  DefaultFloatModes() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatModes() { std::fesetenv(&saved); }

private:
  std::fenv_t saved{};
};

} // namespace

void Machine::run(const Launch &next) {
  DefaultFloatModes modes;
  launch = &next;
  kernel = next.kernel.get();
  blockThreads = next.block[0] * next.block[1] * next.block[2];
  for (auto &registers : spareRegisters)
    registers->holdsConstants = false;
  warps.clear();
  warps.resize((blockThreads + warpLanes - 1) / warpLanes);
  createVariables();
  try {
    runBlocks();
  } catch (const Fault &fault) {
    fail(fault.code, "block ", describe(block), ", thread ",
         describe(coordinates(warp->index * warpLanes + currentLane, next.block)), ", PTX line ",
         instruction->line, ": ", fault.cause);
  }
}

void Machine::runBlocks() {
  // A stride with no factor in common with the count visits every block once.
  uint64_t count = uint64_t{launch->grid[0]} * launch->grid[1] * launch->grid[2];
  uint64_t index = random() % count, stride = random() % count;
  while (std::gcd(stride, count) != 1)
    ++stride;
  for (uint64_t done = 0; done < count; ++done, index = (index + stride) % count) {
    block = coordinates(index, launch->grid);
    runBlock();
  }
}

void Machine::runBlock() {
  memory.races.beginBlock();
  loopTurns = idlePolls = 0;
  for (Region &variable : variables)
    if (!variable.readOnly)
      variable.markWritten(false);
  for (unsigned index = 0; index < warps.size(); ++index) {
    Warp &each = warps[index];
    each.index = index;
    each.live = allLanes >> (warpLanes - std::min(warpLanes, blockThreads - index * warpLanes));
    each.groups = {{0, each.live}};
  }

  std::vector<Warp *> runnable;
  while (std::ranges::any_of(warps, &Warp::live)) {
    runnable.clear();
    for (Warp &each : warps)
      if (std::ranges::count(each.groups, Group::Runnable, &Group::state))
        runnable.push_back(&each);
    if (runnable.empty())
      releaseBarrier();
    std::ranges::shuffle(runnable, random);
    for (Warp *each : runnable) {
      enter(*each);
      runWarp();
    }
  }
}

void Machine::enter(Warp &next) {
  warp = &next;
  if (!warp->registers)
    startWarp();
  values = warp->registers->values.data();
  poison = warp->registers->poison.data();
}

void Machine::startWarp() {
  // The registers given back last are still in the cache, and already hold the constants.
  if (spareRegisters.empty())
    spareRegisters.push_back(std::make_unique<Registers>());
  warp->registers = std::move(spareRegisters.back());
  spareRegisters.pop_back();
  Registers &registers = *warp->registers;
  if (registers.values.size() < kernel->registerCount)
    registers.values.resize(kernel->registerCount);
  registers.poison.assign(kernel->registerCount, {});
  for (auto [reg, value] : kernel->constants) {
    if (!registers.holdsConstants)
      registers.values[reg].fill(value);
    registers.poison[reg].lanes = 0;
  }
  registers.holdsConstants = true;
  for (const SpecialRegister &special : kernel->specials) {
    for (unsigned lane = 0; lane < warpLanes; ++lane)
      registers.values[special.reg][lane] = specialValue(special, lane);
    registers.poison[special.reg].lanes = 0;
  }
}

uint64_t Machine::specialValue(const SpecialRegister &special, unsigned lane) const {
  switch (special.kind) {
  case Special::Thread:
    return coordinates(warp->index * warpLanes + lane, launch->block)[special.detail];
  case Special::BlockSize:
    return launch->block[special.detail];
  case Special::Block:
    return block[special.detail];
  case Special::GridSize:
    return launch->grid[special.detail];
  case Special::Lane:
    return lane;
  case Special::Warp:
    return warp->index;
  case Special::DynamicSharedBytes:
    return launch->dynamicSharedBytes;
  case Special::Timer:
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  case Special::LaneMask:
    break;
  }
  LaneMask own = 1U << lane, below = own - 1;
  return (special.detail & Less ? below : 0) | (special.detail & Equal ? own : 0) |
         (special.detail & Greater ? ~(below | own) : 0);
}

void Machine::runWarp() {
  for (const SpecialRegister &special : kernel->specials)
    if (special.kind == Special::Timer)
      values[special.reg].fill(specialValue(special, 0));
  uint64_t dice = random();
  warp->firstLane = dice % warpLanes;
  turnsLeft = 1 + (dice >> 8) % 64;
  std::vector<Group> &groups = warp->groups;
  auto order = [](const Group &group) {
    return group.state == Group::Runnable ? group.position : ~0U;
  };
  // The lanes furthest behind go first, so that they catch up and converge. Now and then others do,
  // so that neither an order nor convergence can be relied on, and lanes that spin starve nobody.
  for (bool more = true; more && !groups.empty();) {
    auto chosen = std::ranges::min_element(groups, {}, order);
    if (chosen->state != Group::Runnable)
      break;
    if (groups.size() > 1 && random() % 8 == 0)
      if (auto other = groups.begin() + random() % groups.size(); other->state == Group::Runnable)
        chosen = other;
    Group group = *chosen;
    groups.erase(chosen);
    uint32_t stopAt = ~0U;
    for (const Group &other : groups)
      if (other.position > group.position)
        stopAt = std::min(stopAt, other.position);
    more = runGroup(group, stopAt);
  }
  if (!warp->live)
    spareRegisters.push_back(std::move(warp->registers));
}

void Machine::park(Group group) {
  if (!group.lanes)
    return;
  for (Group &other : warp->groups) {
    if (other.position == group.position &&
        (other.state == Group::AtBarrier) == (group.state == Group::AtBarrier)) {
      other.lanes |= group.lanes;
      other.state = group.state == Group::AtBarrier ? Group::AtBarrier : Group::Runnable;
      return;
    }
  }
  warp->groups.push_back(group);
}

/// Runs until the lanes split, wait or meet others. Returns false if the warp's turn is over.
bool Machine::runGroup(Group group, uint32_t stopAt) {
  const Instruction *code = kernel->code.data();
  for (uint32_t position = group.position;; ++position) {
    if (position == stopAt) {
      park({position, group.lanes});
      return true;
    }
    instruction = &code[position];
    LaneMask lanes = instruction->guard == zeroReg ? group.lanes : guardedLanes(group.lanes);
    if (!lanes)
      continue;
    Group stopped{position, lanes};
    switch (instruction->op) {
    case Op::Compute:
      compute(lanes);
      continue;
    case Op::Load:
      load(lanes);
      continue;
    case Op::Store:
      store(lanes);
      continue;
    case Op::Atomic:
      updateAtomically(lanes);
      continue;
    case Op::ActiveMask: {
      Lanes mask;
      mask.fill(lanes);
      setResult(instruction->results[0], lanes, mask, {0});
      continue;
    }
    case Op::Fence:
      fence(lanes);
      continue;
    case Op::SetCondition:
      setCondition(lanes);
      continue;
    case Op::Trap:
      currentLane = std::countr_zero(lanes);
      fail(CUDA_ERROR_LAUNCH_FAILED, "trap");
    case Op::Branch:
      stopped.position = instruction->offset;
      if (stopped.position <= position) {
        --turnsLeft;
        currentLane = std::countr_zero(lanes);
        if (++loopTurns > maxLoopTurnsPerBlock)
          fail(CUDA_ERROR_LAUNCH_TIMEOUT, "this loop does not seem to end");
      }
      break;
    case Op::Exit:
      warp->live &= ~lanes;
      stopped.lanes = 0;
      for (Group &other : warp->groups)
        if (other.state == Group::AtCollective)
          other.state = Group::Runnable;
      break;
    case Op::Barrier:
      stopped.state = Group::AtBarrier;
      break;
    default:
      lanes = runCollectives(lanes);
      if (!lanes)
        continue;
      stopped = {position, lanes, Group::AtCollective};
    }
    park(stopped);
    park({position + 1, group.lanes & ~lanes});
    return turnsLeft > 0;
  }
}

void Machine::setCondition(LaneMask lanes) {
  const Reg handle = instruction->operands[0], value = instruction->operands[1];
  for (Reg reg : {handle, value})
    requireDefined(reg, lanes, "the condition");
  currentLane = std::countr_zero(lanes);
  const auto found = conditions.find(values[handle][currentLane]);
  if (found == conditions.end() || !std::has_single_bit(lanes))
    fail(undefinedBehaviour, "a condition needs a handle, and one thread to set it");
  found->second = static_cast<uint32_t>(values[value][currentLane]) != 0;
}

LaneMask Machine::trueLanes(Reg predicate) const {
  uint64_t mask = 0;
  for (uint64_t lane = 0; lane < warpLanes; ++lane)
    mask |= (values[predicate][lane] & 1) << lane;
  return mask;
}

LaneMask Machine::guardedLanes(LaneMask lanes) {
  requireDefined(instruction->guard, lanes, "the guard");
  LaneMask holds = trueLanes(instruction->guard);
  return lanes & (instruction->negateGuard ? ~holds : holds);
}

void Machine::compute(LaneMask lanes) {
  auto [a, b, c, d] = instruction->operands;
  Poison undefined{0};
  if (((poison[a].lanes | poison[b].lanes | poison[c].lanes | poison[d].lanes) & lanes) ||
      instruction->taint == Taint::Divide)
    undefined = poisonOfResult(lanes);
  Reg result = instruction->results[0];
  if (lanes == warp->live) {
    instruction->function(values[result], values[a], values[b], values[c], values[d]);
    poison[result] = undefined;
    return;
  }
  alignas(64) Lanes computed;
  instruction->function(computed, values[a], values[b], values[c], values[d]);
  setResult(result, lanes, computed, undefined);
}

Machine::Poison Machine::poisonOfResult(LaneMask lanes) {
  auto [a, b, c, d] = instruction->operands;
  uint64_t ones = instruction->type.mask();
  auto definedAs = [&](Reg reg, uint64_t value) {
    uint64_t equal = 0;
    for (uint64_t lane = 0; lane < warpLanes; ++lane)
      equal |= uint64_t{(values[reg][lane] & ones) == value} << lane;
    return static_cast<LaneMask>(equal) & ~poison[reg].lanes;
  };

  // The lanes in which each operand can change the result.
  std::array<LaneMask, 4> matters{lanes, lanes, lanes, lanes};
  Poison undefined{0};
  if (instruction->taint == Taint::Select) {
    matters[0] &= trueLanes(c);
    matters[1] &= ~trueLanes(c);
  } else if (instruction->taint == Taint::And || instruction->taint == Taint::Or) {
    uint64_t absorbing = instruction->taint == Taint::And ? 0 : ones;
    matters[0] &= ~definedAs(b, absorbing);
    matters[1] &= ~definedAs(a, absorbing);
  } else if (instruction->taint == Taint::Divide) {
    undefined = {definedAs(b, 0) & lanes, currentOrigin()};
  }
  for (size_t i = 0; i < matters.size(); ++i)
    if (Poison operand = poison[instruction->operands[i]]; operand.lanes & matters[i])
      undefined = {undefined.lanes | (operand.lanes & matters[i]), operand.origin};
  return undefined;
}

void Machine::setResult(Reg reg, LaneMask lanes, const Lanes &value, Poison undefined) {
  Lanes &result = values[reg];
#pragma omp simd
  for (uint64_t lane = 0; lane < warpLanes; ++lane) {
    uint64_t taken = -(uint64_t{lanes} >> lane & 1);
    result[lane] = (value[lane] & taken) | (result[lane] & ~taken);
  }
  setPoison(reg, lanes, undefined);
}

void Machine::setPoison(Reg reg, LaneMask lanes, Poison undefined) {
  poison[reg].lanes = (poison[reg].lanes & ~lanes) | (undefined.lanes & lanes);
  if (undefined.lanes & lanes)
    poison[reg].origin = undefined.origin;
}

void Machine::failUndefined(Reg reg, LaneMask lanes, const char *use) {
  currentLane = std::countr_zero(poison[reg].lanes & lanes);
  if (!poison[reg].origin)
    fail(undefinedBehaviour, use, " depends on a register that was never set");
  const Instruction &origin = kernel->code[poison[reg].origin - 1];
  fail(undefinedBehaviour, use, " depends on ",
       origin.op == Op::Load ? "a read of unwritten memory" : "a division by zero", " at PTX line ",
       origin.line);
}

} // namespace evoc::emulator
