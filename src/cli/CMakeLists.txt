find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

warpglass_layer(cli USES assets disk ptx profile device check prof gpu forward gpu_check debug remote ui
                LINKS CLI11::CLI11 static::fmt static::elf nlohmann_json::nlohmann_json
                EXCLUDE main.cc)
set_source_files_properties(command_line.cc PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_VERSION="${PROJECT_VERSION}"
                            COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise, and runs once.
set_source_files_properties(init/launch_json.cc PROPERTIES COMPILE_OPTIONS -O1)  # So is nlohmann.
set_source_files_properties(nvcc.cc PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_BUILD_NVCC="${WARPGLASS_NVCC}")

add_executable(warpglass main.cc)
set_target_properties(warpglass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_BIN_DIR})
target_link_libraries(warpglass PRIVATE wg_cli older_glibc)
target_link_options(warpglass PRIVATE -static-libstdc++ -static-libgcc)
add_dependencies(warpglass warpglass-client warpglass-driver-alias warpglass-replay
                 warpglass-vulkan-layer)
install(TARGETS warpglass RUNTIME DESTINATION bin)

foreach(pair man:man/man1/warpglass.1 bash:bash-completion/completions/warpglass
             zsh:zsh/site-functions/_warpglass fish:fish/vendor_completions.d/warpglass.fish)
  string(REGEX MATCH "(.*):((.*)/.*)" ignored ${pair})
  set(generated ${PROJECT_BINARY_DIR}/share/${CMAKE_MATCH_2})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${CMAKE_MATCH_3})
  add_custom_command(TARGET warpglass POST_BUILD VERBATIM
                     COMMAND warpglass --generate ${CMAKE_MATCH_1} > ${generated})
  install(FILES ${generated} DESTINATION share/${CMAKE_MATCH_3})
endforeach()

# These names stay off the default PATH, where they would hide NVIDIA's own tools.
set(compat libexec/warpglass/compat)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${compat})
foreach(name compute-sanitizer cuda-memcheck cuda-gdb nvprof)
  file(CREATE_LINK ../../../bin/warpglass ${PROJECT_BINARY_DIR}/${compat}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/${compat} DESTINATION libexec/warpglass)
