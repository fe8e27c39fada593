#include "ptx/lower/lowerings.h"

namespace wg::ptx {
namespace {

// An opcode that is not here is arithmetic if the IR has an instruction of its name.
constexpr Spelling<Lowering> kLowerings[] = {
    {"mov", lower_move},
    {"ld", lower_load},
    {"ldu", lower_load},
    {"st", lower_store},
    {"bra", lower_branch},
    {"cvt", lower_convert},
    {"setp", lower_setp},
    {"set", lower_set},
    {"slct", lower_slct},
    {"atom", lower_atomic},
    {"red", lower_atomic},
    {"fence", lower_fence},
    {"membar", lower_fence},
    {"cvta", lower_cvta},
    {"isspacep", lower_isspacep},
    {"alloca", lower_stack},
    {"stacksave", lower_stack},
    {"stackrestore", lower_stack},
    {"prefetch", lower_cache_hint},
    {"prefetchu", lower_cache_hint},
    {"applypriority", lower_cache_hint},
    {"discard", lower_cache_hint},
    {"createpolicy", lower_createpolicy},
    {"cp", lower_copy},
    {"mbarrier", lower_mbarrier},
    {"tex", lower_texture},
    {"tld4", lower_texture},
    {"suld", lower_surface_load},
    {"sust", lower_surface_store},
    {"sured", lower_surface_reduction},
    {"txq", lower_image_query},
    {"suq", lower_image_query},
    {"istypep", lower_istypep},
    {"tensormap", lower_tensormap},
    {"mapa", lower_cluster_address},
    {"getctarank", lower_cluster_address},
    {"bar", lower_barrier},
    {"barrier", lower_barrier},
    {"shfl", lower_shuffle},
    {"vote", lower_vote},
    {"match", lower_match},
    {"redux", lower_redux},
    {"elect", lower_elect},
    {"activemask", lower_activemask},
    {"mma", lower_mma},
    {"wmma", lower_wmma},
    {"wgmma", lower_wgmma},
    {"ldmatrix", lower_ldmatrix},
    {"stmatrix", lower_stmatrix},
    {"movmatrix", lower_movmatrix},
    {"brx", lower_switch},
    {"call", lower_call},
    {"ret", lower_return},
    {"exit", lower_stop},
    {"trap", lower_stop},
    {"brkpt", lower_stop},
    {"nanosleep", lower_sleep},
    {"pmevent", lower_scheduling_hint},
    {"griddepcontrol", lower_grid_dependency},
    {"setmaxnreg", lower_scheduling_hint},
    // Names that only the IR has.
    {"elementwise", nullptr},
    {"pack_clamped", nullptr},
    {"pack", nullptr},
    {"unpack", nullptr},
};

}  // namespace

Lowering lowering_of(std::string_view opcode) {
  if (const auto lowering = meaning_of(opcode, kLowerings)) return *lowering;
  if (is_simd_video(opcode)) return lower_simd_video;
  return ir::arithmetic_named(opcode) ? lower_arithmetic : nullptr;
}

}  // namespace wg::ptx
