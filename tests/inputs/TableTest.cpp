// Text tables: each form gives the clean file's values, or a message with the line and the cause.
#include "tests/inputs/Helpers.h"

namespace evoc::test {
namespace {

using namespace std::string_view_literals;

void expectClean(std::initializer_list<std::string_view> texts, std::string_view key = "") {
  for (std::string_view text : texts)
    EXPECT_TRUE(holds(decodeInput(text, key, anyMatrix), {2, 2}, {1.5, 2, 3, 4})) << text;
}

testing::AssertionResult refuses(std::string_view text, std::string_view part,
                                 std::string_view key = "") {
  return fails(decodeInput(text, key, anyMatrix), part);
}

TEST(Table, Separators) {
  expectClean({"1.5,2\n3,4", "1.5, 2\n3, 4\n", "1.5;2\n3;4\n", "1,5;2\n3;4\n", "1,5\t2\n3\t4\n",
               "1,5 2\n3 4\n", "  1.5   2 \n\t3\t 4\n", "1.5|2\n3|4\n", "1.5,2,\n3,4,\n",
               "1,5;2;;\n3;4\n", "1.5,\t2\t\n3,\t4\t\n", ",x,y,\n0,1.5,2,\n1,3,4,\n",
               ",x,y\n,1.5,2\n,3,4\n", "sep=;\nx;y\n1,5;2\n3;4\n", "|x|y|\n|1.5|2|\n|3|4|\n"});
}

TEST(Table, Quotes) {
  expectClean({"\"1.5\",\"2\"\n\"3\",\"4\"\n", "\"1,5\",2\n3,4\n", "'1.5' '2'\n'3' '4'\n",
               "\"x, in\nmetres\",\"y \"\"up\"\"\"\n1.5,2\n3,4\n", "\"Open title\n1.5,2\n3,4\n"});
  EXPECT_TRUE(refuses("\"a\nb\",y\n1,2\n\"3,4\n", "line 4, column 1: '\"3' is not a number"));
}

TEST(Table, EncodingsAndLineEnds) {
  expectClean({"\ufeff1.5,2\r\n3,4\r\n", "1.5,2\r3,4\r", "h\xf6he,y\n1.5,2\n3,4\n\x1a",
               "1.5,\u00a02\n\uff13,4\n", "\xfe\xff\0001\0.\0005\0,\0002\0\n\0003\0,\0004"sv,
               "1\0.\0005\0,\0002\0\n\0003\0,\0004\0"sv});
  expectClean({"h\xf6he,y\n1.5,2\n3,4\n"}, "h\u00f6he,y");
  expectClean({readFile(sample("wide.txt"))});
  EXPECT_TRUE(holds(decodeInput("\u22121\n2\n", "", anyVector), {2}, {-1, 2}));
  EXPECT_TRUE(refuses("1,2\r\n\r\n3,x\r\n", "line 3, column 2"));
}

TEST(Table, HeadersTitlesAndComments) {
  expectClean({"x,y\n1.5,2\n3,4\n", "x1,x2\n1.5,2\n3,4\n", "Points\n\n1.5,2\n3,4\n",
               "Saved on 1 May, 2024\n2024-05-01\nx,y\n1.5,2\n3,4\n", "Run 3\nx y\n1.5 2\n3 4\n",
               "The first 2 points\n1.5 2\n3 4\n", "Run 3 of 4 2024\nx y\n1.5 2\n3 4\n",
               "Title,\n,\nx,y\nm,m\n1.5,2\n,\n3,4\n,\n",
               "# 9,9\n% 9,9\n1.5,2 # first\n\n// 9,9\n3,4 #last\n", "```csv\n1.5,2\n3,4\n```\n",
               readFile(sample("numpy.txt"))});
  for (const char *text : {"w\n1\n2\n", "Run 3\n\"\"\nw\n1\n2\n", "My weights\nw\n1\n2\n"})
    EXPECT_TRUE(holds(decodeInput(text, "", anyVector), {2}, {1, 2})) << text;
}

TEST(Table, AFaultyFirstRowIsNoHeader) {
  for (std::string row : {"1.O,2", "abc,2", "1,oops", "l.0,2.O", "NA,NA", "#N/A,2", "#REF!,#REF!",
                          "?,?", ",2", "$1,$2", "1;2", "1 2", "1", "1,2,3"}) {
    EXPECT_TRUE(refuses(row + "\n3,4\n5,6\n7,8\n", "line 1")) << row;
    EXPECT_TRUE(refuses("x,y\n" + row + "\n3,4\n5,6\n7,8\n", "line 2")) << row;
  }
  for (std::string row : {"1.O", "O.5", "l2", "2.5kg", "about 3", "-", "\"\"", "50%", "1..5"})
    EXPECT_TRUE(refuses(row + "\n3\n4\n", "line 1")) << row;
  EXPECT_TRUE(refuses("w\nabc\n3\n4\n", "line 2"));
  EXPECT_TRUE(refuses("name,x\nParis,abc\nRome,2\n", "line 2, column 2", "x"));
}

TEST(Table, LabelsOfPandasAndR) {
  expectClean({readFile(sample("pandas.csv")), ",0,1\n0,1.5,2\n1,3,4\n",
               "Unnamed: 0,x,y\n0,1.5,2\n1,3,4\n", ",x,y\na,1.5,2\nb,3,4\n",
               "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",3,4\n",
               "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3 4\n"});
  EXPECT_TRUE(refuses(",x,y\n7,1.5,2\n3,3,4\n", "line 1: the first column has no name"));
  EXPECT_TRUE(refuses("0,1\n1.5,2.0\n3.0,4.0\n", "line 1 could be values, or a header"));
  EXPECT_TRUE(refuses("Title\n0,1\n1.5,2.0\n", "line 2 could be values"));
  EXPECT_TRUE(holds(decodeInput("\"Title\"\n\"1\",\"5\"\n", "", anyMatrix), {1, 2}, {1, 5}));
  expectClean({"0,1\n1.5,2.0\n3.0,4.0\n"}, "0,1");
  EXPECT_TRUE(holds(decodeInput("0,1\n1,2\n", "", anyMatrix), {2, 2}, {0, 1, 1, 2}));
  EXPECT_TRUE(holds(decodeInput("0.0,1\n1.5,2.5\n", "", anyMatrix), {2, 2}, {0, 1, 1.5, 2.5}));
}

TEST(Table, ColumnsByName) {
  expectClean({"y,name,x\n2,New York,1.5\n4,\"Paris, TX\",3\n", "X;Y;note\n1,5;2;\n3;4;item #3\n",
               "x,X,y\n1.5,9,2\n3,9,4\n", "Both x and y\nx y\n1.5 2\n3 4\n",
               "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3 4\n", readFile(sample("numpy.txt"))},
              "x, y");
  EXPECT_TRUE(holds(readInput(sample("sheet.csv:x"), anyVector), {2}, {1.5, 3}));
  EXPECT_TRUE(refuses("lat,long\n1,2\n", "did you mean 'long'?", "lat,lon"));
  EXPECT_TRUE(refuses("x,x\n1,2\n", "more than one column named 'x'", "x"));
  EXPECT_TRUE(refuses("1,2\n3,4\n", "no header with a column 'x'", "x"));
  EXPECT_TRUE(refuses("1,5\n3,4\n", "no header with a column '1'", "1"));
  EXPECT_TRUE(refuses("x,y\n0,1\n3,4\n", "no column '0'", "0,1"));
  expectClean({"name,2020,2021\na,1.5,2\nb,3,4\n"}, "2020,2021");
  EXPECT_TRUE(refuses("name,x\nParis,1\n", "choose columns by name"));
  EXPECT_TRUE(refuses("name x y\nDistrict 9 1 2\n", "line 2 has 4 columns", "x,y"));
  EXPECT_TRUE(refuses("name,x\na,1\nb,2\nTotal,3\n", "line 4, column 1: 'Total'", "x"));
}

TEST(Table, AmbiguousMarksAreRefused) {
  EXPECT_TRUE(refuses("1,234\t5\n6\t7\n", "write 1,2340 or 1234"));
  EXPECT_TRUE(refuses("\"1,234\",5\n", "decimals or thousands"));
  EXPECT_TRUE(refuses("1.234;5\n", "decimals or thousands"));
  EXPECT_TRUE(refuses("1.5;2\n3,5;4\n", "line 2: '3,5' and '1.5' on line 1"));
  EXPECT_TRUE(refuses("1.234,5;2\n", "leave out separators of thousands"));
  EXPECT_TRUE(refuses("1\u00a0234\n5\u00a0678\n", "line 1"));
  EXPECT_TRUE(refuses("x,y\n1,5,2,5\n", "decimal commas"));
  EXPECT_TRUE(fails(decodeInput("1,5\n2,5\n", "", anyVector), "decimal commas"));
  EXPECT_TRUE(holds(decodeInput("1,5;\n2,5;\n", "", anyVector), {2}, {1.5, 2.5}));
  EXPECT_TRUE(holds(decodeInput("w\n1,5\n2\n", "w", anyVector), {2}, {1.5, 2}));
  EXPECT_TRUE(holds(decodeInput("1,250;2,500\n", "", anyVector), {2}, {1.25, 2.5}));
}

TEST(Table, GapsAreRefused) {
  EXPECT_TRUE(refuses("1,2\n3\n5,6\n", "line 2 has 1 column, and line 1 has 2"));
  EXPECT_TRUE(refuses("1,,3\n4,5,6\n", "line 1, column 2: a value is missing"));
  EXPECT_TRUE(refuses("1\t\t3\n4\t\t6\n", "line 1, column 2: a value is missing"));
  EXPECT_TRUE(refuses("x,y,z\n1,2,\n3,4,\n", "line 2, column 3: a value is missing"));
  EXPECT_TRUE(refuses("1,2\n3,4\nEnd\n", "line 3: 'End' is not a row of 2 numbers"));
  EXPECT_TRUE(refuses("x,y\n", "no rows of numbers"));
}

TEST(Table, EveryRowOfALongTableIsChecked) {
  std::string text;
  for (int i = 0; i < 3000; ++i)
    text += ",1,2\n";
  EXPECT_TRUE(holds(decodeInput("a,x,y\n" + text, "y", anyVector), {3000}, std::vector(3000, 2.0)));
  EXPECT_TRUE(refuses(text + "1,2,3\n", "line 3001, column 1"));
}

} // namespace
} // namespace evoc::test
