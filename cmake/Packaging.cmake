# What an installed tree holds beside the programs, and the packages that CPack makes of that tree.

install(FILES README.md LICENSE DESTINATION share/doc/warpglass)
install(DIRECTORY docs examples DESTINATION share/doc/warpglass)

set(copyright ${PROJECT_BINARY_DIR}/share/doc/warpglass/copyright)
set(copyright_script ${CMAKE_CURRENT_LIST_DIR}/package/copyright.cmake)
add_custom_command(
  OUTPUT ${copyright}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHTTPLIB=${HTTPLIB_INCLUDE_DIR}/..
          -DOUTPUT=${copyright} -P ${copyright_script}
  DEPENDS ${copyright_script} ${PROJECT_SOURCE_DIR}/web/package-lock.json
  VERBATIM)
add_custom_target(warpglass-copyright DEPENDS ${copyright})
add_dependencies(warpglass-copyright wg_assets)  # Which installs the npm packages.
add_dependencies(warpglass warpglass-copyright)
install(FILES ${copyright} DESTINATION share/doc/warpglass)

# With these in the build tree too, CMAKE_PREFIX_PATH may name either tree.
include(CMakePackageConfigHelpers)
set(cmake_package ${PROJECT_BINARY_DIR}/share/cmake/Warpglass)
foreach(file WarpglassConfig.cmake WarpglassCheckedTests.cmake)
  configure_file(cmake/package/${file} ${cmake_package}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${cmake_package}/WarpglassConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${cmake_package} DESTINATION share/cmake)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME warpglass)
set(CPACK_PACKAGE_FILE_NAME warpglass-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Warpglass project" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run, check, debug and profile CUDA programs with no GPU")
set(CPACK_PACKAGE_DESCRIPTION [[
Warpglass runs the kernels of an unmodified CUDA program on the CPU. It finds
their races, stray accesses and uninitialised values, lets gdb step through
them in both directions, and says which lines are slow. It also works with a
real GPU, and on Vulkan shaders. Compiling .cu files needs NVIDIA's nvcc, which
is not part of this package.]])
set(CPACK_VERBATIM_VARIABLES ON)
# Only the files that name no component.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package/finish_tree.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libcuda.so.1 that one of our libraries needs is our own, not that of NVIDIA's driver.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${WARPGLASS_LIB_DIR}/link)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb (>= 13), gdbserver, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "xdg-utils")
include(CPack)
