#include "device/modules.h"

#include <algorithm>
#include <cstring>

#include "device/images.h"
#include "error/error.h"

namespace wg::device {
namespace {

bool has_place(const ir::Variable& variable) { return variable.space != ir::Space::Shared; }

// An object has at least one byte, so that it has an address of its own.
uint64_t size_of(const ir::Variable& variable) { return std::max<uint64_t>(variable.size, 1); }

engine::Address address_of(const ir::Operand& target, const engine::LoadedModule& module) {
  if (target.kind == ir::Operand::Kind::Function) return engine::function_address(target.index);
  return module.variable_addresses[target.index] + target.value;
}

}  // namespace

std::string name_of(const ir::Variable& variable) {
  const char* qualifier = variable.space == ir::Space::Constant ? "__constant__"
                          : variable.is_managed                 ? "__managed__"
                                                                : "__device__";
  return std::string(qualifier) + " `" + ir::demangle(variable.name) + "`";
}

void Modules::add(wire::AddModule request, std::shared_ptr<const ptx::LinkedModule> linked) {
  if (modules_.contains(request.id)) throw wire::Malformed("the same module twice");
  modules_[request.id] = {std::move(request.owner), std::move(request.containers),
                          std::move(linked)};
}

void Modules::place_variables(wire::PlaceVariables request) {
  (void)at(request.module);
  for (wire::PlacedVariable& each : request.variables) {
    wire::PlacedVariable& placed = modules_.at(request.module).placed[each.name];
    placed = std::move(each);
  }
}

const Module& Modules::at(uint64_t id) const {
  if (!modules_.contains(id)) throw wire::Malformed("a request for an unknown module");
  return modules_.at(id);
}

std::vector<engine::Address> Modules::remove(uint64_t id) {
  std::vector<engine::Address> variables;
  for (const auto& [device, loaded] : at(id).loaded) {
    variables.insert(variables.end(), loaded->variable_addresses.begin(),
                     loaded->variable_addresses.end());
  }
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  std::erase(variables, 0);
  modules_.erase(id);
  return variables;
}

const Architecture& Modules::best_architecture() const {
  const Architecture* best = nullptr;
  size_t most = 0;
  for (const Architecture& candidate : architectures()) {
    if (candidate.number < kDefaultArchitecture) continue;
    const size_t runnable = std::count_if(modules_.begin(), modules_.end(), [&](const auto& each) {
      return can_run(each.second.containers, candidate.number);
    });
    if (best == nullptr || runnable > most) {
      best = &candidate;
      most = runnable;
    }
    if (most == modules_.size()) break;
  }
  return *best;
}

const Module& Modules::load(uint64_t id, const Architecture& architecture, int device) {
  if (at(id).loaded.contains(device)) return at(id);
  Module& module = modules_.at(id);
  if (!module.linked && !module.failure) {
    try {
      module.linked = ptx::load(module.group(), architecture.number, module.owner);
    } catch (const InputError& error) {
      module.failure = error.what();
    }
  }
  if (module.failure) throw InputError(*module.failure);

  const auto loaded = std::make_shared<engine::LoadedModule>();
  loaded->ir = module.linked;
  for (const ir::Variable& variable : module.linked->variables()) {
    std::vector<engine::Address>& addresses = loaded->variable_addresses;
    if (const auto given = module.placed.find(variable.name); given != module.placed.end()) {
      addresses.push_back(given->second.address);
      (void)memory_.get(addresses.back(), size_of(variable));
    } else if (variable.is_managed && !module.loaded.empty()) {  // All devices have the same one.
      addresses.push_back(module.loaded.begin()->second->variable_addresses[addresses.size()]);
    } else {
      addresses.push_back(has_place(variable) ? place(variable, device) : 0);
    }
  }
  initialise(module, *loaded, device, true);
  module.loaded[device] = loaded;
  on_load_(loaded);
  return module;
}

std::pair<const Module*, int> Modules::home_of(const engine::LoadedModule& loaded) const {
  for (const auto& [id, module] : modules_) {
    for (const auto& [device, each] : module.loaded) {
      if (each.get() == &loaded) return {&module, device};
    }
  }
  return {};
}

engine::Address Modules::place(const ir::Variable& variable, int device) {
  const auto kind = variable.is_managed ? wire::MemoryKind::Managed : wire::MemoryKind::Device;
  return memory_
      .allocate({.kind = kind,
                 .size = size_of(variable),
                 .name = name_of(variable),
                 .space = variable.space,
                 .is_variable = true,
                 .device = device})
      .address;
}

void Modules::initialise(const Module& home, const engine::LoadedModule& module, int device,
                         bool already_zero) {
  const std::span<const ir::Variable> variables = module.ir->variables();
  for (size_t i = 0; i < variables.size(); ++i) {
    const ir::Variable& variable = variables[i];
    if (!has_place(variable)) continue;
    const auto given = home.placed.find(variable.name);
    if (given != home.placed.end() && !given->second.gets_first_value) continue;
    const engine::Address base = module.variable_addresses[i];
    if (memory_.get(base, 1).allocation.device != device) continue;
    if (!already_zero) std::memset(memory_.get(base, size_of(variable)).data, 0, variable.size);
    WG_INVARIANT(memory_.write(base, variable.initial));
    for (const ir::Relocation& relocation : variable.relocations) {
      const engine::Address target = address_of(relocation.target, module);
      const auto bytes = std::as_bytes(std::span(&target, 1));
      WG_INVARIANT(memory_.write(base + relocation.offset,
                                 bytes.subspan(relocation.first_byte, relocation.bytes)));
    }
  }
}

void Modules::reset(int device) {
  for (const auto& [id, module] : modules_) {
    if (module.loaded.contains(device))
      initialise(module, *module.loaded.at(device), device, false);
  }
}

}  // namespace wg::device
