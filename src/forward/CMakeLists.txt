warpglass_layer(forward USES device LINKS static::fmt cuda::headers Threads::Threads ${CMAKE_DL_LIBS})
