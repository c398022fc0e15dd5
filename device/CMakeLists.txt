add_library(weft_device INTERFACE)
target_include_directories(weft_device INTERFACE include)
weft_ship(include include *.h)
