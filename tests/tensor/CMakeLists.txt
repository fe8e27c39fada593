warpglass_pytest(tensor)
