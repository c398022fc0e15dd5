#pragma once
#include <filesystem>
#include <string>

namespace weft::sim {

/// An output that is written while a run goes on. It grows as PATH.partial, and takes its own name
/// only when it is whole, so a process that is killed leaves that draft and the earlier file.
/// A pipe or a device is its own draft.
class PartialFile {
 public:
  /// `flag` gave `path`, and starts the messages.
  PartialFile(std::string flag, std::string path);

  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  [[nodiscard]] std::string complaint(const std::string& reason) const;

  /// Once the draft is closed: keeps it, or removes it if it has a `flaw`. Returns the complaint if
  /// the file was not written.
  [[nodiscard]] std::string settle(std::string flaw) const;

 private:
  std::string flag_;
  std::string path_;
  std::filesystem::path target_;  ///< With links followed.
  std::filesystem::path draft_;
};

}  // namespace weft::sim
