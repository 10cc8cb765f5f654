// Measures the errors of f64 quoted in docs/numerics.md, against libm in long double. Too slow for
// the suite.
//
// Usage: numerics-error-sweep-f64 [NAME]. It measures every function, or just the one named.
#include "compiler/numerics/Distributions.h"
#include "tests/numerics/Libm.h"
#include "tests/numerics/WideFunctions.h"

#include <cstdio>
#include <string_view>

namespace evoc::numerics::testing::wide {
namespace {

void measure(const char *name, double (*nextErrorUlps)(Arguments &)) {
  Arguments arguments;
  double worstUlps = 0;
  for (int i = 0; i < 1 << 23; ++i)
    worstUlps = std::max(worstUlps, nextErrorUlps(arguments));
  std::printf("%-6s %.3f ulp\n", name, worstUlps);
  std::fflush(stdout);
}

/// Returns whether any function matched.
bool measureMatching(std::string_view wanted) {
  bool matched = false;
  auto sample = [&](const char *name, double (*nextErrorUlps)(Arguments &)) {
    if (!wanted.empty() && wanted != name)
      return;
    matched = true;
    measure(name, nextErrorUlps);
  };
#define EVOC_SAMPLE(name, ...)                                                                     \
  sample(#name, [](Arguments &arguments) {                                                         \
    double x = arguments.forUnary();                                                               \
    return errorUlps(ours::name(x), libm::name(Exact{x}));                                         \
  });
  EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_SAMPLE)
#undef EVOC_SAMPLE
  sample("pow", [](Arguments &arguments) {
    auto [x, y] = arguments.forPow();
    return errorUlps(ours::pow(x, y), std::pow(Exact{x}, Exact{y}));
  });
  sample("atan2", [](Arguments &arguments) {
    auto [y, x] = arguments.forAtan2();
    return errorUlps(ours::atan2(y, x), std::atan2(Exact{y}, Exact{x}));
  });
  sample("normal", [](Arguments &arguments) {
    std::array words = {arguments.word(), arguments.word(), arguments.word(), arguments.word()};
    return normalErrorUlps(normalPair64(b, words[0], words[1], words[2], words[3]), words);
  });
  return matched;
}

} // namespace
} // namespace evoc::numerics::testing::wide

int main(int argc, char **argv) {
  if (argc > 2 || !evoc::numerics::testing::wide::measureMatching(argc > 1 ? argv[1] : "")) {
    std::fputs("usage: numerics-error-sweep-f64 [NAME], with a NAME such as exp or normal\n",
               stderr);
    return 2;
  }
}
