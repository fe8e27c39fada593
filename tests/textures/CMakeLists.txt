warpglass_pytest(textures)
