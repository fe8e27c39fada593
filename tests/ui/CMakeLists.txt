warpglass_pytest(ui)
warpglass_unit_tests(ui wg_ui nlohmann_json::nlohmann_json)
