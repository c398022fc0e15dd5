# What `weftcc --for model` links into each program. Every PE loads a copy of the program, so the
# globals in here are those of one PE.
add_library(weft_model STATIC c_library.cpp devices.cpp entry.cpp errors.cpp init.cpp kernels.cpp
  memory.cpp mpi.cpp output.cpp preemption.cpp process.cpp streams.cpp)
target_include_directories(weft_model PRIVATE include)
target_compile_definitions(weft_model PRIVATE WEFT_MODEL)
target_link_libraries(weft_model PRIVATE weft_program weft_runtime)
set_target_properties(weft_model PROPERTIES
  OUTPUT_NAME weft-model ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weftcc)
weft_ship(include lib/weftcc/include *.h)
