// CUDA's arrays. Each is an allocation that holds its levels row by row, so that its copies are
// ordinary ones. These are thread-safe, and throw wire::Refusal.
#pragma once

#include <vector>

#include "client/textures/formats.h"
#include "wire/box.h"

namespace wg::client {

// An array, or one level of a mipmapped one.
struct Array {
  ArrayFormat format;
  cudaExtent extent{};  // As the program gave it, with 0 for a dimension that it lacks.
  unsigned flags = 0;
  ir::ImageLevel level;
  bool is_level = false;

  [[nodiscard]] ir::ImageShape shape() const;
  // In bytes, rows of elements, and slices.
  [[nodiscard]] wire::Extent stored() const;
  // Of a box that has to lie inside it. `at.x` counts bytes.
  [[nodiscard]] wire::Place place(cudaPos at, const wire::Extent& box) const;
};

[[nodiscard]] cudaArray_t create_array(const ArrayFormat& format, cudaExtent extent,
                                       unsigned flags);
// The count is brought within what the extent allows.
[[nodiscard]] cudaMipmappedArray_t create_levels(const ArrayFormat& format, cudaExtent extent,
                                                 unsigned flags, unsigned count);
void destroy_array(cudaArray_t array);
void destroy_levels(cudaMipmappedArray_t levels);

[[nodiscard]] Array array_at(cudaArray_const_t array);
[[nodiscard]] std::vector<Array> levels_at(cudaMipmappedArray_const_t levels);
[[nodiscard]] cudaArray_t handle_of(const Array& array);

// Of a texture over linear memory. It is more than the device's attribute says.
inline constexpr size_t kMostLinearTexels = size_t{1} << 30;

// One of the current device's attributes.
[[nodiscard]] size_t limit(cudaDeviceAttr attribute);

}  // namespace wg::client
