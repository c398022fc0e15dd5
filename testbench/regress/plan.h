#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "weft/testbench/regress.h"

namespace weft::testbench {

/// The user's own system, or else the named shapes. Throws InputError if no switch can be built.
std::vector<NamedShape> shapes_of(const RegressJob& job);

/// The cases of `job`, seed by seed. A case is the same whichever others are planned with it.
std::vector<Case> plan(const RegressJob& job);

/// The machine of a shape that plan() has named.
System system_of(const RegressJob& job, const std::string& shape);

/// 0 to 127, a bit for each mechanism.
unsigned number_of(Craft craft);

}  // namespace weft::testbench
