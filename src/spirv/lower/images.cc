// Whole texels, which are plain memory, and questions about an image's size.
#include <fmt/core.h>

#include <array>
#include "spirv/lower/lowering.h"
#include "wire/shader_image.h"

namespace wg::spirv {
namespace {

using ir::Space;
using wire::ShaderImage;

}  // namespace

ImageTraits::ImageTraits(const Binary& binary, const Type& type)
    : texel(type.kind == Type::Kind::SampledImage ? type.element->element : type.element) {
  const Statement& said =
      binary.definition(type.kind == Type::Kind::SampledImage ? type.element->id : type.id);
  if (said[4] != 0) refuse("multisampled images");
  if (texel->bits > 32) refuse("images of 64-bit texels");
  dimensions = said[1] == spv::Dim1D || said[1] == spv::DimBuffer ? 1
               : said[1] == spv::Dim3D                            ? 3
                                                                  : 2;
  is_layered = said[3] != 0;
  is_cube = said[1] == spv::DimCube;
  is_attachment = said[1] == spv::DimSubpassData;
}

ImageOperands::ImageOperands(const Statement& statement, size_t mask_at) {
  const uint32_t mask = statement[mask_at];
  const auto next = [&](uint32_t bit) { return (mask & bit) != 0 ? statement[++mask_at] : 0; };
  bias = next(spv::ImageOperandsBiasMask);
  level = next(spv::ImageOperandsLodMask);
  for (Id& gradient : gradients) gradient = next(spv::ImageOperandsGradMask);
  offset = next(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask);
  offsets = next(spv::ImageOperandsConstOffsetsMask);
  next(spv::ImageOperandsSampleMask);
  least_level = next(spv::ImageOperandsMinLodMask);
}

// With the number of layers last, if it has layers or faces.
Value Lowering::image_size(const Num& image, const ImageTraits& traits, const Num& level) {
  const auto field = [&](size_t offset) {
    return load_word(Space::Global, image.operand, offset, ir::Type::U32);
  };
  Value size;
  for (uint32_t axis = 0; axis < traits.dimensions; ++axis) {
    const Num whole = field(offsetof(ShaderImage, size) + axis * sizeof(uint32_t));
    size.push_back(level.code == nullptr ? whole : max(whole >> level, 1));
  }
  if (traits.is_layered || traits.is_cube) size.push_back(field(offsetof(ShaderImage, layers)));
  return size;
}

// `level` is a literal for the first.
Pointer Lowering::texel(const Num& image, const ImageTraits& traits, const std::string& name,
                        const Value& place, const Num& level) {
  const std::string thing = name.empty() ? "an image" : fmt::format("`{}`", name);
  Pointer at{.space = Space::Global, .layout = {traits.texel}};
  const Value size = image_size(image, traits, level);
  Num index;
  for (size_t axis = size.size(); axis-- > 0;) {
    const char* parts = axis >= traits.dimensions ? "layers"
                        : size.size() == 1        ? "texels"
                                                  : std::array{"columns", "rows", "slices"}[axis];
    at.bounds.push_back(
        {place.at(axis).as_signed(), size[axis], fmt::format("the {} of {}", parts, thing)});
    index = index.code == nullptr ? place[axis] : index * size[axis] + place[axis];
  }
  if (level.code != nullptr) {
    const Num levels =
        load_word(Space::Global, image.operand, offsetof(ShaderImage, levels), ir::Type::U32);
    at.bounds.push_back({level.as_signed(), levels, "the levels of " + thing});
    const Num entry = image + scaled(level % ShaderImage::kMostLevels, sizeof(uint32_t));
    index = index + load_word(Space::Global, entry.operand, offsetof(ShaderImage, first_texels),
                              ir::Type::U32);
  }
  const Num texels =
      load_word(Space::Global, image.operand, offsetof(ShaderImage, texels), ir::Type::U64);
  at.base = (texels + scaled(index.as_unsigned(), ShaderImage::kTexelBytes)).operand;
  return at;
}

bool Lowering::lower_image(const Statement& statement) {
  const spv::Op opcode = statement.opcode;
  if (opcode == spv::OpImageTexelPointer) {
    const Pointer image = pointer(statement[0]);
    Pointer at =
        texel(load(image).at(0), {binary_, *image.layout.type}, image.name, value(statement[1]), 0);
    pointers_[statement.result] = std::move(at);
    return true;
  }
  if (opcode != spv::OpImageFetch && opcode != spv::OpImageRead && opcode != spv::OpImageWrite &&
      opcode != spv::OpImageQuerySizeLod && opcode != spv::OpImageQuerySize &&
      opcode != spv::OpImageQueryLevels) {
    return false;
  }
  const ImageTraits traits(binary_, declared_.type_of(statement[0]));
  const Num image = scalar(statement[0]);
  if (opcode == spv::OpImageQueryLevels) {
    define(statement,
           {load_word(Space::Global, image.operand, offsetof(ShaderImage, levels), ir::Type::U32)});
    return true;
  }
  if (opcode == spv::OpImageQuerySize || opcode == spv::OpImageQuerySizeLod) {
    Value size = image_size(image, traits, statement[1] != 0 ? scalar(statement[1]) : 0);
    if (traits.is_cube) size.back() = size.back() / 6;
    define(statement, size);
    return true;
  }

  const bool writes = opcode == spv::OpImageWrite;
  const ImageOperands operands(statement, writes ? 3 : 2);
  Value place = value(statement[1]);
  for (uint32_t axis = 0; axis < traits.dimensions; ++axis) {
    if (operands.offset != 0) place.at(axis) = place.at(axis) + value(operands.offset).at(axis);
    if (!traits.is_attachment) continue;
    place.at(axis) =
        load_word(Space::Global, record_word(inputs_, wire::kX + axis).operand, 0, ir::Type::U32);
  }
  const Pointer at = texel(image, traits, image_names_[statement[0]], place,
                           operands.level != 0 ? scalar(operands.level) : 0);
  Value channels = writes ? value(statement[2]) : Value(result_type(statement).scalars);
  channels = guarded(at, writes, [&] {
    for (size_t i = 0; i < channels.size(); ++i) {
      if (writes) store_word(at.space, at.base, i * 4, channels[i]);
      if (!writes) channels[i] = load_word(at.space, at.base, i * 4, held_as(*traits.texel));
    }
    return writes ? Value() : channels;
  });
  if (!writes) define_fitted(statement, channels);
  return true;
}

}  // namespace wg::spirv
