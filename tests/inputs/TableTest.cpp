// Text tables: each form gives the clean file's values, or a message with the line and the cause.
#include "tests/inputs/Helpers.h"

#include <cmath>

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
  expectClean({"\ufeff1.5,2\r\n3,4\r\n", "1.5,2\r3,4\r", "1.5,2\n3,4\n\x1a",
               "1.5,\u00a02\n\uff13,4\n", "\xfe\xff\0001\0.\0005\0,\0002\0\n\0003\0,\0004"sv,
               readFile(sample("wide.txt"))});
  const std::u32string widest = U"\ufeff1.5,2\n3,4";
  expectClean({bytesOf<char32_t>({widest.begin(), widest.end()})});
  EXPECT_TRUE(holds(decodeInput("\u22121\n2\n", "", anyVector), {2}, {-1, 2}));
  EXPECT_TRUE(refuses("1,2\r\n\r\n3,x\r\n", "line 3, column 2"));
  EXPECT_TRUE(refuses("1\0.\0005\0,\0002\0"sv, "save it as UTF-8"));
}

TEST(Table, Latin1SpoilsOnlyItsOwnCharacters) {
  expectClean({"Caf\xe9\nh\xf6he,y\n1.5,2 # \xe9\n3,4\n", "x,y\n\xb0,\xb5m\n1.5,2\n3,4\n"});
  expectClean({"name,h\xf6he,y\nAndr\xe9,1.5,2\nZo\xeb,3,4\n"}, "@2,y");
  EXPECT_TRUE(refuses("h\xf6he,y\n1.5,2\n", "save it as UTF-8", "h\u00f6he"));
  EXPECT_TRUE(refuses("\xa0"
                      "1\n2\n",
                      "line 1"));
}

TEST(Table, HeadersTitlesAndComments) {
  expectClean({"x,y\n1.5,2\n3,4\n", "x1,x2\n1.5,2\n3,4\n", "Points\n\n1.5,2\n3,4\n",
               "Saved on 1 May, 2024\n2024-05-01\nx,y\n1.5,2\n3,4\n", "Run 3\nx y\n1.5 2\n3 4\n",
               "The first 2 points\n1.5 2\n3 4\n", "Run 3 of 4 2024\nx y\n1.5 2\n3 4\n",
               "Title,\n,\nx,y\nm,m\n1.5,2\n3,4\n,\n",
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
               "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3 4\n", " x y\n0 1.5 2\n1 3 4\n",
               ",400,500\n0,1.5,2\n1,3,4\n", ",0,1\na,1.5,2\nb,3,4\n"});
  expectClean({"x\ty\n1\t1.5\t2\n2\t3\t4\n", "x\ty\na\t1.5\t2\nb\t3\t4\n"});
  for (const char *text : {",x,y\n7,1.5,2\n3,3,4\n", "\"x\" \"y\"\n\"7\" 1.5 2\n\"3\" 3 4\n",
                           "x y\n1 1.5 2\n2 3 4\n"}) {
    EXPECT_TRUE(refuses(text, "line 1: the first column has no name")) << text;
    expectClean({text}, "@2-");
  }
  EXPECT_TRUE(refuses("Title\n0,1\n1.5,2.0\n", "line 2 could be values"));
  EXPECT_TRUE(holds(decodeInput("\"Title\"\n\"1\",\"5\"\n", "", anyMatrix), {1, 2}, {1, 5}));
  expectClean({"0,1\n1.5,2.0\n3.0,4.0\n"}, "0,1");
  EXPECT_TRUE(holds(decodeInput("0.0,1\n1.5,2.5\n", "", anyMatrix), {2, 2}, {0, 1, 1.5, 2.5}));
}

/// The rows that are read, or -1.
int64_t rowsOf(std::string_view text, std::string_view key = "") {
  Expected<Tensor> table = decodeInput(text, key, anyMatrix);
  return table ? table->type.shape[0] : -1;
}

TEST(Table, AHeaderOfNumbersIsAmbiguousUntilTheKeySettlesIt) {
  for (std::string_view text :
       {"0,1\n5,7\n3,2\n", "0\n5\n3\n", "0\n1\n2\n", "0 1\n1 2\n2 3\n",
        "0\t1\n1.5\t2.5\n3.5\t4.5\n", "\"0\",\"1\"\n5,7\n3,2\n", "0,1,2\n1,1,0\n0,0,1\n",
        "0\nTrue\nFalse\n", "  0   1\n1.5 2.5\n3.5 0.5\n", "0,1\n1.5,2.0\n3.0,4.0\n",
        "400,500\n0.1,0.2\n0.3,0.4\n", "400;500\n0;1\n0,3;0,4\n",
        "400,500\n410.5,520.5\n390.1,480.2\n", "1,2,3\n0.5,2.2,3.9\n1.1,0.7,0.3\n",
        "400.5,401.5\n0.1,0.2\n0.3,0.4\n", "2019,2020\n5,7\n3,2\n", "400\n0.1\n0.2\n",
        "1,2\n1.5,2.5\n3.5,4.5\n", "0,1\n2.5,3\n1,0.5\n"}) {
    EXPECT_TRUE(refuses(text, "give FILE:from=1 for values, or FILE:from=2 for a header")) << text;
    EXPECT_EQ(rowsOf(text, "from=1"), 3) << text;
    EXPECT_EQ(rowsOf(text, "from=2"), 2) << text;
  }
  expectClean({"0,1\n1.5,2\n3,4\n", "400,500\n1.5,2\n3,4\n"}, "from=2");
  expectClean({"400,500\n2,1.5\n4,3\n"}, "500,400");
  EXPECT_TRUE(refuses("name,400,500\na,1.5,2\nb,3,4\n", "FILE:@2-,from=2 for a header", "@2-"));
  EXPECT_TRUE(refuses("id,5,6\n1,5,7\n2,6,4\n", "could be values, or a header", "@2-"));
}

TEST(Table, DeclaredRowsSettleIt) {
  EXPECT_TRUE(holds(decodeInput("0\n2\n1\n", "", {"v", ElementType::F64, {3}}), {3}, {0, 2, 1}));
  EXPECT_TRUE(fails(decodeInput("0\n2\n1\n", "", {"v", ElementType::F64, {2}}), "FILE:from=2"));
  const std::string_view gapped = "1,2\n,\n3,4\n";
  EXPECT_TRUE(
      holds(decodeInput(gapped, "", {"m", ElementType::F64, {2, 2}}), {2, 2}, {1, 2, 3, 4}));
  EXPECT_TRUE(fails(decodeInput(gapped, "", {"m", ElementType::F64, {3, 2}}), "FILE:empty=nan"));
}

TEST(Table, OrdinaryFirstRowsAreValues) {
  for (std::string_view text :
       {"1,2\n3,4\n5,6\n", "1\n2\n3\n", "0,0\n1,0\n1,1\n", "1,2,3\n9,4,7\n2,8,1\n",
        "1,0\n0,1\n2,2\n", "0 1 2\n1 0 3\n2 3 0\n", "# from to\n0 1\n1 2\n2 0\n",
        "0, 1\n1, 2\n2, 0\n", "x,y\n0,1\n1,2\n2,0\n", "0\n0.5\n1\n", "1\n0.5\n0.25\n",
        "0,0\n1.5,2.5\n0.5,0.7\n", "1,5\n2,3.5\n3,4.25\n", "0,1\n0.25,0.5\n1,0\n",
        "565,575\n25,185\n345,750\n", "565 575\n25 185\n345 750\n"})
    EXPECT_EQ(rowsOf(text), 3) << text;
}

TEST(Table, TheFrontOfZdt1) {
  auto front = [](char separator, int rows) {
    std::string text;
    for (int i = 0; i < rows; ++i)
      text += fmt::format("{:g}{}{:g}\n", i / 1000.0, separator, 1 - std::sqrt(i / 1000.0));
    return text;
  };
  for (char separator : {' ', '\t', ','})
    EXPECT_EQ(rowsOf(front(separator, 1001)), 1001);
  EXPECT_EQ(rowsOf(front(' ', 850)), 850);
  EXPECT_TRUE(refuses("0 1\n0.0 1.0\n" + front(' ', 850).substr(4), "could be values"));
  // pandas' header above a front that a search has found.
  std::string found = "0\t1\n";
  for (int i = 1; i < 30; ++i)
    found += fmt::format("{}\t{}\n", i * i / 900.0, 1 - i / 30.0);
  EXPECT_TRUE(refuses(found, "could be values"));
}

TEST(Table, TheMissingValuesOfRAndExcelAreNanOnRequest) {
  for (std::string mark : {"NA", "#N/A", "#DIV/0!", "?"}) {
    const std::string text = "x,y\n" + mark + ",2\n3,4\n";
    EXPECT_TRUE(refuses(text, "marks a missing value; write a number, or give FILE:empty=nan"));
    Expected<Tensor> table = decodeInput(text, "empty=nan", anyMatrix);
    ASSERT_TRUE(succeeds(table)) << mark;
    EXPECT_TRUE(std::isnan(table->numberAt(0)) && table->numberAt(1) == 2) << mark;
  }
  EXPECT_TRUE(refuses("1,2\n3,x\n", "'x' is not a number", "empty=nan"));
}

TEST(Table, ARowThatIsAllNanIsNeverDropped) {
  // As pandas writes them, with the row that holds the NaN.
  for (auto [text, row] : {std::pair{"x,y\n1.5,2.0\n,\n3.0,4.0\n", 1},
                           {"x,y\n,\n1.5,2.0\n3.0,4.0\n", 0},
                           {"x,y\n1.5,2.0\n3.0,4.0\n,\n", 2},
                           {"1.50,2.00\n3.00,4.00\n,\n", 2},
                           {",\n1.5,2.0\n3.0,4.0\n", 0},
                           {"x;y\n1;2\n;\n3;4\n", 1},
                           {"x\ty\n1.5\t2.0\n\t\n3.0\t4.0\n", 1},
                           {"x y\n1.5 2.0\n \n3.0 4.0\n", 1},
                           {"\"1.5\",\"2.0\"\n\"\",\"\"\n\"3.0\",\"4.0\"\n", 1},
                           {"x\n1\n\"\"\n3\n", 1},
                           {"x\n1\n3\n\"\"\n", 2},
                           {"\"\"\n1.5\n3.0\n", 0},
                           {",x,y\na,,\nb,1.5,2.0\nc,3.0,4.0\n", 0}}) {
    EXPECT_TRUE(refuses(text, "FILE:empty=nan")) << text;
    Expected<Tensor> table = decodeInput(text, "empty=nan", anyMatrix);
    ASSERT_TRUE(succeeds(table)) << text;
    ASSERT_EQ(table->type.shape[0], 3) << text;
    for (int64_t i = 0; i < table->type.elementCount(); ++i)
      EXPECT_EQ(std::isnan(table->numberAt(i)), i / table->type.shape[1] == row) << text;
  }
  EXPECT_TRUE(refuses("a,,\nb,1.5,2.0\n", "line 1, column 2: a value is missing", "@2-"));
  expectClean({"x,y\n,\n1.5,2\n,\n3,4\n"}, "empty=skip");
  expectClean({"1.5,2\n3,4\n,\n,\n", "Title,\n,\n1.5,2\n3,4\n", "1.5 2\n \n3 4\n",
               "1.5,2.0\n\n  \n3.0,4.0\n"});
}

TEST(Table, ARowOfUnits) {
  for (std::string units : {"m,m", "km/h,deg", "-,kg", "[m],[-]", "(1/s),1/min", "%,\u00b0C",
                            "[10^3 m],[1]", "metres,seconds", ",m", "m,"})
    for (const char *key : {"", "x,y", "@1-"})
      expectClean({"x,y\n" + units + "\n1.5,2\n3,4\n"}, key);
  for (std::string first : {"", "-", "[-]", "Units"})
    expectClean({"name,x,y\n" + first + ",m,deg\na,1.5,2\nb,3,4\n"}, "x,y");
  EXPECT_TRUE(holds(decodeInput("w\nkg\n1\n2\n", "", anyVector), {2}, {1, 2}));
  // A column with no unit is not one with no name.
  EXPECT_TRUE(holds(decodeInput("id,x\n,deg\n1,5\n2,6\n", "", anyMatrix), {2, 2}, {1, 5, 2, 6}));
  for (std::string doubtful : {"-,-", "m,1"}) {
    EXPECT_TRUE(refuses("x,y\n" + doubtful + "\n1.5,2\n3,4\n", "FILE:from=3"));
    expectClean({"x,y\n" + doubtful + "\n1.5,2\n3,4\n"}, "x,y,from=3");
  }
}

TEST(Table, ColumnsByPosition) {
  EXPECT_TRUE(refuses("Paris,1.5,2\nRome,3,4\n", "by position, as in FILE:@2-"));
  EXPECT_TRUE(refuses("0,1,2\nParis,1.5,2\nRome,3,4\n", "by position, as in FILE:@2-"));
  for (const char *key : {"@2-", "@2-3", "@2,@3", "@2, @3-"})
    expectClean({"Paris,1.5,2\nRome,3,4\n", "a 1.5 2\nb 3 4\n", "name,x,y\nParis,1.5,2\nRome,3,4\n",
                 "2024-05-01;1,5;2\n2024-05-02;3;4\n", "7,1.5,2\n8,3,4\n"},
                key);
  EXPECT_TRUE(refuses("2,a,1.5\n4,b,3\n", "as in FILE:@1,@3-"));
  expectClean({"sep=;\na;1.5;2\nb;3;4\n", ",1.5,2\n,3,4\n"}, "@2-");
  expectClean({"2,a,1.5\n4,b,3\n"}, "@3,@1");
  EXPECT_TRUE(refuses("a,1\nb,2\n", "it has no column 3", "@2-3"));
  EXPECT_TRUE(refuses("New York 1 2\nRome 3 4\nOslo 5 6\n", "line 1", "@2-3"));
  EXPECT_TRUE(refuses("name,x\nParis,x\nRome,2\n", "line 2, column 2", "@2"));
  for (const char *key : {"@0", "@2-1", "@", "from=0", "from=x", "empty=0", "header=no"})
    EXPECT_TRUE(refuses("x,y\n1,2\n", "a key may also hold", key)) << key;
}

TEST(Table, LinesByNumber) {
  expectClean({"Run 3\n1.5 2\n3 4\nEnd\n", "x,y\n1.5,2\n3,4\nTotal,6\n"}, "from=2,to=3");
  expectClean({",x,y\n0,9,9\n1,1.5,2\n2,3,4\n"}, "from=3");
  expectClean({"a,1.5,2\nSum,3,4\n"}, "@2-,to=2");
  EXPECT_TRUE(refuses("1,2\n3,4\nEnd\n", "FILE:to=2"));
  EXPECT_TRUE(refuses("1,2\n", "no rows of numbers from line 2 on", "from=2"));
}

TEST(Table, ANameComesBeforeAPositionOrASetting) {
  expectClean({"@2,@1\n2,1.5\n4,3\n"}, "@1,@2");
  expectClean({"z,from=1,T=300\n9,1.5,2\n9,3,4\n"}, "from=1,T=300");
}

TEST(Table, BlankLinesAndCommentsPartSets) {
  TableOutline outline;
  EXPECT_TRUE(succeeds(
      decodeInput("x y\n\n1 2\n# 9 9\n3 4\n\n\n5 6\n# next\n7 8\n\n", "", anyMatrix, &outline)));
  EXPECT_EQ(outline.setSizes, std::vector<int64_t>({2, 1, 1}));
  EXPECT_EQ(outline.names, std::vector<std::string>({"x", "y"}));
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
  EXPECT_TRUE(refuses("1,234\t5\n6\t7\n", "FILE:decimal=comma"));
  EXPECT_TRUE(holds(decodeInput("1,234\t5\n", "decimal=comma", anyVector), {2}, {1.234, 5.0}));
  EXPECT_TRUE(holds(decodeInput("1.234;5\n", "decimal=point", anyVector), {2}, {1.234, 5.0}));
  EXPECT_TRUE(holds(decodeInput("1,5\n2\n", "decimal=comma", anyVector), {2}, {1.5, 2}));
  EXPECT_TRUE(refuses("1.234;5\n", "another decimal mark", "decimal=comma"));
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
  EXPECT_TRUE(refuses(",x,y\n0,1.5,\n1,3,\n", "line 2, column 3: a value is missing"));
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
