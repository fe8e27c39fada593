#include "client/textures/formats.h"

#include <cstring>
#include <vector>

#include "client/refusals.h"
#include "wire/refusal.h"

namespace wg::client {
namespace {

using ir::Encoding;
using ir::Packing;
using wire::require;

constexpr uint8_t kChannelCounts[] = {1, 2, 4};

struct Plain {
  CUarray_format code;
  cudaChannelFormatKind kind;
  Encoding encoding;
  uint8_t bytes;
};

// In the order of CUresourceViewFormat.
constexpr Plain kNumbers[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, Encoding::Unsigned, 1},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, Encoding::Signed, 1},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, Encoding::Unsigned, 2},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, Encoding::Signed, 2},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, Encoding::Unsigned, 4},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, Encoding::Signed, 4},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, Encoding::Float, 2},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, Encoding::Float, 4},
};

// The code and the kind after each of these are for two channels, and the next for four.
constexpr Plain kFractions[] = {
    {CU_AD_FORMAT_UNORM_INT8X1, cudaChannelFormatKindUnsignedNormalized8X1,
     Encoding::UnsignedNormal, 1},
    {CU_AD_FORMAT_UNORM_INT16X1, cudaChannelFormatKindUnsignedNormalized16X1,
     Encoding::UnsignedNormal, 2},
    {CU_AD_FORMAT_SNORM_INT8X1, cudaChannelFormatKindSignedNormalized8X1, Encoding::SignedNormal,
     1},
    {CU_AD_FORMAT_SNORM_INT16X1, cudaChannelFormatKindSignedNormalized16X1, Encoding::SignedNormal,
     2},
};

// In the order of both the codes and the kinds.
constexpr ir::TexelFormat kBlocks[] = {
    {Encoding::UnsignedNormal, Packing::Bc1, 4, 1}, {Encoding::Srgb, Packing::Bc1, 4, 1},
    {Encoding::UnsignedNormal, Packing::Bc2, 4, 1}, {Encoding::Srgb, Packing::Bc2, 4, 1},
    {Encoding::UnsignedNormal, Packing::Bc3, 4, 1}, {Encoding::Srgb, Packing::Bc3, 4, 1},
    {Encoding::UnsignedNormal, Packing::Bc4, 1, 1}, {Encoding::SignedNormal, Packing::Bc4, 1, 1},
    {Encoding::UnsignedNormal, Packing::Bc5, 2, 1}, {Encoding::SignedNormal, Packing::Bc5, 2, 1},
};

ArrayFormat make(int code, int kind, ir::TexelFormat texel) {
  const auto bits = [&](int channel) {
    return channel < texel.channels ? 8 * texel.channel_bytes : 0;
  };
  return {{bits(0), bits(1), bits(2), bits(3), static_cast<cudaChannelFormatKind>(kind)},
          static_cast<CUarray_format>(code),
          texel.channels,
          texel};
}

std::vector<ArrayFormat> list_formats() {
  std::vector<ArrayFormat> all;
  for (const auto& [code, kind, encoding, bytes] : kNumbers) {
    for (const uint8_t channels : kChannelCounts) {
      all.push_back(make(code, kind, {encoding, Packing::None, channels, bytes}));
    }
  }
  for (const auto& [code, kind, encoding, bytes] : kFractions) {
    for (const uint8_t channels : kChannelCounts) {
      all.push_back(make(code + channels / 2, kind + channels / 2,
                         {encoding, Packing::None, channels, bytes}));
    }
  }
  for (int i = 0; const ir::TexelFormat& texel : kBlocks) {
    all.push_back(
        make(CU_AD_FORMAT_BC1_UNORM + i, cudaChannelFormatKindUnsignedBlockCompressed1 + i, texel));
    ++i;
  }
  all.push_back({{10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102},
                 CU_AD_FORMAT_UNORM_INT_101010_2,
                 4,
                 {Encoding::UnsignedNormal, Packing::Rgb10A2, 4, 2}});
  return all;
}

const std::vector<ArrayFormat>& formats() {
  static const auto* const all = new auto(list_formats());
  return *all;
}

[[noreturn]] void refuse_blocks() { refuse("the BC6H or BC7 format"); }
[[noreturn]] void refuse_video() { refuse("an array in a video format, such as NV12,"); }

}  // namespace

ArrayFormat format_of(const cudaChannelFormatDesc* described) {
  require(described != nullptr, "the channel format is null");
  for (const ArrayFormat& format : formats()) {
    if (std::memcmp(&format.described, described, sizeof *described) == 0) return format;
  }
  const auto [x, y, z, w, kind] = *described;
  if (kind == cudaChannelFormatKindNV12) refuse_video();
  const bool is_bc6h = kind == cudaChannelFormatKindUnsignedBlockCompressed6H ||
                       kind == cudaChannelFormatKindSignedBlockCompressed6H;
  const bool is_bc7 = kind == cudaChannelFormatKindUnsignedBlockCompressed7 ||
                      kind == cudaChannelFormatKindUnsignedBlockCompressed7SRGB;
  if (is_bc6h || is_bc7) refuse_blocks();
  wire::reject(cudaErrorInvalidChannelDescriptor, "there is no format of kind ",
               static_cast<int>(kind), " with channels of ", x, ", ", y, ", ", z, " and ", w,
               " bits; most have 1, 2 or 4 channels of the same size");
}

ArrayFormat format_of(CUarray_format code, unsigned channels) {
  for (const ArrayFormat& format : formats()) {
    if (format.code == code && format.channels == channels) return format;
  }
  if (code >= CU_AD_FORMAT_BC6H_UF16 && code <= CU_AD_FORMAT_BC7_UNORM_SRGB) refuse_blocks();
  if (code >= CU_AD_FORMAT_P010 && code < CU_AD_FORMAT_UNORM_INT8X1) refuse_video();
  wire::reject(cudaErrorInvalidValue, "there is no format ", static_cast<int>(code), " with ",
               channels, " channels");
}

ArrayFormat format_of(CUresourceViewFormat view) {
  require(view > CU_RES_VIEW_FORMAT_NONE && view <= CU_RES_VIEW_FORMAT_UNSIGNED_BC7,
          "there is no view format ", static_cast<int>(view));
  if (view >= CU_RES_VIEW_FORMAT_UNSIGNED_BC6H) refuse_blocks();
  if (view < CU_RES_VIEW_FORMAT_UNSIGNED_BC1) return formats()[view - CU_RES_VIEW_FORMAT_UINT_1X8];
  // Views have no sRGB formats of their own.
  const int step = view - CU_RES_VIEW_FORMAT_UNSIGNED_BC1;
  const int block = step <= 3 ? 2 * step : step + 3;
  return format_of(static_cast<CUarray_format>(CU_AD_FORMAT_BC1_UNORM + block),
                   kBlocks[block].channels);
}

}  // namespace wg::client
