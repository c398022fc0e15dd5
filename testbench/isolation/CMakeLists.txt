# Runs tasks in processes of their own, for regressions and sweeps.
add_library(weft_isolation STATIC isolation.cpp)
target_include_directories(weft_isolation PUBLIC .)
target_link_libraries(weft_isolation PRIVATE weft_system fmt::fmt)
set_target_properties(weft_isolation PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(weft_isolation PRIVATE -O0)
