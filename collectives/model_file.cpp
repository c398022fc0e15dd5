// A dispatch model as text.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "model.h"
#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/names.h"
#include "weft/system/error.h"
#include "weft/system/real.h"
#include "weft/system/spelling.h"

namespace weft::collectives {
namespace {

constexpr std::string_view kMagic = "weft-dispatch-model";
constexpr std::string_view kFormat = "1";
/// No sum of terms this small overflows.
constexpr double kLargestNumber = 1e12;
constexpr double kMostPes = 65'536;
constexpr std::size_t kMostLineBytes = 64U << 10U;

/// The lines that have words, one at a time.
class Lines {
 public:
  Lines(std::string_view text, std::string name) : name_(std::move(name)) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      throw InputError(name_ + ": the model is UTF-16; save it as UTF-8");
    }
    rest_ = text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    advance();
  }

  [[nodiscard]] bool is_at(std::string_view keyword) const {
    return !words_.empty() && words_.front() == keyword;
  }
  [[nodiscard]] bool has_ended() const { return words_.empty(); }

  /// The words after the keyword, which must be this line's.
  [[nodiscard]] std::span<const std::string> values(std::string_view keyword) const {
    if (has_ended()) refuse("the model is cut short; copy it again, or run weft tune");
    if (!is_at(keyword))
      refuse(fmt::format("found {} in place of '{}'", in_quotes(words_[0]), keyword));
    return std::span(words_).subspan(1);
  }

  [[nodiscard]] std::vector<double> numbers(std::string_view keyword, std::size_t count) const {
    std::vector<double> all;
    for (const std::string& word : values(keyword)) {
      const std::optional<double> value = to_real(word);
      if (!value || !(std::abs(*value) <= kLargestNumber)) {
        refuse(fmt::format("{} is not a number of at most {:g}", in_quotes(word), kLargestNumber));
      }
      all.push_back(*value);
    }
    if (all.size() != count) {
      refuse(fmt::format("'{}' needs {} numbers, but has {}", keyword, count, all.size()));
    }
    return all;
  }

  template <class Enum>
  [[nodiscard]] Enum named(const std::string& word, std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, word);
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    refuse(fmt::format("{} is not one of {}", in_quotes(word), join({names.begin(), names.end()})));
  }

  void advance() {
    for (words_.clear(); words_.empty() && !rest_.empty();) {
      ++number_;
      const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
      if (line.size() > kMostLineBytes) {
        refuse(fmt::format("the line is longer than {} bytes; is this a model?", kMostLineBytes));
      }
      rest_.remove_prefix(line.size());
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
      std::istringstream stream(lower(line.substr(0, line.find('#'))));
      words_.assign(std::istream_iterator<std::string>(stream), {});
    }
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(fmt::format("{}:{}: {}", name_, std::max(number_, 1), why));
  }

 private:
  std::string name_;
  std::string_view rest_;
  std::vector<std::string> words_;
  int number_ = 0;
};

DispatchModel::IdleProbe parse_probe(const Lines& lines) {
  const std::vector<double> all = lines.numbers("team", 4);
  const auto is_count = [](double value) {
    return value >= 1 && value <= kMostPes && value == std::floor(value);
  };
  if (!is_count(all[0]) || !is_count(all[1]) || std::fmod(all[0], all[1]) != 0 ||
      (all[2] != 0 && all[2] != 1) || all[3] <= 0) {
    lines.refuse("a team has its PEs, those of a node, 0 or 1, and a time above zero");
  }
  return {{.size = static_cast<int>(all[0]),
           .group = static_cast<int>(all[1]),
           .spans_cliques = all[2] != 0},
          all[3]};
}

Machines parse_machines(Lines& lines) {
  constexpr std::size_t kFeatures = Features{}.size();
  Machines machines;
  for (const std::string& word : lines.values("algorithms")) {
    const auto algorithm = lines.named<Algorithm>(word, kAlgorithmNames);
    if (algorithm == Algorithm::kAuto || std::ranges::count(machines.algorithms, algorithm) != 0) {
      lines.refuse("name each algorithm once, and leave out auto");
    }
    machines.algorithms.push_back(algorithm);
  }
  if (machines.algorithms.empty()) lines.refuse("name at least one algorithm");
  lines.advance();
  machines.gamma = lines.numbers("gamma", 1).front();
  if (machines.gamma <= 0) lines.refuse("gamma must be above zero");
  lines.advance();
  std::ranges::copy(lines.numbers("least", kFeatures), machines.least.begin());
  lines.advance();
  std::ranges::copy(lines.numbers("most", kFeatures), machines.most.begin());
  if (!std::ranges::equal(machines.least, machines.most, std::less_equal{})) {
    lines.refuse("'most' has a number below that of 'least'");
  }
  lines.advance();
  machines.biases = lines.numbers("biases", machines.algorithms.size());
  for (lines.advance(); lines.is_at("vector"); lines.advance()) {
    const std::vector<double> all = lines.numbers("vector", kFeatures + machines.algorithms.size());
    Machines::Vector& vector = machines.vectors.emplace_back();
    std::copy_n(all.begin(), kFeatures, vector.place.begin());
    vector.weights.assign(all.begin() + kFeatures, all.end());
  }
  return machines;
}

std::string spell(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) text += fmt::format(" {:.5g}", number);
  return text;
}

}  // namespace

DispatchModel parse_model(std::string_view text, const std::string& name) {
  Lines lines(text, name);
  if (!lines.is_at(kMagic)) lines.refuse("this is no dispatch model; weft tune writes one");
  if (!std::ranges::equal(lines.values(kMagic), std::array{kFormat})) {
    lines.refuse(fmt::format("this Weft reads only models of format {}; run weft tune", kFormat));
  }
  DispatchModel model;
  for (lines.advance(); model.probes.empty() || lines.is_at("team"); lines.advance()) {
    model.probes.push_back(parse_probe(lines));
  }
  while (!lines.is_at("end")) {
    const std::string word =
        join({lines.values("collective").begin(), lines.values("collective").end()}, " ");
    const auto collective = lines.named<Collective>(word, kCollectiveNames);
    if (model.machines.contains(collective)) lines.refuse(word + " comes twice");
    lines.advance();
    model.machines[collective] = parse_machines(lines);
  }
  lines.advance();
  if (!lines.has_ended()) lines.refuse("the model has ended, but the file goes on");
  return model;
}

DispatchModel read_model(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (std::error_code ignored; !file || !std::filesystem::is_regular_file(path, ignored)) {
    throw InputError(fmt::format("cannot read the dispatch model {}: {}", path,
                                 file ? "it is no ordinary file" : std::strerror(errno)));
  }
  if (const std::uintmax_t bytes = std::filesystem::file_size(path);
      bytes > kMostDispatchModelBytes) {
    throw InputError(fmt::format("{}: the file has {} bytes, but a dispatch model at most {}", path,
                                 bytes, kMostDispatchModelBytes));
  }
  return parse_model(std::string(std::istreambuf_iterator<char>(file), {}), path);
}

std::string format_model(const DispatchModel& model, std::string_view comment) {
  std::string text = fmt::format("{} {}\n# {}\n", kMagic, kFormat, comment);
  for (const auto& [shape, time_us] : model.probes) {
    text += fmt::format("team {} {} {:d} {:.6g}\n", shape.size, shape.group, shape.spans_cliques,
                        time_us);
  }
  for (const auto& [collective, machines] : model.machines) {
    text += fmt::format("collective {}\nalgorithms", name_of(collective));
    for (const Algorithm algorithm : machines.algorithms) {
      text += fmt::format(" {}", name_of(algorithm));
    }
    text += fmt::format("\ngamma {}\nleast{}\nmost{}\nbiases{}\n", machines.gamma,
                        spell(machines.least), spell(machines.most), spell(machines.biases));
    for (const Machines::Vector& vector : machines.vectors) {
      text += fmt::format("vector{}{}\n", spell(vector.place), spell(vector.weights));
    }
  }
  return text + "end\n";
}

}  // namespace weft::collectives
