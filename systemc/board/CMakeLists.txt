# The FPGA top in simulation: at its pins, and behind a pseudo-terminal.
find_package(Threads REQUIRED)

add_library(weft_sim_board STATIC circuit.cpp terminal.cpp)
target_include_directories(weft_sim_board PUBLIC include PRIVATE ..)
target_link_libraries(weft_sim_board PUBLIC weft_sim Threads::Threads PRIVATE fmt::fmt)
