// One entry point of a SPIR-V module, specialised, as a module of `ir` with one kernel.
//
// wire/shader_interface.h says how to launch it.
#pragma once

#include <deque>
#include <memory>

#include "ir/module.h"
#include "spirv/description.h"
#include "wire/shader_interface.h"

namespace wg::spirv {

// What lowering makes.
struct Lowered {
  ir::Function function;
  wire::ShaderInterface interface;
  Description description;
  std::deque<std::string> texts;  // What the function's views refer to.
};

class Shader final : public ir::Module {
 public:
  // For a debugger, the built-in variables that tell invocations apart exist whether or not the
  // shader uses them. Throws InputError, whose message follows "the shader cannot be run: ".
  Shader(const wire::ShaderSource& source, bool is_debugged);

  [[nodiscard]] std::span<const ir::Variable> variables() const override { return {}; }
  [[nodiscard]] std::span<const ir::FunctionEntry> functions() const override {
    return {&entry_, 1};
  }
  [[nodiscard]] std::optional<ir::FunctionId> find_function(std::string_view name) const override;
  [[nodiscard]] const ir::Function& function(ir::FunctionId /*id*/) const override {
    return lowered_.function;
  }

  [[nodiscard]] wire::Stage stage() const { return stage_; }
  [[nodiscard]] const wire::ShaderInterface& interface() const { return lowered_.interface; }
  [[nodiscard]] const Description& description() const { return lowered_.description; }
  // Equal for shaders that were made from the same source.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] static std::string identity_of(const wire::ShaderSource& source);

 private:
  wire::Stage stage_;
  std::string identity_;
  Lowered lowered_;
  ir::FunctionEntry entry_;
};

// Null for another kind of module.
[[nodiscard]] inline const Shader* as_shader(const ir::Module& module) {
  return dynamic_cast<const Shader*>(&module);
}

}  // namespace wg::spirv
