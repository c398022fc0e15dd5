#pragma once
// The geometric trees of the Unbalanced Tree Search benchmark (Olivier and others, LCPC 2006). A
// node is a SHA-1 digest, of its parent's and its own number among the children.
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "weft/device/types.h"

namespace weft::workloads::uts {

// NOLINTBEGIN(modernize-avoid-c-arrays): device code

struct Node {
  std::uint32_t words[5];
};

WEFT_HOST_DEVICE std::uint32_t rotate(std::uint32_t word, unsigned bits) {
  return word << bits | word >> (32 - bits);
}

/// Round number `Round` of FIPS 180-4, and all after it. `block` is the last 16 words of the
/// schedule.
template <unsigned Round = 0>
WEFT_HOST_DEVICE Node sha1_rounds(std::uint32_t (&block)[16], Node state) {
  if constexpr (Round == 80) {
    return state;
  } else {
    std::uint32_t& word = block[Round % 16];
    if constexpr (Round >= 16) {
      word = rotate(
          block[(Round + 13) % 16] ^ block[(Round + 8) % 16] ^ block[(Round + 2) % 16] ^ word, 1);
    }
    const auto [a, b, c, d, e] = state.words;
    const std::uint32_t mixed = Round < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                                : Round < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                                : Round < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                             : (b ^ c ^ d) + 0xca62c1d6;
    return sha1_rounds<Round + 1>(block,
                                  {{rotate(a, 5) + mixed + e + word, a, rotate(b, 30), c, d}});
  }
}

/// Of a message that fits one block with its padding.
WEFT_HOST_DEVICE Node sha1(std::uint32_t (&block)[16]) {
  const Node first{{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}};
  Node digest = sha1_rounds(block, first);
  for (unsigned i = 0; i < 5; ++i) digest.words[i] += first.words[i];
  return digest;
}

/// What gives a node: its parent and its number. The root has the seed in place of a parent.
struct Bud {
  Node parent;
  std::uint32_t number;
  std::uint32_t depth;
};

WEFT_HOST_DEVICE Node node_of(const Bud& bud) {
  constexpr std::uint32_t kPadding = 0x8000'0000;
  std::uint32_t block[16] = {};
  for (unsigned i = 0; i < 5; ++i) block[i] = bud.parent.words[i];
  const bool is_root = bud.depth == 0;
  block[5] = is_root ? kPadding : bud.number;
  block[6] = is_root ? 0 : kPadding;
  block[15] = is_root ? 160 : 192;
  return sha1(block);
}

// NOLINTEND(modernize-avoid-c-arrays)

/// A node above the last level has a geometric number of children, 4 on average.
struct Tree {
  [[nodiscard]] Bud root() const { return {{{0, 0, 0, 0, seed}}, 0, 0}; }

  [[nodiscard]] WEFT_HOST_DEVICE unsigned children(const Node& node, unsigned node_depth) const {
    constexpr double kLogOfFourFifths = -0.2231435513142097;
    if (node_depth >= depth) return 0;
    const double uniform = static_cast<double>(node.words[4] & 0x7fff'ffffU) * 0x1p-31;
    return static_cast<unsigned>(std::log(1 - uniform) / kLogOfFourFifths);  // At most 96.
  }

  std::uint32_t seed;
  unsigned depth;
};

struct Published {
  Tree tree;
  std::uint64_t nodes;
  std::uint64_t leaves;
};

/// From the benchmark's sample_trees.sh.
inline constexpr std::array<std::string_view, 3> kNames = {"t1", "t1l", "t1xl"};
inline constexpr std::array<Published, 3> kPublished = {{
    {{19, 10}, 4'130'071, 3'305'118},
    {{29, 13}, 102'181'082, 81'746'377},
    {{29, 15}, 1'635'119'272, 1'308'100'063},
}};

}  // namespace weft::workloads::uts
