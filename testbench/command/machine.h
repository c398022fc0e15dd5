#pragma once
#include "arguments.h"
#include "weft/runtime/settings.h"
#include "weft/system/builder.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {

/// Applies --system, then each --set. Throws InputError.
SystemBuilder describe_machine(const Arguments& arguments);

/// Returns `call()`. If that refuses a key, the InputError also says where the key was set.
template <typename Call>
auto locating(const SystemBuilder& machine, const Call& call) {
  try {
    return call();
  } catch (const InputError& error) {
    throw InputError(machine.locate(error.what()));
  }
}

/// Its value, as --set takes it.
std::string to_string(const Setting& setting);

/// The environment's settings, without the keys that describe_machine() has taken in.
Settings settings_beside_machine();

}  // namespace weft::testbench
