find_package(nlohmann_json REQUIRED)

add_library(weft_synth MODULE cells.cpp flow.cpp fpga.cpp library.cpp module.cpp timing.cpp)
target_link_libraries(weft_synth PRIVATE
  weft_testbench weft_sim weft_system_text fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(weft_synth PROPERTIES PREFIX "" OUTPUT_NAME weft-synth
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# The time is the tools'.
target_compile_options(weft_synth PRIVATE -O0)
