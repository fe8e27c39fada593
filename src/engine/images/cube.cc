#include "engine/images/cube.h"

#include <cmath>

namespace wg::engine {
namespace {

struct Way {
  uint32_t axis;
  int sign;

  template <typename Vector>
  [[nodiscard]] auto of(const Vector& vector) const {
    return sign < 0 ? -vector[axis] : vector[axis];
  }
};

// For each face, the directions of its x, of its y, and out of it.
constexpr std::array<Way, 3> kFaces[] = {
    {{{2, -1}, {1, -1}, {0, 1}}}, {{{2, 1}, {1, -1}, {0, -1}}}, {{{0, 1}, {2, 1}, {1, 1}}},
    {{{0, 1}, {2, -1}, {1, -1}}}, {{{0, 1}, {1, -1}, {2, 1}}},  {{{0, -1}, {1, -1}, {2, -1}}},
};

template <typename Vector>
uint32_t face_towards(const Vector& direction) {
  uint32_t axis = 2;
  for (const uint32_t other : {1, 0}) {
    if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
  }
  return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

}  // namespace

CubeFace::CubeFace(const Vector3& direction)
    : direction_(direction), index_(face_towards(direction)) {}

std::array<double, 2> CubeFace::point() const {
  const auto& [x, y, out] = kFaces[index_];
  const float scale = 1 / std::abs(out.of(direction_));
  const auto along = [&](Way way) {
    const float signed_part = way.of(direction_) * scale;
    return std::isnan(signed_part) ? 0.5 : 0.5 * signed_part + 0.5;
  };
  return {along(x), along(y)};
}

Vector3 CubeFace::gradient(const Vector3& change) const {
  const std::array<Way, 3>& ways = kFaces[index_];
  const float major = ways[2].of(direction_);
  const auto along = [&](Way way) {
    return (way.of(change) - way.of(direction_) * ways[2].of(change) / major) / (2 * major);
  };
  return {along(ways[0]), along(ways[1])};
}

Vector3 CubeFace::difference(const Vector3& change) const {
  const auto on_cube = [](Vector3 v) {
    const float side = 2 * std::abs(v[face_towards(v) / 2]);
    return Vector3{v[0] / side, v[1] / side, v[2] / side};
  };
  const Vector3 from = on_cube(direction_);
  const Vector3 to =
      on_cube({direction_[0] + change[0], direction_[1] + change[1], direction_[2] + change[2]});
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

// It counts half texels from the cube's centre, and folds the texel over the edge.
std::array<int32_t, 3> across_edge(const std::array<int32_t, 3>& texel, int32_t size) {
  const std::array<Way, 3>& ways = kFaces[texel[2]];
  std::array<int32_t, 3> place{};
  for (size_t i = 0; i < 2; ++i) {
    place[ways[i].axis] = ways[i].sign * (2 * texel[i] + 1 - size);
  }
  place[ways[2].axis] = ways[2].sign * (size - 1);
  const uint32_t face = face_towards(place);
  const auto along = [&](Way way) { return (way.of(place) + size - 1) / 2; };
  return {along(kFaces[face][0]), along(kFaces[face][1]), static_cast<int32_t>(face)};
}

}  // namespace wg::engine
