warpglass_layer(stacks USES device report LINKS static::fmt static::dw)
