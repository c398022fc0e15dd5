find_package(nlohmann_json REQUIRED)

weft_add_module(weft_synth cells.cpp flow.cpp fpga.cpp library.cpp module.cpp timing.cpp)
target_link_libraries(weft_synth PRIVATE
  weft_testbench weft_sim weft_system_text fmt::fmt nlohmann_json::nlohmann_json)
# The time is the tools'.
target_compile_options(weft_synth PRIVATE -O0)
