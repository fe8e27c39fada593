warpglass_pytest(ui)
find_package(nlohmann_json REQUIRED)
warpglass_unit_tests(ui wg_ui nlohmann_json::nlohmann_json)
