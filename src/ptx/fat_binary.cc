#include "ptx/fat_binary.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "ptx/bytes.h"
#include "ptx/unit_index.h"

namespace wg::ptx {
namespace {

constexpr uint32_t kMagic = 0xBA55ED50;

struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

enum class Kind : uint16_t { Ptx = 1, Cubin = 2 };

struct EntryHeader {
  Kind kind;
  uint16_t unknown1;
  uint32_t header_bytes;
  uint64_t payload_bytes;  // With padding.
  uint32_t packed_bytes;
  uint32_t unknown2;
  uint16_t minor_version;
  uint16_t major_version;
  uint32_t architecture;
  uint32_t name_offset;
  uint32_t name_bytes;
  uint64_t flags;
  uint64_t unknown3;
  uint64_t unpacked_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr uint64_t kHasDebugInfo = 0x2;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kArchitectureSpecific = 0x100000;
// The most that one packed byte can stand for.
constexpr uint64_t kLz4MaxRatio = 255;
constexpr uint64_t kZstdMaxRatio = ZSTD_BLOCKSIZE_MAX / 4;

struct Image {
  EntryHeader header;
  Bytes payload;  // Without padding, if it is compressed.

  [[nodiscard]] bool has(uint64_t flags) const { return (header.flags & flags) != 0; }
};

// What can be known of a compressed payload without unpacking it.
void check_packed(const Image& entry) {
  const uint64_t size = entry.header.unpacked_bytes;
  if (size > kMaxUnpackedBytes) {
    fail_damaged(fmt::format("an entry of the fat binary unpacks to {} bytes, and the limit is {}",
                             size, kMaxUnpackedBytes));
  }
  bool is_possible =
      size <= entry.payload.size() * (entry.has(kZstd) ? kZstdMaxRatio : kLz4MaxRatio);
  if (entry.has(kZstd)) {
    const auto stated = ZSTD_getFrameContentSize(entry.payload.data(), entry.payload.size());
    is_possible &= stated == size || stated == ZSTD_CONTENTSIZE_UNKNOWN;
  }
  if (!is_possible) fail_damaged("an entry of the fat binary is not of the size that it states");
}

std::vector<Image> entries_of(Container container) {
  const Bytes whole = trim(container);
  Bytes rest = whole.subspan(field_at<ContainerHeader>(whole, 0, "a header").header_bytes);
  std::vector<Image> entries;
  while (!rest.empty()) {
    const auto header = field_at<EntryHeader>(rest, 0, "an entry's header in the fat binary");
    if (header.header_bytes < sizeof header) {
      fail_damaged("an entry's header in the fat binary is too short");
    }
    Image entry{header, slice(rest, header.header_bytes, header.payload_bytes,
                              "an entry of the fat binary")};
    rest = rest.subspan(header.header_bytes + header.payload_bytes);
    if (header.kind != Kind::Ptx && header.kind != Kind::Cubin) continue;
    if (entry.has(kLz4 | kZstd)) {
      entry.payload = slice(entry.payload, 0, header.packed_bytes, "a compressed entry");
      check_packed(entry);
    }
    entries.push_back(entry);
  }
  return entries;
}

std::string unpack(const Image& entry) {
  const std::string_view packed = as_text(entry.payload);
  if (!entry.has(kLz4 | kZstd)) return std::string(packed);
  std::string bytes(entry.header.unpacked_bytes, '\0');
  // Both report an error as a count that no entry can have.
  const uint64_t count =
      entry.has(kZstd)
          ? ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())
          : LZ4_decompress_safe(packed.data(), bytes.data(), static_cast<int>(packed.size()),
                                static_cast<int>(bytes.size()));
  if (count != bytes.size()) fail_damaged("a compressed entry of the fat binary does not unpack");
  return bytes;
}

// Of two for one architecture, the one without special features is likelier to run here.
std::optional<Image> newest(Container container, Kind kind, uint32_t architecture) {
  const auto rank = [](const Image& entry) {
    return std::pair(entry.header.architecture, !entry.has(kArchitectureSpecific));
  };
  std::optional<Image> best;
  for (const Image& entry : entries_of(container)) {
    if (entry.header.kind != kind || entry.header.architecture > architecture) continue;
    if (!best || rank(entry) > rank(*best)) best = entry;
  }
  return best;
}

void sort_unique(std::vector<uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

std::vector<std::byte> contain(Kind kind, std::string_view payload, uint32_t architecture) {
  const struct {
    ContainerHeader container;
    EntryHeader entry;
  } headers{{kMagic, 1, sizeof(ContainerHeader), sizeof(EntryHeader) + payload.size()},
            {.kind = kind,
             .header_bytes = sizeof(EntryHeader),
             .payload_bytes = payload.size(),
             .architecture = architecture}};
  std::vector<std::byte> bytes(sizeof headers + payload.size());
  std::memcpy(bytes.data(), &headers, sizeof headers);
  std::memcpy(bytes.data() + sizeof headers, payload.data(), payload.size());
  return bytes;
}

}  // namespace

std::vector<std::byte> contain_ptx(std::string_view text, uint32_t architecture) {
  return contain(Kind::Ptx, text, architecture);
}

std::vector<std::byte> contain_cubin(std::string_view cubin, uint32_t architecture) {
  return contain(Kind::Cubin, cubin, architecture);
}

Container trim(Container container) {
  const auto header = field_at<ContainerHeader>(container, 0, "the fat binary's header");
  if (header.magic != kMagic || header.header_bytes < sizeof header) {
    fail_damaged("the fat binary does not start with its header");
  }
  const Bytes entries = slice(container, header.header_bytes, header.entry_bytes, "the fat binary");
  return container.first(header.header_bytes + entries.size());
}

Contents list_contents(Container container) {
  Contents contents;
  for (const Image& entry : entries_of(container)) {
    (entry.header.kind == Kind::Ptx ? contents.ptx_architectures : contents.machine_architectures)
        .push_back(entry.header.architecture);
  }
  sort_unique(contents.ptx_architectures);
  sort_unique(contents.machine_architectures);
  return contents;
}

bool has_ptx(Container container, uint32_t architecture) {
  const auto entry = newest(container, Kind::Ptx, architecture);
  if (entry) check_version(entry->header.major_version, entry->header.minor_version);
  return entry.has_value();
}

std::optional<Unit> extract_ptx(Container container, uint32_t architecture) {
  const auto entry = newest(container, Kind::Ptx, architecture);
  if (!entry) return std::nullopt;
  Unit unit{unpack(*entry), entry->header.architecture, entry->has(kHasDebugInfo)};
  unit.text.resize(unit.text.find_last_not_of('\0') + 1);
  return unit;
}

std::optional<std::string> extract_cubin(Container container, uint32_t architecture) {
  const auto entry = newest(container, Kind::Cubin, architecture);
  return entry ? std::optional(unpack(*entry)) : std::nullopt;
}

}  // namespace wg::ptx
