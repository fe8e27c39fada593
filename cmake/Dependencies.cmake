# Third-party code is linked statically or used as headers, so that a built tree runs on a machine
# that has none of these packages.

find_package(Threads REQUIRED)

find_package(fmt REQUIRED)
add_library(fmt_once STATIC cmake/fmt_once.cc)
target_include_directories(fmt_once SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
add_library(static::fmt ALIAS fmt_once)

add_library(older_glibc OBJECT cmake/older_glibc.cc)

# Debian ships Highway's library only as a shared object. The engine uses the headers alone.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

foreach(name zstd lz4 elf dw z asmjit iberty)
  find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
  add_library(static::${name} STATIC IMPORTED)
  set_target_properties(static::${name} PROPERTIES IMPORTED_LOCATION ${${name}_ARCHIVE})
endforeach()
set_property(TARGET static::elf PROPERTY INTERFACE_LINK_LIBRARIES static::z static::zstd)
set_property(TARGET static::dw PROPERTY INTERFACE_LINK_LIBRARIES static::elf)

# Debian and Ubuntu ship cpp-httplib only as a shared object, with no bodies in its header.
# scripts/install-dependencies puts conda-forge's single header here.
set(cache "$ENV{XDG_CACHE_HOME}")
if(NOT cache)
  set(cache "$ENV{HOME}/.cache")
endif()
set(HTTPLIB_INCLUDE_DIR ${cache}/warpglass-cpp-httplib-0.43/include CACHE PATH
    "The folder of cpp-httplib 0.43's httplib.h; `make` installs one")
if(NOT EXISTS ${HTTPLIB_INCLUDE_DIR}/httplib.h)
  message(FATAL_ERROR "httplib.h is not in ${HTTPLIB_INCLUDE_DIR}. Run scripts/install-dependencies.")
endif()
add_library(httplib::headers INTERFACE IMPORTED)
target_include_directories(httplib::headers INTERFACE ${HTTPLIB_INCLUDE_DIR})

# Only the toolkit's headers and nvcc are used; nothing of NVIDIA's is linked.
function(is_nvcc_13 result path)
  execute_process(COMMAND ${path} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "release 13[.]")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(WARPGLASS_NVCC nvcc HINTS ${PROJECT_SOURCE_DIR}/.toolkit/bin PATHS /usr/local/cuda/bin
             VALIDATOR is_nvcc_13 DOC "CUDA 13's nvcc; `make` installs one" REQUIRED)
# The nvcc on PATH is often a script that starts the real one, so its place says nothing of where the
# headers are. It names them itself among the steps that it would take.
execute_process(COMMAND ${WARPGLASS_NVCC} --dryrun -E -x cu /dev/null ERROR_VARIABLE nvcc_steps
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "[$] INCLUDES=\"-I([^\"]+)\"" ignored "${nvcc_steps}")
find_path(CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${CMAKE_MATCH_1} REQUIRED)
add_library(cuda::headers INTERFACE IMPORTED)
target_include_directories(cuda::headers INTERFACE ${CUDA_INCLUDE_DIR})

# CUPTI itself is loaded at run time, and only on a real GPU.
find_path(CUPTI_INCLUDE_DIR cupti_activity.h REQUIRED NO_DEFAULT_PATH
          PATHS ${CUDA_INCLUDE_DIR} ${CUDA_INCLUDE_DIR}/../extras/CUPTI/include
                ${CUDA_INCLUDE_DIR}/../../../extras/CUPTI/include
                ${PROJECT_SOURCE_DIR}/.toolkit-cupti/targets/x86_64-linux/include)
add_library(cupti::headers INTERFACE IMPORTED)
target_include_directories(cupti::headers INTERFACE ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
