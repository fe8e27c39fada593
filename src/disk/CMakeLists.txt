warpglass_layer(disk USES error LINKS static::fmt)
