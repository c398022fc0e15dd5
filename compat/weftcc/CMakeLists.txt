add_library(weft_program INTERFACE)
target_include_directories(weft_program INTERFACE include)

add_library(weft_gpu_program STATIC gpu_program.cpp)
target_link_libraries(weft_gpu_program PRIVATE $<BUILD_INTERFACE:weft_program> weft_runtime)
set_target_properties(weft_gpu_program PROPERTIES
  OUTPUT_NAME weft-gpu-program ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weftcc)

weft_ship(weftcc_driver lib/weftcc/weftcc_driver *.py)
# A sanitized build's archives need the sanitizers' libraries. nvcc would split a flag at its commas.
string(REPLACE , " -fsanitize=" link_flags "${WEFT_SANITIZERS}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/weftcc/link-flags CONTENT "${link_flags}\n")
configure_file(weftcc ${PROJECT_BINARY_DIR}/bin/weftcc COPYONLY)

# All that bin/weftcc links with.
add_custom_target(weftcc)
add_dependencies(weftcc weft_gpu_program weft_model weft_collectives)
