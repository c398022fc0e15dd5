# Traffic patterns for any fabric, and the module that runs them and traces on the switches.
add_library(weft_traffic_driver STATIC driver.cpp plan.cpp)
target_include_directories(weft_traffic_driver PUBLIC .)
target_link_libraries(weft_traffic_driver PUBLIC weft_testbench weft_gpu_model PRIVATE fmt::fmt)

weft_add_module(weft_traffic module.cpp)
target_link_libraries(weft_traffic PRIVATE weft_traffic_driver weft_replay)
set_target_properties(weft_traffic_driver PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
