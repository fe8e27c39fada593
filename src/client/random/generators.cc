// cuRAND's host API. A generator for the device is one for the host, whose numbers are then copied
// in the generator's stream.
#include <memory>
#include <mutex>
#include <set>

#include "client/api_call.h"
#include "client/random/host_copy.h"
#include "client/refusals.h"

using namespace wg;
using namespace wg::client;

namespace {

// Those values of curandStatus_t that are ours to give.
using Status = int;
constexpr Status kSuccess = 0;
constexpr Status kNotInitialized = 101;
constexpr Status kAllocationFailed = 102;
constexpr Status kLaunchFailure = 201;

struct Generator {
  void* on_host = nullptr;
  bool is_for_device = false;
  cudaStream_t stream = nullptr;
};

struct Generators {
  std::mutex mutex;
  std::set<const Generator*> live;
};

Generators& known() {
  static auto* const instance = new Generators;
  return *instance;
}

Generator& live(Generator* generator) {
  const std::lock_guard lock(known().mutex);
  require(known().live.contains(generator), cudaErrorInitializationError,
          "the generator is not from curandCreateGenerator, or has been destroyed");
  return *generator;
}

// One of the program's calls.
class Call {
 public:
  // The runtime's last error is left alone.
  template <class Body>
  static Status run(Body body) {
    Call call;
    const cudaError_t before = last_error;
    const cudaError_t error = api_call([&] { body(call); });
    last_error = before;
    if (error == cudaSuccess || call.status_ != kSuccess) return call.status_;
    if (error == cudaErrorInitializationError) return kNotInitialized;
    return error == cudaErrorMemoryAllocation ? kAllocationFailed : kLaunchFailure;
  }

  template <class... Arguments>
  void pass_on(const char* name, Arguments... arguments) {
    status_ =
        reinterpret_cast<Status (*)(Arguments...)>(random::function_of_copy(name))(arguments...);
    require(status_ == kSuccess, "cuRAND gives the status ", status_);
  }

 private:
  Status status_ = kSuccess;
};

Status create(Generator** made, int type, bool is_for_device) {
  return Call::run([&](Call& call) {
    require(made != nullptr, cudaErrorInitializationError, "the pointer for the generator is null");
    Generator generator{.is_for_device = is_for_device};
    call.pass_on("curandCreateGeneratorHost", &generator.on_host, type);
    const std::lock_guard lock(known().mutex);
    known().live.insert(*made = new Generator(generator));
  });
}

template <class... Values>
Status set(const char* name, Generator* generator, Values... values) {
  return Call::run([&](Call& call) { call.pass_on(name, live(generator).on_host, values...); });
}

template <class T, class... Shape>
Status generate(const char* name, Generator* generator, T* output, size_t count, Shape... shape) {
  return Call::run([&](Call& call) {
    const auto [on_host, is_for_device, stream] = live(generator);
    if (!is_for_device) return call.pass_on(name, on_host, output, count, shape...);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    wire::require_no(cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone) client::refuse("capturing a call of cuRAND");
    const auto numbers = std::make_unique_for_overwrite<T[]>(count);
    call.pass_on(name, on_host, numbers.get(), count, shape...);
    wire::require_no(
        cudaMemcpyAsync(output, numbers.get(), count * sizeof(T), cudaMemcpyHostToDevice, stream));
  });
}

}  // namespace

#define WG_PLAIN(Name, T)                                              \
  Status curand##Name(Generator* generator, T* output, size_t count) { \
    return generate("curand" #Name, generator, output, count);         \
  }
#define WG_NORMAL(Name, T)                                                                  \
  Status curand##Name(Generator* generator, T* output, size_t count, T mean, T deviation) { \
    return generate("curand" #Name, generator, output, count, mean, deviation);             \
  }
#define WG_SETTING(Name, T)                            \
  Status curand##Name(Generator* generator, T value) { \
    return set("curand" #Name, generator, value);      \
  }

extern "C" {

Status curandCreateGenerator(Generator** made, int type) { return create(made, type, true); }
Status curandCreateGeneratorHost(Generator** made, int type) { return create(made, type, false); }

Status curandDestroyGenerator(Generator* generator) {
  return Call::run([&](Call& call) {
    call.pass_on("curandDestroyGenerator", live(generator).on_host);
    const std::lock_guard lock(known().mutex);
    known().live.erase(generator);
    delete generator;
  });
}

Status curandSetStream(Generator* generator, cudaStream_t stream) {
  return Call::run([&](Call&) { live(generator).stream = stream; });
}

Status curandGenerateSeeds(Generator* generator) { return set("curandGenerateSeeds", generator); }

WG_SETTING(SetPseudoRandomGeneratorSeed, uint64_t)
WG_SETTING(SetGeneratorOffset, uint64_t)
WG_SETTING(SetGeneratorOrdering, int)
WG_SETTING(SetQuasiRandomGeneratorDimensions, unsigned)

WG_PLAIN(Generate, uint32_t)
WG_PLAIN(GenerateLongLong, uint64_t)
WG_PLAIN(GenerateUniform, float)
WG_PLAIN(GenerateUniformDouble, double)
WG_NORMAL(GenerateNormal, float)
WG_NORMAL(GenerateNormalDouble, double)
WG_NORMAL(GenerateLogNormal, float)
WG_NORMAL(GenerateLogNormalDouble, double)

Status curandGeneratePoisson(Generator* generator, uint32_t* output, size_t count, double mean) {
  return generate("curandGeneratePoisson", generator, output, count, mean);
}

}  // extern "C"
