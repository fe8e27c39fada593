#include "gpu_check/twins.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "device/modules.h"
#include "error/error.h"
#include "report/function_name.h"
#include "wire/words.h"

namespace wg::gpu_check {
namespace {

using instrument::NoTwin;
using instrument::Plan;

constexpr uint32_t kRegistersInMultiprocessor = 1 << 16;
constexpr uint32_t kMostRegisters = 255;
constexpr uint32_t kLeastThreads = 256;
// Past this many, a kernel's next twin looks up every pointer, and so fits any arguments.
constexpr size_t kMostTwins = 6;
// Smaller numbers are taken for numbers.
constexpr Address kLeastPointer = uint64_t{1} << 32;
constexpr Address kAddressesEnd = uint64_t{1} << 47;

int attribute(forward::Driver& driver, uint64_t function, CUfunction_attribute which) {
  int value = 0;
  driver.call("cuFuncGetAttribute", {&value, which, function});
  return value;
}

// The twin has to fit wherever the kernel does, and a cooperative one all at once.
uint32_t registers_for(const wire::forwarded::Shape& shape, uint32_t threads,
                       uint32_t multiprocessors) {
  if (shape.is_cooperative) {
    const uint64_t blocks = (count_of(shape.grid) + multiprocessors - 1) / multiprocessors;
    // Each quarter of a multiprocessor has its own registers.
    threads =
        std::max<uint64_t>(threads, ((count_of(shape.block) + 31) / 32 * blocks + 3) / 4 * 128);
  }
  return std::clamp(kRegistersInMultiprocessor / threads / 8 * 8, 32U, kMostRegisters);
}

bool serves(const LoadedTwin& loaded, const Plan& plan, bool is_last_resort) {
  const auto is_pointer = [&](uint32_t offset) { return plan.pointers.contains(offset); };
  return loaded.plan.threads >= plan.threads && loaded.plan.registers <= plan.registers &&
         loaded.plan.has_no_slots == plan.has_no_slots &&
         loaded.plan.checks_memory_only == plan.checks_memory_only &&
         std::ranges::all_of(loaded.twin.pointers, is_pointer) &&
         (!loaded.twin.needs_table || is_last_resort ||
          std::ranges::includes(loaded.plan.pointers, plan.pointers));
}

template <class T>
void append(wire::Bytes& bytes, const T& value) {
  const std::span<const std::byte> own = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), own.begin(), own.end());
}

}  // namespace

// A pointer to any of its variables may turn up in memory.
Twins::Module& Twins::module_of(forward::Call& call, forward::Module& original) {
  const auto [known, is_new] = modules_.try_emplace({original.id, call.caller().context});
  Module& module = known->second;
  if (!is_new) return module;
  module.code = original.code(call.driver(), call.architecture());
  if (!module.code) return module;
  stage_.modules.insert(module.code);
  module.instrumenter.emplace(*module.code);
  const std::span<const ir::Variable> variables = module.code->variables();
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const ir::Variable& variable = variables[index];
    // Files that are linked together may each have their own of one name.
    if (variable.space == ir::Space::Shared || module.code->find_variable(variable.name) != index ||
        (module.code->units().size() > 1 &&
         std::ranges::count(variables, variable.name, &ir::Variable::name) > 1)) {
      continue;
    }
    const auto real = original.variable(call.driver(), variable.name);
    if (!real || real->size < variable.size) continue;
    module.variables[index] = real->address;
    objects_.add_foreign(call, {real->address, variable.size, nullptr, variable.space,
                                variable.is_managed, false, device::name_of(variable)});
  }
  if (module.code->find_function("malloc"))
    objects_.allow_strangers("memory from a kernel's malloc");
  return module;
}

// One with a first value that the driver has no name for is a literal, so a copy will do.
Address Twins::address_of(forward::Call& call, Workspace& workspace, Module& module,
                          uint32_t variable) {
  if (const auto known = module.variables.find(variable); known != module.variables.end()) {
    return known->second;
  }
  const ir::Variable& declared = module.code->variables()[variable];
  const bool is_literal =
      declared.size <= 1 || (!declared.initial.empty() && declared.relocations.empty());
  const bool has_namesake =
      std::ranges::count(module.code->variables(), declared.name, &ir::Variable::name) > 1;
  if (!is_literal || (has_namesake && declared.name.starts_with("_Z") && declared.size > 1)) {
    throw NoTwin(fmt::format("uses {}, which the driver cannot find", device::name_of(declared)));
  }
  const Address address = workspace.keep(call.driver(), declared.size, declared.initial);
  objects_.add_foreign(call, {address, declared.size, nullptr, declared.space, false, false,
                              device::name_of(declared)});
  return module.variables[variable] = address;
}

Twins::Kernel& Twins::kernel_of(forward::Call& call, const forward::Module& original,
                                Module& module, const std::string& name) {
  const auto [known, is_new] = module.kernels.try_emplace(name);
  Kernel& kernel = known->second;
  if (!is_new) return kernel;
  const std::optional<ir::FunctionId> id = module.code->find_function(name);
  if (!id || !module.code->functions()[*id].is_kernel) {
    kernel.why_not = "it has no PTX";
    return kernel;
  }
  kernel.id = *id;
  kernel.why_not = "the driver does not describe it";
  forward::Driver& driver = call.driver();
  if (original.is_library) {
    uint64_t handle = 0;
    driver.call("cuLibraryGetKernel", {&handle, original.handle, name});
    driver.call("cuKernelGetFunction", {&kernel.original, handle});
  } else {
    kernel.original = driver.function(original.handle, name);
  }
  kernel.most_threads = attribute(driver, kernel.original, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  kernel.why_not.clear();
  return kernel;
}

Twins::Pointers Twins::pointers_in(forward::Call& call, const forward::Launch& launch) {
  Pointers pointers;
  wire::for_each_word(launch.arguments, [&](size_t offset, Address word) {
    if (word < kLeastPointer || word >= kAddressesEnd) return;
    if (!launch.is_in_graph) objects_.learn(call, word);
    const Object* object = objects_.at(word);
    // A mapped range may have grown by the time that a graph runs.
    if (object == nullptr || (launch.is_in_graph && object->gap == 0)) return;
    if (object->is_host_visible() && !stage_.setup.options.checks_memory_only) {
      stage_.gate.not_checked("unwritten bytes of pinned or managed memory");
    }
    if (const auto bounds = objects_.bounds_of(word, call.caller().context))
      pointers[offset] = *bounds;
  });
  return pointers;
}

std::shared_ptr<LoadedTwin> Twins::twin_for(forward::Call& call, Workspace& workspace,
                                            Module& module, Kernel& kernel, Plan plan) {
  const bool is_last_resort = kernel.twins.size() >= kMostTwins;
  for (const std::shared_ptr<LoadedTwin>& each : kernel.twins) {
    if (serves(*each, plan, is_last_resort)) return each;
  }
  if (is_last_resort) plan.pointers.clear();
  forward::Driver& driver = call.driver();
  plan.first_mark = marks_used_;

  auto loaded = std::make_shared<LoadedTwin>(LoadedTwin{module.code, kernel.id, plan});
  plan.address_of = [&](uint32_t index) { return address_of(call, workspace, module, index); };
  loaded->twin = module.instrumenter->twin_of(kernel.id, plan);
  marks_used_ += loaded->twin.sites.size();
  try {
    loaded->module = driver.load(std::exchange(loaded->twin.text, {}));
  } catch (const forward::DriverError& error) {
    if (error.error() != CUDA_ERROR_INVALID_PTX) throw;
    if (!std::exchange(plan.reports_in_line, true))
      return twin_for(call, workspace, module, kernel, plan);
    if (plan.checks_memory_only) throw;
    stage_.gate.not_checked(
        fmt::format("on the GPU, unwritten memory, barriers and races in {}(), since the driver "
                    "cannot compile those checks",
                    report::short_function_name(module.code->functions()[kernel.id].name)));
    kernel.checks_memory_only = plan.checks_memory_only = true;
    return twin_for(call, workspace, module, kernel, plan);
  }
  const instrument::Station station = workspace.station();
  loaded->station =
      workspace.keep(driver, loaded->twin.sites.size() * instrument::kEvents * sizeof(uint32_t),
                     std::as_bytes(std::span(&station, 1)));
  loaded->function = driver.function(loaded->module, module.code->functions()[kernel.id].name);
  return kernel.twins.emplace_back(std::move(loaded));
}

void Twins::add_slots(forward::Call& call, Workspace& workspace, const forward::Launch& launch,
                      LoadedTwin& loaded, instrument::LaunchHeader& header) {
  const uint32_t threads = count_of(launch.shape.block);
  const uint32_t dynamic = launch.shape.dynamic_shared_bytes;
  uint32_t& at_once = loaded.blocks_at_once[{threads, dynamic}];
  if (at_once == 0) {
    call.driver().call("cuOccupancyMaxActiveBlocksPerMultiprocessor",
                       {&at_once, loaded.function, threads, dynamic});
    at_once = std::max(at_once, 1U) * workspace.multiprocessors();
  }
  // With twice as many, a block mostly gets the first that it tries.
  header.slot_count =
      std::min<uint64_t>({count_of(launch.shape.grid), at_once * 2, Workspace::kMostSlots});
  header.slot_bytes = loaded.twin.slot_bytes(dynamic);
  const Workspace::Slots slots = workspace.slots(
      call.driver(), Streams::key_of(call, launch.stream), header.slot_count * header.slot_bytes);
  header.locks = slots.locks;
  header.slots = slots.bytes;
}

Twins::Fitted Twins::fit(forward::Call& call, Workspace& workspace, const forward::Launch& launch,
                         uint32_t number) {
  forward::Module* original = call.process().module_at(launch.image);
  if (original == nullptr) return {.why_not = "its loading was not seen"};
  Module& module = module_of(call, *original);
  if (!module.code) return {.why_not = original->why_no_code()};
  Kernel& kernel = kernel_of(call, *original, module, launch.kernel);
  if (!kernel.why_not.empty()) return {.why_not = kernel.why_not};

  forward::Driver& driver = call.driver();
  const uint64_t threads = count_of(launch.shape.block);
  const uint32_t dynamic = launch.shape.dynamic_shared_bytes;
  if (threads == 0 || threads > static_cast<uint64_t>(kernel.most_threads) ||
      count_of(launch.shape.grid) == 0) {
    return {};
  }
  const Pointers pointers = pointers_in(call, launch);
  Plan plan{.checks_memory_only = stage_.setup.options.checks_memory_only ||
                                  kernel.checks_memory_only || launch.is_in_graph};
  for (const auto& [offset, bounds] : pointers) plan.pointers.insert(offset);
  plan.threads = std::max<uint32_t>(std::bit_ceil(threads), kLeastThreads);
  plan.registers = registers_for(launch.shape, plan.threads, workspace.multiprocessors());

  instrument::LaunchHeader header{.launch = number};
  std::shared_ptr<LoadedTwin> loaded;
  for (; !loaded; plan.has_no_slots = true) {
    try {
      loaded = twin_for(call, workspace, module, kernel, plan);
    } catch (const NoTwin& why) {
      return {.why_not = kernel.why_not = fmt::format("it {}", why.what())};
    } catch (const InputError& error) {
      kernel.why_not = forward::why_unreadable(error);
      return {.why_not = kernel.why_not};
    } catch (const forward::DriverError& error) {
      kernel.why_not = fmt::format("its instrumented form cannot be loaded: {}", error.what());
      return {.why_not = kernel.why_not};
    }
    if (dynamic > loaded->most_dynamic_bytes) {
      constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
      const uint32_t allowed = attribute(driver, kernel.original, kLimit);
      if (dynamic > allowed) return {};
      driver.call("cuFuncSetAttribute", {loaded->function, kLimit, dynamic});
      loaded->most_dynamic_bytes = dynamic;
    }
    try {
      if (loaded->twin.slot_fixed_bytes != 0) add_slots(call, workspace, launch, *loaded, header);
    } catch (const forward::DriverError& error) {
      if (error.error() != CUDA_ERROR_OUT_OF_MEMORY) throw;
      stage_.tell_user(
          "the GPU has no memory left for the shadows of shared memory, so some launches go "
          "without.\n  Leave a few hundred megabytes of it free.");
      stage_.gate.not_checked(
          "barriers and shared memory, in launches whose shadows found no room");
      loaded = nullptr;
    }
  }

  Fitted fitted{.twin = loaded, .arguments = launch.arguments};
  header.station = loaded->station;
  if (loaded->twin.needs_table) {
    header.table = launch.is_in_graph ? workspace.empty_table(driver) : objects_.table(call);
  }
  fitted.arguments.resize(loaded->twin.header_offset);
  append(fitted.arguments, header);
  for (const uint32_t offset : loaded->twin.pointers) append(fitted.arguments, pointers.at(offset));
  return fitted;
}

void Twins::unload(forward::Call& call, uint64_t image) {
  auto next = modules_.lower_bound({image, 0});
  for (; next != modules_.end() && next->first.first == image; next = modules_.erase(next)) {
    for (const auto& [index, address] : next->second.variables) objects_.forget_foreign(address);
    if (next->first.second != call.caller().context) continue;
    for (const auto& [name, kernel] : next->second.kernels) {
      for (const std::shared_ptr<LoadedTwin>& each : kernel.twins) {
        (void)call.driver().try_call("cuModuleUnload", {each->module});
      }
    }
  }
}

void Twins::end_context(uint64_t context) {
  std::erase_if(modules_, [&](const auto& each) { return each.first.second == context; });
}

}  // namespace wg::gpu_check
