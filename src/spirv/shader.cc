#include "spirv/shader.h"

#include <fmt/core.h>

#include <stdexcept>

#include "error/error.h"
#include "spirv/lower/lowering.h"
#include "wire/codec.h"

namespace wg::spirv {

Shader::Shader(const wire::ShaderSource& source, bool is_debugged)
    : stage_(source.stage), identity_(identity_of(source)) {
  const Binary binary(source.words);
  try {
    Lowering(binary, source, is_debugged, lowered_).run();
  } catch (const std::out_of_range&) {
    throw InputError("its SPIR-V is invalid: it refers to something that does not exist");
  }
  entry_ = {std::string(lowered_.function.name), true};
}

std::optional<ir::FunctionId> Shader::find_function(std::string_view name) const {
  return name == entry_.name ? std::optional<ir::FunctionId>(0) : std::nullopt;
}

std::string Shader::identity_of(const wire::ShaderSource& source) {
  wire::Bytes bytes;
  wire::encode(source, bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace wg::spirv
