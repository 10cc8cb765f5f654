// A kernel in the form that runs: calls inlined, and every operand a register number.

#ifndef EVOC_TESTS_EMULATOR_CODE_H
#define EVOC_TESTS_EMULATOR_CODE_H

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace evoc::emulator {

constexpr unsigned warpLanes = 32;
constexpr unsigned maxBlockThreads = 1024;
constexpr unsigned defaultSharedLimitBytes = 48 * 1024;

using LaneMask = uint32_t;
constexpr LaneMask allLanes = ~0U;

/// One register of a warp. Whoever reads a lane cuts it to the width of the type that it wants, so
/// the upper bits mean nothing. A predicate is the lowest bit.
using Lanes = std::array<uint64_t, warpLanes>;
using LaneFunction = void (*)(Lanes &result, const Lanes &, const Lanes &, const Lanes &,
                              const Lanes &);

using Reg = uint32_t;
constexpr Reg zeroReg = 0; ///< Stands in for operands that an instruction lacks.
constexpr Reg sinkReg = 1; ///< Takes results that nobody wants.

struct Type {
  char kind = 'b'; ///< 'b', 'u', 's', 'f', or 'p' for a predicate.
  unsigned bits = 0;

  unsigned bytes() const { return bits / 8; }
  uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }
  bool isInteger() const { return kind == 'u' || kind == 's'; }
};

enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

enum class Op : uint8_t {
  Compute,
  Load,
  Store,
  Atomic,
  ActiveMask,
  Fence,
  SetCondition,
  // The rest may stop a lane or send it elsewhere.
  Branch,
  Exit,
  Trap,
  Barrier,
  WarpBarrier,
  Shuffle,
  Vote,
  Match,
  Reduce,
};

/// When a computed value is undefined. `Any`: whenever an operand is. The others know better.
enum class Taint : uint8_t { Any, Select, And, Or, Divide };

enum class Mode : uint8_t { None, Up, Down, Butterfly, Index, All, Any, Uniform, Ballot, Count };

struct Instruction {
  Op op = Op::Compute;
  Taint taint = Taint::Any;
  Mode mode = Mode::None;
  Space space = Space::Generic;
  uint8_t elements = 1;
  bool strong = false;        ///< Atomic, volatile or relaxed; a two-way fence beyond the block.
  bool nonCoherent = false;   ///< ld.global.nc
  bool narrowAddress = false; ///< The address register has 32 bits.
  bool aligned = false;       ///< A barrier that every thread must reach at this very instruction.
  bool negateGuard = false;
  Type type;
  uint32_t line = 0;
  Reg guard = zeroReg;   ///< zeroReg: none.
  Reg address = zeroReg; ///< For a warp's collectives, the mask of members.
  std::array<Reg, 4> results{sinkReg, sinkReg, sinkReg, sinkReg};
  std::array<Reg, 4> operands{};
  int64_t offset = 0; ///< Of an address; for a branch, its target.
  LaneFunction function = nullptr;
};

/// A shared, local or parameter variable. Each lies in an address range of its own, so that running
/// off one never lands in the next, and has no more alignment than it declares.
struct Variable {
  std::string name;
  Space space = Space::Shared;
  uint64_t sizeBytes = 0;
  uint64_t alignBytes = 1;
  bool dynamic = false; ///< Sized by the launch.
};

constexpr unsigned variableShift = 20;
/// Added to the address of a variable to make it generic.
constexpr uint64_t genericWindow = uint64_t{1} << 48;

inline uint64_t variableAddress(size_t index, const Variable &variable) {
  return ((index + 1) << variableShift) + variable.alignBytes;
}

enum class Special : uint8_t {
  Thread,
  BlockSize,
  Block,
  GridSize,
  Lane,
  Warp,
  LaneMask,
  DynamicSharedBytes,
  Timer
};

struct SpecialRegister {
  Reg reg;
  Special kind;
  unsigned detail; ///< The axis; for a lane mask, bits for the lanes below, at and above.
};

using Dim3 = std::array<uint32_t, 3>;

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  Reg registerCount = 2;
  std::vector<std::pair<Reg, uint64_t>> constants{{zeroReg, 0}};
  std::vector<SpecialRegister> specials;
  std::vector<Variable> variables; ///< The kernel's parameters come first.
  size_t parameterCount = 0;
  uint64_t maxThreads = maxBlockThreads;
  Dim3 requiredBlock{}; ///< Zeros: any.
  uint64_t dynamicSharedLimitBytes = 0;
  bool unloaded = false;

  uint64_t staticBytes(Space space) const {
    uint64_t total = 0;
    for (const Variable &variable : variables)
      if (variable.space == space && !variable.dynamic)
        total = (total + variable.alignBytes - 1) / variable.alignBytes * variable.alignBytes +
                variable.sizeBytes;
    return total;
  }
};

} // namespace evoc::emulator

#endif
