weft_add_test(firmware_test SOURCES supervisor_test.cpp switch_driver_test.cpp LIBRARIES weft_firmware)

add_test(NAME Firmware.LinksForRv32
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/firmware-size ${CMAKE_CURRENT_BINARY_DIR}/firmware-rv32.elf)
