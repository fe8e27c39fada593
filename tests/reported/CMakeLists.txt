warpglass_pytest(reported)
