// The rest of a draw, from its primitives on. Quads are gathered, shaded in one launch, and then
// merged in order. A fragment is tested after it is shaded, unless its shader asks otherwise.
#pragma once

#include "vulkan/draw/draw.h"
#include "vulkan/draw/raster.h"

namespace wg::vulkan {

// A primitive, by the threads that have shaded its vertices.
struct Corners {
  uint32_t count = 0;
  std::array<uint32_t, 3> threads{};
  uint32_t provoking = 0;
  uint32_t primitive = 0;
  uint32_t instance = 0;
};

// Methods throw Skip.
class Fragments {
 public:
  Fragments(Draw& draw, const Records& vertices);

  void add(const Corners& corners);
  void finish();

 private:
  struct Primitive {
    Corners corners;
    Surface surface;
  };
  struct Covered {
    Quad quad;
    uint32_t primitive = 0;  // In primitives_.
  };
  // One pixel of a quad.
  struct Fragment {
    const Primitive& primitive;
    uint32_t x = 0;
    uint32_t y = 0;

    [[nodiscard]] double at(const Plane& plane) const { return plane.at(x + 0.5, y + 0.5); }
  };
  // Where in the shader's outputs an attachment's channels are, and then its second source's.
  using Channels = std::array<std::optional<uint32_t>, 8>;

  [[nodiscard]] std::vector<uint32_t> outputs_meaning(wire::Varying::Meaning meaning) const;
  [[nodiscard]] Fragment fragment_of(const Covered& covered, uint32_t pixel) const;
  [[nodiscard]] float interpolate(const Fragment& fragment, uint32_t output, bool is_linear) const;
  [[nodiscard]] float depth_of(const Fragment& fragment) const;
  void cover(const Surface& surface, Quad quad);
  void fill(Records& records) const;
  [[nodiscard]] uint32_t input_of(const Fragment& fragment, const wire::Varying& varying,
                                  std::optional<uint32_t> output) const;
  [[nodiscard]] bool test(const Fragment& fragment, Fate fate);
  void merge(const Fragment& fragment, const Records& records, uint32_t thread,
             std::span<const Channels> channels);
  void tell(const Fragment& fragment, Fate fate) const;

  Draw& draw_;
  const Records& vertices_;
  const wire::LoadedShader* shader_;
  const bool tests_early_;
  // With one pixel, each quad has a warp, since a debugger's stop stands for its whole warp.
  const uint32_t spacing_;
  const Raster raster_;
  std::array<std::optional<uint32_t>, 4> position_;
  std::vector<uint32_t> point_size_;
  std::vector<uint32_t> clip_distances_;
  std::vector<uint32_t> cull_distances_;
  std::optional<uint32_t> own_depth_;  // These two are among the fragment shader's outputs.
  std::optional<uint32_t> sample_mask_;
  Corners current_;
  bool is_current_kept_ = false;
  std::vector<Primitive> primitives_;
  std::vector<Covered> quads_;
};

}  // namespace wg::vulkan
