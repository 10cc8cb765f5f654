// Philox4x32-10 against the known-answer vectors of Random123 (D. E. Shaw Research).
#include "compiler/numerics/Philox.h"
#include "compiler/numerics/ScalarBackend.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

namespace evoc::numerics::testing {
namespace {

using Block = Words<ScalarBackend>;

Block encrypt(Block counter, Key<ScalarBackend> key) {
  ScalarBackend b;
  return philox(b, counter, key);
}

TEST(Philox, MatchesThePublishedVectors) {
  EXPECT_EQ(encrypt({0, 0, 0, 0}, {0, 0}), (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(encrypt({~0u, ~0u, ~0u, ~0u}, {~0u, ~0u}),
            (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(encrypt({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, MatchesTheRandom123File) {
  const char *folder = std::getenv("EVOC_REFERENCE_DATA");
  std::string path = folder ? folder : EVOC_SOURCE_DIR "/../shared/data";
  path += "/philox/kat_vectors.txt";
  std::ifstream file(path);
  if (!file)
    GTEST_SKIP() << "no " << path << "; set EVOC_REFERENCE_DATA";

  int vectors = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string generator;
    int rounds = 0;
    if (!(fields >> generator >> rounds) || generator != "philox4x32" || rounds != philoxRounds)
      continue;
    std::array<uint32_t, 10> words{};
    for (uint32_t &word : words)
      ASSERT_TRUE(fields >> std::hex >> word) << line;
    EXPECT_EQ(encrypt({words[0], words[1], words[2], words[3]}, {words[4], words[5]}),
              (Block{words[6], words[7], words[8], words[9]}))
        << line;
    ++vectors;
  }
  EXPECT_GT(vectors, 0);
}

} // namespace
} // namespace evoc::numerics::testing
