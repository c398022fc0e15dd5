#pragma once
#include "weft/runtime/operation.h"
#include "weft/runtime/stream.h"

namespace weft {

class Pe;

/// Queues the kernels that carry out `operation`, which has been checked.
void launch_operation(Pe& pe, const detail::Operation& operation, Stream stream);

using PlainKernel = void (*)();

/// The kernel behind Platform::quiet(), for one thread. It is in one module with all the others.
PlainKernel quiet_kernel();

}  // namespace weft
