// What each computing instruction does to the 32 lanes of a warp.

#ifndef EVOC_TESTS_EMULATOR_ARITHMETIC_H
#define EVOC_TESTS_EMULATOR_ARITHMETIC_H

#include "tests/emulator/Code.h"

#include <string_view>

namespace evoc::emulator {

struct Operation {
  LaneFunction function = nullptr; ///< Null: there is no such operation.
  unsigned arity = 0;
  Taint taint = Taint::Any;
};

/// The instruction `name.type`, where the name has all its modifiers, as in "mul.wide".
Operation findOperation(std::string_view name, Type type);

/// The outcomes of a comparison. A set of them is a relation.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

/// Steps that setp, cvt and atom are made from.
Operation comparison(Type type);                ///< (a, b, relation)
Operation extension(Type type);                 ///< An integer to 64 bits.
Operation roundToIntegral(Type type, Rounding); ///< A float to a whole float.
Operation floatToInteger(Type to, Type from);   ///< Of a whole float; saturates.
Operation toFloat(Type to, Type from);          ///< (a, rounding), from 64-bit integers or floats.
Operation saturation(Type type);                ///< A float to [0, 1].
Operation atomicUpdate(std::string_view name, Type type); ///< (old, b, c)

} // namespace evoc::emulator

#endif
