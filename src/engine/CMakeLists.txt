warpglass_layer(engine USES ir LINKS Threads::Threads static::asmjit)
target_include_directories(wg_engine SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# Results must not depend on the compiler's contractions, and the loops over lanes must vectorise.
target_compile_options(wg_engine PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                       -fno-strict-aliasing -mprefer-vector-width=512
                       "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;-fpeel-loops;-fno-tree-loop-distribute-patterns>")
