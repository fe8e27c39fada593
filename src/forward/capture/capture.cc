#include "forward/capture/capture.h"

#include <fmt/core.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "error/error.h"

namespace wg::forward {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr size_t kSizesInShape = 9;

[[noreturn]] void refuse_damaged(const std::string& path, std::string_view how) {
  throw InputError(fmt::format(
      "{} is a damaged capture: {}.\n  Copy it again, as a binary file, or make it again.", path,
      how));
}

std::string read_some(std::istream& file, size_t most) {
  std::string bytes(most, '\0');
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(most)).gcount());
  return bytes;
}

// It grows with what comes out, and not with what the frame claims.
wire::Bytes unpack(std::istream& file, const std::string& path) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  wire::Bytes all;
  wire::Bytes part(ZSTD_DStreamOutSize());
  for (bool is_first = true;; is_first = false) {
    const std::string packed = read_some(file, ZSTD_DStreamInSize());
    if (packed.empty()) refuse_damaged(path, "it is cut short");
    if (is_first) {
      const uint64_t claimed = ZSTD_getFrameContentSize(packed.data(), packed.size());
      if (claimed > Capture::kMostBytes) refuse_damaged(path, "it has no size, or too large a one");
    }
    for (ZSTD_inBuffer in{packed.data(), packed.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{part.data(), part.size(), 0};
      const size_t left = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(left) != 0 || all.size() + out.pos > Capture::kMostBytes) {
        refuse_damaged(path, "its contents do not unpack to what was saved");
      }
      all.insert(all.end(), part.begin(), part.begin() + static_cast<int64_t>(out.pos));
      if (left != 0) continue;
      if (in.pos != in.size || file.peek() != EOF) refuse_damaged(path, "it goes on past its end");
      return all;
    }
  }
}

bool is_sound(const Capture::Object& object) {
  const uint64_t end = object.address + object.size;
  uint64_t next = object.address;
  for (const Capture::Piece& piece : object.pieces) {
    if (piece.address < next || piece.address > end || piece.before.size() > end - piece.address ||
        (!piece.after.empty() && piece.after.size() != piece.before.size())) {
      return false;
    }
    next = piece.address + piece.before.size();
    if ((piece.address != object.address && piece.address % kPageBytes != 0) ||
        (next != end && next % kPageBytes != 0)) {
      return false;
    }
  }
  return end > object.address;
}

}  // namespace

bool is_capture(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::ifstream file(path, std::ios::binary);
  return path.ends_with(Capture::kExtension) ||
         read_some(file, Capture::kMagic.size()) == Capture::kMagic;
}

Capture read_capture(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read {}: {}.", path, std::strerror(errno)));
  if (read_some(file, Capture::kMagic.size()) != Capture::kMagic) {
    refuse_damaged(path, "it does not start as one does");
  }
  uint32_t version = 0;
  if (!file.read(reinterpret_cast<char*>(&version), sizeof version)) {
    refuse_damaged(path, "it is cut short");
  }
  if (version != Capture::kVersion) {
    throw InputError(
        fmt::format("{} is a capture of version {}, and this Warpglass reads version {}.\n  Open "
                    "it with the Warpglass that made it.",
                    path, version, Capture::kVersion));
  }
  Capture capture;
  try {
    capture = wire::Decoder(unpack(file, path)).read<Capture>();
  } catch (const wire::Malformed&) {
    refuse_damaged(path, "its contents are cut short");
  }
  if (capture.units.empty() || capture.launch.sizes.size() != kSizesInShape) {
    refuse_damaged(path, "it holds no launch");
  }
  for (const Capture::Object& object : capture.objects) {
    if (!is_sound(object)) refuse_damaged(path, "a piece of memory lies outside its allocation");
  }
  return capture;
}

std::string file_of(const Capture& capture) {
  wire::Bytes plain;
  wire::encode(capture, plain);
  if (plain.size() > Capture::kMostBytes) {
    throw InputError(fmt::format("it would hold {} MiB, and the limit is {} MiB",
                                 plain.size() >> 20, Capture::kMostBytes >> 20));
  }
  std::string file(Capture::kMagic);
  file.append(reinterpret_cast<const char*>(&Capture::kVersion), sizeof Capture::kVersion);
  const size_t start = file.size();
  file.resize(start + ZSTD_compressBound(plain.size()));
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t size = ZSTD_compress2(context.get(), file.data() + start, file.size() - start,
                                     plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw InputError(ZSTD_getErrorName(size));
  file.resize(start + size);
  return file;
}

}  // namespace wg::forward
