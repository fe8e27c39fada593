// The types of values and the spaces of memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::ir {

// X(enumerator, name, bits). `B` types are untyped bits; `x2` types pack two values, the first in
// the low half.
#define WG_IR_TYPES(X)    \
  X(None, "", 0)          \
  X(Pred, "pred", 1)      \
  X(B8, "b8", 8)          \
  X(B16, "b16", 16)       \
  X(B32, "b32", 32)       \
  X(B64, "b64", 64)       \
  X(U8, "u8", 8)          \
  X(U16, "u16", 16)       \
  X(U32, "u32", 32)       \
  X(U64, "u64", 64)       \
  X(S8, "s8", 8)          \
  X(S16, "s16", 16)       \
  X(S32, "s32", 32)       \
  X(S64, "s64", 64)       \
  X(U16x2, "u16x2", 32)   \
  X(S16x2, "s16x2", 32)   \
  X(F16, "f16", 16)       \
  X(F16x2, "f16x2", 32)   \
  X(BF16, "bf16", 16)     \
  X(BF16x2, "bf16x2", 32) \
  X(TF32, "tf32", 32)     \
  X(F32, "f32", 32)       \
  X(F64, "f64", 64)       \
  X(E4M3x2, "e4m3x2", 16) \
  X(E5M2x2, "e5m2x2", 16)

enum class Type : uint8_t {
#define WG_ENUMERATOR(id, ...) id,
  WG_IR_TYPES(WG_ENUMERATOR)
#undef WG_ENUMERATOR
};

[[nodiscard]] uint32_t bits_of(Type type);
[[nodiscard]] inline uint32_t bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
[[nodiscard]] std::string_view name_of(Type type);
[[nodiscard]] std::optional<Type> type_named(std::string_view name);

[[nodiscard]] constexpr bool is_signed(Type type) { return type >= Type::S8 && type <= Type::S64; }
[[nodiscard]] constexpr bool is_integer(Type type) { return type >= Type::B8 && type <= Type::S64; }
[[nodiscard]] constexpr bool is_float(Type type) { return type >= Type::F16; }

enum class Space : uint8_t {
  Generic,    // Any of the others, told apart by the address.
  Global,     // One copy for the device.
  Constant,   // Global memory that kernels only read.
  Shared,     // One copy for each block.
  Local,      // One stack for each thread. The parameters of called functions live here too.
  Arguments,  // A kernel's parameters: one read-only copy for each launch.
};

[[nodiscard]] std::string_view name_of(Space space);

}  // namespace wg::ir
