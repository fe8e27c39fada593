# Only the headers are used. The layer gets every function from the loader that loads it.
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)
find_package(nlohmann_json REQUIRED)

warpglass_layer(vulkan USES ir wire LINKS static::fmt nlohmann_json::nlohmann_json Threads::Threads
                EXCLUDE hooks/loader.cc)
target_include_directories(wg_vulkan SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
target_compile_definitions(wg_vulkan PUBLIC VK_NO_PROTOTYPES)
# These only copy arguments or write JSON, and are slow to optimise.
file(GLOB hooks CONFIGURE_DEPENDS hooks/*.cc)
set_source_files_properties(${hooks} PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(frame/listing.cc PROPERTIES COMPILE_OPTIONS -Og)

# It stays loaded, since the process has one connection to the device however many instances come.
add_library(warpglass-vulkan-layer SHARED hooks/loader.cc)
target_link_libraries(warpglass-vulkan-layer PRIVATE wg_vulkan)
target_link_options(warpglass-vulkan-layer PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:-Bsymbolic,--gc-sections,--as-needed,-z,defs,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(warpglass-vulkan-layer PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS warpglass-vulkan-layer LIBRARY DESTINATION lib/warpglass)

configure_file(warpglass.json ${WARPGLASS_LIB_DIR}/vulkan/implicit_layer.d/warpglass.json COPYONLY)
install(FILES warpglass.json DESTINATION lib/warpglass/vulkan/implicit_layer.d)
