find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# warpglass_unit_tests(NAME library...) makes one GoogleTest program from this folder's *.cc files.
function(warpglass_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  add_executable(${name}_tests ${sources})
  warpglass_compile_in_batches(${name}_tests ${sources})
  target_compile_options(${name}_tests PRIVATE -O0)  # Tests cost more to compile than to run.
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main GTest::gmock ${ARGN})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

# The system's Python has the system's pytest, whatever comes first on PATH.
find_program(WARPGLASS_PYTHON python3 HINTS /usr/bin REQUIRED)

# warpglass_pytest(NAME) makes a test NAME.FILE of each test_FILE.py in this folder.
function(warpglass_pytest name)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE "^test_" "${name}." test ${stem})
    add_test(NAME ${test} COMMAND ${WARPGLASS_PYTHON} -B -m pytest -q -p no:cacheprovider
                                  --build-dir=${PROJECT_BINARY_DIR} ${file})
    # They take longer than unit tests, so they start first.
    set_tests_properties(${test} PROPERTIES COST 10 TIMEOUT 900)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
