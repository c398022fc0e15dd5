#include "fst_check.h"

#include <cstdint>
#include <fstream>

namespace weft::sim {
namespace {

/// The kinds of the last block, which names the signals: packed by LZ4 once or twice.
constexpr int kPackedNames = 6;
constexpr int kTwicePackedNames = 7;

std::uint64_t read_byte(std::istream& file) { return static_cast<std::uint8_t>(file.get()); }

std::uint64_t read_big_endian(std::istream& file) {
  std::uint64_t value = 0;
  for (unsigned i = 0; i < sizeof value; ++i) value = value << 8U | read_byte(file);
  return value;
}

std::uint64_t read_varint(std::istream& file) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = read_byte(file);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80U) break;
  }
  return value;
}

/// What the LZ4 sequences from here to the file's end would unpack to.
std::uint64_t unpacked_bytes(std::istream& file) {
  const auto length = [&](std::uint64_t nibble) {
    for (std::uint64_t more = nibble == 15 ? 255 : 0; more == 255 && file; nibble += more) {
      more = read_byte(file);
    }
    return nibble;
  };
  std::uint64_t bytes = 0;
  while (file.peek() != EOF) {
    const std::uint64_t token = read_byte(file);
    bytes += file.ignore(static_cast<std::streamsize>(length(token >> 4U))).gcount();
    if (file.peek() == EOF) break;  // The last sequence has no match.
    file.ignore(2);
    bytes += length(token & 15U) + 4;
  }
  return bytes;
}

}  // namespace

bool is_whole_fst(const std::filesystem::path& path) {
  for (std::ifstream file(path, std::ios::binary);;) {
    const int kind = file.get();
    const std::uint64_t length = read_big_endian(file);  // It counts itself.
    if (!file || length < sizeof length || length > INT64_MAX) return false;
    if (kind == kPackedNames || kind == kTwicePackedNames) {
      const std::uint64_t names_bytes = read_big_endian(file);
      const std::uint64_t expected = kind == kPackedNames ? names_bytes : read_varint(file);
      return file && unpacked_bytes(file) == expected;
    }
    file.seekg(static_cast<std::streamoff>(length - sizeof length), std::ios::cur);
  }
}

}  // namespace weft::sim
