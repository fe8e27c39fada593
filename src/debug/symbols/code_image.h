// A module's code, laid out at the addresses where gdb sees it.
//
// The image is made from the program's file before the program runs. The device links its own copy
// of the module later; ids and indices are the same in both.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "debug/symbols/address_map.h"
#include "engine/fault.h"
#include "ptx/linked_module.h"
#include "spirv/shader.h"

namespace wg::debug {

class CodeImage {
 public:
  // The first bytes of an image stand for whatever called the kernel.
  static constexpr Address kLauncherBytes = 16;

  // Reads every function. Throws InputError.
  CodeImage(uint32_t id, std::shared_ptr<const ir::Module> module, Address begin);

  [[nodiscard]] uint32_t id() const { return id_; }
  [[nodiscard]] const ir::Module& module() const { return *module_; }
  // One of these two is null. A shader is one unit.
  [[nodiscard]] const ptx::LinkedModule* linked() const { return linked_; }
  [[nodiscard]] const spirv::Shader* shader() const { return spirv::as_shader(*module_); }
  [[nodiscard]] uint32_t unit_count() const { return functions_.size(); }
  [[nodiscard]] Address begin() const { return begin_; }
  [[nodiscard]] Address end() const { return end_; }
  [[nodiscard]] Address launcher_return() const { return begin_ + kInstructionBytes; }

  // In order of address, with nothing of another unit between them.
  [[nodiscard]] std::span<const ir::Function* const> functions(ptx::UnitId unit) const {
    return functions_[unit];
  }
  [[nodiscard]] Address address_of(const engine::CodePlace& place) const {
    return layouts_[place.function->id].begin + place.instruction * kInstructionBytes;
  }
  [[nodiscard]] Address begin_of(const ir::Function& function) const {
    return address_of({&function, 0});
  }
  [[nodiscard]] Address end_of(const ir::Function& function) const {
    return begin_of(function) + function.body.size() * kInstructionBytes;
  }
  // The first instruction at which the function's parameters are in their places.
  [[nodiscard]] uint32_t prologue_end(const ir::Function& function) const {
    return layouts_[function.id].prologue_end;
  }

  // A kernel copies an argument into a register at its start and never reads it again. So it is the
  // register that `set var` has to change.
  [[nodiscard]] std::optional<uint32_t> register_holding(const ir::Function& kernel,
                                                         uint32_t argument) const;

 private:
  struct Layout {
    Address begin = 0;
    uint32_t prologue_end = 0;
    std::vector<std::pair<uint32_t, uint32_t>> holders;  // Arguments and their registers.
  };

  uint32_t id_;
  std::shared_ptr<const ir::Module> module_;
  const ptx::LinkedModule* linked_;
  Address begin_;
  Address end_;
  std::vector<Layout> layouts_;
  std::vector<std::vector<const ir::Function*>> functions_;
};

}  // namespace wg::debug
