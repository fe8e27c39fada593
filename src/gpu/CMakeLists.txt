warpglass_layer(gpu USES disk prof
                LINKS static::fmt cupti::headers Threads::Threads ${CMAKE_DL_LIBS}
                EXCLUDE injection/buffers.cc injection/cupti.cc injection/flusher.cc
                        injection/injection.cc injection/tape_writer.cc)

# NVIDIA's driver loads this into the program, so it needs nothing but libc, shows only the names in
# exports.map, and stays loaded.
file(GLOB injection CONFIGURE_DEPENDS injection/*.cc)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/injection/exports.map)
add_library(warpglass-injection SHARED ${injection})
target_include_directories(warpglass-injection PRIVATE ${PROJECT_BINARY_DIR}/layers/gpu)
target_link_libraries(warpglass-injection PRIVATE wg_nvtx cupti::headers Threads::Threads
                      ${CMAKE_DL_LIBS})
target_link_options(warpglass-injection PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--as-needed,-z,defs,-z,nodelete,--version-script=${exports})
set_target_properties(warpglass-injection PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR}
                                                     LINK_DEPENDS ${exports})
install(TARGETS warpglass-injection LIBRARY DESTINATION lib/warpglass)
add_dependencies(wg_gpu warpglass-injection)
set_source_files_properties(installation.cc PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_BUILD_CUPTI_HEADERS="${CUPTI_INCLUDE_DIR}")
