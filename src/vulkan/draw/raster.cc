#include "vulkan/draw/raster.h"

#include <algorithm>
#include <cmath>

#include "vulkan/draw/target.h"

namespace wg::vulkan {
namespace {

constexpr int64_t kSteps = 256;  // In a pixel.
// Inside this many viewports' widths nothing need be clipped, and products still fit in 64 bits.
constexpr double kGuardBand = 16;

using Fixed = std::array<int64_t, 2>;

Fixed snapped(const std::array<double, 2>& place) {
  return {std::llrint(place[0] * kSteps), std::llrint(place[1] * kSteps)};
}

// Twice the area, which is positive if the corners go clockwise on the screen.
int64_t turn(const Fixed& a, const Fixed& b, const Fixed& c) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

// Of a clockwise polygon. A centre that lies on a top or a left edge is inside.
bool is_inside(const Fixed& from, const Fixed& to, const Fixed& centre) {
  const bool owns = to[1] < from[1] || (to[1] == from[1] && to[0] > from[0]);
  return turn(from, to, centre) + int64_t{owns} > 0;
}

VkRect2D rectangle_of(const VkViewport& viewport) {
  const double top = std::min(viewport.y, viewport.y + viewport.height);
  const auto edge = [](double at) { return static_cast<int32_t>(std::ceil(at - 0.5)); };
  return {{edge(viewport.x), edge(top)},
          {static_cast<uint32_t>(edge(viewport.x + viewport.width) - edge(viewport.x)),
           static_cast<uint32_t>(edge(top + std::abs(viewport.height)) - edge(top))}};
}

void set_depth(Surface& surface, std::span<const ClipPoint> corners) {
  for (size_t i = 0; i < corners.size(); ++i) {
    surface.ws[i] = corners[i][3];
    surface.depth.along_x += surface.shares[i].along_x * corners[i][2];
    surface.depth.along_y += surface.shares[i].along_y * corners[i][2];
    surface.depth.at_origin += surface.shares[i].at_origin * corners[i][2];
  }
}

// At each place it has the values that `surface` has at the place that `x` and `y` give there.
Surface moved(Surface surface, const Plane& x, const Plane& y) {
  const auto move = [&](Plane& plane) {
    plane = {plane.along_x * x.along_x + plane.along_y * y.along_x,
             plane.along_x * x.along_y + plane.along_y * y.along_y,
             plane.at(x.at_origin, y.at_origin)};
  };
  for (Plane& share : surface.shares) move(share);
  move(surface.depth);
  return surface;
}

}  // namespace

Raster::Raster(const FixedState& state, const VkPhysicalDeviceLimits& limits, const VkRect2D& area,
               std::function<double(double)> depth_step, Cover cover)
    : state_(state),
      limits_(limits),
      area_(intersection(intersection(area, state.scissor), rectangle_of(state.viewport))),
      depth_step_(std::move(depth_step)),
      cover_(std::move(cover)) {}

ClipPoint Raster::in_viewport(const ClipPoint& point) const {
  const auto [x, y, z, w] = point;
  const VkViewport& view = state_.viewport;
  const double depth = state_.has_negative_depths ? (z + w) / 2 : z;
  return {(x + w) * view.width / 2 + view.x * w, (y + w) * view.height / 2 + view.y * w,
          depth * (view.maxDepth - view.minDepth) + view.minDepth * w, w};
}

std::vector<Raster::Place> Raster::clip(std::vector<ClipPoint> path, bool is_closed) const {
  const auto is_finite = [](const ClipPoint& point) {
    return std::isfinite(point[0] + point[1] + point[2] + point[3]);
  };
  if (!std::ranges::all_of(path, is_finite)) return {};
  const double near = state_.has_negative_depths ? 1 : 0;
  const double reach = is_closed ? kGuardBand : 1;
  const ClipPoint planes[] = {{1, 0, 0, reach},  {-1, 0, 0, reach}, {0, 1, 0, reach},
                              {0, -1, 0, reach}, {0, 0, 1, near},   {0, 0, -1, 1}};
  for (const ClipPoint& plane : std::span(planes).first(state_.clips_depth ? 6 : 4)) {
    const auto height = [&](const ClipPoint& at) {
      return plane[0] * at[0] + plane[1] * at[1] + plane[2] * at[2] + plane[3] * at[3];
    };
    if (std::ranges::all_of(path, [&](const ClipPoint& at) { return height(at) >= 0; })) continue;
    std::vector<ClipPoint> kept;
    for (size_t i = 0; i < path.size(); ++i) {
      ClipPoint in = path[i];
      ClipPoint out = path[(i + 1) % path.size()];
      if (height(in) >= 0) kept.push_back(in);
      if ((height(in) >= 0) == (height(out) >= 0) || (!is_closed && i + 1 == path.size())) continue;
      // So that an edge is cut at one place, whichever way round it goes.
      if (height(in) < 0) std::swap(in, out);
      const double t = height(in) / (height(in) - height(out));
      for (size_t axis = 0; axis < in.size(); ++axis) in[axis] += t * (out[axis] - in[axis]);
      kept.push_back(in);
    }
    path = std::move(kept);
  }
  std::vector<Place> places;
  for (const ClipPoint& point : path) {
    const auto [x, y, z, w] = in_viewport(point);
    if (!(w > 0) || !(std::abs(point[0]) + std::abs(point[1]) < 4 * kGuardBand * w)) return {};
    places.push_back({x / w, y / w});
  }
  return places;
}

void Raster::fill(const Surface& surface, std::span<const Place> polygon) const {
  for (size_t last = 2; last < polygon.size(); ++last) {
    const Fixed a = snapped(polygon[0]);
    Fixed b = snapped(polygon[last - 1]);
    Fixed c = snapped(polygon[last]);
    if (turn(a, b, c) == 0) continue;
    if (turn(a, b, c) < 0) std::swap(b, c);
    const auto span_of = [&](size_t axis, int64_t begin, int64_t size) {
      const auto [least, most] = std::minmax({a[axis], b[axis], c[axis]});
      return std::pair<int32_t, int32_t>(std::max(begin, least / kSteps),
                                         std::min(begin + size, most / kSteps + 1));
    };
    const auto [left, right] = span_of(0, area_.offset.x, area_.extent.width);
    const auto [top, bottom] = span_of(1, area_.offset.y, area_.extent.height);
    for (int32_t y = top & ~1; y < bottom; y += 2) {
      for (int32_t x = left & ~1; x < right; x += 2) {
        Quad quad{x, y};
        for (int32_t i = 0; i < 4; ++i) {
          const int32_t column = x + i % 2;
          const int32_t row = y + i / 2;
          const Fixed centre{column * kSteps + kSteps / 2, row * kSteps + kSteps / 2};
          const bool is_covered = column >= left && column < right && row >= top && row < bottom &&
                                  is_inside(a, b, centre) && is_inside(b, c, centre) &&
                                  is_inside(c, a, centre);
          quad.mask |= uint32_t{is_covered} << i;
        }
        if (quad.mask != 0) cover_(surface, quad);
      }
    }
  }
}

// As a rectangle, or else a parallelogram whose ends lie along the shorter axis. Values are the
// same all the way across it.
void Raster::fill_line(const Surface& surface, Place from, Place to) const {
  const double dx = to[0] - from[0];
  const double dy = to[1] - from[1];
  const double length = std::hypot(dx, dy);
  if (length == 0) return;
  const bool is_rectangle = state_.line_mode == VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT
                                ? limits_.strictLines != 0
                                : state_.line_mode != VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT;
  const Place across = is_rectangle                   ? Place{-dy / length, dx / length}
                       : std::abs(dx) >= std::abs(dy) ? Place{0, 1}
                                                      : Place{1, 0};
  // It is 0 at `from` and 1 at `to`.
  const double scale = 1 / (dx * across[1] - dy * across[0]);
  Plane way{across[1] * scale, -across[0] * scale};
  way.at_origin = -way.at(from[0], from[1]);
  const auto along = [&](double start, double change) {
    return Plane{change * way.along_x, change * way.along_y, start + change * way.at_origin};
  };
  const double half = std::max(state_.raster.lineWidth, 1.0F) / 2;
  const Fixed side = snapped({across[0] * half, across[1] * half});
  std::array corners{from, to, to, from};
  for (size_t i = 0; i < corners.size(); ++i) {
    for (const size_t axis : {0, 1}) {
      corners[i][axis] += static_cast<double>(i < 2 ? -side[axis] : side[axis]) / kSteps;
    }
  }
  fill(moved(surface, along(from[0], dx), along(from[1], dy)), corners);
}

void Raster::fill_point(Surface surface, const ClipPoint& point, double size) const {
  const std::vector<Place> left = clip({point}, false);
  if (left.empty()) return;
  size = size > 1 ? std::min<double>(size, limits_.pointSizeRange[1]) : 1;
  const auto [x, y] = left[0];
  const double half = size / 2;
  surface.point_coordinates = {{{1 / size, 0, 0.5 - x / size}, {0, 1 / size, 0.5 - y / size}}};
  fill(moved(surface, {0, 0, x}, {0, 0, y}), std::array<Place, 4>{{{x - half, y - half},
                                                                   {x + half, y - half},
                                                                   {x + half, y + half},
                                                                   {x - half, y + half}}});
}

void Raster::add_point(const ClipPoint& point, double size) const {
  Surface surface{.shares = {{{0, 0, 1 / point[3]}}}};
  set_depth(surface, std::array<ClipPoint, 1>{in_viewport(point)});
  fill_point(surface, point, size);
}

// Along its longer axis, a place p has shares s and t with s * a + t * b = (p, 1).
void Raster::add_line(const ClipPoint& from, const ClipPoint& to) const {
  const std::vector<Place> left = clip({from, to}, false);
  if (left.size() != 2) return;
  const std::array ends{in_viewport(from), in_viewport(to)};
  const auto& [a, b] = ends;
  const size_t axis =
      std::abs(left[1][0] - left[0][0]) >= std::abs(left[1][1] - left[0][1]) ? 0 : 1;
  const double determinant = a[axis] * b[3] - b[axis] * a[3];
  if (determinant == 0) return;
  const auto share = [&](double slope, double start) {
    return Plane{axis == 0 ? slope / determinant : 0, axis == 1 ? slope / determinant : 0,
                 start / determinant};
  };
  Surface surface{.shares = {share(b[3], -b[axis]), share(-a[3], a[axis])}};
  set_depth(surface, ends);
  fill_line(surface, left[0], left[1]);
}

void Raster::add_triangle(const std::array<ClipPoint, 3>& corners,
                          const std::array<double, 3>& sizes) const {
  const std::vector<Place> polygon = clip({corners.begin(), corners.end()}, true);
  int64_t area = 0;
  for (size_t last = 2; last < polygon.size(); ++last) {
    area += turn(snapped(polygon[0]), snapped(polygon[last - 1]), snapped(polygon[last]));
  }
  const VkPipelineRasterizationStateCreateInfo& raster = state_.raster;
  Surface surface{.is_front = (area > 0) == (raster.frontFace == VK_FRONT_FACE_CLOCKWISE)};
  const VkCullModeFlags face = surface.is_front ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT;
  if (area == 0 || (raster.cullMode & face) != 0) return;

  // The shares are the rows of the inverse of the corners' (x, y, w).
  const std::array seen{in_viewport(corners[0]), in_viewport(corners[1]), in_viewport(corners[2])};
  for (size_t i = 0; i < seen.size(); ++i) {
    const ClipPoint& b = seen[(i + 1) % 3];
    const ClipPoint& c = seen[(i + 2) % 3];
    const Plane cross{b[1] * c[3] - b[3] * c[1], b[3] * c[0] - b[0] * c[3],
                      b[0] * c[1] - b[1] * c[0]};
    const double determinant =
        cross.along_x * seen[i][0] + cross.along_y * seen[i][1] + cross.at_origin * seen[i][3];
    if (determinant == 0) return;
    surface.shares[i] = {cross.along_x / determinant, cross.along_y / determinant,
                         cross.at_origin / determinant};
  }
  set_depth(surface, seen);
  if (raster.depthBiasEnable) {
    double deepest = 0;
    for (const auto& [x, y] : polygon) deepest = std::max(deepest, surface.depth.at(x, y));
    const double slope = std::max(std::abs(surface.depth.along_x), std::abs(surface.depth.along_y));
    const double bias =
        slope * raster.depthBiasSlopeFactor + depth_step_(deepest) * raster.depthBiasConstantFactor;
    const double limit = raster.depthBiasClamp;
    surface.depth.at_origin += limit > 0   ? std::min(bias, limit)
                               : limit < 0 ? std::max(bias, limit)
                                           : bias;
  }
  if (raster.polygonMode == VK_POLYGON_MODE_FILL) return fill(surface, polygon);
  // Vulkan gives the edges no order. This is Mesa's.
  for (const size_t i : {2, 0, 1}) {
    if (raster.polygonMode == VK_POLYGON_MODE_POINT) {
      fill_point(surface, corners[i], sizes[i]);
    } else if (const auto edge = clip({corners[i], corners[(i + 1) % 3]}, false);
               edge.size() == 2) {
      fill_line(surface, edge[0], edge[1]);
    }
  }
}

}  // namespace wg::vulkan
