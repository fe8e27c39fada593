find_package(nlohmann_json REQUIRED)

warpglass_layer(ui USES assets disk error profile wire
                LINKS static::fmt httplib::headers nlohmann_json::nlohmann_json Threads::Threads)
# cpp-httplib and nlohmann are slow to optimise, and the time goes to the children anyway.
target_compile_options(wg_ui PRIVATE -Og)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/warpglass)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lessons ${PROJECT_BINARY_DIR}/share/warpglass/lessons SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lessons DESTINATION share/warpglass)
