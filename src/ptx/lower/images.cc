// Textures and surfaces. An access to a surface becomes the finding of its address, and then a
// plain load, store or atomic, which every watcher already understands.
#include <algorithm>
#include <utility>

#include "ir/image.h"
#include "ptx/lower/lowerings.h"

namespace wg::ptx {
namespace {

using ir::ImageFact;
using ir::ImageForm;
using ir::Opcode;
using ir::Operand;
using ir::Type;
using Sources = ir::SampleSources;

constexpr Spelling<ir::ImageShape> kShapes[] = {
    {"1d", {1}},
    {"2d", {2}},
    {"3d", {3}},
    {"a1d", {1, true}},
    {"a2d", {2, true}},
    {"cube", {2, false, true}},
    {"acube", {2, true, true}},
};
constexpr Spelling<uint8_t> kChannels[] = {{"r", 0}, {"g", 1}, {"b", 2}, {"a", 3}};
constexpr Spelling<size_t> kVectors[] = {{"v2", 2}, {"v4", 4}};
constexpr Spelling<ir::Outside> kOutsides[] = {
    {"trap", ir::Outside::Fault}, {"clamp", ir::Outside::Clamp}, {"zero", ir::Outside::Skip}};
constexpr Spelling<ir::Combine> kReductions[] = {{"add", ir::Combine::Add},
                                                 {"min", ir::Combine::Minimum},
                                                 {"max", ir::Combine::Maximum},
                                                 {"and", ir::Combine::And},
                                                 {"or", ir::Combine::Or}};
// NVIDIA's driver cannot load a kernel that asks an object for any other.
constexpr Spelling<ImageFact> kFacts[] = {
    {"width", ImageFact::Width}, {"height", ImageFact::Height}, {"depth", ImageFact::Depth}};

const Operand kZero = Operand::immediate(0);

// Only objects are supported, so a name must be a register's.
Operand handle_in(const Term& term, Builder& builder) {
  const Operand handle = builder.source({.name = term.name}, Type::U64);
  require(handle.is_register() && term.constant.bits == 0);
  return handle;
}

// Of `[handle, {layer, x, y}]`. Padding is left out, since compilers leave it unset.
struct Place {
  Place(const Term& term, ir::ImageShape shape, Type type, Builder& builder) {
    require(term.kind == Term::Kind::Address && term.items.size() == 1);
    handle = handle_in(term, builder);
    const Term& list = term.items[0];
    if (shape.is_layered) {
      require(!list.items.empty());
      layer = builder.source(list.items[0], Type::U32);
      point = builder.sources(
          {.kind = list.kind, .items = {list.items.begin() + 1, list.items.end()}}, type);
    } else {
      point = builder.sources(list, type);
    }
    const size_t axes = shape.is_cube ? 3 : shape.dimensions;
    require(point.size() >= axes);
    point.resize(axes);
  }

  Operand handle;
  Operand layer;
  Operands point;
};

void emit_on_image(Opcode opcode, Type type, ImageForm form, Operand guard, Operands results,
                   Operands sources, Builder& builder) {
  builder.emit({.opcode = opcode,
                .type = type,
                .space = ir::Space::Global,
                .offset = form.pack(),
                .guard = guard,
                .results = std::move(results),
                .sources = std::move(sources)});
}

Operands sample_sources(Statement& statement, ImageForm& form, Type coordinate, Builder& builder) {
  const Place place(statement.operands[1], form.shape, coordinate, builder);
  Operands sources(Sources::kCount);
  sources[Sources::kImage] = place.handle;
  sources[Sources::kLayer] = place.layer;
  std::ranges::copy(place.point, &sources[Sources::kPoint]);

  size_t next = 2;
  const auto take = [&](size_t first, size_t count, Type type) {
    require(next < statement.operands.size());
    const Operands parts = builder.sources(statement.operands[next++], type);
    require(parts.size() >= count);
    std::copy_n(parts.begin(), count, &sources[first]);
  };
  statement.modifiers.take("base");
  const bool has_level = statement.modifiers.take("level");
  if (has_level) take(Sources::kLevel, 1, coordinate);
  form.has_gradients = statement.modifiers.take("grad");
  form.is_unbiased = !has_level && !form.has_gradients;
  if (form.has_gradients) {
    take(Sources::kAlongX, place.point.size(), Type::F32);
    take(Sources::kAlongY, place.point.size(), Type::F32);
  }
  if (next < statement.operands.size() && statement.operands[next].kind == Term::Kind::Vector) {
    take(Sources::kOffset, form.shape.dimensions, Type::S32);
  }
  // What is left would be a depth to compare with, and CUDA has no depth textures of its own.
  require(next == statement.operands.size());
  return sources;
}

void narrow_to_halves(const Operands& channels, Type type, const Operands& results,
                      Builder& builder) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].is_none()) continue;
    builder.emit({.opcode = Opcode::Convert,
                  .type = type,
                  .source_type = Type::F32,
                  .rounding = ir::Rounding::Nearest,
                  .results = {results[i]},
                  .sources = type == Type::F16 ? Operands{channels[i]}
                                               : Operands{channels[2 * i + 1], channels[2 * i]}});
  }
}

// The start of suld, sust and sured. It applies the statement's guard.
struct SurfaceAccess {
  SurfaceAccess(Statement& statement, Builder& builder, const Term& where, uint32_t bytes,
                bool counts_bytes)
      : guard(std::exchange(statement.guard, {})),
        address(builder.temporary(Type::U64)),
        is_inside(builder.compute(Opcode::Move, Type::Pred, {kZero})) {
    Modifiers& modifiers = statement.modifiers;
    modifiers.take_cache_hints();
    modifiers.take("cv");
    const ImageForm form{.shape = required(modifiers.take(kShapes)),
                         .writes = statement.opcode != "suld",
                         .bytes = static_cast<uint8_t>(bytes),
                         .outside = modifiers.take(kOutsides).value_or(ir::Outside::Fault)};
    require(!form.shape.is_cube && bytes <= 16);
    Place place(where, form.shape, Type::S32, builder);
    handle = place.handle;
    place.point.resize(3);
    if (form.shape.is_layered) place.point[2] = place.layer;
    if (!counts_bytes && bytes != 0) {
      const Operand x = std::exchange(place.point[0], builder.temporary(Type::S32));
      builder.emit({.opcode = Opcode::Multiply,
                    .type = Type::S32,
                    .mode = ir::Mode::Low,
                    .guard = guard,
                    .results = {place.point[0]},
                    .sources = {x, Operand::immediate(bytes)}});
    }
    emit_on_image(Opcode::TexelAddress, Type::B32, form, guard, {address, is_inside},
                  {handle, place.point[0], place.point[1], place.point[2]}, builder);
  }

  [[nodiscard]] ir::Instruction access(Opcode opcode, Type type, Operands values,
                                       Operand when) const {
    values.insert(values.begin(), address);
    return {.opcode = opcode,
            .type = type,
            .space = ir::Space::Global,
            .guard = when,
            .sources = std::move(values)};
  }

  // `is_inside`, and whether the value is that number.
  [[nodiscard]] Operand is_inside_with(Operand value, uint64_t number, Builder& builder) const {
    const Operand both = builder.compute(Opcode::Move, Type::Pred, {kZero});
    builder.emit({.opcode = Opcode::Compare,
                  .type = Type::U32,
                  .comparison = ir::Comparison::Equal,
                  .guard = is_inside,
                  .results = {both},
                  .sources = {value, Operand::immediate(number)}});
    return both;
  }

  Operand guard;
  Operand address;
  Operand is_inside;
  Operand handle;
};

// Only the surface knows how large its texels are, so there is a store for each size.
void store_formatted(const SurfaceAccess& surface, Operands channels, Builder& builder) {
  channels.resize(4);
  channels.insert(channels.begin(), surface.handle);
  Operands words;
  for (int i = 0; i < 5; ++i) words.push_back(builder.temporary(Type::B32));
  emit_on_image(Opcode::TexelEncode, Type::B32, {}, surface.is_inside, words, channels, builder);
  for (const uint32_t bytes : {1, 2, 4, 8, 16}) {
    const Type type = bytes == 1 ? Type::B8 : bytes == 2 ? Type::B16 : Type::B32;
    builder.emit(surface.access(Opcode::Store, type,
                                {words.begin(), words.begin() + (bytes + 3) / 4},
                                surface.is_inside_with(words[4], bytes, builder)));
  }
}

}  // namespace

void lower_texture(Statement& statement, Builder& builder) {
  statement.require_operands(2, 6);
  Modifiers& modifiers = statement.modifiers;
  ImageForm form{.shape = required(modifiers.take(kShapes)), .gathers = statement.opcode == "tld4"};
  if (form.gathers) form.channel = required(modifiers.take(kChannels));
  const size_t count = required(modifiers.take(kVectors));
  const Type type = modifiers.take_type();
  const Type coordinate = modifiers.take_type();
  form.has_whole_point = coordinate == Type::S32;
  require(form.has_whole_point ? !form.shape.is_cube : coordinate == Type::F32);
  const Operands sources = sample_sources(statement, form, coordinate, builder);

  const Term& target = statement.operands[0];
  const bool asks_residence = target.kind == Term::Kind::Pair;
  const Operands results = builder.results(asks_residence ? target.items[0] : target);
  require(results.size() == count && count == (type == Type::F16x2 ? 2 : 4));
  const bool gives_halves = type == Type::F16 || type == Type::F16x2;
  Operands channels = gives_halves ? Operands() : results;
  while (channels.size() < 4) channels.push_back(builder.temporary(Type::F32));
  emit_on_image(Opcode::Sample, ir::is_float(type) ? Type::F32 : Type::B32, form, {}, channels,
                sources, builder);
  if (gives_halves) narrow_to_halves(channels, type, results, builder);
  if (asks_residence) {
    builder.emit(Opcode::Move, Type::Pred, {builder.result(target.items[1])},
                 {Operand::immediate(1)});
  }
}

void lower_surface_load(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  require(statement.modifiers.take("b"));
  const Type type = statement.modifiers.take_type();
  const Operands results = builder.results(statement.operands[0]);
  require(type != Type::None && results.size() == statement.modifiers.take(kVectors).value_or(1));
  const SurfaceAccess surface(statement, builder, statement.operands[1],
                              results.size() * ir::bytes_of(type), true);
  for (const Operand& result : results) {
    if (result.is_none()) continue;
    const Type whole = ir::bits_of(builder.type_of(result)) == 64 ? Type::B64 : Type::B32;
    builder.emit({.opcode = Opcode::Move,
                  .type = whole,
                  .guard = surface.guard,
                  .results = {result},
                  .sources = {kZero}});
  }
  ir::Instruction load = surface.access(Opcode::Load, type, {}, surface.is_inside);
  load.results = results;
  builder.emit(std::move(load));
}

void lower_surface_store(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  const bool is_formatted = statement.modifiers.take("p");
  require(is_formatted || statement.modifiers.take("b"));
  const Type type = statement.modifiers.take_type();
  const Operands values = builder.sources(statement.operands[1], type);
  require(type != Type::None && values.size() == statement.modifiers.take(kVectors).value_or(1));
  const uint32_t bytes = is_formatted ? 0 : values.size() * ir::bytes_of(type);
  const SurfaceAccess surface(statement, builder, statement.operands[0], bytes, !is_formatted);
  if (is_formatted) return store_formatted(surface, values, builder);
  builder.emit(surface.access(Opcode::Store, type, values, surface.is_inside));
}

void lower_surface_reduction(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  const bool counts_bytes = statement.modifiers.take("b");
  require(counts_bytes || statement.modifiers.take("p"));
  const ir::Combine combine = required(statement.modifiers.take(kReductions));
  const Type type = statement.modifiers.take_type();
  require(ir::bits_of(type) >= 32);
  const Operand value = builder.source(statement.operands[1], type);
  const SurfaceAccess surface(statement, builder, statement.operands[0], ir::bytes_of(type),
                              counts_bytes);
  const auto reduce = [&](Type as, Operand when) {
    ir::Instruction atomic = surface.access(Opcode::Atomic, as, {value}, when);
    atomic.combine = combine;
    atomic.order = ir::Order::Relaxed;
    atomic.scope = ir::Scope::Device;
    builder.emit(std::move(atomic));
  };
  if (counts_bytes || combine == ir::Combine::And || combine == ir::Combine::Or) {
    return reduce(type, surface.is_inside);
  }
  const Operand is_signed = builder.temporary(Type::U32);
  emit_on_image(Opcode::ImageQuery, Type::B32, {.fact = ImageFact::IsSigned}, surface.is_inside,
                {is_signed}, {surface.handle, kZero}, builder);
  const bool is_long = ir::bits_of(type) == 64;
  reduce(is_long ? Type::U64 : Type::U32, surface.is_inside_with(is_signed, 0, builder));
  reduce(is_long ? Type::S64 : Type::S32, surface.is_inside_with(is_signed, 1, builder));
}

void lower_image_query(Statement& statement, Builder& builder) {
  const bool has_level = statement.modifiers.take("level");
  statement.require_operands(has_level ? 3 : 2);
  statement.modifiers.take("b32");
  const ImageForm form{.fact = required(statement.modifiers.take(kFacts))};
  const Operand level = has_level ? builder.source(statement.operands[2], Type::S32) : kZero;
  emit_on_image(Opcode::ImageQuery, Type::B32, form, {}, {builder.result(statement.operands[0])},
                {handle_in(statement.operands[1], builder), level}, builder);
}

// These types are those of references, so an object is of none.
void lower_istypep(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  Modifiers& modifiers = statement.modifiers;
  require(modifiers.take("texref") || modifiers.take("samplerref") || modifiers.take("surfref"));
  handle_in(statement.operands[1], builder);
  builder.emit(Opcode::Move, Type::Pred, {builder.result(statement.operands[0])}, {kZero});
}

}  // namespace wg::ptx
