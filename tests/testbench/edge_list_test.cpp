#include <gmock/gmock.h>

#include <sstream>

#include "formats.h"
#include "weft/input/read_matrix.h"
#include "weft/system/error.h"

namespace weft::input {
namespace {

/// The number of vertices, and then "source>target:weight" for each edge.
std::string read(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> warnings;
  const SparseMatrix matrix = read_matrix(stream, "g.txt", warnings);
  EXPECT_EQ(matrix.rows, matrix.columns);
  std::ostringstream out;
  out << matrix.rows;
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    for (std::uint32_t k = matrix.row_start.at(row); k < matrix.row_start.at(row + 1); ++k) {
      out << ' ' << row << '>' << matrix.column.at(k) << ':' << matrix.value.at(k);
    }
  }
  return out.str();
}

TEST(EdgeList, NumbersVerticesInTheOrderOfTheirIds) {
  EXPECT_EQ(read("# FromNodeId\tToNodeId\n900\t7\n7\t18446744073709551615\n7\t7\n"),
            "3 0>0:1 0>2:1 1>0:1");
}

TEST(EdgeList, AddsUpRepeatedEdges) {
  EXPECT_EQ(read("1 2 0.5\n2 1 -3\n1 2 2\n"), "2 0>1:2.5 1>0:-3");
}

TEST(EdgeList, ReadsEverySpellingAlike) {
  for (const char* text : {
           "# Edges to a town from a town\n1 2 0.5\n3 1 4\n",
           "# ToNodeId\tFromNodeId\n2\t1\t0.5\n1\t3\t4\n",
           "#!/roads\n#Why?\n1,2,0.5\n#7,8,9\n#\n3,1,4\n",
           "% KONECT\n\n  1 \t2\t\t.5 # first\r\n3 1 4e0",
           "\uFEFF1,2,0.5\r\n3, 1, 4\r\n,,\r\n",
           "Roads of 2024;;\n;;\nFrom;To;Weight\n1;2;0,5\n3;1;4;\n",
           "\"node a\",\"node b\",\"km\"\n\"1\",\"2\",\"0.5\"\n\"3\",\"1\",\"4\"\n",
           ",weight,label,target,source\n0,0.5,\"a, b; c\",2,1\n1,4,,1,3\n",
           "1.0e0 2.0 0.5\n3.000000e+00 1.0 4\n",
       }) {
    EXPECT_EQ(read(text), "3 0>1:0.5 2>0:4") << text;
  }
}

TEST(EdgeList, ReadsAllOfFilesThatWereJoined) {
  EXPECT_EQ(read("\uFEFF1 2\r\n\x1a\uFEFF2 1\r\n\x1a"), "2 0>1:1 1>0:1");
}

TEST(EdgeList, TakesAnExponentWhenEveryDigitIsThere) {
  EXPECT_EQ(read("0.000000e+00 1.234567e+06\n1234567 0\n"), "2 0>1:1 1>0:1");
}

TEST(EdgeList, TakesThreeDecimalsWhereTheyCannotBeThousands) {
  EXPECT_EQ(read("0.000 1234.000\n1234 0\n"), "2 0>1:1 1>0:1");
  EXPECT_EQ(read("1;2;1.250\n2;1;0.125\n"), "2 0>1:1.25 1>0:0.125");
  EXPECT_EQ(read("1,2,1.250\n"), "2 0>1:1.25");
}

TEST(EdgeList, StopsReadingSoonAfterItsLimitOfVertices) {
  const auto read_ring = [](unsigned vertices) {
    std::stringstream stream;
    for (unsigned edge = 0; edge < 1000; ++edge) {
      stream << 999 - edge % vertices << ' ' << 999 - (edge + 1) % vertices << '\n';
    }
    LineReader lines(stream, "g.txt");
    lines.next();
    std::vector<std::string> warnings;
    return parse_edge_list(lines, warnings, /*most_vertices=*/80);
  };
  const SparseMatrix at_limit = read_ring(80);
  EXPECT_EQ(at_limit.rows, 80U);
  EXPECT_THAT(at_limit.column, testing::SizeIs(80));
  for (const unsigned vertices : {81U, 1000U}) {
    EXPECT_THAT([&] { read_ring(vertices); },
                testing::ThrowsMessage<InputError>(
                    testing::MatchesRegex("g.txt:8.: the graph has 8. vertices.* limit is 80")));
  }
}

TEST(EdgeList, WarnsOfSkippedLinesThatAreNoHeaderOrItsTitle) {
  const auto warnings_of = [](const char* text) {
    std::istringstream stream(text);
    std::vector<std::string> warnings;
    read_matrix(stream, "g.txt", warnings);
    return warnings;
  };
  EXPECT_THAT(
      warnings_of("a b\nb c\n1 2\n"),
      testing::ElementsAre(testing::StartsWith("g.txt: skipped 'a b' (line 1), 'b c' (line 2)")));
  EXPECT_THAT(warnings_of("from to\na b\n1 2\n"), testing::SizeIs(1));
  EXPECT_THAT(warnings_of("Roads\nfrom to\n# a b\n1 2\n"), testing::IsEmpty());
}

TEST(EdgeList, RefusesWithTheFileTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"# Nothing\n", "g.txt:1: the file has only comments"},
      {"\nann bob\nbob cy\n", "g.txt:2: neither a Matrix Market file nor an edge list"},
      {"1x 2\n3 4\n", "g.txt:1: the source '1x' is not a vertex's id"},
      {"1 2\n3 -4\n", "g.txt:2: the target '-4' is not a vertex's id"},
      {"1;2\n1.000;2\n", "g.txt:2: the source '1.000' may mean thousands or decimals"},
      {"1 18446744073709551616\n", "g.txt:1: the target '18446744073709551616' is not"},
      {"1 2\r\n\r\n3", "g.txt:3: expected an edge's source and target"},
      {"1 2\nfrom to\n", "g.txt:2: the source 'from' is not"},
      {"1,2\n1.23457E+11,2\n", "g.txt:2: the source '1.23457E+11' may have been rounded"},
      {"1,2\n3,\"4\n", "g.txt:2: a quote in '3,\"4' is never closed"},
      {"1 2 3 4\n", "g.txt:1: expected a source, a target and at most a weight"},
      {"from,to,weight\n1,2,0,5\n", "g.txt:2: the header names 3 columns"},
      {"1 2 3\n2 1\n", "g.txt:2: '2 1' has no weight, unlike line 1"},
      {"1\t2\t0,5\n", "g.txt:1: the weight '0,5' is not a finite number; write a decimal point"},
      {"1;2;0,5\n2;1;-1.250\n3;1;2.000\n", "g.txt:2: the weight '-1.250' may mean thousands"},
      {"1,2\n#N/A,3\n", "g.txt:2: '#N/A,3' starts with a spreadsheet's error"},
      {"\"#DIV/0!\"\t3\n1\t2\n", "g.txt:1: '\"#DIV/0!\""},
      {"1 2 inf\n", "g.txt:1: the weight 'inf' is not a finite number"},
      {"% No banner\n3 3 2\n1 2 5\n3 1 6\n", "g.txt:2: this looks like the size line of a matrix"},
      {"\"%%MatrixMarket matrix\"\n2 2 1\n1 1 5\n",
       "g.txt:1: '\"%%MatrixMarket matrix\"' has some"},
      {"% Note\n%%MatrixMarket matrix array real general\n", "g.txt:2: a Matrix Market file must"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { read(bad.first); },
                testing::ThrowsMessage<InputError>(testing::StartsWith(bad.second)));
  }
}

}  // namespace
}  // namespace weft::input
