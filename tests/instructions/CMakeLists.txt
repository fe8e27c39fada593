file(GLOB table_sources CONFIGURE_DEPENDS table/*.cc)
add_library(instruction_tables STATIC ${table_sources})
target_include_directories(instruction_tables PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(instruction_tables PRIVATE static::zstd)

add_executable(record_instructions recorder/main.cc)
target_link_libraries(record_instructions PRIVATE instruction_tables cuda::headers ${CMAKE_DL_LIBS})

# On a machine with an NVIDIA GPU, the target record-instructions writes every recording anew.
add_custom_target(record-instructions)
file(GLOB tables CONFIGURE_DEPENDS cases/*.cases)
foreach(table IN LISTS tables)
  cmake_path(GET table STEM family)
  list(APPEND families "\"${family}\"")
  add_custom_target(record-${family} VERBATIM COMMAND record_instructions ${table}
                    ${CMAKE_CURRENT_SOURCE_DIR}/recorded/${family}.zst)
  add_dependencies(record-instructions record-${family})
endforeach()
list(JOIN families , families)

add_executable(instructions_tests meaning_test.cc recorded_test.cc software_gpu.cc)
target_compile_options(instructions_tests PRIVATE -O1)
target_compile_definitions(instructions_tests PRIVATE WG_FAMILIES=${families}
                           WG_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(instructions_tests PRIVATE GTest::gtest_main instruction_tables wg_engine
                      wg_ptx)
foreach(vectors avx512 avx2 portable)
  gtest_discover_tests(instructions_tests TEST_PREFIX instructions.${vectors}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT WARPGLASS_VECTORS=${vectors})
endforeach()
foreach(vectors avx512 avx2)
  add_test(NAME instructions.${vectors}.compiled COMMAND instructions_tests)
  set_tests_properties(instructions.${vectors}.compiled PROPERTIES
                       ENVIRONMENT "WARPGLASS_VECTORS=${vectors};WARPGLASS_COMPILE=vectors")
endforeach()
