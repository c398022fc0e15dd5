#pragma once
// Unfolds an image for a 3 x 3 convolution with a border of zeros. Each PE has a band of the
// image's rows and what they unfold to, so only the rows just outside its band are remote.
#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::im2col {

inline constexpr std::uint32_t kChannels = 3;

/// The image is [y][channel][x], and the result [y][channel][dy][dx][x]. A thread copies the
/// windows of four neighbouring pixels of one channel.
static __global__ void unfold(Spread<float> image, Spread<float> columns, std::uint32_t side) {
  for (std::uint64_t i = 4 * grid_rank(); i < image.count; i += 4 * grid_threads()) {
    const auto pixel = static_cast<std::uint32_t>(image.first + i);
    const std::uint32_t x = pixel % side;
    const std::uint32_t y = pixel / (kChannels * side);
    for (std::uint32_t dy = 0; dy < 3; ++dy) {
      Quad middle{};
      float before = 0;
      float after = 0;
      if (y + dy != 0 && y + dy <= side) {
        const std::uint32_t at = pixel + dy * kChannels * side - kChannels * side;
        middle = load_quad(image.at(at));
        // Lanes at the border load too, so that the warp keeps together.
        before = image.at(x == 0 ? at : at - 1).load();
        after = image.at(x + 4 == side ? at : at + 4).load();
      }
      if (x == 0) before = 0;
      if (x + 4 == side) after = 0;
      const Symmetric<float> to = columns.own + (9 * (i - x) + 3 * dy * side + x);
      store_quad(to, 0, {{before, middle.at[0], middle.at[1], middle.at[2]}});
      store_quad(to, side, middle);
      store_quad(to, 2 * side, {{middle.at[1], middle.at[2], middle.at[3], after}});
    }
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t side = by_size(options, 44U, 448U, 1024U);
  const RandomFloats pixel(options.seed, 0);
  const auto image = spread<float>(pe, side, kChannels * side, pixel);
  const auto columns = spread<float>(pe, side, 9 * kChannels * side);

  pe.measure([&] {
    pe.launch(unfold, with_threads(options, image.count / 4), image, columns, side);
    launch_last_barrier(pe, options);
  });

  const auto expected = tabulate<float>(columns.first, columns.count, [&](std::uint32_t index) {
    const std::uint32_t line = index / side;
    // Before the first row or column, these wrap to a large number.
    const std::uint32_t x = index % side + line % 3 - 1;
    const std::uint32_t y = line / (9 * kChannels) + line / 3 % 3 - 1;
    return x < side && y < side ? pixel((y * kChannels + line / 9 % kChannels) * side + x) : 0;
  });
  return conclude(pe, "columns", judge_own(pe, columns, expected),
                  10 * sizeof(float) * kChannels * side * side);
}

}  // namespace weft::workloads::im2col
