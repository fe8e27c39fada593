warpglass_pytest(gpu_check)

warpglass_unit_tests(instrument wg_instrument)
add_custom_command(
  OUTPUT scenes.ptx
  COMMAND ${WARPGLASS_NVCC} -w -arch=sm_90 -lineinfo -ptx ${CMAKE_CURRENT_SOURCE_DIR}/scenes.cu
  DEPENDS scenes.cu VERBATIM)
target_sources(instrument_tests PRIVATE scenes.ptx)
target_compile_definitions(instrument_tests PRIVATE NVCC="${WARPGLASS_NVCC}"
                           FOLDER="${CMAKE_CURRENT_BINARY_DIR}/")
