#pragma once
#include <filesystem>

namespace weft::sim {

/// Whether Verilator got to the end of a file of waves. Its writer ignores errors, and gives each
/// block the length of whatever part of it was written.
bool is_whole_fst(const std::filesystem::path& path);

}  // namespace weft::sim
