add_library(weft_firmware STATIC
  board.cpp bus_test.cpp self_test.cpp status.cpp supervisor.cpp switch_driver.cpp tester.cpp)
target_include_directories(weft_firmware PUBLIC include)
target_link_libraries(weft_firmware PUBLIC weft_wire)
target_compile_options(weft_firmware PRIVATE -fno-exceptions -fno-rtti)

# Only scripts/firmware-size builds this, for RV32. The target shows it to the linter.
add_library(weft_firmware_rv32 OBJECT EXCLUDE_FROM_ALL rv32/main.cpp)
target_link_libraries(weft_firmware_rv32 PRIVATE weft_firmware)
target_compile_options(weft_firmware_rv32 PRIVATE -fno-exceptions -ffreestanding)
