// Runs kernel launches: one block at a time, and the converged lanes of a warp together.

#ifndef EVOC_TESTS_EMULATOR_MACHINE_H
#define EVOC_TESTS_EMULATOR_MACHINE_H

#include "tests/emulator/Memory.h"

#include <functional>

#include <bit>
#include <optional>
#include <random>

namespace evoc::emulator {

using Random = std::mt19937_64;

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  Dim3 grid{}, block{};
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::vector<uint8_t>> arguments;
};

/// Visits the lanes of a mask, going round from `first`.
template <class Visitor> void forEachLane(LaneMask mask, Visitor visit, unsigned first = 0) {
  for (mask = std::rotr(mask, static_cast<int>(first)); mask; mask &= mask - 1)
    visit((std::countr_zero(mask) + first) % warpLanes);
}

class Machine {
public:
  Machine(Memory &memory, Random &random) : memory(memory), random(random) {}
  /// A fault names the kernel, block, thread and PTX line.
  void run(const Launch &launch);

  /// Called now and then while a kernel polls memory, which the host may be about to change.
  std::function<void()> whilePolling;
  /// Of the conditional nodes, by their handles. One has no value until a kernel sets it.
  std::map<uint64_t, std::optional<bool>> conditions;

private:
  /// Which lanes of a register hold no defined value. Such a value may be copied and computed with;
  /// it is a fault only once it steers a thread, forms an address or reaches global memory.
  struct Poison {
    LaneMask lanes = allLanes;
    uint32_t origin = 0; ///< The instruction that made it, plus one; 0: never set.
  };
  struct Registers {
    struct alignas(64) Value : Lanes {};
    std::vector<Value> values;
    std::vector<Poison> poison;
    bool holdsConstants = false;
  };
  /// Lanes of a warp that are at the same instruction.
  struct Group {
    uint32_t position;
    LaneMask lanes;
    enum State : uint8_t { Runnable, AtCollective, AtBarrier } state = Runnable;
  };
  struct Warp {
    unsigned index = 0;
    LaneMask live = 0;
    unsigned firstLane = 0; ///< Memory accesses start here.
    std::vector<Group> groups;
    std::unique_ptr<Registers> registers;
  };

  // Machine.cpp: scheduling, and computing.
  void runBlocks();
  void runBlock();
  void enter(Warp &next);
  void startWarp();
  uint64_t specialValue(const SpecialRegister &special, unsigned lane) const;
  void runWarp();
  bool runGroup(Group group, uint32_t stopAt);
  void park(Group group);
  LaneMask trueLanes(Reg predicate) const;
  LaneMask guardedLanes(LaneMask lanes);
  void compute(LaneMask lanes);
  void setCondition(LaneMask lanes);
  Poison poisonOfResult(LaneMask lanes);
  void setResult(Reg reg, LaneMask lanes, const Lanes &value, Poison undefined);
  void setPoison(Reg reg, LaneMask lanes, Poison undefined);
  void requireDefined(Reg reg, LaneMask lanes, const char *use) {
    if (poison[reg].lanes & lanes)
      failUndefined(reg, lanes, use);
  }
  [[noreturn]] void failUndefined(Reg reg, LaneMask lanes, const char *use);
  uint32_t currentOrigin() const { return instruction - kernel->code.data() + 1; }

  // Accesses.cpp: loads, stores and atomics.
  struct Place {
    uint8_t *data, *written;
    bool global;
  };
  void createVariables();
  Region &regionAt(uint64_t &address);
  Place locate(unsigned lane, Use use);
  void countPoll();
  void load(LaneMask lanes);
  void store(LaneMask lanes);
  void updateAtomically(LaneMask lanes);
  void fence(LaneMask lanes);

  // Collectives.cpp: what threads do together.
  LaneMask runCollectives(LaneMask arrived);
  void shuffle(LaneMask members);
  void combine(LaneMask members);
  void releaseBarrier();
  [[noreturn]] void failStuck(Warp &stuck, const Group &group);

  Memory &memory;
  Random &random;
  std::vector<std::unique_ptr<Registers>> spareRegisters;

  const Launch *launch = nullptr;
  const Kernel *kernel = nullptr;
  unsigned blockThreads = 0;
  std::vector<Region> variables;

  Dim3 block{};
  std::vector<Warp> warps;
  uint64_t loopTurns = 0; ///< In this block.
  uint64_t polls = 0;
  uint64_t idlePolls = 0; ///< Strong reads since the block last changed memory.

  // What is running now.
  Warp *warp = nullptr;
  Registers::Value *values = nullptr;
  Poison *poison = nullptr;
  const Instruction *instruction = nullptr;
  unsigned currentLane = 0; ///< For the report of a fault.
  int64_t turnsLeft = 0;    ///< Backward branches until the warp must give way.
};

} // namespace evoc::emulator

#endif
