#pragma once
#include <string>

namespace weft::testbench::synth {

/// A library of standard cells, and the yardsticks that are measured in it.
struct Library {
  /// What the flows call its file.
  static constexpr const char* kFile = "cells.lib";

  std::string text;
  std::string name;
  std::string inverter;  ///< The smallest.
  double gate_um2 = 0;   ///< The smallest two-input NAND.
  double fo4_ns = 0;     ///< That inverter's delay into four like it, rising and falling averaged.
};

/// An empty `path` is the packaged library. Throws InputError or UnavailableError.
std::string read_liberty(const std::string& path);
Library measure_library(const std::string& path);

}  // namespace weft::testbench::synth
