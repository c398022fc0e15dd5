#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "weft/system/builder.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kPreset = WEFT_SOURCE_DIR "/runtime/system/presets/netcrafter.toml";

System with(std::string_view key, std::string_view text) {
  System system;
  set_key(system, key, text);
  return system;
}

std::string text_of(const Setting& setting) {
  if (const auto* number = std::get_if<std::uint64_t>(&setting.value))
    return std::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&setting.value)) return *text;
  return join(std::get<std::vector<std::string>>(setting.value), ",");
}

std::vector<std::string> describe(const System& system) {
  std::vector<std::string> lines;
  for (const Setting& setting : settings_of(system))
    lines.push_back(setting.key + "=" + text_of(setting));
  return lines;
}

class SystemFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  System read(std::string_view text) {
    std::ofstream(path_, std::ios::binary) << text;
    SystemBuilder builder;
    builder.read_file(path_);
    return builder.build();
  }

  void expect_refusal(std::string_view text, int line, const std::string& cause) {
    EXPECT_THAT(
        [&] { read(text); },
        ThrowsMessage<InputError>(testing::AllOf(
            testing::StartsWith(path_ + ":" + std::to_string(line) + ": "), HasSubstr(cause))))
        << text;
  }

 private:
  std::string path_ = testing::TempDir() + "weft-system-" + std::to_string(getpid()) + ".toml";
};

TEST(SystemKeys, ReadsBandwidthsAsPeopleTypeThem) {
  for (const char* text :
       {"32 GB/s", "32GB/s", " 32  GB/S ", "32.0 GBps", "0.032 TB/s", "3.2e1 GB/s", "32_000 MB/s",
        "256 Gb/s", "256 Gbps", "256 gbit/s", "\"32 GB/s\"", "32\u00a0GB/s", "32 GB / s",
        "3.2D+01 GB/s", ".32d2GB/s"}) {
    EXPECT_EQ(with("trunk.bandwidth", text).trunk.bytes_per_second, 32'000'000'000U) << text;
  }
  EXPECT_EQ(with("trunk.bandwidth", "2 GiB/s").trunk.bytes_per_second, 2ULL << 30U);
}

TEST(SystemKeys, ReadsSizesTimesAndFrequencies) {
  for (const char* text : {"32 KiB", "32KB", "32k", "32768", "32768 B"}) {
    EXPECT_EQ(with("gpu.l1.size", text).gpu.l1.size_bytes, 32'768U) << text;
  }
  EXPECT_EQ(with("limits.simulated_time", "1.5 µs").limits.simulated_time_ns, 1500U);
  EXPECT_EQ(with("limits.wait", "2 min").limits.wait_ns, 120'000'000'000U);
  EXPECT_EQ(with("clock", "1250mhz").period_ps(), 800U);
  EXPECT_EQ(with("pool.window_cycles", "64 cycles").pool.window_cycles, 64U);
  EXPECT_EQ(with("transport", "Direct").transport, Transport::kDirect);
  EXPECT_THAT(with("sequence.urgent", R"(["signal", "Walk_Request"])").sequence.urgent,
              testing::ElementsAre("signal", "walk_request"));
}

TEST(SystemKeys, RefusesWithTheValueAndTheWayOut) {
  const struct {
    const char* key;
    const char* text;
    const char* cause;
  } cases[] = {
      {"trunk.bandwidth", "16", "'16' needs one of the units B/s"},
      {"trunk.bandwidth", "16 gb/s", "bits or bytes"},
      {"trunk.bandwidth", "12,5 GB/s", "comma"},
      {"trunk.bandwidth", "inf GB/s", "not a number"},
      {"trunk.bandwidth", "1e300 GB/s", "too large"},
      {"clusters", "2.5", "not a whole number"},
      {"trunk.bandwidth", "16 000 MB/s", "gap in its number"},
      {"trunk.latency_cycles", "1.000", "thousands or decimals"},
      {"clusters", "-2", "negative"},
      {"clusters", "", "not a number"},
      {"clusters", "4294967298", "outside 1 to 65536"},
      {"pool.window_cycles", "1024", "'1024' is outside 0 to 1023"},
      {"transport", "tcp", "auto, direct, ibgda, proxy"},
      {"trunk.bandwith", "1", "nearest is 'trunk.bandwidth'"},
      {"window_cycles", "1", "nearest is 'pool.window_cycles'"},
      {"Clusters", "1", "nearest is 'clusters'"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { with(bad.key, bad.text); }, ThrowsMessage<InputError>(HasSubstr(bad.cause)));
  }
}

TEST(SystemKeys, EachKeyHasAMemberOfItsOwnAndReadsBackWhatItPrints) {
  const std::vector<std::string> before = describe(System{});
  const std::vector<Setting> settings = settings_of(System{});
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const std::string& key = settings[i].key;
    const std::string old = text_of(settings[i]);
    const std::map<std::string, std::string> words = {
        {"transport", "proxy"},     {"ibgda.doorbell", "cpu"}, {"nic.provider", "mpi"},
        {"dispatch.model", "none"}, {"faults.nic", "stall"},   {"sequence.urgent", "signal"},
        {"gpu.fill", "sector"}};
    std::string text = words.contains(key) ? words.at(key) : "";
    if (std::isdigit(old[0]) != 0) {
      text = std::to_string(std::stoul(old) + 1) + old.substr(std::min(old.find(' '), old.size()));
    }
    std::vector<std::string> expected = before;
    expected[i].replace(key.size() + 1, old.size(), text);
    EXPECT_EQ(describe(with(key, text)), expected);
  }
  EXPECT_THAT(describe(with("trunk.bandwidth", "100 Gb/s")),
              testing::Contains("trunk.bandwidth=12.5 GB/s"));
}

TEST(SystemKeys, TheManualListsEveryKeyWithItsDefaultAndNoOther) {
  std::ifstream manual(WEFT_SOURCE_DIR "/docs/system-file.md");
  std::vector<std::string> listed;
  bool in_keys = false;
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with("## ")) in_keys = line == "## Keys";
    if (!in_keys || !line.starts_with("| `")) continue;
    std::erase(line, '`');
    line.replace(line.find(" | "), 3, "=");
    listed.push_back(line.substr(2, line.find(" | ") - 2));
  }
  EXPECT_EQ(listed, describe(System{}));
}

TEST(SystemKeys, ThePresetIsTheDefaultMachine) {
  SystemBuilder builder;
  builder.set("clusters", "3", "the test");
  builder.read_file(kPreset);
  EXPECT_EQ(describe(builder.build()), describe(System{}));
}

TEST(CraftText, AllSixteenSettingsSurviveTheirText) {
  for (unsigned bits = 0; bits < 16; ++bits) {
    const Craft craft{(bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0, (bits & 8U) != 0};
    EXPECT_EQ(parse_craft(to_string(craft)), craft);
  }
  EXPECT_EQ(to_string(parse_craft("Trim, stitch")), "stitch,trim");
  EXPECT_EQ(parse_craft("pool"), Craft{.pool = true});
  for (const char* text : {"", ",", "stich", "none,trim", "all,none"})
    EXPECT_THROW(parse_craft(text), InputError) << text;
}

TEST(CraftText, AllAndBestTakeFurtherMechanisms) {
  EXPECT_EQ(to_string(parse_craft("all,adapt")), "stitch,pool,trim,sequence,adapt");
  EXPECT_EQ(to_string(parse_craft("trim,all")), "all");
  Craft more = Craft::best();
  more.sequence = true;
  EXPECT_EQ(parse_craft("best,sequence"), more);
}

TEST_F(SystemFile, ReadsAFileSavedOnWindows) {
  const System system = read(
      "\xef\xbb\xbf"
      "clusters = 3\r\n\r\n[trunk]\r\n\tbandwidth='32GB/s' # Twice.");
  EXPECT_EQ(system.clusters, 3U);
  EXPECT_EQ(system.trunk.bytes_per_second, 32'000'000'000U);
  EXPECT_EQ(system.gpus_per_cluster, 2U);
}

TEST_F(SystemFile, RefusesWithTheFileTheLineAndTheCause) {
  expect_refusal("clusters = 2\n[trunk]\nbandwith = '1 GB/s'\n", 3, "nearest is 'trunk.bandwidth'");
  expect_refusal("\n[trunk]\nbandwidth = 16 GB/s\n", 3, "go in quotes");
  expect_refusal("transport = “auto”\n", 1, "straight quotes");
  expect_refusal("clusters = 2\nclusters = 3\n", 2, "redefine");
  expect_refusal("clusters = true\n", 1, "'true' is not a number");
  expect_refusal("clusters = [2]\n", 1, "'[2]' is not a number");
  expect_refusal("clock = 2026-01-01\n", 1, "must be a number, a string");
  expect_refusal("flit_bytes = 24\n", 1, "use 8, 16 or 32");
  expect_refusal("new_key = 1\nformat = 2\n", 2, "format = 1");
  expect_refusal("# Nothing.\n", 1, "sets no key");
  expect_refusal("\xff\xfe", 1, "UTF-16");
  expect_refusal("local.bandwidth = '8 GB/s'\nclusters = 2\n", 1,
                 "at most local.bandwidth (8 GB/s)");
  expect_refusal("[limits]\nwait = 5 µs\n", 2, "go in quotes");
  expect_refusal("größe = 1\n", 1, "expected");
  expect_refusal("\n[“trunk”]\n", 2, "straight quotes");
  expect_refusal("clusters = n\n", 1, "saw 'n '");
  expect_refusal("[.trunk]\n", 1, "expected bare key");
}

TEST_F(SystemFile, RefusesWhatIsTooLargeOrTooDeep) {
  const auto repeat = [](const std::string& part, int count) {
    std::string text;
    while (count-- > 0) text += part;
    return text;
  };
  expect_refusal(repeat("a.", 30'000) + "a = 1\n", 1, "nest");
  expect_refusal("a = " + repeat("[", 30'000), 1, "nested");
  expect_refusal("a = [\n" + repeat("{" + repeat("a.", 250) + "a = [\n", 120), 10, "nest");
  expect_refusal("a = {b = '''\n#''', " + repeat("a.", 30'000) + "a = 1}\n", 2, "nest");
  EXPECT_EQ(read("clusters = 3 # " + repeat(".", 300)).clusters, 3U);
  EXPECT_THAT([&] { read(repeat("# Nothing.\n", 6000)); },
              ThrowsMessage<InputError>(HasSubstr("at most 65536 bytes")));
}

}  // namespace
}  // namespace weft
