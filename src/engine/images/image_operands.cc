#include "engine/images/image_operands.h"

#include <algorithm>
#include <string>

namespace wg::engine {
namespace {

using ir::Image;
using ir::Opcode;
using Sources = ir::SampleSources;

enum TexelSources : uint8_t { kX = 1, kY, kZ };

bool is_sound(const Image& image) {
  const auto is_size = [](uint8_t count) { return count == 1 || count == 2 || count == 4; };
  return (image.tag == Image::kSampled || image.tag == Image::kWritable) &&
         image.level_count - 1 < Image::kMostLevels && is_size(image.format.channels) &&
         is_size(image.format.channel_bytes) && image.shape.dimensions - 1U < 3;
}

std::string name_of(ir::ImageShape shape) {
  return (shape.is_layered ? "layered " : "") +
         (shape.is_cube ? "cubemap" : std::to_string(shape.dimensions) + "D");
}

// Hardware takes some shapes for others.
bool can_take(const Image& image, ir::ImageForm form) {
  const ir::ImageShape own = image.shape;
  const ir::ImageShape asked = form.shape;
  const bool is_sampled = image.tag == Image::kSampled;
  if (image.is_buffer) return form.has_whole_point && asked.dimensions == 1 && !asked.is_layered;
  if (!is_sampled)
    return asked.dimensions == own.dimensions || (asked.dimensions == 2 && own.dimensions == 3);
  if (own.is_cube || asked.is_cube) return own.is_cube == asked.is_cube;
  if (own.dimensions == 3 || asked.dimensions == 3) return own.dimensions == asked.dimensions;
  const bool asks_lines = asked.dimensions == 1 && (asked.is_layered || form.has_whole_point);
  return asks_lines == (own.dimensions == 1 && own.is_layered);
}

}  // namespace

ImageOperands::ImageOperands(const Cursor& cursor, const Op* op)
    : form(ir::ImageForm::of(*op->instruction)),
      cursor_(cursor),
      opcode_(op->instruction->opcode),
      sources_(op->slots + op->instruction->results.size()) {}

template <typename Description>
const Description* ImageOperands::find(Address handle) {
  if (space_of(handle) != ir::Space::Global || handle % alignof(Description) != 0) return nullptr;
  const Span span = cursor_.executor->span_at(handle);
  if (!holds(span, handle, sizeof(Description))) return nullptr;
  return reinterpret_cast<const Description*>(span.data + (handle - span.base));
}

bool ImageOperands::choose(uint32_t warp, uint32_t lane) {
  warp_ = warp;
  lane_ = lane;
  const Address image = row<Address>(Sources::kImage)[lane];
  const Address sampler = opcode_ == Opcode::Sample ? row<Address>(Sources::kSampler)[lane] : 0;
  if (is_bound_ && image == image_handle_ && sampler == sampler_handle_) return true;
  image_handle_ = image;
  sampler_handle_ = sampler;
  return is_bound_ = bind();
}

bool ImageOperands::bind() {
  image_ = find<Image>(image_handle_);
  if (image_ != nullptr && !is_sound(*image_)) image_ = nullptr;
  if (image_ == nullptr) return false;
  if (opcode_ == Opcode::ImageQuery) return true;
  if (opcode_ == Opcode::TexelEncode) return true;
  if (opcode_ == Opcode::TexelAddress)
    return image_->tag == Image::kWritable && can_take(*image_, form);
  sampler_ =
      find<ir::Sampler>(sampler_handle_ != 0 ? sampler_handle_ : image_handle_ + sizeof(Image));
  return image_->tag == Image::kSampled && sampler_ != nullptr &&
         sampler_->tag == ir::Sampler::kTag && can_take(*image_, form);
}

Fault ImageOperands::bad_handle() const {
  Fault fault{
      .kind = Fault::Kind::BadImage,
      .access = Fault::Access{form.writes ? AccessKind::Write : AccessKind::Read, image_handle_}};
  std::optional<MemoryObject> object = cursor_.executor->launch.objects.nearest(image_handle_);
  if (object && object->base == image_handle_) fault.access->nearest = std::move(object);
  if (image_ == nullptr) {
    const bool is_destroyed = fault.access->nearest && fault.access->nearest->retired;
    if (!is_destroyed)
      fault.detail = image_handle_ == 0 ? "its handle is 0" : "its handle is no object's";
  } else if (const bool samples = opcode_ == Opcode::Sample;
             samples != (image_->tag == Image::kSampled)) {
    fault.detail = samples ? "a surface is used as a texture" : "a texture is used as a surface";
  } else if (can_take(*image_, form)) {
    fault.detail = "it has no sampler";
  } else if (form.has_whole_point && form.shape.dimensions == 1) {
    fault.detail = "tex1Dfetch reads only a texture over linear memory";
  } else if (image_->is_buffer) {
    fault.detail = "a texture over linear memory can be read only with tex1Dfetch";
  } else {
    fault.detail = "a " + name_of(image_->shape) + (samples ? " texture" : " surface") +
                   " is used as a " + name_of(form.shape) + " one";
  }
  return fault;
}

Lookup ImageOperands::lookup() const {
  const auto number = [&](uint32_t source) { return std::bit_cast<float>(word(source)); };
  Lookup lookup{.form = form,
                .layer = word(Sources::kLayer),
                .level = number(Sources::kLevel),
                .least_level = number(Sources::kLeastLevel),
                .reference = number(Sources::kReference)};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    lookup.point[axis] = number(Sources::kPoint + axis);
    lookup.offset[axis] = static_cast<int32_t>(word(Sources::kOffset + axis));
    if (!form.has_gradients) continue;
    lookup.along_x[axis] = number(Sources::kAlongX + axis);
    lookup.along_y[axis] = number(Sources::kAlongY + axis);
  }
  return lookup;
}

uint32_t ImageOperands::access_bytes() const {
  return form.bytes != 0 ? form.bytes : image_->format.bytes();
}

std::optional<Address> ImageOperands::texel_address() const {
  const ir::ImageLevel& level = image_->levels[0];
  const int64_t bytes = access_bytes();
  const int64_t row_bytes = int64_t{level.size[0]} * image_->format.bytes();
  const auto coordinate = [&](uint32_t source) {
    return int64_t{static_cast<int32_t>(word(source))};
  };
  std::array<int64_t, 3> at{coordinate(kX) * (form.bytes != 0 ? 1 : bytes), coordinate(kY),
                            coordinate(kZ)};
  if (form.shape.is_layered) at[2] = image_->shape.dimensions == 3 ? 0 : word(kZ) & 0xffff;
  const std::array<int64_t, 3> last{(row_bytes / bytes - 1) * bytes, level.size[1] - int64_t{1},
                                    level.size[2] - int64_t{1}};
  for (size_t axis = 0; axis < at.size(); ++axis) {
    // A misaligned access that starts inside is left to fault as such.
    if (at[axis] >= 0 && at[axis] < last[axis] + (axis == 0 ? bytes : 1)) continue;
    if (form.outside != ir::Outside::Clamp || last[axis] < 0) return std::nullopt;
    at[axis] = std::clamp<int64_t>(at[axis], 0, last[axis]);
  }
  return level.address + at[2] * level.slice_pitch + at[1] * level.row_pitch + at[0];
}

Fault ImageOperands::outside_image() const {
  const ir::ImageLevel& level = image_->levels[0];
  const auto text = [&](uint32_t source) {
    return std::to_string(static_cast<int32_t>(word(source)));
  };
  Fault fault{.kind = Fault::Kind::OutsideImage,
              .access = Fault::Access{form.writes ? AccessKind::Write : AccessKind::Read,
                                      level.address, access_bytes(),
                                      cursor_.executor->launch.objects.nearest(level.address)}};
  if (opcode_ == Opcode::Sample) {
    fault.detail = "index " + text(Sources::kPoint) + " in a texture of " +
                   std::to_string(level.size[0]) + " texels";
    return fault;
  }
  std::string place = (form.bytes != 0 ? "byte " : "texel ") + text(kX);
  std::string size = std::to_string(uint64_t{level.size[0]} * image_->format.bytes()) + " bytes";
  if (form.shape.dimensions > 1) {
    place += " of row " + text(kY);
    size += " by " + std::to_string(level.size[1]) + " rows";
  }
  if (form.shape.dimensions > 2 || form.shape.is_layered) {
    const std::string unit = form.shape.is_layered ? " layer" : " slice";
    place += " of" + unit + " " + text(kZ);
    size += " by " + std::to_string(level.size[2]) + unit + "s";
  }
  fault.detail = place + " in a surface of " + size;
  return fault;
}

}  // namespace wg::engine
