# The names of CUDA's entry points and of the driver's errors come from the installed toolkit.
add_custom_command(
  OUTPUT entry_points.inc driver_errors.inc
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DRUNTIME=${CUDA_STATIC_RUNTIME}
          -DINCLUDE=${CUDA_INCLUDE_DIR} -DOUTPUT=entry_points.inc -DERRORS=driver_errors.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/toolkit/entry_points.cmake
  DEPENDS toolkit/entry_points.cmake ${CUDA_STATIC_RUNTIME} VERBATIM)

file(GLOB checked CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} checked/*.cc)
file(GLOB forwarding CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} forwarding/*.cc)
warpglass_layer(client USES ir wire LINKS cuda::headers Threads::Threads
                EXCLUDE entry_points.cc unchecked.cc untimed.cc profiled/stopwatch.cc
                        ${checked} ${forwarding})
target_sources(wg_client PRIVATE driver_errors.inc)
target_include_directories(wg_client PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
# A call is named by the outermost of its frames in this library, so that one has to stay.
target_compile_options(wg_client PRIVATE -fno-optimize-sibling-calls
                       $<$<CXX_COMPILER_ID:GNU>:-fno-reorder-blocks-and-partition>)

include(blas/blas.cmake)

add_library(wg_entry_points OBJECT entry_points.cc entry_points.inc)
target_link_libraries(wg_entry_points PRIVATE wg_client)

# It is loaded into every process of a run, so it needs nothing but libc and shows only the names
# in `exports`. Having the driver's SONAME, it is also what answers a program that looks for the
# driver.
function(add_client name exports)
  add_library(${name} SHARED $<TARGET_OBJECTS:wg_entry_points> ${ARGN})
  target_link_libraries(${name} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,wg_client>" cuda::headers)
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:-Bsymbolic,--gc-sections,--as-needed,-z,defs,-soname,libcuda.so.1
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  set_target_properties(${name} PROPERTIES
                        NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR}
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  install(TARGETS ${name} LIBRARY DESTINATION lib/warpglass)
endfunction()

# See witness.h and stopwatch.h.
add_client(warpglass-client exports.map unchecked.cc untimed.cc)
add_client(warpglass-checked-client checked/exports.map ${checked} untimed.cc)
add_client(warpglass-profiled-client profiled/exports.map unchecked.cc profiled/stopwatch.cc)
target_link_libraries(warpglass-profiled-client PRIVATE wg_nvtx)
add_dependencies(warpglass-client warpglass-checked-client warpglass-profiled-client
                 ${cublas_stand_ins})

# An empty library, also preloaded, that leads from the driver's other name to whichever of those is
# loaded. Without it dlopen("libcuda.so") would find NVIDIA's driver, or nothing.
file(CONFIGURE OUTPUT alias.cc CONTENT "")
add_library(warpglass-driver-alias SHARED ${CMAKE_CURRENT_BINARY_DIR}/alias.cc)
target_link_libraries(warpglass-driver-alias PRIVATE warpglass-client)
target_link_options(warpglass-driver-alias PRIVATE -nostdlib
                    LINKER:--no-as-needed,-z,noseparate-code,-soname,libcuda.so)
set_target_properties(warpglass-driver-alias PROPERTIES NO_SONAME ON SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR})
install(TARGETS warpglass-driver-alias LIBRARY DESTINATION lib/warpglass)
include(python.cmake)
include(forwarding/forwarder.cmake)
