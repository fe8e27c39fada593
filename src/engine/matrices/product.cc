// The handlers of MatrixMultiply. They try vector code, and fall back on the reference.
#include "engine/arithmetic/float_mode.h"
#include "engine/matrices/exact_product.h"
#include "engine/vector_target.h"

#define HWY_TARGET_INCLUDE "engine/matrices/product-inl.h"
#include "engine/highway.h"

namespace wg::engine {
namespace {

using Doubles = std::array<std::array<double, kLanes>, 4>;

template <bool (*kQuick)(const Fragments&, MatrixWords&)>
const Op* multiply(Cursor& cursor, const Op* op) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] == 0) continue;
    const Fragments fragments(cursor, op, warp);
    MatrixWords sums;
    if (!kQuick(fragments, sums)) multiply_exactly(fragments, sums);
    for (size_t i = 0; i < fragments.first_a; ++i) {
      give_fragment(cursor, op, i, warp, sums.rows[i].data());
    }
  }
  return op + 1;
}

template <bool (*kQuick)(const Fragments&, Doubles&)>
const Op* multiply_in_present_mode(Cursor& cursor, const Op* op) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] == 0) continue;
    const Fragments fragments(cursor, op, warp);
    Doubles sums;
    if (!kQuick(fragments, sums)) multiply_doubles(fragments, sums);
    for (size_t i = 0; i < fragments.first_a; ++i)
      give_fragment(cursor, op, i, warp, sums[i].data());
  }
  return op + 1;
}

template <bool (*kQuick)(const Fragments&, Doubles&)>
const Op* multiply_rounded(Cursor& cursor, const Op* op) {
  constexpr Handler kPlain = multiply_in_present_mode<kQuick>;
  return arithmetic::needs_float_mode(*op->instruction)
             ? arithmetic::run_in_float_mode(cursor, op, kPlain)
             : kPlain(cursor, op);
}

template <typename Sums>
bool decline(const Fragments& /*fragments*/, Sums& /*sums*/) {
  return false;
}

Handler handler_for(ir::Element element) {
  const auto best = [](Handler avx512, Handler avx2, Handler portable) {
    if (vector_target() == VectorTarget::Avx512) return avx512;
    return vector_target() == VectorTarget::Avx2 ? avx2 : portable;
  };
  if (element == ir::Element::B1) return multiply<decline>;
  if (element == ir::Element::F64) {
    return best(multiply_rounded<N_AVX3::multiply_numbers>,
                multiply_rounded<N_AVX2::multiply_numbers>, multiply_rounded<decline>);
  }
  if (is_float(element)) {
    return best(multiply<N_AVX3::multiply_floats>, multiply<N_AVX2::multiply_floats>,
                multiply<decline>);
  }
  return best(multiply<N_AVX3::multiply_integers>, multiply<N_AVX2::multiply_integers>,
              multiply<decline>);
}

}  // namespace

Meaning product_meaning(const ir::Instruction& multiply) {
  const auto product = ir::matrix_details<ir::MatrixProduct>(multiply);
  Meaning meaning{handler_for(product.a)};
  meaning.operands =
      2 * product.sum_registers() + product.a_registers() + product.b_registers() + 2;
  meaning.storage.fill(storage_of(multiply.type));
  meaning.storage[meaning.operands - 2] = Storage::Word;
  meaning.storage[meaning.operands - 1] = Storage::Predicate;
  return meaning;
}

}  // namespace wg::engine
