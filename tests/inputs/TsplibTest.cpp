// TSPLIB's files: nodes, every layout of explicit weights, and tours.
#include "tests/inputs/Helpers.h"

namespace evoc::test {
namespace {

Expected<Tensor> instance(std::string_view rest, const InputRequest &request = anyMatrix) {
  return decodeInput(fmt::format("NAME : t3\nDIMENSION : 3\n{}", rest), "", request);
}

TEST(Tsplib, NodesLoseTheirNumbers) {
  for (const char *end : {"", "EOF", " EOF\r\n\r\n", "DEMAND_SECTION\n1 0\n2 5\n3 5\nEOF\n"})
    EXPECT_TRUE(
        holds(instance(fmt::format("NODE_COORD_SECTION \n 1 0 1\n2\t2.5e+00 3\n003 4 -5\n{}", end)),
              {3, 2}, {0, 1, 2.5, 3, 4, -5}));
}

TEST(Tsplib, EveryLayoutOfWeights) {
  for (auto [format, weights] : {std::pair{"FULL_MATRIX", "0 1 2 3 1\n0 4 5 2 4 0 6 3 5 6 0"},
                                 {"UPPER_ROW", "1 2 3\n4 5\n6"},
                                 {"LOWER_COL", "1 2 3 4 5 6"},
                                 {"LOWER_ROW", "1 2 4 3 5 6"},
                                 {"UPPER_COL", "1 2 4 3 5 6"},
                                 {"UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"},
                                 {"LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"},
                                 {"LOWER_DIAG_ROW ", "0 1 0 2 4 0 3 5 6 0"},
                                 {"UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"}}) {
    const std::string text = fmt::format(
        "DIMENSION:4\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\nEOF\n", format, weights);
    EXPECT_TRUE(holds(decodeInput(text, "", anyMatrix), {4, 4},
                      {0, 1, 2, 3, 1, 0, 4, 5, 2, 4, 0, 6, 3, 5, 6, 0}))
        << format;
  }
  EXPECT_TRUE(
      holds(instance("EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n9 1 2 3 9 4 5 6 9"),
            {3, 3}, {9, 1, 2, 3, 9, 4, 5, 6, 9}));
}

TEST(Tsplib, AKeyNamesASection) {
  EXPECT_TRUE(holds(readInput(sample("four.tsp"), anyMatrix), {4, 4},
                    {0, 3, 5, 4, 3, 0, 4, 5, 5, 4, 0, 3, 4, 5, 3, 0}));
  EXPECT_TRUE(holds(readInput(sample("four.tsp:DISPLAY_DATA_SECTION"), anyMatrix), {4, 2},
                    {0, 0, 3, 0, 3, 4, 0, 4}));
  EXPECT_TRUE(fails(readInput(sample("four.tsp:x,y"), anyMatrix), "only 'EDGE_WEIGHT_SECTION'"));
  EXPECT_TRUE(
      holds(instance("FIXED_EDGES_SECTION\n1 2\n-1\nNODE_COORD_SECTION\n1 0 1\n2 2 3\n3 4 5"),
            {3, 2}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(holds(instance("TOUR_SECTION\n1\n3 2\n-1\nEOF\n", anyVector), {3}, {1, 3, 2}));
}

TEST(Tsplib, IsCheckedAgainstItsDimension) {
  EXPECT_TRUE(fails(instance("NODE_COORD_SECTION\n1 0 0\n2 1 1\n"), "it lists 2 nodes"));
  EXPECT_TRUE(
      fails(instance("NODE_COORD_SECTION\n1 0 0\n3 1 1\n2 1 0\n"), "line 5 should be node 2"));
  EXPECT_TRUE(fails(instance("NODE_COORD_SECTION\n1 0 0\n2 1 1\n3 1\n"), "line 6 should be"));
  EXPECT_TRUE(fails(instance("NODE_COORD_SECTION\n1 0 0\n2 1 x\n3 1 0\n"), "line 5: 'x' is not"));
  EXPECT_TRUE(fails(instance("EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n"),
                    "it has 2 weights, and UPPER_ROW needs 3"));
  EXPECT_TRUE(fails(instance("EDGE_WEIGHT_SECTION\n1 2 3\n"), "EDGE_WEIGHT_FORMAT"));
}

TEST(Tsplib, ATableMayUseItsWords) {
  EXPECT_TRUE(holds(decodeInput("DIMENSION,CROSS_SECTION\n1,2\n", "", anyMatrix), {1, 2}, {1, 2}));
}

} // namespace
} // namespace evoc::test
