warpglass_layer(gpu_check USES check forward instrument LINKS static::fmt cuda::headers)
