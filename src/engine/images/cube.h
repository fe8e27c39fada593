// Between directions and the faces of a cube.
#pragma once

#include "engine/images/footprint.h"

namespace wg::engine {

// The face that a direction points at.
class CubeFace {
 public:
  explicit CubeFace(const Vector3& direction);

  [[nodiscard]] uint32_t index() const { return index_; }
  // Where the direction meets it, from 0 to 1.
  [[nodiscard]] std::array<double, 2> point() const;
  // How that point moves with the direction.
  [[nodiscard]] Vector3 gradient(const Vector3& change) const;
  // How far it moves on the cube for the whole of that change, which is what hardware goes by.
  [[nodiscard]] Vector3 difference(const Vector3& change) const;

 private:
  Vector3 direction_;
  uint32_t index_;
};

// From a texel's x, y and face, where one of the first two is just past an edge, to the texel of
// the next face that lies there.
[[nodiscard]] std::array<int32_t, 3> across_edge(const std::array<int32_t, 3>& texel, int32_t size);

}  // namespace wg::engine
