# Adds the sanitizers of the presets `asan` and `tsan` to every target. See docs/testing.md.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "WARPGLASS_SANITIZER needs clang: see docs/testing.md.")
endif()

# Code that runs inside the user's program can bring no sanitizer's runtime with it. Besides every
# shared library, that is these. Undefined behaviour there is a trap.
set(guests fmt_once wg_error wg_ir wg_wire wg_nvtx wg_client wg_entry_points wg_vulkan list_errors
           thin_runtime stand_in_actor vulkan_scene)
# Only these are worth the time that it takes to optimise them.
set(optimised wg_ptx wg_engine wg_check)
# These tell libFuzzer which of their branches an input takes. They do not tell it what they compare:
# that takes a third of their time, and is mostly UBSan's own checks.
set(coverage -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
set(fuzzed wg_ptx wg_spirv wg_report wg_profile wg_device wg_forward wg_instrument wg_debug
           wg_sanitized)

if(WARPGLASS_SANITIZER STREQUAL address)
  set(sanitize -fsanitize=address,undefined -fno-sanitize=vptr)
  set(guest_flags -fsanitize=undefined -fsanitize-trap=undefined -fno-sanitize=vptr,function)
elseif(WARPGLASS_SANITIZER STREQUAL thread)
  set(sanitize -fsanitize=thread)
else()
  message(FATAL_ERROR "WARPGLASS_SANITIZER is `address` or `thread`.")
endif()

# Every program of ours gets the sanitizers' settings, and instrumented copies of the layers that it
# shares with guests. The linker takes those before the archives' plain ones.
set(reports ${PROJECT_BINARY_DIR}/sanitizer-reports)
file(MAKE_DIRECTORY ${reports})
file(GLOB shared CONFIGURE_DEPENDS src/ir/*.cc src/wire/*.cc)
list(FILTER shared EXCLUDE REGEX error_texts)
add_library(wg_sanitized OBJECT cmake/sanitizer_settings.cc ${shared})
target_link_libraries(wg_sanitized PRIVATE wg_ir wg_wire)
set_source_files_properties(cmake/sanitizer_settings.cc PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_REPORTS="${reports}")

# A report fails the run even if it comes from a process whose end no test looks at.
file(CONFIGURE OUTPUT CTestCustom.cmake @ONLY CONTENT [[
set(CTEST_CUSTOM_PRE_TEST "find '@reports@' -type f -delete")
set(CTEST_CUSTOM_POST_TEST "sh -c \"! grep -rh '' '@reports@'\"")
]])

# Clang makes a call of the compare-and-swap of 16 bytes.
target_link_libraries(wg_engine PRIVATE -l:libatomic.a)

# Clang leaves out the inline functions that only a function with target_clones calls.
target_compile_options(wg_prof PRIVATE "-Dtarget_clones(...)=noinline")

function(sanitize_folder folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE")
      continue()
    endif()
    target_compile_options(${target} PRIVATE $<IF:$<IN_LIST:${target},${optimised}>,-O1,-O0>)
    if(target IN_LIST guests OR type MATCHES "SHARED|MODULE")
      target_compile_options(${target} PRIVATE ${guest_flags})
      # gdb would take a second to read each library's lines, in every test of it.
      if(type MATCHES "SHARED|MODULE")
        target_link_options(${target} PRIVATE LINKER:--strip-debug)
      endif()
      continue()
    endif()
    target_compile_options(${target} PRIVATE ${sanitize})
    if(WARPGLASS_SANITIZER STREQUAL address)
      # Calls in place of inline checks compile much faster.
      target_compile_options(${target} PRIVATE -fsanitize-address-outline-instrumentation
                             "$<$<IN_LIST:${target},${fuzzed}>:${coverage}>")
    endif()
    if(type STREQUAL EXECUTABLE)
      target_link_options(${target} PRIVATE ${sanitize})
      target_link_libraries(${target} PRIVATE wg_sanitized)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    sanitize_folder(${inner})
  endforeach()
endfunction()
sanitize_folder(${PROJECT_SOURCE_DIR})

# A program may pass any number for one of CUDA's enums, and the client has to read it to refuse it.
target_compile_options(wg_client PRIVATE -fno-sanitize=enum)
