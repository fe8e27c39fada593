warpglass_layer(device USES engine ptx report spirv wire
                LINKS static::fmt cuda::headers Threads::Threads)

# Kernels can ask for the texts of errors too.
add_custom_command(OUTPUT error_texts.inc COMMAND list_errors > error_texts.inc)
target_sources(wg_device PRIVATE error_texts.inc)
set_source_files_properties(services/device_runtime.cc PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
