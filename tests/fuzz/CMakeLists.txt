set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} targets/*.cc)
add_library(fuzz_targets STATIC targets.cc ${targets})
warpglass_compile_in_batches(fuzz_targets ${targets})
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC wg_debug wg_prof static::fmt static::zstd)
target_compile_options(fuzz_targets PRIVATE -O0)
target_compile_definitions(fuzz_targets PRIVATE WG_SHARED_FILES="${seeds}/shared"
                           WG_GDBSERVER="${CMAKE_CURRENT_SOURCE_DIR}/gdbserver.py")

add_executable(fuzz_table_ptx table_ptx.cc)
target_link_libraries(fuzz_table_ptx PRIVATE instruction_tables)

file(GLOB written_seeds CONFIGURE_DEPENDS seeds/*)
add_custom_command(
  OUTPUT seeds/.made
  COMMAND ${WARPGLASS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${seeds} ${WARPGLASS_NVCC}
          $<TARGET_FILE:fuzz_table_ptx> $<$<STREQUAL:${WARPGLASS_SANITIZER},address>:--all>
  COMMAND ${CMAKE_COMMAND} -E touch seeds/.made
  DEPENDS seeds.py ${written_seeds} VERBATIM)
add_custom_target(fuzz_seeds DEPENDS seeds/.made)
add_dependencies(fuzz_seeds fuzz_table_ptx)

add_executable(fuzz_replay replay.cc)
target_compile_options(fuzz_replay PRIVATE -O0)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
add_dependencies(fuzz_replay fuzz_seeds)

if(WARPGLASS_SANITIZER STREQUAL address)
  add_executable(fuzz libfuzzer.cc)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz fuzz_seeds)
endif()

warpglass_pytest(fuzz)
