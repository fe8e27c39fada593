#include "spirv/shapes.h"

#include <fmt/core.h>

#include <cctype>
#include <cstddef>

#include "wire/shader_image.h"

namespace wg::spirv {
namespace {

using ShapeKind = Shape::Kind;

Shape scalar_shape(ShapeKind kind, uint32_t bits) {
  if (kind == ShapeKind::Bool) return {kind, "bool", 4};
  // gdb finds a float's format by these names.
  if (kind == ShapeKind::Float) {
    return {kind, bits == 16 ? "_Float16" : bits == 32 ? "float" : "double", bits / 8};
  }
  const char* name = kind == ShapeKind::Signed ? "int" : "uint";
  return {kind, bits == 32 ? name : fmt::format("{}{}_t", name, bits), bits / 8};
}

// As GLSL puts before `vec` and `mat`.
std::string prefix_of(const Shape& scalar) {
  const char letter = scalar.kind == ShapeKind::Float ? 'f' : scalar.name.front();
  if (scalar.size == 4) return letter == 'f' ? "" : std::string(1, letter);
  return scalar.name == "double" ? "d" : fmt::format("{}{}", letter, scalar.size * 8);
}

}  // namespace

std::string identifier(std::string_view name) {
  if (name.starts_with('@')) name.remove_prefix(1);
  std::string made(name);
  for (char& letter : made) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '_';
  }
  return !made.empty() && std::isdigit(made.front()) != 0 ? "_" + made : made;
}

std::string member_name(const Binary& binary, const Type& structure, uint32_t member) {
  const std::string_view name = binary.name(structure.id, member);
  if (!name.empty()) return identifier(name);
  const auto builtin = binary.decoration(structure.id, spv::DecorationBuiltIn, member);
  if (builtin == uint32_t{spv::BuiltInPosition}) return "gl_Position";
  return builtin == uint32_t{spv::BuiltInPointSize} ? "gl_PointSize" : fmt::format("_{}", member);
}

ShapeId Shapes::add(Shape shape) {
  shapes_.push_back(std::move(shape));
  return shapes_.size() - 1;
}

ShapeId Shapes::of(const Layout& layout) {
  if (const auto found = known_.find(layout); found != known_.end()) return found->second;
  return known_[layout] = add(describe(layout));
}

ShapeId Shapes::of_words(ShapeKind kind, uint32_t components) {
  const ShapeId scalar = add(scalar_shape(kind, 32));
  return components == 1 ? scalar : add(vector_of(scalar, components, 4));
}

ShapeId Shapes::of_image(const Type& image) {
  const ShapeId number = of_words(ShapeKind::Unsigned, 1);
  const ShapeId texel = add(vector_of(of({image.element}), 4, 4));
  const ShapeId texels = add({.kind = ShapeKind::Pointer, .size = 8, .element = texel});
  using wire::ShaderImage;
  return add({.name = "image",
              .size = offsetof(ShaderImage, first_texels),
              .fields = {{"width", offsetof(ShaderImage, size[0]), number},
                         {"height", offsetof(ShaderImage, size[1]), number},
                         {"depth", offsetof(ShaderImage, size[2]), number},
                         {"layers", offsetof(ShaderImage, layers), number},
                         {"levels", offsetof(ShaderImage, levels), number},
                         {"texels", offsetof(ShaderImage, texels), texels}}});
}

// Components have the names of coordinates, and then those of colours too.
Shape Shapes::vector_of(ShapeId component, uint32_t count, uint32_t stride) const {
  const Shape& scalar = shapes_[component];
  Shape vector{ShapeKind::Struct, fmt::format("{}vec{}", prefix_of(scalar), count),
               (count - 1) * stride + scalar.size};
  for (const std::string_view letters : {"xyzw", "rgba"}) {
    for (uint32_t index = 0; index < std::min(count, 4U); ++index) {
      vector.fields.push_back({std::string(1, letters[index]), index * stride, component});
    }
  }
  return vector;
}

Shape Shapes::describe(const Layout& layout) {
  const Type& type = *layout.type;
  if (type.kind == Type::Kind::Bool) return scalar_shape(ShapeKind::Bool, 32);
  if (type.kind == Type::Kind::Float) return scalar_shape(ShapeKind::Float, type.bits);
  if (type.is_scalar()) {
    return scalar_shape(type.is_signed ? ShapeKind::Signed : ShapeKind::Unsigned,
                        std::max(type.bits, 8U));
  }
  if (type.kind == Type::Kind::Vector) {
    return vector_of(of(layout.part(0)), type.count, layout.stride());
  }
  Shape shape{.size = static_cast<uint32_t>(layout.size())};
  const bool is_matrix = type.kind == Type::Kind::Matrix;
  if (is_matrix) {
    shape.name = fmt::format("{}mat{}", prefix_of(shapes_[of({&type.component()})]), type.count);
    if (type.count != type.element->count) shape.name += fmt::format("x{}", type.element->count);
  }
  // The columns of a matrix that is kept by rows overlap, as the elements of an array cannot.
  if (type.kind != Type::Kind::Struct && !(is_matrix && layout.is_row_major)) {
    shape.kind = ShapeKind::Array;
    shape.element = of(layout.part(0));
    shape.count = type.count;
    shape.stride = layout.stride();
    shape.size = shape.count * shape.stride;
    return shape;
  }
  if (!is_matrix) shape.name = identifier(binary_.name(type.id));
  for (uint32_t index = 0; index < type.count; ++index) {
    const Shape::Field& field = shape.fields.emplace_back(
        Shape::Field{member_name(binary_, type, index),
                     static_cast<uint32_t>(layout.offset_of(index)), of(layout.part(index))});
    shape.size = std::max(shape.size, field.offset + shapes_[field.shape].size);
  }
  return shape;
}

}  // namespace wg::spirv
