warpglass_layer(instrument USES ptx LINKS static::fmt)
