cmake_minimum_required(VERSION 3.25)
project(Warpglass VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the installed tree's shape, so the program finds its files the same way in both.
set(WARPGLASS_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(WARPGLASS_LIB_DIR ${PROJECT_BINARY_DIR}/lib/warpglass)

option(WARPGLASS_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${WARPGLASS_WERROR}>:-Werror>)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# A folder may use only folders that come before it here.
set(WARPGLASS_LAYERS error disk assets ir ptx engine wire spirv vulkan nvtx report profile device
                     stacks check prof gpu forward instrument gpu_check debug remote ui cli client)
foreach(layer IN LISTS WARPGLASS_LAYERS)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/Packaging.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()

if(WARPGLASS_SANITIZER)
  include(cmake/Sanitizers.cmake)
endif()
