// How each of PTX's opcodes becomes instructions of the IR.
#pragma once

#include <string_view>

#include "ptx/lower/builder.h"
#include "ptx/lower/statement.h"

namespace wg::ptx {

// Takes the modifiers that it understands, and emits the statement's instructions.
using Lowering = void (*)(Statement&, Builder&);

// Null for an opcode that the IR has no form for.
[[nodiscard]] Lowering lowering_of(std::string_view opcode);

// arithmetic.cc
void lower_arithmetic(Statement& statement, Builder& builder);
void lower_move(Statement& statement, Builder& builder);

// comparison.cc
void lower_setp(Statement& statement, Builder& builder);
void lower_set(Statement& statement, Builder& builder);
void lower_slct(Statement& statement, Builder& builder);

// packed_integers.cc
[[nodiscard]] bool is_simd_video(std::string_view opcode);
void lower_simd_video(Statement& statement, Builder& builder);
void lower_convert(Statement& statement, Builder& builder);

// memory.cc
void lower_load(Statement& statement, Builder& builder);
void lower_store(Statement& statement, Builder& builder);
void lower_atomic(Statement& statement, Builder& builder);
void lower_fence(Statement& statement, Builder& builder);
void lower_cvta(Statement& statement, Builder& builder);
void lower_isspacep(Statement& statement, Builder& builder);
void lower_stack(Statement& statement, Builder& builder);
void lower_cache_hint(Statement& statement, Builder& builder);
void lower_createpolicy(Statement& statement, Builder& builder);

// asynchronous.cc
void lower_copy(Statement& statement, Builder& builder);
void lower_mbarrier(Statement& statement, Builder& builder);

// bulk_copy.cc
void lower_bulk_copy(Statement& statement, Builder& builder);

// images.cc
void lower_texture(Statement& statement, Builder& builder);
void lower_surface_load(Statement& statement, Builder& builder);
void lower_surface_store(Statement& statement, Builder& builder);
void lower_surface_reduction(Statement& statement, Builder& builder);
void lower_istypep(Statement& statement, Builder& builder);
void lower_image_query(Statement& statement, Builder& builder);

// tensor_maps.cc
void lower_tensormap(Statement& statement, Builder& builder);

// clusters.cc
void lower_cluster_barrier(Statement& statement, Builder& builder);
void lower_cluster_address(Statement& statement, Builder& builder);
void lower_signalling(Lowering plain, Statement& statement, Builder& builder);
void lower_grid_dependency(Statement& statement, Builder& builder);

// collective.cc
void lower_barrier(Statement& statement, Builder& builder);
void lower_shuffle(Statement& statement, Builder& builder);
void lower_vote(Statement& statement, Builder& builder);
void lower_match(Statement& statement, Builder& builder);
void lower_redux(Statement& statement, Builder& builder);
void lower_elect(Statement& statement, Builder& builder);
void lower_activemask(Statement& statement, Builder& builder);

// mma.cc, wmma.cc, wgmma.cc, matrix_moves.cc
void lower_mma(Statement& statement, Builder& builder);
void lower_wmma(Statement& statement, Builder& builder);
void lower_wgmma(Statement& statement, Builder& builder);
void lower_ldmatrix(Statement& statement, Builder& builder);
void lower_stmatrix(Statement& statement, Builder& builder);
void lower_movmatrix(Statement& statement, Builder& builder);

// control.cc
void lower_branch(Statement& statement, Builder& builder);
void lower_switch(Statement& statement, Builder& builder);
void lower_call(Statement& statement, Builder& builder);
void lower_return(Statement& statement, Builder& builder);
void lower_stop(Statement& statement, Builder& builder);
void lower_sleep(Statement& statement, Builder& builder);
void lower_scheduling_hint(Statement& statement, Builder& builder);

}  // namespace wg::ptx
