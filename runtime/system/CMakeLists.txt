find_package(fmt REQUIRED)

# The description of a machine, and the errors that every other target throws.
add_library(weft_system INTERFACE)
target_include_directories(weft_system INTERFACE include)

# Its text form: keys, units and system files.
add_library(weft_system_text STATIC builder.cpp keys.cpp quantity.cpp real.cpp spelling.cpp)
target_link_libraries(weft_system_text PUBLIC weft_system PRIVATE fmt::fmt)

# toml++ is compiled in, so that programs also run on GPU hosts that lack its shared library.
find_path(WEFT_TOML_INCLUDE_DIR toml++/toml.h)
if(WEFT_TOML_INCLUDE_DIR)
  target_sources(weft_system_text PRIVATE toml_file.cpp)
  target_include_directories(weft_system_text SYSTEM PRIVATE ${WEFT_TOML_INCLUDE_DIR})
  set_source_files_properties(toml_file.cpp PROPERTIES
    COMPILE_DEFINITIONS TOML_ENABLE_FORMATTERS=0 COMPILE_OPTIONS -O0)
else()
  message(STATUS "No toml++: machines can be described with --set, but not with system files")
  target_sources(weft_system_text PRIVATE toml_file_absent.cpp)
endif()

weft_ship(include include error.h)
weft_ship(presets share/weft/presets *.toml)
