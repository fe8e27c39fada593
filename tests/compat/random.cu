// Calls of cuRAND's host API.
#include <cmath>
#include <cstdint>

#include "../harness/scenarios.h"

using Generator = struct Opaque*;
enum { kNotInitialized = 101, kTypeError = 103, kOddLength = 105 };
enum { kXorwow = 101, kPhilox = 161, kSobol = 201 };

extern "C" {
int curandCreateGenerator(Generator*, int), curandCreateGeneratorHost(Generator*, int),
    curandDestroyGenerator(Generator), curandSetStream(Generator, cudaStream_t),
    curandSetPseudoRandomGeneratorSeed(Generator, uint64_t),
    curandGenerateUniform(Generator, float*, size_t),
    curandGenerateNormalDouble(Generator, double*, size_t, double, double);
}

Generator seeded(int type, decltype(curandCreateGenerator) create = curandCreateGenerator) {
  Generator made;
  expect(!create(&made, type) && !curandSetPseudoRandomGeneratorSeed(made, 1234));
  return made;
}

// An H100 prints the same.
SCENARIO(sequences) {
  float* numbers = unwritten<float>(5000);
  for (const int type : {kXorwow, kPhilox}) {
    const Generator generator = seeded(type);
    for (int round = 0; round < 2; ++round) {
      expect(!curandGenerateUniform(generator, numbers, 5000));
      printf("%.6f %.6f\n", download(numbers, 1)[0], download(numbers + 4999, 1)[0]);
    }
    expect(!curandDestroyGenerator(generator));
  }
}

SCENARIO(on_the_host) {
  double *on_device = unwritten<double>(10), on_host[10];
  expect(!curandGenerateNormalDouble(seeded(kXorwow), on_device, 10, 100, 1));
  expect(
      !curandGenerateNormalDouble(seeded(kXorwow, curandCreateGeneratorHost), on_host, 10, 100, 1));
  for (int i = 0; i < 10; ++i)
    expect(fabs(download(on_device, 10)[i] - on_host[i]) < 1e-9 && fabs(on_host[i] - 100) < 5);
}

SCENARIO(bad_arguments) {
  Generator generator;
  expect(!curandCreateGenerator(&generator, kSobol));
  expect(curandSetPseudoRandomGeneratorSeed(generator, 1) == kTypeError);
  expect(curandGenerateNormalDouble(seeded(kXorwow), unwritten<double>(3), 3, 0, 1) == kOddLength);
  expect(curandGenerateUniform(nullptr, nullptr, 1) == kNotInitialized);
}

SCENARIO(short_buffer) {
  curandGenerateUniform(seeded(kXorwow), unwritten<float>(9), 10);  // generate
}

__global__ void take(const float* numbers, float* kept) { *kept = *numbers; }

SCENARIO(two_streams) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const Generator generator = seeded(kXorwow);
  float *numbers = filled<float>(10, 0), *kept = unwritten<float>(1);
  cudaDeviceSynchronize();
  curandSetStream(generator, stream);
  take<<<1, 1>>>(numbers, kept);
  curandGenerateUniform(generator, numbers, 10);
}

SCENARIO(captured) {
  const Generator generator = seeded(kXorwow);
  float* numbers = unwritten<float>(10);
  cudaGraph_t graph;
  curandSetStream(generator, cudaStreamPerThread);
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  curandGenerateUniform(generator, numbers, 10);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
}
