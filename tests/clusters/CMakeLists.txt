warpglass_pytest(clusters)
