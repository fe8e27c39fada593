// Clips a point, a line or a triangle, and finds the pixels whose centres it covers.
//
// Corners are snapped to 256ths of a pixel, and an edge belongs to the top or the left. Values are
// interpolated from the corners as they were given, so clipping changes only what is covered.
#pragma once

#include <functional>

#include "vulkan/objects.h"

namespace wg::vulkan {

// A number that is linear over the framebuffer.
struct Plane {
  double along_x = 0;
  double along_y = 0;
  double at_origin = 0;

  [[nodiscard]] double at(double x, double y) const {
    return along_x * x + along_y * y + at_origin;
  }
  bool operator==(const Plane&) const = default;
};

using ClipPoint = std::array<double, 4>;

// What a primitive is at each place that it covers.
struct Surface {
  // Each corner's share, divided by the place's w. Their sum is 1 / w.
  std::array<Plane, 3> shares;
  std::array<double, 3> ws{};  // The corners' own.
  Plane depth;
  bool is_front = true;
  std::array<Plane, 2> point_coordinates;

  bool operator==(const Surface&) const = default;
};

// Two by two pixels from an even place. `mask` has a bit for each, in reading order.
struct Quad {
  int32_t x = 0;
  int32_t y = 0;
  uint32_t mask = 0;
};

class Raster {
 public:
  using Cover = std::function<void(const Surface&, const Quad&)>;

  // `depth_step` gives the least difference that the depth attachment keeps near a depth.
  Raster(const FixedState& state, const VkPhysicalDeviceLimits& limits, const VkRect2D& area,
         std::function<double(double)> depth_step, Cover cover);

  void add_point(const ClipPoint& point, double size) const;
  void add_line(const ClipPoint& from, const ClipPoint& to) const;
  // The sizes are for when only its corners are drawn.
  void add_triangle(const std::array<ClipPoint, 3>& corners,
                    const std::array<double, 3>& sizes) const;

 private:
  using Place = std::array<double, 2>;

  // With x and y in pixels and z as a depth, each still times w.
  [[nodiscard]] ClipPoint in_viewport(const ClipPoint& point) const;
  // What is left of a closed or an open path. Only a closed one may reach past the viewport.
  [[nodiscard]] std::vector<Place> clip(std::vector<ClipPoint> path, bool is_closed) const;
  void fill(const Surface& surface, std::span<const Place> polygon) const;
  void fill_line(const Surface& surface, Place from, Place to) const;
  void fill_point(Surface surface, const ClipPoint& point, double size) const;

  const FixedState& state_;
  const VkPhysicalDeviceLimits& limits_;
  VkRect2D area_;
  std::function<double(double)> depth_step_;
  Cover cover_;
};

}  // namespace wg::vulkan
