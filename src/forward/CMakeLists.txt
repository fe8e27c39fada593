warpglass_layer(forward USES device
                LINKS wg_disk static::fmt static::zstd cuda::headers Threads::Threads ${CMAKE_DL_LIBS}
                EXCLUDE capture/replay.cc)

# It has no symbols, so that under gdb a name means only the kernel's.
add_executable(warpglass-replay capture/replay.cc)
target_link_libraries(warpglass-replay PRIVATE wg_forward wg_disk static::fmt cuda::headers older_glibc)
target_link_options(warpglass-replay PRIVATE -s -static-libstdc++ -static-libgcc LINKER:--gc-sections)
set_target_properties(warpglass-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR})
install(TARGETS warpglass-replay RUNTIME DESTINATION lib/warpglass)
