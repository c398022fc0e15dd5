#pragma once
#include <string>
#include <vector>

#include "record.h"

namespace weft::testbench {

/// A title row and a row for each record, as RFC 4180 quotes them. The columns are `first_columns`
/// and then, sorted, every other key that holds a number, a text or a list of words. A text that a
/// spreadsheet would take for a formula gets an apostrophe in front.
std::string to_csv(const std::vector<Record>& records, std::vector<std::string> first_columns);

}  // namespace weft::testbench
