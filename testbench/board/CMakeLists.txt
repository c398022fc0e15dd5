# The host's side of a board: the ways to its registers, their names, and the replay.
add_library(weft_board STATIC
  device.cpp explain.cpp faulty_bus.cpp mapped_bus.cpp register_names.cpp replay.cpp serial_bus.cpp)
target_include_directories(weft_board PUBLIC include)
target_link_libraries(weft_board PUBLIC weft_firmware weft_testbench PRIVATE weft_system_text fmt::fmt)
target_compile_options(weft_board PRIVATE -O0)

if(WEFT_MODELS)
  weft_add_module(weft_board_sim module.cpp)
  target_link_libraries(weft_board_sim PRIVATE weft_sim_board weft_testbench)
endif()
