warpglass_unit_tests(debug wg_debug wg_disk)
warpglass_pytest(debug)
