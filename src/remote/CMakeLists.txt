warpglass_layer(remote USES disk error wire LINKS static::fmt static::elf Threads::Threads)
