// One function of machine code, while it is written. asmjit gives out its registers.
#pragma once

#define ASMJIT_STATIC
#include <asmjit/x86.h>

#include <functional>
#include <map>

#include "engine/compile/machine_code.h"

namespace wg::engine::compile {

[[nodiscard]] constexpr bool is_ieee(ir::Type type) {
  return type == ir::Type::F32 || type == ir::Type::F64;
}

namespace x86 = asmjit::x86;
using asmjit::Imm;
using asmjit::InstId;
using asmjit::Label;
namespace Inst = x86::Inst;

// It has the signature of an Entry.
class FunctionWriter : asmjit::ErrorHandler {
 public:
  FunctionWriter();

  // Where to jump to give up.
  [[nodiscard]] Label miss(Miss::Kind kind, uint32_t op);
  // Where to jump when a lane is out of reach. `save` writes the code that fills Workspace::values.
  [[nodiscard]] Label out_of_reach(uint32_t op, std::function<void()> save);
  // Ends the function. However it returns, `position` goes to the workspace, and the code that
  // `last_steps` writes runs.
  [[nodiscard]] MachineCode finish(
      const x86::Gp& position, const std::function<void()>& last_steps = [] {});

  [[nodiscard]] x86::Gp copy_of(const x86::Gp& value);
  // A register that holds the start of that bank, for the gang's first warp.
  [[nodiscard]] x86::Gp load_base(Bank bank);
  [[nodiscard]] x86::Mem in_workspace(size_t offset, uint32_t size = 0) const {
    return x86::ptr(workspace, static_cast<int32_t>(offset), size);
  }
  // A member of a site's Binding.
  [[nodiscard]] x86::Mem in_binding(size_t site, size_t member, uint32_t size) const {
    return in_workspace(offsetof(Workspace, bindings) + site * sizeof(Binding) + member, size);
  }
  // A new register with an address value's depth. It jumps if that is misaligned.
  [[nodiscard]] x86::Gp depth_of(const x86::Gp& value, size_t site, const Access& access,
                                 const Label& outside);
  void check_depth(const x86::Gp& depth, size_t site, const Label& outside);

 private:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

  asmjit::CodeHolder holder_;
  bool has_failed_ = false;
  std::map<uint32_t, Label> misses_;
  std::map<uint32_t, std::function<void()>> saves_;  // By label.

 public:
  x86::Compiler cc;
  x86::Gp cursor;
  x86::Gp workspace;
  x86::Gp start;  // 64 bits wide.
};

// For vcmpps and its like.
[[nodiscard]] uint32_t float_predicate(ir::Comparison comparison);

}  // namespace wg::engine::compile
