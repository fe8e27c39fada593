find_library(VULKAN_LOADER vulkan REQUIRED)

add_executable(vulkan_scene scene.cc)
target_compile_options(vulkan_scene PRIVATE -O0 -g)
target_link_libraries(vulkan_scene PRIVATE ${VULKAN_LOADER})

warpglass_pytest(shaders)
