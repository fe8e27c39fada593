warpglass_layer(device USES engine ptx report spirv wire
                LINKS static::fmt cuda::headers Threads::Threads)
