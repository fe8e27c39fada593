// The driver's calls that make tensor maps.
#include <cstring>

#include "client/driver/driver_call.h"

using namespace wg;
using namespace wg::client;

namespace {

constexpr uint32_t kMostDimensions = 5;

template <typename T>
std::vector<T> list_of(const char* name, const T* values, size_t count) {
  require(values != nullptr || count == 0, "", name, " is null");
  return {values, values + count};
}

void check_place(const CUtensorMap* map) {
  require(map != nullptr && number_of(map) % 64 == 0, "tensorMap is null, or no multiple of 64");
}

// The calls take a map that is less aligned than CUDA 13's type for it.
void store(void* map, const wire::Bytes& bytes) {
  std::memcpy(map, bytes.data(), std::min(bytes.size(), sizeof(CUtensorMap)));
}

// All but the box.
wire::EncodeTensorMap request_for(void* address, wire::TensorFormat format, uint32_t rank,
                                  uint32_t least_rank, const cuuint64_t* sizes,
                                  const cuuint64_t* strides, const cuuint32_t* steps) {
  require(rank >= least_rank && rank <= kMostDimensions, "tensorRank is ", rank,
          "; it must be from ", least_rank, " to 5");
  return {.address = number_of(address),
          .format = format,
          .sizes = list_of("globalDim", sizes, rank),
          .strides = list_of("globalStrides", strides, rank - 1),
          .steps = list_of("elementStrides", steps, rank)};
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driver_call([&] {
    check_place(map);
    wire::EncodeTensorMap request = request_for(
        address, {type, interleave, swizzle, promotion, fill}, rank, 1, sizes, strides, steps);
    request.box = list_of("boxDim", box, rank);
    store(map, session().call(request));
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                 void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                 const int* lower, const int* upper, cuuint32_t channels,
                                 cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driver_call([&] {
    check_place(map);
    wire::EncodeTensorMap request = request_for(
        address, {type, interleave, swizzle, promotion, fill}, rank, 3, sizes, strides, steps);
    request.box = {channels, pixels};
    request.lower_corner = list_of("pixelBoxLowerCorner", lower, rank - 2);
    request.upper_corner = list_of("pixelBoxUpperCorner", upper, rank - 2);
    store(map, session().call(request));
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return driver_call([&] {
    check_place(map);
    const auto* old = reinterpret_cast<const std::byte*>(map);
    store(map, session().call(wire::MoveTensorMap{{old, old + sizeof(*map)}, number_of(address)}));
  });
}
