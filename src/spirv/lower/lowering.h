// Turns one entry point into one function. Each file of this folder has one family of statements.
//
// Calls are inlined, as shaders may not recurse, so every pointer's variable is known. Integers of
// under 32 bits are kept zero-extended, and halves as floats that are rounded after each operation.
#pragma once

#include <set>

#include "spirv/lower/emitter.h"
#include "spirv/shader.h"
#include "spirv/shapes.h"
#include "spirv/source_map.h"

namespace wg::spirv {

// An index that an access depends on.
struct Bound {
  Num index;
  Num length;
  std::string thing;  // As ir::Opcode::StrayIndex names it.
};

struct Pointer {
  ir::Space space = ir::Space::Local;  // Arguments, for one that has yet to choose a descriptor.
  ir::Operand base;
  uint64_t offset = 0;
  Layout layout;
  std::string name;  // As the source would spell what it points to.
  std::vector<Bound> bounds;
  bool is_volatile = false;
  std::optional<uint32_t> resource;     // Among the interface's.
  std::optional<Num> buffer_bytes;      // Until an index is not a constant.
  std::optional<Num> displacement;      // From the driver's address to ours.
  std::optional<uint32_t> output;       // The variable, if it is one of the stage's outputs.
  std::pair<uint64_t, uint64_t> reach;  // The offset and size of all that it may point to there.
  bool has_varying_index = false;
};

struct ImageTraits {
  // Of an image, or a sampled one. Throws InputError for a kind that cannot be run.
  ImageTraits(const Binary& binary, const Type& type);

  const Type* texel = nullptr;  // Of one channel.
  uint32_t dimensions = 2;      // A cube has 2.
  bool is_layered = false;
  bool is_cube = false;
  bool is_attachment = false;
};

class Lowering {
 public:
  Lowering(const Binary& binary, const wire::ShaderSource& source, bool is_debugged, Lowered& out);
  // Throws InputError.
  void run();

 private:
  // One inlined call, or the entry point.
  struct Call {
    std::string_view name;
    ir::LocationId site = ir::kNoLocation;
    Scope* scope = nullptr;
    std::map<Id, Emitter::Label> labels;
    std::map<Id, Value> incoming;     // For each OpPhi, what the block before has left for it.
    std::map<Id, Pointer> stand_ins;  // For variables that an optimiser has removed.
    Id block = 0;
    Value result;
    Emitter::Label end = 0;
    std::map<Id, std::pair<uint32_t, uint32_t>> uses;  // Of its variables: the first and last.
    std::vector<Id> declared;                          // Beside the scope's symbols.
  };
  // A word of a record, and where it is in a variable.
  struct Link {
    wire::Varying varying;
    uint32_t variable = 0;
    uint64_t offset = 0;
  };

  // lowering.cc: values, and the choice of family.
  void lower(const Statement& statement);
  void set_place(SourceMap::Line line, bool is_prologue = false);
  [[nodiscard]] std::string_view keep(std::string text);
  [[nodiscard]] const Type& result_type(const Statement& statement) const {
    return declared_.type(statement.type);
  }
  [[nodiscard]] static ir::Type held_as(const Type& scalar);
  [[nodiscard]] Value value(Id id);
  [[nodiscard]] Value signed_value(Id id);
  [[nodiscard]] Num scalar(Id id) { return value(id).at(0); }
  [[nodiscard]] Value new_value(const Type& type);
  void assign(const Value& target, const Value& source);
  void define(const Statement& statement, Value value);
  // The same for a computed value, which may not yet fit its type.
  void define_fitted(const Statement& statement, Value value);
  void show_value(const Statement& statement);

  // control.cc
  bool lower_control(const Statement& statement);
  void lower_body(const Statement& function, Call& call, std::span<const Id> arguments);
  void lower_call(const Statement& statement);
  void lower_switch(const Statement& statement);
  void feed_phis(Id target);
  [[nodiscard]] Emitter::Label label_of(Id block);
  void separate_namesakes(Call& call);

  // variables.cc
  [[nodiscard]] Pointer pointer(Id id);
  Pointer add_variable(const Statement& statement, ir::Space space);
  Pointer add_local(std::string name, const Layout& layout, ir::Space space = ir::Space::Local);
  Pointer add_resource(const Statement& statement);
  uint32_t add_slots(wire::ShaderResource resource);
  void show_global(const Statement& statement, const Layout& layout, Symbol symbol);
  void follow_assignment(Id variable, Id given);
  void open_buffer(Pointer& slot);
  [[nodiscard]] Pointer follow_address(const Num& address, const Type& pointee);

  // memory.cc
  bool lower_memory(const Statement& statement);
  void step_into(Pointer& at, Id index);
  [[nodiscard]] Num length_of(const Pointer& array);
  Num load_scalar(const Pointer& from, const Type& type, uint64_t offset);
  Num load_word(ir::Space space, const ir::Operand& base, uint64_t offset, ir::Type type);
  void store_word(ir::Space space, const ir::Operand& base, uint64_t offset, const Num& word);
  Value load(const Pointer& from);
  void store(const Pointer& to, const Value& value);
  // Runs the access where all is in bounds and, for a write, where the invocation is no helper.
  // Elsewhere the result is zeroes.
  Value guarded(const Pointer& at, bool writes, const std::function<Value()>& access);
  void note_write(const Pointer& to);

  // atomics.cc, with barriers
  bool lower_atomic(const Statement& statement);
  void emit_barrier();

  // arithmetic.cc, composites.cc, glsl.cc
  bool lower_arithmetic(const Statement& statement);
  bool lower_conversion(const Statement& statement);
  [[nodiscard]] Value reinterpret(const Value& value, const Type& from, const Type& to);
  bool lower_composite(const Statement& statement);
  void lower_integer_dot(const Statement& statement);
  bool lower_product(const Statement& statement);
  void lower_glsl(const Statement& statement);

  // subgroups.cc, with derivatives
  bool lower_subgroup(const Statement& statement);
  [[nodiscard]] Num subgroup_size();
  [[nodiscard]] Num subgroup_lane();
  [[nodiscard]] Num derivative(const Num& of, bool is_vertical, bool is_fine);

  // images.cc, sampling.cc
  bool lower_image(const Statement& statement);
  [[nodiscard]] Value image_size(const Num& image, const ImageTraits& traits, const Num& level);
  [[nodiscard]] Pointer texel(const Num& image, const ImageTraits& traits, const std::string& name,
                              const Value& place, const Num& level);
  bool lower_sampling(const Statement& statement);

  // stage.cc: what comes before and after the entry point's own code.
  void read_modes();
  void begin_invocation();
  void clear_shared(const Statement& statement);
  void add_interface_variable(const Statement& statement);
  [[nodiscard]] std::optional<Value> computed_builtin(uint32_t builtin);
  void link(const Layout& layout, Link next, uint32_t& location, std::vector<Link>& into);
  void show_coordinates();
  [[nodiscard]] Num argument(size_t offset, ir::Type type);
  [[nodiscard]] Num record_word(const Num& record, uint32_t word);
  [[nodiscard]] Num read_input(const wire::Varying& varying);
  void write_output(uint32_t word, const Num& bits);
  void discard();
  void end_invocation();

  const Binary& binary_;
  const wire::ShaderSource& source_;
  const bool is_debugged_;
  Lowered& out_;
  ir::Function& function_;
  wire::ShaderInterface& interface_;
  const Statement& entry_point_;
  const std::string tag_;  // Tells apart modules that have no source.
  Declarations declared_;
  SourceMap map_;
  Shapes shapes_;
  Emitter code_;

  Call* call_ = nullptr;
  std::map<Id, Value> values_;
  uint64_t defined_scalars_ = 0;
  std::map<Id, Pointer> pointers_;
  std::map<Id, std::string> image_names_;
  std::map<const SourceFile*, std::string_view> paths_;
  std::map<std::tuple<SourceMap::Line, ir::LocationId, bool>, ir::LocationId> locations_;

  std::optional<uint32_t> address_table_;  // Among the resources.
  Num inputs_;                             // The addresses of this thread's records.
  Num outputs_;
  Num pitch_;
  Num is_helper_;
  std::vector<Link> output_links_;
  std::set<std::tuple<uint32_t, uint64_t, uint64_t>> written_outputs_;  // As Pointer::reach.
  bool has_barrier_ = false;
};

// The operands of an image instruction that its mask announces. 0 for those that it lacks.
struct ImageOperands {
  ImageOperands(const Statement& statement, size_t mask_at);

  Id bias = 0;
  Id level = 0;
  Id gradients[2] = {};
  Id offset = 0;
  Id offsets = 0;
  Id least_level = 0;
};

// For two values of one length, or a value and a scalar.
[[nodiscard]] Value zip(const Value& a, const Value& b,
                        const std::function<Num(const Num&, const Num&)>& operation);
[[nodiscard]] Value each(Value a, const std::function<Num(const Num&)>& operation);
[[nodiscard]] Num dot(std::span<const Num> a, std::span<const Num> b);

}  // namespace wg::spirv
