#pragma once
#include "arguments.h"
#include "weft/runtime/settings.h"
#include "weft/system/builder.h"
#include "weft/system/keys.h"

namespace weft::testbench {

/// Applies --system, then each --set. Throws InputError.
SystemBuilder describe_machine(const Arguments& arguments);

/// Its value, as --set takes it.
std::string to_string(const Setting& setting);

/// The environment's settings, without the keys that describe_machine() has taken in.
Settings settings_beside_machine();

}  // namespace weft::testbench
