#include "check/races/written_objects.h"

#include <algorithm>
#include <cstring>

#include "device/services/device_runtime.h"

namespace wg::check {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Space;

// What a register may point into, a bit each. A plain number has none.
using Roots = uint64_t;
constexpr Roots kAnything = 1;
constexpr Roots kNotGlobal = 2;
constexpr size_t kFixedRoots = 2;

class Provenance {
 public:
  Provenance(const ir::Function& kernel, const ir::Module& module)
      : kernel_(kernel), module_(module), roots_(kernel.registers.size()) {}

  StoreTargets find() {
    // Registers are mostly written before they are read, so this settles in a few rounds.
    constexpr int kMostRounds = 16;
    bool has_changed = true;
    for (int round = 0; has_changed && round < kMostRounds; ++round) {
      has_changed = false;
      for (const ir::Instruction& instruction : kernel_.body) has_changed |= follow(instruction);
    }
    Roots stored = has_changed ? kAnything : 0;
    for (const ir::Instruction& instruction : kernel_.body) stored |= stored_by(instruction);

    StoreTargets targets{.is_known = (stored & kAnything) == 0};
    for (size_t index = 0; index < named_.size(); ++index) {
      const auto [is_variable, which] = named_[index];
      if ((stored >> (kFixedRoots + index) & 1) == 0) continue;
      (is_variable ? targets.variables : targets.arguments).push_back(which);
    }
    return targets;
  }

 private:
  Roots name(bool is_variable, uint32_t which) {
    const size_t index = std::ranges::find(named_, std::pair(is_variable, which)) - named_.begin();
    if (kFixedRoots + index == 64) return kAnything;
    if (index == named_.size()) named_.emplace_back(is_variable, which);
    return Roots{1} << (kFixedRoots + index);
  }

  Roots of(const Operand& operand) {
    if (operand.is_register()) return roots_[operand.index];
    if (operand.kind == Operand::Kind::FunctionVariable) return kNotGlobal;
    if (operand.kind != Operand::Kind::ModuleVariable) return 0;
    return module_.variables()[operand.index].space == Space::Shared ? kNotGlobal
                                                                     : name(true, operand.index);
  }

  // For a result of 64 bits.
  Roots made_by(const ir::Instruction& instruction, size_t result) {
    const std::vector<Operand>& sources = instruction.sources;
    Roots roots = 0;
    switch (instruction.opcode) {
      case Opcode::Load:
        if (ir::bits_of(instruction.type) < 64) return 0;
        if (instruction.space != Space::Arguments ||
            sources[0].kind != Operand::Kind::FunctionVariable) {
          return kAnything;
        }
        return name(false, kernel_.variables[sources[0].index].offset + sources[0].value +
                               instruction.offset + result * sizeof(uint64_t));
      case Opcode::Multiply:
      case Opcode::ShiftLeft:
        return 0;
      case Opcode::MultiplyAdd:
        return of(sources[2]);
      case Opcode::MapShared:
        return kNotGlobal;
      case Opcode::ToGeneric:
        if (engine::window_of(instruction.space) != 0) return kNotGlobal;
        [[fallthrough]];
      case Opcode::FromGeneric:
        return of(sources[0]);
      default:
        if (!ir::is_arithmetic(instruction.opcode) || instruction.opcode == Opcode::Pack) {
          return kAnything;
        }
        for (const Operand& source : sources) roots |= of(source);
        return roots;
    }
  }

  bool follow(const ir::Instruction& instruction) {
    bool has_changed = false;
    for (size_t index = 0; index < instruction.results.size(); ++index) {
      const Operand& result = instruction.results[index];
      if (!result.is_register() || ir::bits_of(kernel_.registers[result.index].type) < 64) continue;
      const Roots roots = roots_[result.index] | made_by(instruction, index);
      has_changed |= roots != roots_[result.index];
      roots_[result.index] = roots;
    }
    return has_changed;
  }

  Roots stored_by(const ir::Instruction& instruction) {
    if (instruction.opcode == Opcode::Call) {
      const Operand& callee = instruction.sources[0];
      const bool is_service =
          callee.kind == Operand::Kind::Function && module_.functions()[callee.index].is_external;
      // The work that a kernel launches is compared with each of its reads.
      return is_service && !device::DeviceRuntime::owns(module_.functions()[callee.index].name)
                 ? 0
                 : kAnything;
    }
    if (instruction.opcode == Opcode::TensorCopy)
      return instruction.space == Space::Global ? kAnything : 0;
    const bool writes = instruction.opcode == Opcode::BulkCopy ||
                        instruction.opcode == Opcode::Store || instruction.opcode == Opcode::Atomic;
    if (!writes || engine::window_of(instruction.space) != 0) return 0;
    const Roots roots = of(instruction.sources[0]);
    return roots == 0 ? kAnything : roots;
  }

  const ir::Function& kernel_;
  const ir::Module& module_;
  std::vector<Roots> roots_;  // By register.
  std::vector<std::pair<bool, uint32_t>> named_;
};

}  // namespace

StoreTargets find_store_targets(const ir::Function& kernel, const ir::Module& module) {
  return Provenance(kernel, module).find();
}

WrittenObjects::WrittenObjects(const StoreTargets& targets, const engine::Launch& launch,
                               const engine::ObjectTable& objects) {
  if (!targets.is_known) {
    written_.push_back({0, ~uint64_t{0}, true});
    return;
  }
  // A pointer may lie outside its object, as one to its end does.
  const auto add = [&](engine::Address pointer) {
    const std::optional<engine::MemoryObject> object = objects.nearest(pointer);
    if (object) written_.push_back({object->base, object->size, true});
  };
  const std::vector<std::byte>& arguments = launch.config().arguments;
  for (const uint32_t offset : targets.arguments) {
    engine::Address pointer = 0;
    if (offset + sizeof(pointer) > arguments.size()) continue;
    std::memcpy(&pointer, arguments.data() + offset, sizeof(pointer));
    add(pointer);
    add(pointer - 1);
  }
  for (const uint32_t index : targets.variables)
    add(launch.kernel().module().variable_addresses[index]);
}

void WrittenObjects::find(engine::Address address) {
  engine::Address begin = 0;
  engine::Address end = ~engine::Address{0};
  for (const Stretch& stretch : written_) {
    if (address - stretch.begin < stretch.size) {
      recent_ = stretch;
      return;
    }
    if (stretch.begin > address) {
      end = std::min(end, stretch.begin);
    } else {
      begin = std::max(begin, stretch.begin + stretch.size);
    }
  }
  recent_ = {begin, end - begin, false};
}

}  // namespace wg::check
