option(WARPGLASS_BATCHES "Compile a folder's sources together, which takes a third of the time" ON)

# warpglass_compile_in_batches(TARGET source...)
#
# Makes one translation unit of up to ten sources of a folder, so names that are private to a file
# have to differ within its folder. A source that sets macros or has flags of its own stays alone.
# A build with WARPGLASS_BATCHES off finds an #include that only a neighbour has.
function(warpglass_compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WARPGLASS_BATCHES} UNITY_BUILD_MODE GROUP)
  # GCC takes the sources of a batch for headers, in which private types would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} macros REGEX "^#(define|undef) ")
    if(NOT macros)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "${target}/${folder}" folder)
      math(EXPR batch "(0${count_of_${folder}}) / 10")
      math(EXPR count_of_${folder} "0${count_of_${folder}} + 1")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}${batch})
    endif()
  endforeach()
endfunction()

# warpglass_layer(NAME [USES layer...] [LINKS library...] [EXCLUDE file...])
#
# Makes the static library wg_NAME from the sources under src/NAME. Its include path holds only
# its own folder and those it USES, so an include that points the wrong way does not compile.
function(warpglass_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  list(REMOVE_ITEM sources ${arg_EXCLUDE} "")
  add_library(wg_${name} STATIC ${sources})

  warpglass_compile_in_batches(wg_${name} ${sources})

  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  target_include_directories(wg_${name} PUBLIC ${view})

  foreach(used IN LISTS arg_USES)
    if(NOT TARGET wg_${used})
      message(FATAL_ERROR "src/${name} may not use src/${used}: see WARPGLASS_LAYERS")
    endif()
    target_link_libraries(wg_${name} PUBLIC wg_${used})
  endforeach()
  target_link_libraries(wg_${name} PRIVATE ${arg_LINKS})
endfunction()
