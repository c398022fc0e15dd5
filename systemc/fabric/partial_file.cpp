#include "partial_file.h"

#include <fmt/core.h>

#include <utility>

#include "weft/system/output_path.h"

namespace weft::sim {

PartialFile::PartialFile(std::string flag, std::string path)
    : flag_(std::move(flag)), path_(std::move(path)), target_(path_), draft_(path_) {
  if (is_stream(path_)) return;
  draft_ = target_ = follow_links(path_);
  draft_ += ".partial";
}

std::string PartialFile::complaint(const std::string& reason) const {
  return fmt::format("{}: cannot write {}: {}", flag_, path_, reason);
}

std::string PartialFile::settle(std::string flaw) const {
  if (std::error_code error; draft_ != target_) {
    if (flaw.empty()) std::filesystem::rename(draft_, target_, error);
    if (error) flaw = error.message();
    if (!flaw.empty()) std::filesystem::remove(draft_, error);
  }
  return flaw.empty() ? "" : complaint(flaw);
}

}  // namespace weft::sim
