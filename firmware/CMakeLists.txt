add_library(weft_firmware STATIC
  board.cpp bus_test.cpp self_test.cpp status.cpp supervisor.cpp switch_driver.cpp tester.cpp)
set_target_properties(weft_firmware PROPERTIES
  OUTPUT_NAME weft-firmware ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(weft_firmware PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(weft_firmware PUBLIC $<BUILD_INTERFACE:weft_wire>)
target_compile_options(weft_firmware PRIVATE -fno-exceptions -fno-rtti)
weft_ship(include include *.h)

# Only scripts/firmware-size builds this, for RV32. The target shows it to the linter.
add_library(weft_firmware_rv32 OBJECT EXCLUDE_FROM_ALL rv32/main.cpp)
target_link_libraries(weft_firmware_rv32 PRIVATE weft_firmware)
target_compile_options(weft_firmware_rv32 PRIVATE -fno-exceptions -ffreestanding)
