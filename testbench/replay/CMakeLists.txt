# Replays users' traces on simulated GPUs, around any fabric.
add_library(weft_replay STATIC
  kernel_player.cpp placement.cpp replay.cpp row_player.cpp stage.cpp step.cpp)
target_include_directories(weft_replay PUBLIC .)
target_link_libraries(weft_replay PUBLIC weft_traffic_driver weft_input PRIVATE fmt::fmt)
set_target_properties(weft_replay PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
