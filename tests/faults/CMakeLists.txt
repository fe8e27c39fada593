warpglass_pytest(faults)
