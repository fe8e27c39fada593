warpglass_pytest(answers)
