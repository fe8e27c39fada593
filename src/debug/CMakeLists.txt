warpglass_layer(debug USES check device engine forward ptx wire LINKS static::fmt Threads::Threads)

# gdb loads this package from beside the client library.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python python/*/*.py)
foreach(script IN LISTS scripts)
  configure_file(python/${script} ${WARPGLASS_LIB_DIR}/gdb/${script} COPYONLY)
endforeach()
install(DIRECTORY python/ DESTINATION lib/warpglass/gdb FILES_MATCHING PATTERN *.py
        PATTERN __pycache__ EXCLUDE)
set_source_files_properties(stub.cc PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_VERSION="${PROJECT_VERSION}")

# With this copy, `serve` works on a machine that has no gdbserver. The packages leave it out,
# because whoever passes on a gdbserver owes its source under the GPL.
find_program(WARPGLASS_GDBSERVER gdbserver HINTS /usr/bin)
if(WARPGLASS_GDBSERVER)
  configure_file(${WARPGLASS_GDBSERVER} ${WARPGLASS_LIB_DIR}/gdbserver COPYONLY)
  install(PROGRAMS ${WARPGLASS_LIB_DIR}/gdbserver DESTINATION lib/warpglass COMPONENT unpackaged)
endif()
