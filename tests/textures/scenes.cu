// Programs with textures and surfaces: correct ones that check their results, and faulty ones.
#include <cuda.h>

#include <numeric>

#include "../harness/scenarios.h"

constexpr int kWidth = 32;
constexpr int kHeight = 4;
constexpr int kCount = kWidth * kHeight;
constexpr int kRow = kWidth * sizeof(float);

#define OK(call) expect((call) == 0)

std::vector<float> ramp(int count = kCount) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

cudaResourceDesc over(cudaArray_t array) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

cudaResourceDesc over(float* start, int count) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {start, cudaCreateChannelDesc<float>(), count * sizeof(float)};
  return resource;
}

cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc how = {}) {
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));  // creation
  return texture;
}

// Its first rows count from 0. It has a texture and a surface.
struct Picture {
  explicit Picture(int rows = kHeight, cudaTextureFilterMode filter = cudaFilterModePoint) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    OK(cudaMallocArray(&array, &format, kWidth, kHeight, cudaArraySurfaceLoadStore));  // array
    OK(cudaMemcpy2DToArray(array, 0, 0, ramp().data(), kRow, kRow, rows, cudaMemcpyHostToDevice));
    const cudaResourceDesc resource = over(array);
    texture = texture_of(resource, {.filterMode = filter});
    OK(cudaCreateSurfaceObject(&surface, &resource));
  }
  ~Picture() { cudaFreeArray(array); }  // destructor

  std::vector<float> texels() const {
    std::vector<float> all(kCount);
    OK(cudaMemcpy2DFromArray(all.data(), kRow, array, 0, 0, kRow, kHeight, cudaMemcpyDeviceToHost));
    return all;
  }

  cudaArray_t array = nullptr;
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
};

__global__ void sample(cudaTextureObject_t texture, float* out, float shift = 0) {
  const float x = threadIdx.x + 0.5f;
  const float y = blockIdx.x + 0.5f + shift;
  const float value = tex2D<float>(texture, x, y);                 // sample
  if (value >= 0) out[blockIdx.x * kWidth + threadIdx.x] = value;  // branch
}

__global__ void fetch(cudaTextureObject_t texture, float* out, int shift = 0) {
  const int i = threadIdx.x;
  out[i] = tex1Dfetch<float>(texture, i + shift) + 1;  // fetch
}

__global__ void paint(cudaSurfaceObject_t surface, int bytes = 4, int rows = 1) {
  const int y = blockIdx.x * rows;
  surf2Dwrite(float(threadIdx.x + blockIdx.x), surface, threadIdx.x * bytes, y);  // paint
}

__global__ void double_up(cudaSurfaceObject_t surface) {
  const int x = threadIdx.x * 4;
  const float old = surf2Dread<float>(surface, x, blockIdx.x);
  surf2Dwrite(2 * old, surface, x, blockIdx.x);  // double_up
  surf2Dwrite(old, surface, x + kRow, blockIdx.x, cudaBoundaryModeZero);
}

SCENARIO(samples) {
  const Picture picture(kHeight, cudaFilterModeLinear);
  float* out = unwritten<float>(kCount);
  sample<<<kHeight - 1, kWidth>>>(picture.texture, out, 0.25f);
  expect(download(out, kCount - kWidth)[37] == 37 + kWidth / 4);
}

SCENARIO(surfaces) {
  const Picture picture;
  double_up<<<kHeight, kWidth>>>(picture.surface);
  expect(picture.texels()[37] == 74);
  paint<<<kHeight, kWidth>>>(picture.surface);
  float* out = unwritten<float>(kCount);
  sample<<<kHeight, kWidth>>>(picture.texture, out);
  expect(download(out, kCount)[37] == 6);
}

// The filter gives the unwritten row no weight.
SCENARIO(beside_unwritten) {
  const Picture picture(2, cudaFilterModeLinear);
  sample<<<2, kWidth>>>(picture.texture, unwritten<float>(kCount));
}

SCENARIO(in_place) {
  float* values = upload(ramp());
  fetch<<<1, kCount>>>(texture_of(over(values, kCount)), values);
  expect(download(values, kCount)[37] == 38);
}

SCENARIO(border_of_buffer) {
  float* out = unwritten<float>(kCount);
  const cudaTextureDesc how{{cudaAddressModeBorder}};
  fetch<<<1, kCount>>>(texture_of(over(upload(ramp()), kCount), how), out, 1);
  expect(download(out, kCount).back() == 1);
}

SCENARIO(destroyed_after_launch) {
  const Picture picture;
  float* out = unwritten<float>(kCount);
  for (int i = 0; i < 50; ++i) sample<<<kHeight, kWidth>>>(picture.texture, out);
  OK(cudaDestroyTextureObject(picture.texture));
  expect(download(out, kCount) == ramp());
}

__global__ void first_channel(cudaTextureObject_t texture, float* out) {
  if (const float x = tex1Dfetch<float2>(texture, 0).x; x > 0) *out = x;
}

SCENARIO(other_channel_unwritten) {
  float* pair = unwritten<float>(2);
  cudaMemset(pair, 1, sizeof(float));
  cudaResourceDesc resource = over(pair, 2);
  resource.res.linear.desc = cudaCreateChannelDesc<float2>();
  first_channel<<<1, 1>>>(texture_of(resource), unwritten<float>(1));
}

__global__ void each_its_own(const cudaTextureObject_t* textures, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(textures[threadIdx.x % 2], 1);
}

SCENARIO(texture_for_each_lane) {
  const std::vector textures{texture_of(over(filled(2, 3.f), 2)),
                             texture_of(over(filled(2, 5.f), 2))};
  float* out = unwritten<float>(4);
  each_its_own<<<1, 4>>>(upload(textures), out);
  expect(download(out, 4) == std::vector<float>{3, 5, 3, 5});
}

SCENARIO(graphs) {
  const Picture from, to(0);
  float* out = unwritten<float>(kCount);
  cudaStream_t stream;
  cudaGraph_t graph;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMemcpy2DFromArrayAsync(out, kRow, to.array, 0, 0, kRow, kHeight, cudaMemcpyDefault,
                                stream));
  OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphNode_t first, last;
  size_t count = 1;
  OK(cudaGraphGetNodes(graph, &last, &count));
  const cudaMemcpy3DParms copy{.srcArray = from.array,
                               .dstArray = to.array,
                               .extent = {kWidth, kHeight, 1},
                               .kind = cudaMemcpyDefault};
  OK(cudaGraphAddMemcpyNode(&first, graph, nullptr, 0, &copy));
  OK(cudaGraphAddDependencies(graph, &first, &last, nullptr, 1));
  CUDA_MEMCPY3D shown;
  OK(cuGraphMemcpyNodeGetParams(first, &shown));
  expect(shown.WidthInBytes == kRow && shown.dstArray == CUarray(to.array));
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  expect(download(out, kCount) == ramp());
}

SCENARIO(batch) {
  const Picture picture;
  float* out = filled(8, 0.f);
  cudaMemcpy3DBatchOp copy{.extent = {2, 2, 1}, .srcAccessOrder = cudaMemcpySrcAccessOrderStream};
  copy.src.type = cudaMemcpyOperandTypeArray;
  copy.src.op.array = {picture.array, {3, 1, 0}};
  copy.dst.type = cudaMemcpyOperandTypePointer;
  copy.dst.op.ptr = {out, 4};
  OK(cudaMemcpy3DBatchAsync(1, &copy, 0, cudaStreamPerThread));
  expect(download(out, 8) == std::vector<float>{35, 36, 0, 0, 67, 68, 0, 0});
}

SCENARIO(past_surface) { paint<<<kHeight + 1, kWidth>>>(Picture().surface); }
SCENARIO(counts_texels) { paint<<<1, 2>>>(Picture().surface, 1); }
SCENARIO(one_row) { paint<<<2, kWidth>>>(Picture().surface, 4, 0); }
SCENARIO(texture_as_surface) { paint<<<1, 1>>>(Picture().texture); }
SCENARIO(no_texture) { sample<<<1, 1>>>(0, unwritten<float>(1)); }

SCENARIO(integers_as_floats) {
  cudaResourceDesc resource = over(upload(ramp()), kCount);
  resource.res.linear.desc = cudaCreateChannelDesc<unsigned char>();
  fetch<<<1, kCount>>>(texture_of(resource), unwritten<float>(kCount));
}

__global__ void fetch_byte(cudaTextureObject_t texture, int* out) {
  *out = tex1Dfetch<unsigned char>(texture, 0);  // fetch_byte
}

SCENARIO(floats_as_integers) {
  cudaResourceDesc resource = over(upload(ramp()), kCount);
  resource.res.linear.desc = cudaCreateChannelDesc<unsigned char>();
  fetch_byte<<<1, 1>>>(texture_of(resource), unwritten<int>(1));
  fetch_byte<<<1, 1>>>(texture_of(resource, {.readMode = cudaReadModeNormalizedFloat}),
                       unwritten<int>(1));
}

SCENARIO(array_not_for_surfaces) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  OK(cudaMallocArray(&array, &format, kWidth, kHeight));
  const cudaResourceDesc resource = over(array);
  cudaSurfaceObject_t surface;
  OK(cudaCreateSurfaceObject(&surface, &resource));  // plain_array
  cudaFreeArray(array);
}

SCENARIO(past_buffer) {
  fetch<<<1, kCount>>>(texture_of(over(upload(ramp()), kCount)), unwritten<float>(kCount), 2);
}

SCENARIO(destroyed) {
  const Picture picture;
  cudaDestroyTextureObject(picture.texture);  // destruction
  sample<<<1, 1>>>(picture.texture, unwritten<float>(1));
}

SCENARIO(freed_array) {
  const cudaTextureObject_t texture = Picture().texture;
  sample<<<1, 1>>>(texture, unwritten<float>(1));
}

SCENARIO(copies_freed_array) {
  const cudaArray_t array = Picture().array;
  cudaMemcpy2DToArray(array, 0, 0, ramp().data(), kRow, kRow, 1, cudaMemcpyDefault);  // late_copy
}

SCENARIO(frees_as_pointer) {
  const Picture picture;
  cudaFree(picture.array);  // wrong_free
}

SCENARIO(leaks) { new Picture; }

SCENARIO(unwritten_row) {
  const Picture picture(2, cudaFilterModeLinear);
  sample<<<2, kWidth>>>(picture.texture, unwritten<float>(kCount), 0.25f);
}

SCENARIO(unwritten_passed_on) {
  const Picture picture(0);
  double_up<<<1, kWidth>>>(picture.surface);
  sample<<<1, kWidth>>>(picture.texture, unwritten<float>(kCount));
}

__global__ void look_up(cudaTextureObject_t texture, const int* index, float* out) {
  *out = tex2D<float>(texture, *index, 0);  // look_up
}

SCENARIO(unwritten_coordinate) {
  look_up<<<1, 1>>>(Picture().texture, unwritten<int>(1), unwritten<float>(1));
}

SCENARIO(two_streams) {
  const Picture picture;
  cudaStream_t one, other;
  cudaStreamCreate(&one), cudaStreamCreate(&other);
  float* out = unwritten<float>(kCount);
  paint<<<kHeight, kWidth, 0, one>>>(picture.surface);
  cudaDestroySurfaceObject(picture.surface);
  sample<<<kHeight, kWidth, 0, other>>>(picture.texture, out);
}

__global__ void write_then_fetch(cudaTextureObject_t texture, float* values, float* out) {
  values[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);  // stale
}

SCENARIO(stale) {
  float* values = upload(ramp());
  write_then_fetch<<<1, kWidth>>>(texture_of(over(values, kCount)), values,
                                  unwritten<float>(kWidth));
}

SCENARIO(fetches_neighbour) {
  float* values = upload(ramp());
  fetch<<<1, kCount - 1>>>(texture_of(over(values, kCount)), values, 1);
}
