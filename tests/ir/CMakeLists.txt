warpglass_unit_tests(ir wg_ir)
