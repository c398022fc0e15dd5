#pragma once
#include <iosfwd>
#include <string>
#include <vector>

#include "weft/input/sparse_matrix.h"

namespace weft::input {

/// Reads a Matrix Market file if the first line says so, and otherwise an edge list, whose vertices
/// it numbers in ascending order of their ids. docs/workloads.md describes both. Repeated entries
/// are added up. Throws InputError with `name`, the line and the cause, and adds to `warnings` what
/// it skipped.
SparseMatrix read_matrix(std::istream& stream, const std::string& name,
                         std::vector<std::string>& warnings);

SparseMatrix read_matrix(const std::string& path, std::vector<std::string>& warnings);

}  // namespace weft::input
