// Measures the errors quoted in docs/numerics.md, against libm in double. Too slow for the suite.
//
// Usage: numerics-error-sweep [STRIDE [NAME]]. One-argument functions get every float from 2^-14 to
// 2^19 in size, and every STRIDE-th of the others (1 by default). NAME picks one function.
#include "compiler/numerics/Distributions.h"
#include "tests/numerics/Functions.h"
#include "tests/numerics/Libm.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

using namespace evoc::numerics;
using namespace evoc::numerics::testing;

namespace {

template <class ErrorUlps> void sweep(const char *name, uint32_t stride, ErrorUlps errorUlpsAt) {
  double worstUlps = 0;
  float worstAt = 0;
  for (uint32_t bits = 0; bits < 0x80000000;) {
    float x = std::bit_cast<float>(bits);
    double ulps = std::max(errorUlpsAt(x), errorUlpsAt(-x));
    if (ulps > worstUlps) {
      worstUlps = ulps;
      worstAt = x;
    }
    bits += x >= 0x1.fp-15f && x <= 0x1p19f ? 1 : stride;
  }
  std::printf("%-6s %.3f ulp at |x| = %a\n", name, worstUlps, worstAt);
  std::fflush(stdout);
}

template <class ErrorUlps> void sample(const char *name, ErrorUlps nextErrorUlps) {
  Arguments arguments;
  double worstUlps = 0;
  for (int i = 0; i < 1 << 27; ++i)
    worstUlps = std::max(worstUlps, nextErrorUlps(arguments));
  std::printf("%-6s %.3f ulp\n", name, worstUlps);
  std::fflush(stdout);
}

/// Returns whether any function matched.
bool measureMatching(std::string_view wanted, uint32_t stride) {
  bool matched = false;
  auto matches = [&](std::string_view name) {
    matched |= wanted.empty() || wanted == name;
    return wanted.empty() || wanted == name;
  };
  if (matches("normal"))
    sample("normal", [](Arguments &arguments) {
      uint32_t first = arguments.word(), second = arguments.word();
      return normalErrorUlps(normalPair(b, first, second), first, second);
    });
  if (matches("pow"))
    sample("pow", [](Arguments &arguments) {
      auto [x, y] = arguments.forPow();
      return errorUlps(ours::pow(x, y), std::pow(double{x}, double{y}));
    });
  if (matches("atan2"))
    sample("atan2", [](Arguments &arguments) {
      auto [y, x] = arguments.forAtan2();
      return errorUlps(ours::atan2(y, x), std::atan2(double{y}, double{x}));
    });
#define EVOC_SWEEP(name, ...)                                                                      \
  if (matches(#name))                                                                              \
    sweep(#name, stride, [](float x) { return errorUlps(ours::name(x), libm::name(double{x})); });
  EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_SWEEP)
#undef EVOC_SWEEP
  return matched;
}

} // namespace

int main(int argc, char **argv) {
  long stride = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
  if (argc > 3 || stride < 1 || stride > 100000 ||
      !measureMatching(argc > 2 ? argv[2] : "", stride)) {
    std::fputs("usage: numerics-error-sweep [STRIDE [NAME]], with STRIDE from 1 to 100000 and a "
               "NAME such as exp\n",
               stderr);
    return 2;
  }
}
