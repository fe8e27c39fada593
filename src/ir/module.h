// Functions and variables, linked into a module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/instruction.h"

namespace wg::ir {

// An index into Module::functions().
using FunctionId = uint32_t;

struct SourceLocation {
  std::string_view file;  // Owned by the module.
  uint32_t line = 0;
  uint32_t column = 0;
  // For inlined code: the inlined function's (mangled) name, and the place of the call.
  std::string_view inlined_function;
  LocationId inlined_at = kNoLocation;
};

// A pointer in a variable's first value, known only once the module is in memory.
struct Relocation {
  uint64_t offset = 0;
  Operand target;          // A ModuleVariable or a Function.
  uint8_t first_byte = 0;  // Which bytes of the address go there.
  uint8_t bytes = 8;
};

struct Variable {
  std::string name;  // Mangled.
  Space space = Space::Global;
  uint64_t size = 0;
  uint32_t alignment = 1;
  uint32_t offset = 0;      // Local: in its function's frame. Arguments: among the arguments.
  bool is_dynamic = false;  // Shared: the launch gives its size, and all such variables are one.
  bool is_managed = false;  // Global: the host reaches it too.
  std::vector<std::byte> initial;  // Global and Constant. Bytes past its end are zero.
  std::vector<Relocation> relocations;
  bool is_declared = false;  // Local: it is one variable of the source, and has that name.
};

struct Register {
  std::string name;
  Type type = Type::None;
};

// A name for a place in a function, which debug information may refer to.
struct Label {
  std::string_view name;     // Owned by the module.
  uint32_t instruction = 0;  // May be one past the last.
};

// What a kernel asks of its launches' clusters. Numbers are 0 where it asks nothing.
struct ClusterBounds {
  uint32_t required[3] = {};
  uint32_t most_blocks = 0;
  bool is_needed = false;
};

struct Function {
  FunctionId id = 0;
  std::string_view name;
  std::vector<Register> registers;
  std::vector<Variable> variables;   // Local, Shared and Arguments.
  std::vector<uint32_t> parameters;  // Indices into `variables`.
  std::vector<uint32_t> results;
  // Of all Local variables, or for a kernel's Arguments. Local variables that are never in scope
  // together may overlap.
  uint32_t frame_bytes = 0;
  uint32_t argument_bytes = 0;
  // Control never runs off its end. It is empty for an external function.
  std::vector<Instruction> body;
  std::vector<SourceLocation> locations;
  std::vector<Label> labels;
  // Launch bounds; 0 where there is none.
  uint32_t max_threads = 0;
  uint32_t required_threads[3] = {};
  ClusterBounds cluster;
};

// What is known of a function without reading its body.
struct FunctionEntry {
  std::string name;  // Mangled. Functions that are private to their files may share one.
  bool is_kernel = false;
  bool is_external = false;  // Declared only: the device has to serve it.
};

// A linked unit of code. Front ends implement it, and read a function when it is first asked for.
// All methods are thread-safe, and what they return lives as long as the module.
class Module {
 public:
  virtual ~Module() = default;

  [[nodiscard]] virtual std::span<const Variable> variables() const = 0;
  [[nodiscard]] virtual std::span<const FunctionEntry> functions() const = 0;
  [[nodiscard]] virtual std::optional<FunctionId> find_function(std::string_view name) const = 0;
  // Throws InputError if the function's text is damaged.
  [[nodiscard]] virtual const Function& function(FunctionId id) const = 0;
};

// A name as the programmer wrote it, or `name` itself if it is not a mangled one.
[[nodiscard]] std::string demangle(std::string_view name);

}  // namespace wg::ir
