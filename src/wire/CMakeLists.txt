warpglass_layer(wire EXCLUDE toolkit/list_errors.cc)

# The texts of errors come from the installed toolkit. Only those who use them link them.
find_library(CUDA_STATIC_RUNTIME libcudart_static.a
             HINTS ${CUDA_INCLUDE_DIR}/../lib ${CUDA_INCLUDE_DIR}/../lib64 REQUIRED)
add_executable(list_errors toolkit/list_errors.cc)
target_link_libraries(list_errors PRIVATE cuda::headers ${CUDA_STATIC_RUNTIME} Threads::Threads
                      ${CMAKE_DL_LIBS})
add_custom_command(OUTPUT errors.inc COMMAND list_errors > errors.inc)
target_sources(wg_wire PRIVATE errors.inc)
set_source_files_properties(error_texts.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
