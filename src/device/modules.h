// One process's device code: linked, and given memory, when it is first needed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/architecture.h"
#include "device/memory.h"
#include "engine/kernel.h"
#include "ptx/ptx.h"

namespace wg::device {

// As its object is called: "__constant__ `weights`".
[[nodiscard]] std::string name_of(const ir::Variable& variable);

struct Module {
  std::string owner;
  std::vector<wire::Bytes> containers;
  std::shared_ptr<const ptx::LinkedModule> linked;
  std::map<int, std::shared_ptr<const engine::LoadedModule>> loaded;  // By device.
  std::optional<std::string> failure;                                 // Why it cannot be linked.
  std::map<std::string, wire::PlacedVariable> placed;                 // By name.

  [[nodiscard]] std::vector<ptx::Container> group() const {
    return {containers.begin(), containers.end()};
  }
};

// Not thread-safe. A module stays until the program unloads it by name.
class Modules {
 public:
  using OnLoad = std::function<void(const std::shared_ptr<const engine::LoadedModule>&)>;

  Modules(Memory& memory, OnLoad on_load) : memory_(memory), on_load_(std::move(on_load)) {}

  void add(wire::AddModule request, std::shared_ptr<const ptx::LinkedModule> linked = nullptr);
  void place_variables(wire::PlaceVariables request);
  [[nodiscard]] const Module& at(uint64_t id) const;
  // Gives the addresses of its variables, for the caller to free.
  [[nodiscard]] std::vector<engine::Address> remove(uint64_t id);
  // The default one, or else the oldest newer one on which the most modules can run.
  [[nodiscard]] const Architecture& best_architecture() const;
  // Throws InputError if it cannot be run, and wire::Refusal if its variables do not fit.
  const Module& load(uint64_t id, const Architecture& architecture, int device);
  // The module that has been loaded so, and the device on which.
  [[nodiscard]] std::pair<const Module*, int> home_of(const engine::LoadedModule& loaded) const;
  // Gives each of the device's variables its first value again.
  void reset(int device);
  void clear() { modules_.clear(); }

 private:
  engine::Address place(const ir::Variable& variable, int device);
  void initialise(const Module& home, const engine::LoadedModule& module, int device,
                  bool already_zero);

  Memory& memory_;
  OnLoad on_load_;
  std::map<uint64_t, Module> modules_;
};

}  // namespace wg::device
