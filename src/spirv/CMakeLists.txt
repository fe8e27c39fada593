find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
find_library(SPIRV_TOOLS_ARCHIVE libSPIRV-Tools.a REQUIRED)

warpglass_layer(spirv USES ir wire LINKS wg_disk static::fmt ${SPIRV_TOOLS_ARCHIVE})
target_include_directories(wg_spirv SYSTEM PRIVATE ${SPIRV_INCLUDE_DIR})
# It runs once for each shader, and is slow to optimise.
target_compile_options(wg_spirv PRIVATE -O1)
