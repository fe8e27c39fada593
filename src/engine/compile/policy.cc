#include "engine/compile/policy.h"

#include <cstdlib>
#include <string>

#include "engine/vector_target.h"
#include "error/error.h"

namespace wg::engine::compile {
namespace {

Policy chosen() {
  const char* setting = std::getenv("WARPGLASS_COMPILE");
  const std::string name = setting == nullptr ? "" : setting;
  if (name.empty() || name == "hot") return Policy::Hot;
  if (name == "off") return Policy::Off;
  if (name == "vectors") return Policy::Vectors;
  if (name == "always") return Policy::Always;
  throw InputError("WARPGLASS_COMPILE is `" + name + "`; it may be hot, off, vectors or always.");
}

}  // namespace

Policy policy() {
  static const Policy setting = chosen();
  static const Policy possible = vector_target() == VectorTarget::Portable ? Policy::Off : setting;
  return possible;
}

}  // namespace wg::engine::compile
