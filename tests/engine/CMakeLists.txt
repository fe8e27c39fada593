warpglass_unit_tests(engine wg_engine wg_ptx rapidcheck)

foreach(vectors avx2 portable)
  add_test(NAME engine.with_${vectors} COMMAND engine_tests)
  set_tests_properties(engine.with_${vectors} PROPERTIES
                       ENVIRONMENT "WARPGLASS_VECTORS=${vectors};RC_PARAMS=seed=1")
endforeach()

foreach(vectors avx512 avx2)
  foreach(compile vectors always)
    set(test engine.with_${vectors}.compile_${compile})
    add_test(NAME ${test} COMMAND engine_tests)
    set_tests_properties(${test} PROPERTIES ENVIRONMENT
                         "WARPGLASS_VECTORS=${vectors};WARPGLASS_COMPILE=${compile};RC_PARAMS=seed=1")
  endforeach()
endforeach()
