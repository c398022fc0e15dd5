if(NOT WEFT_MODELS)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
# The packaged library is built as C++17 and checks that at link time.
target_compile_definitions(PkgConfig::SystemC INTERFACE SC_CPLUSPLUS=201703L)

find_package(fmt REQUIRED)

add_library(weft_sim SHARED
  fabric/census.cpp
  fabric/clock.cpp fabric/fault_injector.cpp fabric/gpu_links.cpp fabric/histogram.cpp
  fabric/machine_fabric.cpp fabric/make_fabric.cpp fabric/manager.cpp fabric/shape.cpp
  fabric/fst_check.cpp fabric/partial_file.cpp fabric/recorder.cpp fabric/transactions.cpp
  model/cluster_queue.cpp model/link.cpp model/link_recovery.cpp
  model/model_switches.cpp model/packer.cpp model/registers.cpp model/switch.cpp
  rtl/axi_lite_bus.cpp rtl/rtl_switches.cpp rtl/rtl_tools.cpp rtl/shape_cache.cpp
  rtl/slot_corrupter.cpp)
target_include_directories(weft_sim PUBLIC include PRIVATE .)
target_compile_options(weft_sim PRIVATE -fno-semantic-interposition -flto=auto)
target_link_options(weft_sim PRIVATE -flto=auto -Wl,-Bsymbolic-functions)
target_link_libraries(weft_sim PUBLIC weft_firmware weft_system weft_wire
  PRIVATE weft_fiber fmt::fmt PkgConfig::SystemC ${CMAKE_DL_LIBS})
set_source_files_properties(rtl/shape_cache.cpp PROPERTIES
  COMPILE_DEFINITIONS WEFT_CCACHE="${WEFT_CCACHE}")

# Shapes are Verilated at run time, from the sources that the library finds beside itself.
weft_ship(rtl share/weft/verilator *_module.cpp verilated_*.h)

foreach(part board gpu backend flow)
  add_subdirectory(${part})
endforeach()
