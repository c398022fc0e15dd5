# What other projects get: the Weft:: targets, the same from find_package() and FetchContent, the
# pkg-config files, the installed programs and libraries, and the Debian package.
include(CMakePackageConfigHelpers)

get_property(modules GLOBAL PROPERTY WEFT_MODULES)

# weft_add_face(NAME library...)
# Weft::NAME links the libraries, but shows only the shipped headers.
function(weft_add_face name)
  add_library(weft_face_${name} INTERFACE)
  add_library(Weft::${name} ALIAS weft_face_${name})
  set_target_properties(weft_face_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(weft_face_${name} INTERFACE cxx_std_20)
  target_include_directories(weft_face_${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
  foreach(library IN LISTS ARGN)
    target_link_libraries(weft_face_${name} INTERFACE $<LINK_ONLY:${library}>)
  endforeach()
  install(TARGETS weft_face_${name} EXPORT Weft)
endfunction()

weft_add_face(firmware weft_firmware)
weft_add_face(runtime weft_runtime)
weft_add_face(collectives weft_collectives weft_runtime)
weft_add_face(nvshmem weft_gpu_program weft_collectives weft_runtime)
# As with weftcc, PEs that outnumber the GPUs may pass cudaSetDevice their rank on the node.
target_link_options(weft_face_nvshmem INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<HOST_LINK:LINKER:--wrap=cudaSetDevice>>)
target_include_directories(weft_face_nvshmem INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/weft/compat>
  $<INSTALL_INTERFACE:include/weft/compat>)

set(runtime_modules ${modules})
list(FILTER runtime_modules INCLUDE REGEX "^weft_(backend_[cg]pu|bootstrap_|network_)")
foreach(name runtime collectives nvshmem)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  target_compile_options(weft_face_${name} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  add_dependencies(weft_face_${name} ${runtime_modules})
endforeach()

add_executable(Weft::weftcc IMPORTED GLOBAL)
set_target_properties(Weft::weftcc PROPERTIES IMPORTED_LOCATION ${PROJECT_BINARY_DIR}/bin/weftcc)
add_dependencies(Weft::weftcc weftcc)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/weftcc DESTINATION bin)
install(TARGETS weft_gpu_program EXPORT Weft DESTINATION lib/weftcc)
install(TARGETS weft_model DESTINATION lib/weftcc)
install(FILES ${PROJECT_BINARY_DIR}/lib/weftcc/link-flags DESTINATION lib/weftcc)

if(TARGET weft)
  add_executable(Weft::weft ALIAS weft)
  set_target_properties(weft PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS weft EXPORT Weft DESTINATION bin)
endif()

set_target_properties(weft_collectives weft_runtime PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS weft_collectives weft_firmware weft_runtime EXPORT Weft DESTINATION lib)

if(TARGET weft_sim)
  list(APPEND modules weft_sim)
endif()
set_target_properties(${modules} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
install(TARGETS ${modules} DESTINATION lib/weft)

install(EXPORT Weft NAMESPACE Weft:: FILE WeftTargets.cmake DESTINATION lib/cmake/Weft)
set(package ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/WeftConfig.cmake.in ${package}/WeftConfig.cmake
  INSTALL_DESTINATION lib/cmake/Weft NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${package}/WeftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${package}/WeftConfig.cmake ${package}/WeftConfigVersion.cmake
  DESTINATION lib/cmake/Weft)

function(weft_add_pkg_config name description libraries cflags)
  configure_file(cmake/weft.pc.in ${package}/${name}.pc @ONLY)
  install(FILES ${package}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

weft_add_pkg_config(weft "Weft's runtime" -lweft "")
weft_add_pkg_config(weft-collectives "Weft's collectives" "-lweft-collectives -lweft" "")
weft_add_pkg_config(weft-nvshmem "NVSHMEM's API on Weft" "-lweft-collectives -lweft"
  [[-I${includedir}/weft/compat]])
weft_add_pkg_config(weft-firmware "The firmware of Weft's switch" -lweft-firmware "")

install(FILES LICENSE README.md DESTINATION share/doc/weft)
install(FILES LICENSE DESTINATION share/doc/weft RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/weft REGEX examples/CMakeLists.txt EXCLUDE)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The programs that `weft` and `weftcc` start. dpkg-shlibdeps adds the libraries.
set(needs binutils "g++ (>= 4:12)" "python3 (>= 3.11)")
if(WEFT_MODELS)
  list(APPEND needs make "verilator (>= 5.006)")
endif()
list(JOIN needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ccache, openmpi-bin")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opensta, qflow-tech-osu018")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # Which also runs ldconfig after installing.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft developers")
set(CPACK_PACKAGE_DESCRIPTION "The switch's RTL and firmware, the weft command, and weftcc.
Programs run on the simulated switch, on CPUs or on GPUs.")
set(CPACK_STRIP_FILES ON)
include(CPack)
