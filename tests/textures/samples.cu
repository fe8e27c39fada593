// Samples seeded textures at seeded places, and prints a digest of each case's bits.
// recorded/samples.txt is what an H100 printed.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

enum Shape { kLine, kPlane, kSolid, kLines, kPlanes, kCube, kCubes, kPitched, kBuffer, kShapes };
enum Way { kPlain, kLevel, kOffset, kGather, kHalves, kWays };

struct Place {
  float x, y, z, level;
  int layer, right, down;
};

constexpr int kPlaces = 256;
constexpr int kCases = 1500;

#define OUT "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
#define IN \
  "l"(texture), "f"(p.x), "f"(p.y), "f"(p.z), "f"(p.level), "r"(p.layer), "r"(p.right), "r"(p.down)
#define RUN(name, operands) asm(name " {%0, %1, %2, %3}, " operands ";" : OUT : IN)
#define SAMPLE(shape, point)                                      \
  if (way == kLevel) {                                            \
    RUN("tex.level." shape ".v4.u32.f32", "[%4, " point "], %8"); \
  } else {                                                        \
    RUN("tex." shape ".v4.u32.f32", "[%4, " point "]");           \
  }

__global__ void sample(cudaTextureObject_t texture, Shape shape, Way way, const Place* places,
                       uint4* out) {
  const Place p = places[threadIdx.x];
  uint4 r{};
  if (way == kOffset) {
    RUN("tex.2d.v4.u32.f32", "[%4, {%5, %6}], {%10, %11}");
  } else if (way == kGather) {
    RUN("tld4.r.2d.v4.u32.f32", "[%4, {%5, %6}], {%10, %11}");
  } else if (way == kHalves) {
    asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%4, {%5, %6}]; mov.b32 %2, 0; mov.b32 %3, 0;" : OUT : IN);
  } else if (shape == kLine) {
    SAMPLE("1d", "{%5}")
  } else if (shape == kPlane || shape == kPitched) {
    SAMPLE("2d", "{%5, %6}")
  } else if (shape == kSolid) {
    SAMPLE("3d", "{%5, %6, %7, %7}")
  } else if (shape == kLines) {
    SAMPLE("a1d", "{%9, %5}")
  } else if (shape == kPlanes) {
    SAMPLE("a2d", "{%9, %5, %6, %6}")
  } else if (shape == kCube) {
    SAMPLE("cube", "{%5, %6, %7, %7}")
  } else if (shape == kCubes) {
    SAMPLE("acube", "{%9, %5, %6, %7}")
  } else {
    RUN("tex.1d.v4.u32.s32", "[%4, {%10}]");
  }
  out[threadIdx.x] = r;
}

#define OK(call) \
  if (const cudaError_t error = (call)) std::exit(std::printf("%s: %d\n", #call, error) != 0)

// Distributions differ between libraries, so only the generator's own numbers are used.
std::mt19937 generator;
unsigned below(unsigned bound) { return generator() % bound; }
float between(float low, float high) {
  return low + (high - low) * float(below(1 << 24)) / (1 << 24);
}

struct Format {
  cudaChannelFormatDesc channels;
  size_t bytes;  // Of a texel, or of a block.
  bool is_normalised;

  bool has_blocks() const { return channels.f >= 17 && channels.f <= 26; }
  bool is_integer() const { return !is_normalised && channels.f != cudaChannelFormatKindFloat; }
};

Format any_format(bool may_have_blocks) {
  if (may_have_blocks && below(4) == 0) {
    const int kind = 17 + below(10);
    const int second = kind == 23 || kind == 24 ? 0 : 8, others = kind < 23 ? 8 : 0;
    return {{8, second, others, others, cudaChannelFormatKind(kind)},
            kind < 19 || second == 0 ? 8u : 16u,
            true};
  }
  const auto kind = cudaChannelFormatKind(below(3));
  const int bits = kind == cudaChannelFormatKindFloat ? 16 << below(2) : 8 << below(3);
  const int count = 1 << below(3);
  const int second = count > 1 ? bits : 0, others = count > 2 ? bits : 0;
  return {{bits, second, others, others, kind},
          size_t(count * bits / 8),
          kind != cudaChannelFormatKindFloat && bits < 32 && below(5) != 0};
}

// Most floats lie within a few powers of two, where their sums round; the rest may be anything.
std::vector<uint32_t> any_texels(const Format& format, size_t bytes) {
  std::vector<uint32_t> words(bytes / 4 + 1);
  for (uint32_t& word : words) {
    word = generator();
    if (format.channels.f != cudaChannelFormatKindFloat || below(16) == 0) continue;
    word = format.channels.x == 32 ? (word & 0x83ffffff) | 0x3c000000
                                   : (word & 0x9fff9fff) | 0x20002000;
  }
  return words;
}

cudaExtent any_extent(Shape shape, const Format& format) {
  const size_t block = format.has_blocks() ? 4 : 1;
  const size_t width = block * (1 + below(20)), height = block * (1 + below(12)),
               depth = 1 + below(5);
  if (shape == kCube || shape == kCubes) return {width, width, shape == kCube ? 6 : 6 * depth};
  const bool is_flat = shape == kLine || shape == kLines || shape == kBuffer;
  return {width, is_flat ? 0 : height,
          shape == kSolid || shape == kLines || shape == kPlanes ? depth : 0};
}

void fill(cudaArray_t array, const Format& format) {
  cudaExtent e;
  OK(cudaArrayGetInfo(nullptr, &e, nullptr, array));
  e = {e.width, std::max<size_t>(e.height, 1), std::max<size_t>(e.depth, 1)};
  const size_t block = format.has_blocks() ? 4 : 1;
  const size_t pitch = e.width / block * format.bytes;
  std::vector<uint32_t> words = any_texels(format, pitch * e.height * e.depth);
  if (format.has_blocks()) {
    OK(cudaMemcpy2DToArray(array, 0, 0, words.data(), pitch, pitch, e.height / block,
                           cudaMemcpyDefault));
    return;
  }
  const cudaMemcpy3DParms copy{.srcPtr = {words.data(), pitch, e.width, e.height},
                               .dstArray = array,
                               .extent = e,
                               .kind = cudaMemcpyDefault};
  OK(cudaMemcpy3D(&copy));
}

cudaResourceDesc any_resource(Shape shape, Way way, const Format& format, cudaExtent extent) {
  cudaResourceDesc resource{};
  if (shape == kPitched || shape == kBuffer) {
    constexpr size_t kPitch = 352, kBytes = 12 * kPitch;
    void* memory;
    OK(cudaMalloc(&memory, kBytes));
    OK(cudaMemcpy(memory, any_texels(format, kBytes).data(), kBytes, cudaMemcpyDefault));
    resource.resType = shape == kBuffer ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    resource.res.pitch2D = {memory, format.channels, extent.width, extent.height, kPitch};
    if (shape == kBuffer) resource.res.linear.sizeInBytes = extent.width * format.bytes;
    return resource;
  }
  const unsigned flags =
      (shape == kLines || shape == kPlanes || shape == kCubes ? cudaArrayLayered : 0) |
      (shape == kCube || shape == kCubes ? cudaArrayCubemap : 0);
  if (way != kLevel) {
    OK(cudaMalloc3DArray(&resource.res.array.array, &format.channels, extent, flags));
    fill(resource.res.array.array, format);
    return resource;
  }
  resource.resType = cudaResourceTypeMipmappedArray;
  OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format.channels, extent, 3, flags));
  cudaArray_t level;
  for (int i = 0; cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, i) == 0; ++i)
    fill(level, format);
  return resource;
}

cudaTextureDesc any_description(Shape shape, Way way, const Format& format) {
  cudaTextureDesc how{};
  const bool is_cube = shape == kCube || shape == kCubes;
  for (cudaTextureAddressMode& mode : how.addressMode) mode = cudaTextureAddressMode(below(4));
  for (float& channel : how.borderColor) channel = between(-0.5f, 1.2f);
  how.readMode = cudaTextureReadMode(format.is_normalised);
  how.filterMode = cudaTextureFilterMode(!format.is_integer() && below(4) != 0);
  how.normalizedCoords = is_cube || way == kLevel || below(2) == 0;
  how.seamlessCubemap = is_cube && below(2) == 0;
  how.sRGB = format.has_blocks() ? format.channels.f < 23 && format.channels.f % 2 == 0
                                 : format.is_normalised && below(3) == 0;
  if (way != kLevel) return how;
  how.mipmapFilterMode = cudaTextureFilterMode(!format.is_integer() && below(4) != 0);
  how.mipmapLevelBias = between(-0.5f, 0.5f);
  how.minMipmapLevelClamp = between(0, 0.5f);
  how.maxMipmapLevelClamp = between(1, 3);
  return how;
}

Place any_place(Shape shape, cudaExtent extent, bool is_normalised, bool is_centred) {
  const auto along = [&](size_t size) {
    if (is_centred)
      return (float(below(size + 2)) - 0.5f) / (is_normalised ? std::max<size_t>(size, 1) : 1);
    return between(-0.7f, 1.7f) * (is_normalised ? 1 : size);
  };
  Place p{along(extent.width), along(extent.height), along(extent.depth), between(-0.5f, 2.5f),
          int(below(6)),       int(below(16)) - 8,   int(below(16)) - 8};
  if (shape != kCube && shape != kCubes) return p;
  // A GPU divides by the longest with an approximate reciprocal, which is exact for 2.
  float direction[3] = {between(-2, 2), between(-2, 2), between(-2, 2)};
  const float longest = below(2) == 0 ? 2 : -2;
  direction[below(3)] = longest;
  std::memcpy(&p, direction, sizeof direction);
  return p;
}

// With an argument, it also writes every result to that file.
int main(int count, char** words) {
  FILE* raw = count > 1 ? std::fopen(words[1], "wb") : nullptr;
  Place* places;
  uint4* results;
  OK(cudaMallocManaged(&places, kPlaces * sizeof *places));
  OK(cudaMallocManaged(&results, kPlaces * sizeof *results));
  for (int number = 0; number < kCases; ++number) {
    generator.seed(number);
    const auto shape = Shape(below(2) == 0 ? kPlane : below(kShapes));
    Way way = Way(below(shape == kPlane ? kWays : shape < kPitched ? kOffset : kLevel));
    const Format format = any_format(shape == kPlane && way != kLevel);
    if (way == kHalves && format.is_integer()) way = kPlain;
    const cudaExtent extent = any_extent(shape, format);
    const cudaResourceDesc resource = any_resource(shape, way, format, extent);
    const cudaTextureDesc how = any_description(shape, way, format);
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    for (int i = 0; i < kPlaces; ++i)
      places[i] = any_place(shape, extent, how.normalizedCoords, i < 48);
    sample<<<1, kPlaces>>>(texture, shape, way, places, results);
    OK(cudaDeviceSynchronize());
    uint32_t digest = 0;
    for (int i = 0; i < kPlaces; ++i) {
      for (const uint32_t word : {results[i].x, results[i].y, results[i].z, results[i].w}) {
        digest = (digest << 7 | digest >> 25) * 0x9e3779b1 + word;
      }
    }
    std::printf("shape %d way %d kind %d/%d: %08x\n", shape, way, format.channels.f,
                format.channels.x, digest);
    if (raw != nullptr) std::fwrite(results, sizeof *results, kPlaces, raw);
  }
}
