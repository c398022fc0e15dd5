# The checkers and tests of docs/test-plan.md, and the module that `weft regress` loads.
add_library(weft_verify_parts STATIC
  adapt_test.cpp bench.cpp bins.cpp counters.cpp crossbar_schedule.cpp directed_tests.cpp
  lane_monitor.cpp lane_receiver.cpp lane_schedule.cpp monitor.cpp packed_decoder.cpp
  random_tests.cpp register_test.cpp scoreboard.cpp shadow.cpp slot.cpp stimulus.cpp tests.cpp
  timing_test.cpp)
target_include_directories(weft_verify_parts PUBLIC .)
target_link_libraries(weft_verify_parts PUBLIC weft_testbench weft_sim fmt::fmt)
# Nothing in these is hot.
set_source_files_properties(bench.cpp bins.cpp counters.cpp directed_tests.cpp random_tests.cpp
  register_test.cpp tests.cpp timing_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

weft_add_module(weft_verify module.cpp)
target_link_libraries(weft_verify PRIVATE weft_verify_parts)
set_target_properties(weft_verify_parts PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
