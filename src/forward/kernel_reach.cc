#include "forward/kernel_reach.h"

#include <utility>
#include <vector>

namespace wg::forward {
namespace {

using Kind = ir::Operand::Kind;

std::string obstacle_in_call(std::string_view external) {
  if (external == "vprintf" || external == "__assertfail") return "";
  if (external == "free" || external.ends_with("malloc")) return "it uses the kernels' heap";
  return "it calls the device runtime";
}

class Search {
 public:
  Search(const ir::Module& module, ir::FunctionId kernel) : module_(module) {
    pending_.push_back({.kind = Kind::Function, .index = kernel});
    while (!pending_.empty()) {
      const ir::Operand next = pending_.back();
      pending_.pop_back();
      next.kind == Kind::Function ? visit_function(next.index) : visit_variable(next.index);
    }
  }

  KernelReach found;

 private:
  void note(const ir::Operand& operand) {
    if (operand.kind == Kind::Function || operand.kind == Kind::ModuleVariable) {
      pending_.push_back(operand);
    }
  }

  void visit_variable(uint32_t index) {
    const ir::Variable& variable = module_.variables()[index];
    if (variable.space == ir::Space::Shared || !found.variables.insert(index).second) return;
    for (const ir::Relocation& relocation : variable.relocations) {
      note(relocation.target);
      // The program may have changed it, to a function that only the real GPU knows by that
      // address.
      if (relocation.target.kind == Kind::Function && !variable.name.starts_with("_ZTV")) {
        add_obstacle("it uses a variable that points to a function");
      }
    }
  }

  void visit_function(ir::FunctionId id) {
    if (!found.functions.insert(id).second) return;
    const ir::FunctionEntry& entry = module_.functions()[id];
    if (entry.is_external) return add_obstacle(obstacle_in_call(entry.name));
    for (const ir::Instruction& instruction : module_.function(id).body) {
      for (const ir::Operand& source : instruction.sources) note(source);
      if (instruction.opcode == ir::Opcode::Call && instruction.sources[0].is_register()) {
        note_tables();
      }
      if (instruction.opcode == ir::Opcode::TensorCopy) add_obstacle("it uses a tensor map");
      if (instruction.opcode >= ir::Opcode::Sample && instruction.opcode <= ir::Opcode::ImageQuery)
        add_obstacle("it uses textures or surfaces");
    }
  }

  // A call through a pointer may lead to any function in a table, such as a class's virtual ones.
  void note_tables() {
    if (std::exchange(has_tables_, true)) return;
    for (const ir::Variable& variable : module_.variables()) {
      for (const ir::Relocation& relocation : variable.relocations) {
        const ir::Operand& target = relocation.target;
        if (target.kind == Kind::Function && !module_.functions()[target.index].is_kernel) {
          note(target);
        }
      }
    }
  }

  void add_obstacle(std::string obstacle) {
    if (found.obstacle.empty()) found.obstacle = std::move(obstacle);
  }

  const ir::Module& module_;
  std::vector<ir::Operand> pending_;
  bool has_tables_ = false;
};

}  // namespace

KernelReach reach_of(const ir::Module& module, ir::FunctionId kernel) {
  return Search(module, kernel).found;
}

}  // namespace wg::forward
