# The host library, libweft.so.
add_library(weft_runtime_objects OBJECT bootstrap.cpp cuda_modules.cpp heap_allocator.cpp init.cpp
  last_words.cpp modules.cpp pe.cpp pe_memory.cpp pe_state.cpp pe_streams.cpp pe_teams.cpp
  platform.cpp settings.cpp stall_report.cpp)
target_include_directories(weft_runtime_objects PUBLIC include)
target_link_libraries(weft_runtime_objects PUBLIC
  weft_bootstrap weft_device weft_system_text fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(init.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

# weft_add_host_library(NAME)
# Only abi.cpp knows the ABI's version, so the tests can make other versions from the same objects.
function(weft_add_host_library name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${name} SHARED ${here}/abi.cpp)
  weft_make_public(${name} weft)
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${here}/include> $<BUILD_INTERFACE:${here}/../ring/include>)
  target_link_libraries(${name} PUBLIC $<BUILD_INTERFACE:weft_device> $<BUILD_INTERFACE:weft_system>
    PRIVATE weft_runtime_objects weft_ring_objects weft_ring_tables)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete)
endfunction()

weft_add_host_library(weft_runtime)

# The other headers are for back ends.
weft_ship(include include init.h operation.h pe.h stream.h topology.h)
