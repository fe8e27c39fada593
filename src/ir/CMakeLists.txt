warpglass_layer(ir USES error LINKS static::iberty)
