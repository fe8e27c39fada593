#include "debug/symbols/code_image.h"

#include <utility>

#include "error/error.h"

namespace wg::debug {
namespace {

// nvcc gives a prologue the function's own line and column 0.
uint32_t find_prologue_end(const ir::Function& function) {
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    const ir::LocationId id = function.body[index].location;
    if (id == ir::kNoLocation) continue;
    if (function.locations[id].line != 0 && function.locations[id].column != 0) return index;
  }
  return 0;
}

std::vector<std::pair<uint32_t, uint32_t>> find_holders(const ir::Function& function,
                                                        uint32_t prologue_end) {
  std::vector<uint32_t> writes(function.registers.size());
  for (const ir::Instruction& instruction : function.body) {
    for (const ir::Operand& result : instruction.results) {
      if (result.is_register()) ++writes[result.index];
    }
  }
  std::vector<std::pair<uint32_t, uint32_t>> holders;
  for (const ir::Instruction& load : std::span(function.body).first(prologue_end)) {
    if (load.opcode != ir::Opcode::Load || load.offset != 0) continue;
    const ir::Operand& source = load.sources[0];
    if (source != ir::Operand{ir::Operand::Kind::FunctionVariable, false, source.index}) continue;
    const ir::Variable& argument = function.variables[source.index];
    if (argument.space == ir::Space::Arguments && ir::bytes_of(load.type) == argument.size &&
        load.results[0].is_register() && writes[load.results[0].index] == 1) {
      holders.emplace_back(source.index, load.results[0].index);
    }
  }
  return holders;
}

}  // namespace

CodeImage::CodeImage(uint32_t id, std::shared_ptr<const ir::Module> module, Address begin)
    : id_(id),
      module_(std::move(module)),
      linked_(dynamic_cast<const ptx::LinkedModule*>(module_.get())),
      begin_(begin),
      end_(begin + kLauncherBytes) {
  const std::span<const ir::FunctionEntry> entries = module_->functions();
  if (id >= Cell::kMaxImages || entries.size() > Cell::kMaxFunctions ||
      module_->variables().size() > Cell::kMaxVariables) {
    throw InputError("the program has too many device modules, functions or variables to debug.");
  }
  layouts_.resize(entries.size());
  functions_.resize(linked_ != nullptr ? linked_->units().size() : 1);
  for (ir::FunctionId function = 0; function < entries.size(); ++function) {
    if (entries[function].is_external) continue;
    const ptx::UnitId unit = linked_ != nullptr ? linked_->unit_of_function(function) : 0;
    functions_[unit].push_back(&module_->function(function));
  }
  for (const auto& unit : functions_) {
    for (const ir::Function* function : unit) {
      const uint32_t prologue_end = find_prologue_end(*function);
      layouts_[function->id] = {end_, prologue_end, find_holders(*function, prologue_end)};
      // The gap keeps the return address of a last call out of the next function.
      end_ = end_of(*function) + kInstructionBytes;
    }
  }
}

std::optional<uint32_t> CodeImage::register_holding(const ir::Function& kernel,
                                                    uint32_t argument) const {
  for (const auto& [held, holder] : layouts_[kernel.id].holders) {
    if (held == argument) return holder;
  }
  return std::nullopt;
}

}  // namespace wg::debug
