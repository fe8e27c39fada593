// Prints what the calls on arrays, textures and surfaces answer, to good and bad descriptions.
// recorded/calls.txt is what an H100 printed.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

#define SHOW(call) std::printf("%s: %d\n", #call, static_cast<int>(call))

constexpr auto kFloat = cudaChannelFormatKindFloat;
constexpr auto kUnsigned = cudaChannelFormatKindUnsigned;
constexpr auto kSigned = cudaChannelFormatKindSigned;
constexpr cudaChannelFormatDesc kF32{32, 0, 0, 0, kFloat};
constexpr cudaChannelFormatDesc kU8{8, 0, 0, 0, kUnsigned};
constexpr cudaChannelFormatDesc kU32{32, 0, 0, 0, kUnsigned};
constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;
constexpr auto kWithin = cudaMemcpyDeviceToDevice;

cudaArray_t array_of(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags = 0) {
  cudaArray_t array = nullptr;
  cudaMalloc3DArray(&array, &format, extent, flags);
  return array;
}

void describe(cudaArray_t array) {
  cudaChannelFormatDesc f{};
  cudaExtent e{};
  unsigned flags = 0;
  CUDA_ARRAY3D_DESCRIPTOR d{};
  CUDA_ARRAY_DESCRIPTOR flat{};
  const int result = cudaArrayGetInfo(&f, &e, &flags, array);
  cuArray3DGetDescriptor(&d, reinterpret_cast<CUarray>(array));
  std::printf(" = %d: %d %d %d %d kind %d, %zu %zu %zu, %u; %zu %zu %zu, %#x x%u, %u; %d", result,
              f.x, f.y, f.z, f.w, f.f, e.width, e.height, e.depth, flags, d.Width, d.Height,
              d.Depth, d.Format, d.NumChannels, d.Flags,
              cuArrayGetDescriptor(&flat, reinterpret_cast<CUarray>(array)));
}

void end_line(int result, cudaArray_t array) {
  std::printf(" %d", result);
  if (result == 0 && array != nullptr) describe(array), cudaFreeArray(array);
  std::puts("");
}

void formats() {
  const int bits[][4] = {{0},
                         {8},
                         {8, 8},
                         {8, 8, 8},
                         {8, 8, 8, 8},
                         {16},
                         {16, 16},
                         {16, 16, 16},
                         {16, 16, 16, 16},
                         {32},
                         {32, 32},
                         {32, 32, 32},
                         {32, 32, 32, 32},
                         {64},
                         {8, 16},
                         {8, 0, 8},
                         {10, 10, 10, 2}};
  for (int kind = 0; kind < 34; ++kind) {
    for (const auto& b : bits) {
      const cudaChannelFormatDesc f{b[0], b[1], b[2], b[3], cudaChannelFormatKind(kind)};
      cudaArray_t array = nullptr;
      const bool is_bc6h_or_bc7 = kind >= 27 && kind <= 30;
      if (kind == cudaChannelFormatKindNV12 || is_bc6h_or_bc7) continue;
      const int result = cudaMallocArray(&array, &f, 16, 8);
      if (result == cudaErrorInvalidChannelDescriptor) continue;
      std::printf("format %d %d %d %d kind %d:", f.x, f.y, f.z, f.w, kind), end_line(result, array);
    }
  }
  for (const int format : {0, 1, 4, 10, 0x10, 0x20, 0x50, 0x91, 0x97, 0xc0, 0xc2, 0xcb}) {
    for (const unsigned channels : {0, 1, 2, 3, 4}) {
      const CUDA_ARRAY_DESCRIPTOR d{16, 8, CUarray_format(format), channels};
      CUarray array = nullptr;
      const int result = cuArrayCreate(&array, &d);
      std::printf("driver's format %#x x%u:", format, channels);
      end_line(result, reinterpret_cast<cudaArray_t>(array));
    }
  }
}

void shapes() {
  const cudaExtent extents[] = {
      {0, 0, 0},      {0, 4, 0},     {4, 0, 0},      {4, 4, 0},     {4, 0, 6},     {4, 4, 1},
      {4, 4, 6},      {4, 5, 6},     {4, 4, 12},     {4, 4, 7},     {32769, 0, 0}, {131072, 0, 0},
      {131073, 0, 0}, {32769, 1, 0}, {131073, 1, 0}, {1, 65536, 0}, {1, 65537, 0}, {16385, 1, 1},
      {32769, 1, 1},  {1, 1, 2049},  {1, 1, 16385},  {1, 1, 32769}, {32769, 0, 1}, {1, 1, 2052}};
  for (const cudaExtent& e : extents) {
    std::printf("shape %zu %zu %zu:", e.width, e.height, e.depth);
    for (const unsigned flags : {0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 0x1000}) {
      cudaArray_t array = nullptr;
      cudaMipmappedArray_t levels = nullptr;
      CUarray other = nullptr;
      const CUDA_ARRAY3D_DESCRIPTOR d{e.width, e.height, e.depth, CU_AD_FORMAT_FLOAT, 1, flags};
      std::printf(" %d", cudaMalloc3DArray(&array, &kF32, e, flags));
      std::printf("/%d", cuArray3DCreate(&other, &d));
      std::printf("/%d", cudaMallocMipmappedArray(&levels, &kF32, e, 2, flags));
      cudaFreeArray(array), cudaFreeMipmappedArray(levels);
      if (other != nullptr) cuArrayDestroy(other);
    }
    std::puts("");
  }
  cudaArray_t array = nullptr;
  for (const unsigned flags : {1, 2, 4, 8, 0x20}) {
    const int result = cudaMallocArray(&array, &kF32, 4, 4, flags);
    std::printf("flat with %u:", flags), end_line(result, array);
  }
  SHOW(cudaMallocArray(nullptr, &kF32, 4, 4));
  SHOW(cudaMallocArray(&array, nullptr, 4, 4));
  SHOW(cudaMallocArray(&array, &kF32, 0, 0));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cuArrayDestroy(nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
  SHOW(cuMipmappedArrayDestroy(nullptr));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, nullptr));
  cudaChannelFormatDesc format;
  SHOW(cudaGetChannelDesc(&format, nullptr));
  array = array_of(kF32, {4, 0, 0});
  SHOW(cudaGetChannelDesc(nullptr, array));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
  cudaArrayMemoryRequirements needs;
  cudaArraySparseProperties sparse;
  cudaArray_t plane;
  SHOW(cudaArrayGetMemoryRequirements(&needs, array, 0));
  SHOW(cudaArrayGetSparseProperties(&sparse, array));
  SHOW(cudaArrayGetPlane(&plane, array, 0));
  SHOW(cudaFree(array));
  end_line(0, array);
  size_t width = 0;
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &kF32, 0));
  std::printf("%zu\n", width);
}

void levels() {
  for (const unsigned flags : {0, 1}) {
    for (const unsigned count : {0, 2, 99}) {
      cudaMipmappedArray_t levels = nullptr;
      SHOW(cudaMallocMipmappedArray(&levels, &kF32, {5, 3, 9}, count, flags));
      for (unsigned level = 0; level < 5; ++level) {
        cudaArray_t array = nullptr;
        const int result = cudaGetMipmappedArrayLevel(&array, levels, level);
        std::printf("level %u of %u: %d", level, count, result);
        if (result == 0) describe(array);
        std::puts("");
      }
      SHOW(cudaFreeMipmappedArray(levels));
    }
  }
}

float host[4096];
char* memory;

void show_host(int count) {
  for (int i = 0; i < count; ++i) std::printf(" %g", host[i]);
  std::puts("");
}

int copy_3d(cudaArray_t to, cudaPos at, cudaExtent extent, size_t pitch = 32, size_t rows = 4,
            cudaMemcpyKind kind = kIn, cudaArray_t from = nullptr) {
  cudaMemcpy3DParms p{};
  p.srcPtr = {pitch != 0 ? host : nullptr, pitch, 8, rows};
  p.srcArray = from, p.dstArray = to, p.dstPos = at, p.extent = extent, p.kind = kind;
  return cudaMemcpy3D(&p);
}

int driver_copy(cudaArray_t to, size_t x, size_t y, size_t width, size_t height, size_t pitch) {
  CUDA_MEMCPY2D c{};
  c.srcMemoryType = CU_MEMORYTYPE_HOST, c.srcHost = host, c.srcPitch = pitch;
  c.dstMemoryType = CU_MEMORYTYPE_ARRAY, c.dstArray = reinterpret_cast<CUarray>(to);
  c.dstXInBytes = x, c.dstY = y, c.WidthInBytes = width, c.Height = height;
  return cuMemcpy2D(&c);
}

void copies() {
  for (int i = 0; i < 4096; ++i) host[i] = i;
  const cudaArray_t flat = array_of(kF32, {8, 4, 0}), twin = array_of(kF32, {8, 4, 0});
  const cudaArray_t line = array_of(kF32, {8, 0, 0}), box = array_of(kF32, {8, 4, 2});
  const cudaArray_t bytes = array_of(kU8, {32, 4, 0}), lines = array_of(kF32, {8, 0, 3}, 1);
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, cudaMemcpyDefault));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, kOut));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, kWithin));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, memory, 32, 32, 4, kWithin));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, memory, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 4, 0, host, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 1, host, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 16, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 0, 32, 1, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 2, 0, host, 32, 8, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 6, 4, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 99, 99, host, 32, 0, 0, kIn));
  SHOW(cudaMemcpy2DToArray(flat, 0, 0, nullptr, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 32, 32, 1, kIn));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 32, 32, 2, kIn));
  SHOW(cudaMemcpy2DToArray(box, 0, 0, host, 32, 32, 4, kIn));
  SHOW(cudaMemcpy2DFromArray(host + 99, 32, flat, 0, 0, 32, 4, kIn));
  SHOW(cudaMemcpy2DFromArray(host + 99, 16, flat, 0, 0, 32, 4, kOut));
  SHOW(cudaMemcpy2DArrayToArray(twin, 0, 0, flat, 0, 0, 32, 4));
  SHOW(cudaMemcpy2DArrayToArray(twin, 0, 0, flat, 0, 0, 32, 4, kIn));
  SHOW(cudaMemcpy2DArrayToArray(bytes, 0, 0, flat, 0, 0, 32, 4));
  SHOW(cudaMemcpyToArray(flat, 0, 0, host, 128, kIn));
  SHOW(cudaMemcpyToArray(flat, 0, 0, host, 132, kIn));
  SHOW(cudaMemcpyToArray(flat, 0, 0, host, 6, kIn));
  SHOW(cudaMemcpyToArray(flat, 40, 0, host, 8, kIn));
  SHOW(cudaMemcpyToArray(flat, 0, 0, host, 8, kOut));
  SHOW(cudaMemcpyToArray(box, 0, 0, host, 8, kIn));
  SHOW(cudaMemcpyToArray(box, 0, 0, host, 256, kIn));
  SHOW(cudaMemcpyToArray(flat, 0, 0, host, 128, kIn));
  SHOW(cudaMemcpyToArray(flat, 8, 1, host + 1000, 72, kIn));
  SHOW(cudaMemcpyArrayToArray(twin, 0, 0, flat, 0, 0, 128));
  SHOW(cudaMemcpyArrayToArray(twin, 4, 0, flat, 8, 1, 40));
  const CUarray own = reinterpret_cast<CUarray>(flat), own_line = reinterpret_cast<CUarray>(line);
  SHOW(cuMemcpyHtoA(own_line, 4, host, 28));
  SHOW(cuMemcpyHtoA(own_line, 4, host, 32));
  SHOW(cuMemcpyHtoA(own_line, 2, host, 4));
  SHOW(cuMemcpyHtoA(own, 0, host, 32));
  SHOW(cuMemcpyHtoA(own, 0, host, 64));
  SHOW(cuMemcpyHtoA(own, 32, host, 32));
  SHOW(cuMemcpyAtoA(own, 0, own_line, 0, 32));
  SHOW(cuMemcpyAtoA(reinterpret_cast<CUarray>(bytes), 0, own_line, 0, 32));
  SHOW(cuMemcpyHtoA(nullptr, 0, host, 32));
  SHOW(driver_copy(flat, 0, 0, 32, 4, 32));
  SHOW(driver_copy(flat, 0, 0, 32, 4, 0));
  SHOW(driver_copy(flat, 0, 0, 32, 4, 16));
  SHOW(driver_copy(flat, 4, 0, 32, 4, 32));
  SHOW(driver_copy(flat, 2, 0, 8, 4, 32));
  SHOW(driver_copy(flat, 0, 0, 6, 4, 32));
  SHOW(driver_copy(box, 0, 0, 32, 4, 32));
  SHOW(driver_copy(nullptr, 0, 0, 32, 4, 32));
  SHOW(copy_3d(box, {}, {8, 4, 2}));
  SHOW(copy_3d(box, {}, {9, 4, 2}, 64));
  SHOW(copy_3d(box, {0, 0, 1}, {8, 4, 2}));
  SHOW(copy_3d(box, {}, {8, 4, 2}, 16));
  SHOW(copy_3d(box, {}, {8, 4, 2}, 32, 3));
  SHOW(copy_3d(box, {}, {8, 4, 2}, 32, 4, kOut));
  SHOW(copy_3d(box, {}, {8, 4, 2}, 0));
  SHOW(copy_3d(flat, {}, {8, 4, 1}));
  SHOW(copy_3d(flat, {}, {8, 4, 0}));
  SHOW(copy_3d(lines, {}, {8, 1, 3}, 32, 1));
  SHOW(copy_3d(lines, {}, {8, 3, 1}));
  SHOW(copy_3d(box, {}, {8, 4, 1}, 32, 4, kWithin, flat));
  SHOW(copy_3d(box, {}, {8, 4, 1}, 0, 4, kWithin, flat));
  SHOW(copy_3d(box, {}, {8, 4, 1}, 0, 4, kIn, flat));
  SHOW(copy_3d(bytes, {}, {8, 4, 1}, 0, 4, kWithin, flat));
  SHOW(cudaMemcpyFromArray(host, twin, 0, 0, 128, kOut));
  show_host(32);
}

cudaResourceDesc over(cudaArray_t array) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

cudaResourceDesc over(cudaMipmappedArray_t levels) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  resource.res.mipmap.mipmap = levels;
  return resource;
}

cudaResourceDesc over(void* start, size_t size, cudaChannelFormatDesc format = kF32) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {start, format, size};
  return resource;
}

cudaResourceDesc over(void* start, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {start, kF32, width, height, pitch};
  return resource;
}

int texture_of(cudaResourceDesc resource, cudaTextureDesc how = {},
               const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  const int result = cudaCreateTextureObject(&texture, &resource, &how, view);
  if (result == 0) cudaDestroyTextureObject(texture);
  return result;
}

int view_of(cudaResourceDesc resource, int format, cudaExtent e, unsigned first_level = 0,
            unsigned last_level = 0, unsigned first_layer = 0, unsigned last_layer = 0) {
  const cudaResourceViewDesc view{cudaResourceViewFormat(format),
                                  e.width,
                                  e.height,
                                  e.depth,
                                  first_level,
                                  last_level,
                                  first_layer,
                                  last_layer};
  return texture_of(resource, {}, &view);
}

int surface_of(cudaResourceDesc resource) {
  cudaSurfaceObject_t surface = 0;
  const int result = cudaCreateSurfaceObject(&surface, &resource);
  if (result == 0) cudaDestroySurfaceObject(surface);
  return result;
}

void show_description(cudaTextureObject_t texture) {
  cudaTextureDesc d{};
  CUDA_TEXTURE_DESC own{};
  cudaGetTextureObjectTextureDesc(&d, texture);
  cuTexObjectGetTextureDesc(&own, texture);
  std::printf(" (%d %d %d, %d %d %d %d %u %d, %g %g %g, %d %d, %#x)", d.addressMode[0],
              d.addressMode[1], d.addressMode[2], d.filterMode, d.readMode, d.sRGB,
              d.normalizedCoords, d.maxAnisotropy, d.mipmapFilterMode, d.mipmapLevelBias,
              d.minMipmapLevelClamp, d.maxMipmapLevelClamp, d.disableTrilinearOptimization,
              d.seamlessCubemap, own.flags);
}

void read_modes() {
  for (const cudaChannelFormatDesc f :
       {kU8, kU32, kF32, cudaChannelFormatDesc{16, 0, 0, 0, kSigned},
        cudaChannelFormatDesc{16, 0, 0, 0, kFloat},
        cudaChannelFormatDesc{8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1},
        cudaChannelFormatDesc{8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1},
        cudaChannelFormatDesc{8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1SRGB}}) {
    for (const cudaResourceDesc resource : {over(array_of(f, {8, 8, 0})), over(memory, 64, f)}) {
      std::printf("modes of %d bits of kind %d:", f.x, f.f);
      for (int modes = 0; modes < 16; ++modes) {
        cudaTextureDesc how{};
        how.filterMode = cudaTextureFilterMode(modes & 1);
        how.readMode = cudaTextureReadMode(modes >> 1 & 1);
        how.sRGB = modes >> 2 & 1;
        how.mipmapFilterMode = cudaTextureFilterMode(modes >> 3);
        cudaTextureObject_t texture = 0;
        const int result = cudaCreateTextureObject(&texture, &resource, &how, nullptr);
        std::printf(" %d", result);
        if (result == 0 && modes % 2 == 0 && modes < 4) show_description(texture);
      }
      std::puts("");
    }
  }
}

void objects() {
  const cudaArray_t flat = array_of(kF32, {8, 4, 0}), writable = array_of(kF32, {8, 4, 0}, 2);
  const cudaArray_t layers = array_of(kF32, {8, 4, 3}, 1);
  const cudaArray_t blocks = array_of({32, 32, 0, 0, kUnsigned}, {8, 4, 0});
  cudaMipmappedArray_t levels = nullptr;
  cudaMallocMipmappedArray(&levels, &kF32, {8, 4, 0}, 3, 2);
  void *pinned, *managed;
  cudaMallocHost(&pinned, 4096), cudaMallocManaged(&managed, 4096);
  SHOW(texture_of(over(cudaArray_t{})));
  SHOW(texture_of(over(cudaMipmappedArray_t{})));
  SHOW(texture_of(over(levels)));
  SHOW(texture_of({cudaResourceType(7)}));
  SHOW(texture_of(over(nullptr, 64)));
  SHOW(texture_of(over(memory, 0)));
  SHOW(texture_of(over(memory, 2)));
  SHOW(texture_of(over(memory, 66)));
  SHOW(texture_of(over(memory, 4097)));
  SHOW(texture_of(over(memory, 8 << 20)));
  SHOW(texture_of(over(memory, size_t{1} << 32)));
  SHOW(texture_of(over(memory + 4, 64)));
  SHOW(texture_of(over(memory + 32, 64)));
  SHOW(texture_of(over(memory + 256, 64)));
  SHOW(texture_of(over(memory + 512, 64)));
  SHOW(texture_of(over(memory, 64, {32, 32, 32, 0, kFloat})));
  alignas(512) static char pageable[512];
  SHOW(texture_of(over(pageable, 64)));
  SHOW(texture_of(over(pinned, 64)));
  SHOW(texture_of(over(managed, 64)));
  SHOW(texture_of(over(memory, 8, 4, 32)));
  SHOW(texture_of(over(memory, 8, 4, 48)));
  SHOW(texture_of(over(memory, 9, 4, 32)));
  SHOW(texture_of(over(memory, 8, 4, 0)));
  SHOW(texture_of(over(memory, 0, 4, 32)));
  SHOW(texture_of(over(memory, 8, 0, 32)));
  SHOW(texture_of(over(memory, 8, 129, 32)));
  SHOW(texture_of(over(memory, 8, 65001, 32)));
  SHOW(texture_of(over(memory, 8, 1, 1 << 21)));
  SHOW(texture_of(over(memory + 32, 8, 4, 32)));
  SHOW(texture_of(over(memory + 256, 8, 4, 32)));
  SHOW(texture_of(over(nullptr, 8, 4, 32)));
  SHOW(texture_of(over(flat), {{cudaTextureAddressMode(4)}}));
  SHOW(texture_of(over(flat),
                  {{cudaAddressModeWrap, cudaAddressModeWrap, cudaTextureAddressMode(4)}}));
  SHOW(texture_of(over(flat), {.filterMode = cudaTextureFilterMode(2)}));
  SHOW(texture_of(over(flat), {.readMode = cudaTextureReadMode(2)}));
  SHOW(texture_of(over(flat), {.mipmapFilterMode = cudaTextureFilterMode(2)}));
  SHOW(texture_of(over(flat), {.maxAnisotropy = 99}));
  SHOW(texture_of(over(flat), {.seamlessCubemap = 1}));
  SHOW(view_of(over(flat), 0x16, {8, 4, 0}));
  SHOW(view_of(over(flat), 0, {8, 4, 0}));
  SHOW(view_of(over(flat), 0, {0, 0, 0}));
  SHOW(view_of(over(flat), 3, {8, 4, 0}));
  SHOW(view_of(over(flat), 1, {8, 4, 0}));
  SHOW(view_of(over(flat), 0x17, {8, 4, 0}));
  SHOW(view_of(over(flat), 0x63, {8, 4, 0}));
  SHOW(view_of(over(flat), 0x16, {4, 4, 0}));
  SHOW(view_of(over(flat), 0x16, {8, 4, 1}));
  SHOW(view_of(over(flat), 0x16, {8, 4, 0}, 0, 1));
  SHOW(view_of(over(flat), 0x16, {8, 4, 0}, 0, 0, 0, 1));
  SHOW(view_of(over(flat), 0x19, {32, 16, 0}));
  SHOW(view_of(over(blocks), 0x19, {32, 16, 0}));
  SHOW(view_of(over(blocks), 0x19, {8, 4, 0}));
  SHOW(view_of(over(blocks), 0x1a, {32, 16, 0}));
  SHOW(view_of(over(levels), 0x16, {8, 4, 0}, 1, 2));
  SHOW(view_of(over(levels), 0x16, {8, 4, 0}, 1, 3));
  SHOW(view_of(over(levels), 0x16, {8, 4, 0}, 2, 1));
  SHOW(view_of(over(layers), 0x16, {8, 4, 3}, 0, 0, 1, 2));
  SHOW(view_of(over(layers), 0x16, {8, 4, 3}, 0, 0, 1, 3));
  SHOW(view_of(over(layers), 0x16, {8, 4, 3}, 0, 0, 2, 1));
  SHOW(view_of(over(memory, 64), 0x16, {16, 0, 0}));
  SHOW(surface_of(over(flat)));
  SHOW(surface_of(over(writable)));
  SHOW(surface_of(over(cudaArray_t{})));
  SHOW(surface_of(over(levels)));
  SHOW(surface_of(over(memory, 64)));
  SHOW(surface_of(over(memory, 8, 4, 32)));

  cudaResourceDesc resource = over(writable);
  cudaResourceViewDesc view{};
  cudaTextureDesc how{{cudaAddressModeMirror, cudaAddressModeBorder}, cudaFilterModeLinear};
  how.maxAnisotropy = 99, how.mipmapLevelBias = 0.3f;
  how.minMipmapLevelClamp = 1.3f, how.maxMipmapLevelClamp = 99, how.sRGB = 5;
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
  SHOW(cudaCreateTextureObject(nullptr, &resource, &how, nullptr));
  SHOW(cudaCreateTextureObject(&texture, nullptr, &how, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  SHOW(cudaCreateSurfaceObject(&surface, &resource));
  show_description(texture), std::puts("");
  resource = {};
  SHOW(cudaGetTextureObjectResourceDesc(&resource, texture));
  SHOW(resource.res.array.array == writable);
  SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, surface));
  SHOW(cudaDestroyTextureObject(texture));
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroyTextureObject(0));
  SHOW(cudaDestroySurfaceObject(0));
  SHOW(cuTexObjectDestroy(0));
  SHOW(cuSurfObjectDestroy(0));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, 0));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, 0));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, texture));
  SHOW(cudaDestroyTextureObject(texture));
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroyTextureObject(12345));
  cudaArray_t level = nullptr;
  cudaGetMipmappedArrayLevel(&level, levels, 1);
  SHOW(surface_of(over(level)));
  SHOW(texture_of(over(level)));
  SHOW(cudaFreeArray(level));
  SHOW(cudaFreeArray(flat));
}

void limits() {
  for (int attribute = 21; attribute < 78; ++attribute) {
    if ((attribute > 30 && attribute < 42) || attribute == 44 || attribute == 50 ||
        attribute == 75 || attribute == 76)
      continue;
    int value = 0;
    cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0);
    std::printf("attribute %d: %d\n", attribute, value);
  }
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  cudaMalloc(&memory, 4096);
  limits();
  formats();
  shapes();
  levels();
  copies();
  read_modes();
  objects();
}
