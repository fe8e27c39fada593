# Preloaded under --gpu. Of the client it takes only what reads stacks and images, so those
# are objects of their own.
set_source_files_properties(driver/images.cc object_file.cc stack.cc PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(warpglass-forwarding-client SHARED ${forwarding})
target_link_libraries(warpglass-forwarding-client PRIVATE wg_client cuda::headers)
target_link_options(warpglass-forwarding-client PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:-Bsymbolic,--gc-sections,--as-needed,-z,defs,--version-script=${exports})
set_target_properties(warpglass-forwarding-client PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR} LINK_DEPENDS ${exports})
install(TARGETS warpglass-forwarding-client LIBRARY DESTINATION lib/warpglass)
add_dependencies(warpglass-forwarding-client wg_entry_points)
add_dependencies(warpglass-client warpglass-forwarding-client)
