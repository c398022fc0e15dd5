weft_add_program(nvshmem_api api.cu DEPENDS check.h point_to_point.h teams.h)

# Keeps Open MPI on this host, with any number of cores and any user.
set(local_mpi
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated
  OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none)

# The arguments after `pattern` are the program's.
function(weft_expect name backend pes program outcome pattern)
  if(NOT TARGET weft_backend_${backend})
    return()
  endif()
  set(name Nvshmem.${name}.${backend}.${pes}_pes)
  set(kind $<IF:$<STREQUAL:${backend},gpu>,gpu,model>)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh ${outcome} ${pattern}
    $<TARGET_FILE:weft> ${backend} ${pes} ${PROJECT_BINARY_DIR}/programs/${kind}/${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${local_mpi}" SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(backend STREQUAL gpu)
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

foreach(backend rtl systemc cpu gpu)
  weft_expect(Api ${backend} 4 nvshmem_api pass "api: correct")
  foreach(example ring jacobi moe collectives actors)
    weft_expect(Example.${example} ${backend} 4 ${example} pass "${example}: correct on 4 PEs")
  endforeach()
endforeach()

# The same programs, with two cliques and the NIC model between them.
foreach(backend rtl cpu gpu)
  foreach(program nvshmem_api ring jacobi moe)
    weft_expect(Network.${program} ${backend} 4 ${program} pass ": correct")
    if(TARGET weft_backend_${backend})
      set_property(TEST Nvshmem.Network.${program}.${backend}.4_pes APPEND PROPERTY ENVIRONMENT
        "WEFT_FLAGS=--set transport=ibgda --set nic.provider=model")
    endif()
  endforeach()
endforeach()

foreach(pes 1 3 8)
  weft_expect(Api systemc ${pes} nvshmem_api pass "api: correct")
  foreach(example ring jacobi moe)
    weft_expect(Example.${example} systemc ${pes} ${example} pass "${example}: correct on ${pes} PEs")
  endforeach()
endforeach()

function(weft_expect_mistake mistake pattern)
  foreach(backend systemc ${ARGN})
    weft_expect(Mistake.${mistake} ${backend} 2 nvshmem_api fail "${pattern}" ${mistake})
  endforeach()
endfunction()

weft_expect_mistake(no-init "comes before nvshmem_init")
weft_expect_mistake(sizes "PE 0 allocates 64 bytes, but PE 1 allocates 65")
weft_expect_mistake(exit "PE 1 .* status 7" cpu)
# There every process exits with that status, and the first is named.
weft_expect(Mistake.exit gpu 2 nvshmem_api fail "PE [01] .* status 7" exit)
weft_expect_mistake(host-pe "PE 1 .* names PE 99" cpu)
weft_expect_mistake(host-address "PE 1 .* outside the symmetric heap")
weft_expect_mistake(host-operator "PE 1 .* passes 16 where a comparison")
weft_expect_mistake(kernel-exit "PE 1 .*ends the job from a kernel, with status 7")
weft_expect_mistake(kernel-pe "PE 1 .*names PE 99" cpu gpu)
weft_expect_mistake(kernel-operator "PE 1 .*passes 16 where a comparison")

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND AND WEFT_HAS_CUDA)
  add_executable(nvshmem_start_up start_up.cpp)
  set_target_properties(nvshmem_start_up PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/gpu)
  target_link_libraries(nvshmem_start_up PRIVATE Weft::nvshmem CUDA::cudart MPI::MPI_CXX)
  foreach(way mpi id)
    weft_expect(StartUp.${way} gpu 3 nvshmem_start_up pass "start_up: correct" ${way})
  endforeach()
endif()
