warpglass_pytest(gpu_check)
