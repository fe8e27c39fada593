// Texture and surface objects, as the driver describes them. These are thread-safe, and throw
// wire::Refusal.
#pragma once

#include <cuda.h>

#include <optional>

#include "ir/image.h"

namespace wg::client {

enum class ObjectKind : uint8_t { Texture, Surface };

struct ImageObject {
  ObjectKind kind = ObjectKind::Texture;
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC texture{};
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
};

// The texels that the object reaches, before its way of reading them is applied.
[[nodiscard]] ir::Image image_of(const ImageObject& object);

[[nodiscard]] uint64_t create_object(const ImageObject& object);
void destroy_object(ObjectKind kind, uint64_t handle);
[[nodiscard]] ImageObject object_at(ObjectKind kind, uint64_t handle);

}  // namespace wg::client
