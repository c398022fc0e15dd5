# The C++ face of the RTL: the packet layout and the register map.
add_library(weft_wire INTERFACE)
target_include_directories(weft_wire INTERFACE include)
weft_ship(include include *.h)

# The build has one link to the folder, so that a new file is seen without configuring again.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/weft)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/weft/rtl SYMBOLIC)
install(DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DESTINATION share/weft
  PATTERN CMakeLists.txt EXCLUDE REGEX /rtl/include$ EXCLUDE)
