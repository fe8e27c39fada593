#include "device/device_kernel.h"

#include <driver_types.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/geometry.h"

namespace wg::device {
namespace {

using wire::require;

// A block of this many threads fits however many registers each has.
constexpr uint64_t kThreadsThatAlwaysFit = 256;

void check_size(const char* name, wire::Size3 size, wire::Size3 most) {
  for (const auto& [axis, given, limit] :
       {std::tuple(".x", size.x, most.x), {".y", size.y, most.y}, {".z", size.z, most.z}}) {
    require(given != 0, "", name, axis, " is 0; it must be at least 1");
    require(given <= limit, "", name, axis, " is ", given, "; the limit is ", limit);
  }
}

uint64_t count(wire::Size3 size) { return uint64_t{size.x} * size.y * size.z; }

wire::Size3 required_block(const ir::Function& entry) {
  const auto& [x, y, z] = entry.required_threads;
  return {x, std::max(y, 1U), std::max(z, 1U)};
}

}  // namespace

DeviceKernel::DeviceKernel(const Module& module, ir::FunctionId entry,
                           const Architecture& architecture, int device)
    : module_(module),
      architecture_(architecture),
      code_(std::make_shared<const engine::Kernel>(module.loaded.at(device), entry)),
      clusters_(code_->entry().cluster, architecture) {
  reset_attributes();
}

wire::KernelSignature DeviceKernel::signature(wire::Handle own) const {
  const ir::Function& entry = code_->entry();
  wire::KernelSignature signature{own, entry.argument_bytes};
  for (const uint32_t index : entry.parameters) {
    const ir::Variable& parameter = entry.variables[index];
    signature.parameters.push_back({parameter.offset, static_cast<uint32_t>(parameter.size)});
  }
  return signature;
}

std::optional<uint32_t> DeviceKernel::known_registers() {
  if (!std::exchange(has_sought_registers_, true)) {
    registers_ = ptx::kernel_registers(module_.group(), architecture_.number, code_->entry().name);
  }
  return registers_;
}

int DeviceKernel::registers() {
  return static_cast<int>(known_registers().value_or(kAssumedRegisters));
}

BlockNeeds DeviceKernel::needs(const wire::Launch& launch) {
  return {static_cast<uint32_t>(count(launch.block)), known_registers(),
          code_->static_shared_bytes(), static_cast<uint32_t>(launch.dynamic_shared_bytes),
          shared_carveout_};
}

int DeviceKernel::threads_that_bounds_allow() const {
  const ir::Function& entry = code_->entry();
  uint64_t most = engine::kMaxBlockThreads;
  for (const uint64_t bound : {uint64_t{entry.max_threads}, count(required_block(entry))}) {
    if (bound != 0) most = std::min(most, bound);
  }
  return static_cast<int>(most);
}

int DeviceKernel::threads_that_registers_allow() {
  int threads = engine::kMaxBlockThreads;
  while (threads > 0 && blocks_that_fit(threads, registers(), 0) == 0) threads -= engine::kLanes;
  return threads;
}

wire::KernelAttributes DeviceKernel::attributes() {
  require(module_.linked != nullptr, cudaErrorInvalidResourceHandle, "the kernel is a shader");
  const ptx::LinkedModule& linked = *module_.linked;
  uint64_t constant_bytes = 0;
  for (const ir::Variable& variable : linked.variables()) {
    if (variable.space == ir::Space::Constant) constant_bytes += variable.size;
  }
  const ptx::Unit& unit = linked.units()[linked.unit_of_function(code_->entry().id)];
  return {.shared_bytes = code_->static_shared_bytes(),
          .constant_bytes = static_cast<uint32_t>(constant_bytes),
          .local_bytes = code_->entry().frame_bytes,
          .max_threads = std::min(threads_that_bounds_allow(), threads_that_registers_allow()),
          .registers = registers(),
          .ptx_architecture = static_cast<int32_t>(unit.architecture),
          .max_dynamic_shared_bytes = max_dynamic_shared_bytes_,
          .shared_carveout = shared_carveout_,
          .cluster = clusters_.attributes()};
}

void DeviceKernel::set_attribute(uint32_t which, int32_t value) {
  if (clusters_.set_attribute(which, value)) return;
  if (which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const int64_t most =
        int64_t{architecture_.most_shared_per_block()} - code_->static_shared_bytes();
    require(value >= 0 && value <= most, "", value,
            " bytes of dynamic shared memory; the limit is ", most);
    max_dynamic_shared_bytes_ = value;
  } else {
    require(which == cudaFuncAttributePreferredSharedMemoryCarveout, "there is no attribute ",
            which);
    require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared,
            "a carveout of ", value, " percent; it must be from -1 to 100");
    shared_carveout_ = value;
  }
}

void DeviceKernel::reset_attributes() {
  max_dynamic_shared_bytes_ =
      std::max(0, kUsualSharedPerBlock - static_cast<int>(code_->static_shared_bytes()));
  shared_carveout_ = cudaSharedmemCarveoutDefault;
  clusters_.reset_attributes();
}

int DeviceKernel::blocks_that_fit(int threads, int registers, uint64_t dynamic_bytes) const {
  if (dynamic_bytes > static_cast<uint64_t>(max_dynamic_shared_bytes_)) return 0;
  const std::optional<Occupancy> found = occupancy(
      architecture_, {static_cast<uint32_t>(threads), registers, code_->static_shared_bytes(),
                      static_cast<uint32_t>(dynamic_bytes), shared_carveout_});
  require(found.has_value(), "block of ", threads, " threads; it must have at least 1");
  return static_cast<int>(found->blocks);
}

int DeviceKernel::blocks_per_multiprocessor(int threads, uint64_t dynamic_shared_bytes) {
  return blocks_that_fit(threads, registers(), dynamic_shared_bytes);
}

uint64_t DeviceKernel::shared_headroom(int threads, int blocks) {
  require(blocks > 0 && blocks_per_multiprocessor(threads, 0) >= blocks, "", blocks, " blocks of ",
          threads, " threads do not fit on a multiprocessor");
  const int step = shared_granularity(architecture_);
  const int each = architecture_.shared_per_multiprocessor() / blocks / step * step;
  return std::min(each - static_cast<int>(code_->static_shared_bytes()), max_dynamic_shared_bytes_);
}

int DeviceKernel::cluster_occupancy(const wire::GetClusterOccupancy& request) {
  const wire::Launch& launch = request.launch;
  const uint64_t threads = std::min<uint64_t>(count(launch.block), engine::kMaxBlockThreads + 1);
  const int each =
      blocks_per_multiprocessor(static_cast<int>(threads), launch.dynamic_shared_bytes);
  const std::optional<wire::Size3> cluster = clusters_.cluster_for(launch);
  if (cluster) check_size("gridDim", launch.grid, kMaxGrid);
  if (request.seeks_size) return clusters_.largest_cluster(each);
  return cluster ? clusters_.resident_clusters(count(*cluster), each) : 0;
}

void DeviceKernel::check_shape(const wire::Launch& launch) const {
  const ir::Function& entry = code_->entry();
  const uint64_t threads = count(launch.block);
  const uint64_t most = threads_that_bounds_allow();
  require(threads <= most, "block of ", threads, " threads; the limit is ", most,
          most < engine::kMaxBlockThreads ? ", by the kernel's __launch_bounds__" : "");
  check_size("blockDim", launch.block, kMaxBlock);
  check_size("gridDim", launch.grid, kMaxGrid);
  const wire::Size3 required = required_block(entry);
  require(required.x == 0 || launch.block == required, "the kernel needs blocks of (", required.x,
          ",", required.y, ",", required.z, ") threads");
  const uint64_t most_shared = architecture_.most_shared_per_block() - code_->static_shared_bytes();
  require(
      launch.dynamic_shared_bytes <= static_cast<uint64_t>(max_dynamic_shared_bytes_), "",
      launch.dynamic_shared_bytes, " bytes of dynamic shared memory; the limit is ",
      max_dynamic_shared_bytes_,
      launch.dynamic_shared_bytes <= most_shared ? ", unless cudaFuncSetAttribute raises it" : "");
}

uint32_t DeviceKernel::admit(const wire::Launch& launch) {
  const ir::Function& entry = code_->entry();
  if (launch.arguments.size() != entry.argument_bytes) {
    throw wire::Malformed("a launch with the wrong arguments");
  }
  check_shape(launch);
  const uint64_t threads = count(launch.block);

  // Finding the registers unpacks machine code, which most launches can do without.
  const bool exact = launch.cooperative || threads > kThreadsThatAlwaysFit;
  const int each =
      blocks_that_fit(static_cast<int>(threads), exact ? registers() : int{kAssumedRegisters},
                      launch.dynamic_shared_bytes);
  if (each == 0) {
    wire::reject(cudaErrorLaunchOutOfResources, "block of ", threads, " threads with ", registers(),
                 " registers each; the limit is ", threads_that_registers_allow(), " threads");
  }
  uint32_t resident = each * architecture_.multiprocessors;
  if (const std::optional<wire::Size3> cluster = clusters_.cluster_for(launch)) {
    resident = clusters_.resident_clusters(count(*cluster), each) * count(*cluster);
    require(resident != 0, cudaErrorInvalidClusterSize, "the device cannot hold one such cluster");
  }
  require(!launch.cooperative || count(launch.grid) <= resident, cudaErrorCooperativeLaunchTooLarge,
          "cooperative grid of ", count(launch.grid), " blocks; the limit is ", resident);
  return resident;
}

}  // namespace wg::device
