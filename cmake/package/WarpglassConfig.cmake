# find_package(Warpglass) gives the program as the target Warpglass::warpglass, and this function:
#
# warpglass_check_tests([INCLUDE regex] [EXCLUDE regex] [OPTIONS option...])
#
# Makes CTest run each test of the project under `warpglass check OPTIONS`, wherever and however the
# test is added. The regular expressions choose tests by name. docs/ci.md has an example.

if(CMAKE_VERSION VERSION_LESS 3.19)
  set(Warpglass_FOUND FALSE)
  set(Warpglass_NOT_FOUND_MESSAGE "Warpglass needs CMake 3.19 or later.")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.19...3.25)

get_filename_component(Warpglass_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/warpglass" ABSOLUTE)
if(NOT TARGET Warpglass::warpglass)
  add_executable(Warpglass::warpglass IMPORTED GLOBAL)
  set_target_properties(Warpglass::warpglass PROPERTIES IMPORTED_LOCATION "${Warpglass_EXECUTABLE}")
endif()

# CTest may be started in any folder, so each reads the script before its own tests.
function(_warpglass_include_before_tests folder)
  get_property(scripts DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES)
  set_property(DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES
               "${CMAKE_BINARY_DIR}/WarpglassTests.cmake" ${scripts})
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _warpglass_include_before_tests("${child}")
  endforeach()
endfunction()

function(warpglass_check_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "INCLUDE;EXCLUDE" "OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "warpglass_check_tests takes options after the word OPTIONS, and does not "
                        "know: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_property(is_repeated GLOBAL PROPERTY _WARPGLASS_CHECKS_TESTS)
  if(is_repeated)
    message(FATAL_ERROR "warpglass_check_tests applies to the whole project: call it once.")
  endif()
  set_property(GLOBAL PROPERTY _WARPGLASS_CHECKS_TESTS TRUE)

  get_target_property(program Warpglass::warpglass IMPORTED_LOCATION)
  file(WRITE "${CMAKE_BINARY_DIR}/WarpglassTests.cmake"
       "set(_warpglass_command [==[${program};check;${arg_OPTIONS}]==])\n"
       "set(_warpglass_include [==[${arg_INCLUDE}]==])\n"
       "set(_warpglass_exclude [==[${arg_EXCLUDE}]==])\n"
       "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WarpglassCheckedTests.cmake]==])\n")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _warpglass_include_before_tests
                 "${CMAKE_SOURCE_DIR}")
endfunction()

cmake_policy(POP)
