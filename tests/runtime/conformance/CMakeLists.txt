# One suite for every back end. The cases are a program like any other, built by both compilers.
weft_add_kernel_modules(weft_conformance SOURCES cases.cpp)
target_compile_options(weft_conformance_fiber PRIVATE -O1)

if(TARGET weft_cpu)
  weft_add_module(weft_backend_threads threads_backend.cpp)
  target_link_libraries(weft_backend_threads PRIVATE weft_cpu)
endif()

add_executable(conformance_test driver.cpp)
set_target_properties(conformance_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(conformance_test PRIVATE -O1)
target_link_libraries(conformance_test PRIVATE weft_runtime weft_mps weft_system_text
  GTest::gmock ${CMAKE_DL_LIBS})
foreach(module
    conformance_fiber conformance_cuda backend_rtl backend_systemc backend_flow backend_cpu
    backend_threads backend_gpu)
  if(TARGET weft_${module})
    add_dependencies(conformance_test weft_${module})
  endif()
endforeach()

# The arguments after `pes` are the driver's.
function(weft_add_conformance name backend pes)
  set(name ${name}.${backend}.${pes}_pes)
  add_test(NAME ${name} COMMAND conformance_test ${backend} ${pes} ${WEFT_MPIRUN} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${local_mpi}" SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(backend STREQUAL gpu)
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

foreach(backend threads cpu rtl systemc flow gpu)
  foreach(pes 1 2 3 4 8)
    # Eight PEs would need another Verilated shape, and `systemc` runs the same GPUs.
    if(NOT (backend STREQUAL rtl AND pes EQUAL 8))
      weft_add_conformance(Conformance ${backend} ${pes})
    endif()
  endforeach()
endforeach()
weft_add_conformance(Conformance.nics flow 7 --set network.nics=2 --set network.signal_time=5us
  --set local.peer_bandwidth=50GB/s --set local.twin_bandwidth=200GB/s --set network.quantum=50us)
weft_add_conformance(Conformance.proxy flow 4 --set transport=proxy)

foreach(mode gpu_rings cpu_rings proxy)
  foreach(backend cpu rtl gpu)
    set(keys ${${mode}} --set nic.provider=model)
    weft_add_conformance(Conformance.${mode} ${backend} 4 ${keys})
    # A gibibyte takes minutes to cross a simulated trunk, and the modes do not differ in it.
    if(backend STREQUAL rtl OR (backend STREQUAL cpu AND NOT mode STREQUAL gpu_rings))
      list(APPEND keys --gtest_filter=-*Gibibyte)
    endif()
    weft_add_conformance(Network.${mode} ${backend} 3 ${keys} --network)
  endforeach()
endforeach()
