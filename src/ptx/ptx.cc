#include "ptx/ptx.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "error/error.h"
#include "ptx/bytes.h"
#include "ptx/cubin.h"
#include "ptx/grid_barrier.h"

namespace wg::ptx {
namespace {

constexpr uint32_t kAnyArchitecture = UINT32_MAX;

// In a group from -rdc, the first container is the others' machine code once more, linked.
std::span<const Container> source_containers(std::span<const Container> group) {
  return group.size() > 1 ? group.subspan(1) : group;
}

// The device linker adds NVIDIA's device runtime to programs that launch kernels from kernels. It
// calls into the driver by this name, and by others that we could not serve.
bool is_device_runtime(const Unit& unit) {
  return search(unit.text, "cnpLaunchDeviceV2") != nullptr;
}

std::optional<Unit> unit_in_machine_code(Container container, uint32_t architecture) {
  const auto cubin = extract_cubin(container, architecture);
  auto text = cubin ? embedded_ptx(*cubin) : std::nullopt;
  return text ? std::optional(Unit{std::move(*text)}) : std::nullopt;
}

std::string listed(std::string_view prefix, const std::vector<uint32_t>& architectures) {
  std::string list;
  for (const uint32_t architecture : architectures) {
    list += fmt::format("{}{}{}", list.empty() ? "" : ", ", prefix, architecture);
  }
  return list;
}

// Why a container cannot run; nothing if it can, or if it holds nothing that needs to.
std::optional<std::string> refusal(Container container, uint32_t architecture) {
  if (has_ptx(container, architecture) || unit_in_machine_code(container, architecture)) {
    return std::nullopt;
  }
  const Contents contents = list_contents(container);
  if (!contents.ptx_architectures.empty()) {
    if (is_device_runtime(*extract_ptx(container, kAnyArchitecture))) return std::nullopt;
    return fmt::format(
        "holds PTX for {} only, which is newer than the software GPU's sm_{}.\n"
        "  Run it with `--arch sm_{}`, or build it with `-arch=sm_{}`.",
        listed("compute_", contents.ptx_architectures), architecture,
        contents.ptx_architectures.front(), architecture);
  }
  if (contents.machine_architectures.empty()) {
    return fmt::format(
        "holds neither PTX nor machine code, and the software GPU runs PTX.\n"
        "  Add `-gencode arch=compute_{0},code=compute_{0}` to nvcc, and leave out -dlto.",
        architecture);
  }
  if (!defines_anything(*extract_cubin(container, kAnyArchitecture))) return std::nullopt;
  return fmt::format(
      "holds machine code for {0} only, and the software GPU runs PTX.\n"
      "  Add `-gencode arch=compute_{1},code=compute_{1}`{2} to nvcc.",
      listed("sm_", contents.machine_architectures),
      std::min(contents.machine_architectures.back(), architecture),
      contents.machine_architectures.front() <= architecture ? " (or `-lineinfo`)" : "");
}

// Does `work`, and says whose code an error is in.
template <typename Work>
auto on_behalf_of(std::string_view owner, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", owner, error.what()));
  }
}

}  // namespace

std::shared_ptr<const LinkedModule> link(std::vector<Unit> units) {
  return std::make_shared<LinkedModule>(std::move(units));
}

void check_runnable(std::span<const Container> group, uint32_t architecture,
                    std::string_view owner) {
  for (const Container container : source_containers(group)) {
    if (const auto why = on_behalf_of(owner, [&] { return refusal(container, architecture); })) {
      throw InputError(fmt::format("{} {}", owner, *why));
    }
  }
}

std::shared_ptr<const LinkedModule> load(std::span<const Container> group, uint32_t architecture,
                                         std::string_view owner) {
  check_runnable(group, architecture, owner);
  return on_behalf_of(owner, [&] {
    std::vector<Unit> units;
    uint64_t bytes = 0;
    for (const Container container : source_containers(group)) {
      auto unit = extract_ptx(container, architecture);
      if (!unit) unit = unit_in_machine_code(container, architecture);
      if (unit) bytes += unit->text.size();
      if (bytes > kMaxUnpackedBytes) {
        throw InputError(fmt::format("its PTX is over the limit of {} bytes.", kMaxUnpackedBytes));
      }
      if (unit && (group.size() == 1 || !is_device_runtime(*unit))) {
        units.push_back(std::move(*unit));
      }
    }
    if (group.size() > 1) add_grid_barrier(units);
    return link(std::move(units));
  });
}

std::optional<uint32_t> kernel_registers(std::span<const Container> group, uint32_t architecture,
                                         std::string_view kernel) {
  // The linked code comes first, and its counts take in the functions that a kernel calls.
  for (const Container container : group) {
    const auto cubin = extract_cubin(container, architecture);
    if (const auto count = cubin ? register_count(*cubin, kernel) : std::nullopt) return count;
  }
  return std::nullopt;
}

}  // namespace wg::ptx
