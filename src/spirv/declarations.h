// A module's types and constants, once specialised, and how values of those types lie in memory.
//
// A value is the list of its scalars. An image or a sampler is one 64-bit address.
#pragma once

#include <functional>

#include "spirv/binary.h"
#include "wire/shader_interface.h"

namespace wg::spirv {

struct Type;

// A type, with what the structure around it says of its matrices.
struct Layout {
  const Type* type = nullptr;
  uint32_t matrix_stride = 0;  // These are 0 where things lie side by side.
  bool is_row_major = false;
  uint32_t component_stride = 0;

  // Between the elements of an array, a matrix or a vector.
  [[nodiscard]] uint32_t stride() const;
  [[nodiscard]] Layout part(uint32_t index) const;
  [[nodiscard]] uint64_t offset_of(uint32_t index) const;
  [[nodiscard]] uint64_t size() const;
  void for_each_scalar(uint64_t offset,
                       const std::function<void(const Type&, uint64_t offset)>& visit) const;
  auto operator<=>(const Layout&) const = default;
};

struct Type {
  enum class Kind : uint8_t {
    // clang-format off
    Other, Bool, Integer, Float, Pointer, Image, Sampler,
    Vector, Matrix, Array, RuntimeArray, SampledImage, Struct,
    // clang-format on
  };
  struct Member {
    Layout layout;
    uint32_t offset = 0;
  };

  Id id = 0;
  Kind kind = Kind::Other;
  uint32_t bits = 0;  // Of a scalar, in memory.
  bool is_signed = false;
  const Type* element = nullptr;  // Also what a pointer points to, and an image's texels.
  uint32_t count = 0;             // Of elements or members.
  uint32_t stride = 0;
  std::vector<Member> members;
  uint64_t scalars = 1;
  uint32_t alignment = 1;

  [[nodiscard]] bool is_scalar() const { return kind < Kind::Vector; }
  [[nodiscard]] bool is_array() const { return kind == Kind::Array || kind == Kind::RuntimeArray; }
  // Of a scalar, a vector or a matrix.
  [[nodiscard]] const Type& component() const { return is_scalar() ? *this : element->component(); }
  // The part that those indices lead to, and how many scalars come before it.
  [[nodiscard]] std::pair<const Type*, uint64_t> find(std::span<const uint32_t> indices) const;
};

class Declarations {
 public:
  // The most scalars in one value.
  static constexpr uint64_t kMostScalars = 1 << 16;
  using Constant = std::vector<uint64_t>;

  // Throws InputError.
  Declarations(const Binary& binary, std::span<const wire::Specialisation> constants);

  [[nodiscard]] const Type& type(Id id) const { return types_.at(id); }
  [[nodiscard]] const Type& type_of(Id value) const { return type(binary_.definition(value).type); }
  // Null unless the id is a constant.
  [[nodiscard]] const Constant* constant(Id id) const;
  // Of a scalar constant. Throws InputError for anything else.
  [[nodiscard]] uint64_t number(Id id) const;

 private:
  void add_type(const Statement& statement);
  void add_members(const Statement& statement, Type& structure);
  void add_constant(const Statement& statement, std::span<const wire::Specialisation> constants);
  // In folding.cc.
  [[nodiscard]] Constant fold(const Statement& statement) const;

  const Binary& binary_;
  std::map<Id, Type> types_;
  std::map<Id, Constant> constants_;
};

[[nodiscard]] constexpr uint64_t low_bits(uint64_t value, uint32_t bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

}  // namespace wg::spirv
