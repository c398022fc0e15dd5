// Usage: fuzzer --TARGET CORPUS_FOLDER|FILE [LIBFUZZER FLAG]...
//
// Adds the target's samples to the folder, and fuzzes from there; or runs one file again. Without
// arguments it lists the targets. libFuzzer ignores flags that have two dashes.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "targets.h"

namespace {

const weft::fuzz::Target* target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  if (*count < 3) {
    for (const weft::fuzz::Target& each : weft::fuzz::targets()) std::puts(each.name.c_str());
    std::exit(0);
  }
  target = &weft::fuzz::target_named(std::string_view((*words)[1]).substr(2));
  const std::filesystem::path corpus = (*words)[2];
  if (!std::filesystem::is_directory(corpus)) return 0;
  for (std::size_t i = 0; i < target->samples.size(); ++i) {
    std::ofstream(corpus / ("sample-" + std::to_string(i)), std::ios::binary) << target->samples[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  weft::fuzz::feed(*target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
