# The plug-ins through which a job's processes find each other, and the sockets that one is made of.
add_library(weft_bootstrap INTERFACE)
target_include_directories(weft_bootstrap INTERFACE include)
weft_ship(include include plugin.h)

add_library(weft_sockets STATIC interfaces.cpp link.cpp listener.cpp)
target_link_libraries(weft_sockets PUBLIC weft_bootstrap weft_system PRIVATE weft_system_text fmt::fmt)

# weft_add_bootstrap(NAME source library...)
function(weft_add_bootstrap name source)
  weft_add_module(weft_bootstrap_${name} ${source})
  target_link_libraries(weft_bootstrap_${name} PRIVATE weft_bootstrap fmt::fmt ${ARGN})
  add_dependencies(weft_bootstraps weft_bootstrap_${name})
endfunction()

add_custom_target(weft_bootstraps)
weft_add_bootstrap(uid unique_id.cpp weft_sockets)

if(MPI_FOUND)
  weft_add_bootstrap(mpi mpi.cpp MPI::MPI_CXX)
endif()

# Debian keeps PMIx's headers out of the usual folders.
set(pmix_prefix /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2)
find_path(WEFT_PMIX_INCLUDE_DIR pmix.h PATHS ${pmix_prefix}/include)
find_library(WEFT_PMIX_LIBRARY pmix PATHS ${pmix_prefix}/lib)
if(WEFT_PMIX_INCLUDE_DIR AND WEFT_PMIX_LIBRARY)
  weft_add_bootstrap(pmix pmix.cpp ${WEFT_PMIX_LIBRARY})
  target_include_directories(weft_bootstrap_pmix SYSTEM PRIVATE ${WEFT_PMIX_INCLUDE_DIR})
else()
  message(STATUS "No PMIx: jobs under mpirun and srun start through MPI")
endif()
