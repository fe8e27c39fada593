// The requests of a client whose memory has a real GPU's addresses.
#include <driver_types.h>
#include <fmt/core.h>

#include "device/context.h"
#include "device/on_demand.h"

namespace wg::device {
namespace {

using wire::require;

// When the software GPU stands in for the driver, the real addresses are at the start of the plan.
constexpr uint64_t kAddressesLeftFree = uint64_t{32} << 40;

struct AdoptedBytes {
  std::shared_ptr<std::byte> pages;
  std::optional<OnDemand> withheld;
};

bool is_within(const wire::ByteRange& range, const wire::Adopt& whole) {
  const uint64_t offset = range.address - whole.address;
  return offset < whole.size && range.size <= whole.size - offset;
}

}  // namespace

bool Context::handle(wire::BeginMirroring /*request*/) {
  (void)memory_.reserve(kAddressesLeftFree);
  return journal_ || tracer_;
}

uint64_t Context::handle(const wire::Adopt& request) {
  const engine::Address end = request.address + request.size;
  require(request.address != 0 && request.address < end && end <= uint64_t{1} << 57 &&
              (end <= engine::kAddressSpaceBegin || request.address >= engine::kObjectsBegin) &&
              (end <= AddressPlan::kEnd || request.address >= engine::kAddressSpaceEnd),
          "the software GPU has its own use for those addresses");
  const uint64_t lead = request.address % kPageBytes;
  auto [pages, offset] = memory_.scratch(lead + request.size, kPageBytes);
  std::byte* data = pages.get() + lead;
  const auto bytes = std::make_shared<AdoptedBytes>();
  bytes->pages = std::move(pages);
  if (!request.withheld.empty()) {
    const std::string text = fmt::format(
        "the capture holds only the parts of {} at {:#x} that its launch touched. Another part has "
        "been touched now, and reads as zeros.",
        request.name, request.address);
    bytes->withheld.emplace(
        data, request.size,
        [&reporter = gpu_.reporter, text, size = request.size](OnDemand& memory, uint64_t) {
          reporter.fail(text);
          memory.open(0, size);
        });
  }
  for (const wire::ByteRange& range : request.withheld) {
    require(is_within(range, request), "a part lies outside its allocation");
    require(bytes->withheld->close(range.address - request.address, range.size),
            cudaErrorMemoryAllocation, "it is in too many parts");
  }
  (void)memory_.import(
      {.kind = request.is_host_visible ? wire::MemoryKind::Pinned : wire::MemoryKind::Device,
       .size = request.size,
       .name = request.name,
       .space = request.is_constant ? ir::Space::Constant : ir::Space::Global,
       .is_variable = request.is_variable,
       .address = request.address,
       .is_adopted = true},
      {bytes, data});
  if (journal_) journal_->add(Allocation::Kind::Own, request.address);
  return offset + lead;
}

void Context::handle(wire::PlaceVariables request) { modules_.place_variables(std::move(request)); }

void Context::handle(wire::Abandon /*request*/) {
  for (const auto& [task, running] : running_) running.run->abandon();
}

}  // namespace wg::device
