// Makes the types that a debugger shows.
#pragma once

#include "spirv/declarations.h"
#include "spirv/description.h"

namespace wg::spirv {

// The name with all that gdb could not read as a name made into underscores.
[[nodiscard]] std::string identifier(std::string_view name);
// Also for a member that the module does not name.
[[nodiscard]] std::string member_name(const Binary& binary, const Type& structure, uint32_t member);

class Shapes {
 public:
  Shapes(const Binary& binary, std::vector<Shape>& shapes) : binary_(binary), shapes_(shapes) {}

  [[nodiscard]] ShapeId of(const Layout& layout);
  // `components` is 1 for a scalar.
  [[nodiscard]] ShapeId of_words(Shape::Kind kind, uint32_t components);
  // Of the wire::ShaderImage that the image's handle points to.
  [[nodiscard]] ShapeId of_image(const Type& image);

 private:
  ShapeId add(Shape shape);
  [[nodiscard]] Shape vector_of(ShapeId component, uint32_t count, uint32_t stride) const;
  [[nodiscard]] Shape describe(const Layout& layout);

  const Binary& binary_;
  std::vector<Shape>& shapes_;
  std::map<Layout, ShapeId> known_;
};

}  // namespace wg::spirv
