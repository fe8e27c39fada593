# Read by CTest, for warpglass_check_tests. CMake's own test launchers reach only the tests whose
# command is a target, and a test that they missed would pass unchecked. So this wraps CTest's
# add_test, through which every test comes.
if(_warpglass_has_wrapped)
  return()
endif()
set(_warpglass_has_wrapped TRUE)
cmake_policy(PUSH)
cmake_policy(VERSION 3.19...3.25)

function(add_test name command)
  # Naming each argument keeps those that are empty or hold a semicolon.
  set(words "")
  math(EXPR last "${ARGC} - 1")
  foreach(at RANGE 1 ${last})
    string(APPEND words " \"\${ARGV${at}}\"")
  endforeach()

  set(launcher ${_warpglass_command} --)
  if(command STREQUAL "NOT_AVAILABLE"
     OR (NOT _warpglass_include STREQUAL "" AND NOT name MATCHES "${_warpglass_include}")
     OR (NOT _warpglass_exclude STREQUAL "" AND name MATCHES "${_warpglass_exclude}"))
    set(launcher "")
  endif()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" \${launcher} ${words})")

  # A test that has a PASS_REGULAR_EXPRESSION ignores the exit status.
  if(launcher AND NOT launcher MATCHES "--error-exitcode[;=]0;")
    set_tests_properties("${name}" PROPERTIES FAIL_REGULAR_EXPRESSION
                         "warpglass: ([0-9,]+ error|the check is incomplete)")
  endif()
endfunction()

cmake_policy(POP)
