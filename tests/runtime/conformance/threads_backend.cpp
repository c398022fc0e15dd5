// `threads`: the `cpu` back end in one process. As a module, it leaves the suite free of fibers,
// which a GPU host may lack.
#include "weft/cpu/threaded_backend.h"

extern "C" [[gnu::visibility("default")]] weft::Backend* weft_create_backend(
    std::uint32_t /*version*/) {
  return weft::cpu::make_threaded_backend().release();
}
