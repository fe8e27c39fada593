# With these, the software GPU can stand in for the driver under `--gpu`.
add_library(thin_runtime STATIC thin_runtime.cc)
target_link_libraries(thin_runtime PRIVATE cuda::headers)
target_compile_options(thin_runtime PRIVATE -O0 -g0 -Wno-deprecated-declarations)
file(READ nvcc.in text)
string(CONFIGURE "${text}" text @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS nvcc.in)
file(GENERATE OUTPUT thin/nvcc CONTENT "${text}" FILE_PERMISSIONS OWNER_READ OWNER_WRITE
     OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

warpglass_pytest(forward)
