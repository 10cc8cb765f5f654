// Paths, keys and pipes, and telling formats apart.
#include "tests/inputs/Helpers.h"

#include <array>

#include <unistd.h>

namespace evoc::test {
namespace {

using InputSource = InFolder;

TEST_F(InputSource, APathAndAKeyMayHoldColons) {
  writeFile(path("12:30/a:b.csv"), "t:0,y\n1,2\n");
  writeFile(path("12:30/a"), "b.csv\n9\n");
  EXPECT_TRUE(holds(readInput(path("12:30/a:b.csv"), anyVector), {2}, {1, 2}));
  EXPECT_TRUE(holds(readInput(path("12:30/a:b.csv:y"), anyVector), {1}, {2}));
  EXPECT_TRUE(holds(readInput(path("12:30/a:b.csv:t:0"), anyVector), {1}, {1}));
}

TEST_F(InputSource, TheContentsDecideTheFormat) {
  writeFile(path("a.csv"), readFile(sample("one.npz")));
  writeFile(path("b.npy"), "1,2\n");
  EXPECT_TRUE(holds(readInput(path("a.csv"), anyMatrix), {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(readInput(path("b.npy"), anyVector), {2}, {1, 2}));
  EXPECT_TRUE(fails(decodeInput("\x1f\x8b\x08", "", anyVector), "gzip"));
  EXPECT_TRUE(fails(decodeInput("\x89PNG\r\n\x1a\n", "", anyVector), "neither text nor"));
}

TEST_F(InputSource, AnErrorNamesTheInputAndTheFile) {
  writeFile(path("a.csv"), "x,y\n1,2\n3,4x\n");
  writeFile(path("empty"), "");
  EXPECT_TRUE(fails(readInput(path("a.csv:y"), anyVector),
                    "cannot read input 'v' from '" + path("a.csv") +
                        "': line 3, column 2: '4x' is not a number"));
  EXPECT_TRUE(fails(readInput(path("absent:y"), anyVector), "No such file"));
  EXPECT_TRUE(fails(readInput("", anyVector), "No such file"));
  EXPECT_TRUE(fails(readInput(folder, anyVector), "Is a directory"));
  EXPECT_TRUE(fails(readInput(path("empty"), anyVector), "it is empty"));
}

TEST_F(InputSource, MayBeAPipe) {
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  std::string_view text = "x y\n1 2\n3 4\n";
  ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  close(ends[1]);
  EXPECT_TRUE(holds(readInput(fmt::format("/dev/fd/{}:y", ends[0]), anyVector), {2}, {2, 4}));
  close(ends[0]);
}

} // namespace
} // namespace evoc::test
