#include "instrument/bounds.h"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace wg::instrument {
namespace {

using ir::Space;
using Origin = Provenance::Kind;

constexpr size_t kMostLookAhead = 256;
constexpr int64_t kLongestSpan = 1 << 20;
constexpr uint64_t kMostMarkedLocalBytes = 1 << 16;

Space space_of_root(const Code& code, const Provenance& root) {
  if (root.kind == Origin::Argument) return Space::Global;
  if (root.kind != Origin::Variable) return Space::Generic;
  const Space space = code.variables[root.index].space();
  return space == Space::Constant ? Space::Global : space;
}

bool writes(const Statement& statement, const Operand& base) {
  return std::ranges::any_of(statement.results(), [&](const Operand& result) {
    return result.is_register() && result.index == base.index;
  });
}

}  // namespace

Space space_reached(const Code& code, const Provenances& provenances, const Statement& statement,
                    const Access& access) {
  if (access.space != Space::Generic) return access.space;
  return space_of_root(code, provenances.of(statement.operands[access.operand]));
}

Value cell_distance(Writer& writer, const Value& bytes) {
  const int shift = std::countr_zero(sizeof(Cell)) - std::countr_zero(writer.context.cell_bytes);
  return writer.make(64, shift < 0 ? "shr.u64" : "shl.b64", "{}, {}", bytes, std::abs(shift));
}

BoundsChecks::BoundsChecks(Writer& writer) : w_(writer) {}

void BoundsChecks::begin_function() {
  w_.put(".reg .b64 %wg_begin<{0}>, %wg_end<{0}>, %wg_to_marks<{0}>", kCaches);
  for (uint32_t i = 0; i < kCaches; ++i) {
    w_.put("mov.b64 %wg_begin{}, -1", i);
    w_.put("mov.b64 %wg_end{}, 0", i);
    w_.put("mov.b64 %wg_to_marks{}, 0", i);
  }
  for (const uint32_t index : w_.function.variables) {
    const Variable& variable = w_.context.code.variables[index];
    const uint64_t size = (variable.declared->size + 15) / 16 * 16;
    if (variable.address != 0) {
      w_.put(".reg .b64 {}", variable.name);
      w_.put("mov.b64 {}, {}", variable.name, variable.address);
    }
    if (variable.space() != Space::Local) continue;
    const uint32_t alignment = std::max(variable.declared->alignment, 16U);
    w_.put(".local .align {} .b8 {}[{}]", alignment, variable.name, std::max<uint64_t>(size, 16));
    if (!w_.context.follows_marks || size == 0 || size > kMostMarkedLocalBytes ||
        w_.provenances.escapes(index)) {
      continue;
    }
    marked_locals_.insert(index);
    w_.put(".local .align {} .b8 {}_marks[{}]", alignment, variable.name, size);
    const Value at = w_.make(64, "mov.u64", "{}_marks", variable.name);
    const Value end = w_.make(64, "add.u64", "{}, {}", at, size);
    const Value unwritten = w_.make(32, "mov.b32", "{}", w_.context.first_marks());
    const Value again = w_.new_label();
    w_.put_text(again + ":");
    w_.put("st.local.v4.b32 [{0}], {{{1}, {1}, {1}, {1}}}", at, unwritten);
    w_.put("add.u64 {0}, {0}, 16", at);
    w_.put_if(w_.make(1, "setp.lt.u64", "{}, {}", at, end), "bra {}", again);
  }
}

Provenance BoundsChecks::provenance_of(const Operand& address, const Access& access) const {
  const Code& code = w_.context.code;
  const Provenance origin = w_.provenances.of(address);
  if (origin.kind == Origin::Trusted || origin.kind == Origin::Arguments) return {Origin::Trusted};
  const Space space = space_of_root(code, origin);
  if (space != Space::Generic && (access.space == space || access.space == Space::Generic)) {
    return origin;
  }
  if (access.space == Space::Local) return {Origin::Trusted};
  if (access.space == Space::Shared && w_.context.allows_strangers) return {Origin::Mixed};
  if (access.space == Space::Shared && w_.context.twin.shared.size() == 1) {
    const auto only = std::ranges::find(code.variables, Space::Shared, &Variable::space);
    return {Origin::Variable, static_cast<uint32_t>(only - code.variables.begin())};
  }
  return origin.kind == Origin::Loaded ? origin : Provenance{Origin::Mixed};
}

uint32_t BoundsChecks::site_for(const Statement& statement, const Access& access,
                                const Variable* variable) {
  Site site{.kind = access.kind,
            .size = access.size(),
            .alignment = access.alignment,
            .is_strong = access.is_strong,
            .is_volatile = access.is_volatile};
  if (variable != nullptr && variable->address == 0) {
    site.space = variable->space();
    site.variable = variable->declared;
  }
  return w_.add_site(statement, site);
}

Target BoundsChecks::check(size_t at, const Access& access, const Value& guard) {
  if (auto prepared = prepared_.extract(at)) return std::move(prepared.mapped());
  const Statement& statement = w_.function.body[at];
  const Provenance origin = provenance_of(statement.operands[access.operand], access);
  if (origin.kind == Origin::Trusted) {
    if (access.space == Space::Local) {
      w_.context.twin.unchecked.insert(
          "on the GPU, locals that are reached through a pointer that was passed on or stored");
    }
    return {.space = Space::Arguments, .is_good = guard, .may_run = guard};
  }
  return origin.is_rooted() ? check_rooted(at, access, origin, guard)
                            : look_up(statement, access, origin, guard);
}

// Loads that a run of statements makes through one register stand or fall together. If one of them
// strays the thread is wrong anyway, and it alone is reported.
BoundsChecks::Span BoundsChecks::span_of(size_t at, const Access& access) const {
  const std::vector<Statement>& body = w_.function.body;
  const Operand& address = body[at].operands[access.operand];
  const Operand& base = address.items[0];
  Span span{address.value, address.value, {at}};
  const auto is_plain_load = [](const Statement& statement, const Access& each) {
    return statement.opcode == "ld" && !statement.is_guarded() && !each.is_strong;
  };
  if (!base.is_register() || !is_plain_load(body[at], access)) return span;
  const size_t end = std::min(body.size(), at + kMostLookAhead);
  for (size_t i = at + 1; i < end && !writes(body[i - 1], base) && !ends_run(body[i]); ++i) {
    for (const Access& other : accesses_of(body[i])) {
      const Operand& place = body[i].operands[other.operand];
      const int64_t distance = place.value - address.value;
      if (!is_plain_load(body[i], other) || place.items[0].text != base.text ||
          other.space != access.space || other.size() != access.size() ||
          distance % access.size() != 0 || std::abs(distance) > kLongestSpan ||
          prepared_.contains(i)) {
        continue;
      }
      span.first = std::min(span.first, place.value);
      span.last = std::max(span.last, place.value);
      span.members.push_back(i);
    }
  }
  return span;
}

BoundsChecks::Object BoundsChecks::object_of(const Provenance& root, const Access& access) {
  if (root.kind == Origin::Argument) {
    std::vector<uint32_t>& pointers = w_.context.twin.pointers;
    const size_t index = std::ranges::find(pointers, root.index) - pointers.begin();
    if (index == pointers.size()) pointers.push_back(root.index);
    const auto member = [&](size_t offset) {
      return w_.make(64, "ld.param.u64", "[wg_arguments+{}]",
                     sizeof(LaunchHeader) + index * sizeof(Bounds) + offset);
    };
    return {64, member(offsetof(Bounds, begin)), member(offsetof(Bounds, end)),
            w_.context.follows_marks ? member(offsetof(Bounds, to_marks)) : Value()};
  }
  const Variable& variable = w_.context.code.variables[root.index];
  Object object{.variable = &variable};
  Value size = std::to_string(variable.declared->size);
  if (variable.declared->is_dynamic) size = w_.make(32, "mov.u32", "%dynamic_smem_size");
  if (variable.address != 0) {
    object.begin = w_.make(64, "mov.b64", "{}", variable.address);
  } else if (access.space == Space::Generic) {
    const bool is_shared = variable.space() == Space::Shared;
    object.begin =
        w_.make(64, is_shared ? "cvta.shared.u64" : "cvta.local.u64", "{}", variable.name);
    if (variable.declared->is_dynamic) size = w_.widened(size);
  } else {
    object.bits = 32;
    object.begin = w_.make(32, "mov.u32", "{}", variable.name);
  }
  object.end =
      w_.make(object.bits, fmt::format("add.u{}", object.bits), "{}, {}", object.begin, size);
  return object;
}

Value BoundsChecks::address_of(const Operand& base, int64_t offset, uint32_t bits) {
  const uint32_t own = base.is_register() ? w_.function.registers[base.index].bits : bits;
  if (own != 32 && own != 64) throw NoTwin("has an address of an unusual width");
  Value address = w_.make(own, fmt::format("mov.u{}", own), "{}", base.text);
  if (own != bits) address = w_.make(bits, fmt::format("cvt.u{}.u{}", bits, own), "{}", address);
  return w_.make(bits, fmt::format("add.s{}", bits), "{}, {}", address, offset);
}

Value BoundsChecks::fits(const Object& object, const Value& address, int64_t size,
                         uint32_t alignment) {
  const uint32_t bits = object.bits;
  Value good;
  if (bits == 32) {
    // An end can be less than a size here, so it goes by distances.
    const Value length = w_.make(32, "sub.s32", "{}, {}", object.end, object.begin);
    const Value starts =
        w_.make(32, "max.s32", "{}, 0", w_.make(32, "sub.s32", "{}, {}", length, size - 1));
    good = w_.make(1, "setp.lt.u32", "{}, {}",
                   w_.make(32, "sub.s32", "{}, {}", address, object.begin), starts);
  } else {
    const Value last = w_.make(64, "sub.s64", "{}, {}", object.end, size);
    good = w_.make(1, "setp.ge.u64", "{}, {}", address, object.begin);
    good = w_.make(1, "setp.le.and.u64", "{}, {}, {}", address, last, good);
  }
  if (alignment == 1) return good;
  const Value low = bits == 32 ? address : w_.make(32, "cvt.u32.u64", "{}", address);
  return w_.make(1, "setp.eq.and.u32", "{}, 0, {}",
                 w_.make(32, "and.b32", "{}, {}", low, alignment - 1), good);
}

Target BoundsChecks::check_rooted(size_t at, const Access& access, const Provenance& root,
                                  const Value& guard) {
  const std::vector<Statement>& body = w_.function.body;
  const Operand& operand = body[at].operands[access.operand];
  const Object object = object_of(root, access);
  const ir::Variable* declared = object.variable != nullptr ? object.variable->declared : nullptr;
  const bool is_aligned = declared != nullptr && declared->alignment >= access.alignment;
  const bool is_sure = is_aligned && root.offset && *root.offset >= 0 &&
                       *root.offset % access.alignment == 0 &&
                       static_cast<uint64_t>(*root.offset) + access.size() <= declared->size;
  const Span span = is_sure ? Span{operand.value, operand.value, {at}} : span_of(at, access);
  const int64_t length = span.last - span.first + access.size();
  const Value first = address_of(operand.items[0], span.first, object.bits);

  Target target{.space = space_of_root(w_.context.code, root), .is_good = guard, .may_run = guard};
  Value is_bad;
  if (!is_sure) {
    const Value good = fits(object, first, length, access.alignment);
    target.may_run = target.is_good = w_.both(guard, good);
    is_bad = w_.both(guard, negated(good));
    target.address = first;
    // ptxas joins neighbouring loads of shared memory only if they have no guard.
    if (span.members.size() > 1 && access.space == Space::Shared && is_aligned &&
        static_cast<uint64_t>(length) <= declared->size) {
      target.address = w_.make(32, "selp.b32", "{}, {}, {}", first, object.begin, good);
      target.may_run = {};
    }
  }
  find_shadows(target, object, first, root.index);

  std::vector<std::pair<uint32_t, int64_t>> members;
  for (const size_t member : span.members) {
    Target& own = prepared_[member] = target;
    own.site = site_for(body[member], access, object.variable);
    own.offset = body[member].operands[access.operand].value - span.first;
    own.locate = [this, start = target.locate, offset = own.offset] {
      return w_.make(64, "add.s64", "{}, {}", start(), offset);
    };
    members.emplace_back(own.site, own.offset);
  }
  if (!is_sure) {
    w_.put_off(is_bad, [this, members, object, first, access] {
      const bool is_global = object.variable == nullptr || object.variable->address != 0;
      for (const auto& [site, offset] : members) {
        const std::string add = fmt::format("add.s{}", object.bits);
        Value address = w_.make(object.bits, add, "{}, {}", first, offset);
        const Value strays = members.size() == 1
                                 ? Value()
                                 : negated(fits(object, address, access.size(), access.alignment));
        w_.when(strays, [&, site = site] {
          if (is_global) return w_.report(site, Event::Stray, address, object.begin);
          address = w_.make(object.bits, fmt::format("sub.s{}", object.bits), "{}, {}", address,
                            object.begin);
          if (object.bits == 32) address = w_.make(64, "cvt.s64.s32", "{}", address);
          w_.report(site, Event::Stray, address, "0");
        });
      }
    });
  }
  return std::move(prepared_.extract(at).mapped());
}

void BoundsChecks::find_shadows(Target& target, const Object& object, const Value& address,
                                uint32_t variable) {
  const Context& context = w_.context;
  target.locate = [address] { return address; };
  if (target.space == Space::Global) {
    if (object.to_marks.empty()) return;
    target.has_marks = w_.both(target.is_good, w_.make(1, "setp.ne.u64", "{}, 0", object.to_marks));
    target.marks = w_.make(64, "add.u64", "{}, {}", address, object.to_marks);
    return;
  }
  const auto low = [this, bits = object.bits](const Value& value) {
    return bits == 32 ? value : w_.make(32, "cvt.u32.u64", "{}", value);
  };
  const bool is_shared = target.space == Space::Shared;
  if (is_shared ? !context.marks_shared && !context.finds_races
                : !marked_locals_.contains(variable)) {
    return;
  }
  const Value begin = low(object.begin);
  const Value distance = w_.make(32, "sub.s32", "{}, {}", low(address), begin);
  const uint32_t position = is_shared ? context.positions[variable] : 0;
  target.locate = [this, distance, position] {
    return w_.widened(w_.make(32, "add.u32", "{}, {}", distance, position));
  };
  target.has_marks = target.is_good;
  if (!is_shared) {
    const Value marks = w_.make(64, "mov.u64", "{}_marks", object.variable->name);
    target.marks = w_.make(64, "add.u64", "{}, {}", marks, w_.widened(distance));
    return;
  }
  // Shadows are aligned as the bytes themselves are.
  const Value start =
      w_.make(32, "add.u32", "{}, {}", w_.make(32, "and.b32", "{}, 15", begin), position);
  const Value index = w_.widened(w_.make(32, "add.u32", "{}, {}", distance, start));
  if (context.marks_shared) target.marks = w_.make(64, "add.u64", "%wg_marks, {}", index);
  if (!context.finds_races) return;
  target.cell = cell_distance(w_, index);
  target.shared_address =
      object.bits == 32 ? w_.widened(address) : w_.make(64, "cvta.to.shared.u64", "{}", address);
}

Target BoundsChecks::look_up(const Statement& statement, const Access& access,
                             const Provenance& origin, const Value& guard) {
  Context& context = w_.context;
  const Operand& operand = statement.operands[access.operand];
  const Operand& base = operand.items[0];
  const bool is_shared = access.space == Space::Shared;
  context.twin.needs_table = true;
  Target target{.site = site_for(statement, access, nullptr), .space = access.space};
  target.address = address_of(base, operand.value, is_shared ? 32 : 64);
  Value address =
      is_shared ? w_.make(64, "cvta.shared.u64", "{}", w_.widened(target.address)) : target.address;
  const bool has_anchor = origin.kind == Origin::Loaded && origin.index != 0;
  const uint32_t key = has_anchor ? origin.index - 1 : base.index;
  const uint32_t cache = caches_.try_emplace(key, caches_.size() % kCaches).first->second;
  const Object object{64, fmt::format("%wg_begin{}", cache), fmt::format("%wg_end{}", cache),
                      fmt::format("%wg_to_marks{}", cache)};

  const Value good = fits(object, address, access.size(), access.alignment);
  w_.when(w_.both(guard, negated(good)), [&] {
    const Value anchor =
        has_anchor ? w_.make(64, "mov.b64", "{}", w_.function.registers[key].name) : "0";
    w_.put_text("{ .param .align 8 .b8 found[24];");
    w_.put(
        "call (found), wg_resolve, ({}, {}, {}, {}, {}, %wg_table, %wg_marks, %wg_callers, "
        "%wg_station, %wg_launch)",
        target.site * kEvents, address, access.size(), access.alignment - 1, anchor);
    w_.put("ld.param.b64 {}, [found]", object.begin);
    w_.put("ld.param.b64 {}, [found+8]", object.end);
    w_.put("ld.param.b64 {}, [found+16]", object.to_marks);
    w_.put_text("}");
    w_.put("setp.ne.u64 {}, {}, 0", good, object.end);
  });
  target.may_run = target.is_good = w_.both(guard, good);
  target.locate = [address] { return address; };
  if (!context.follows_marks) return target;

  const Value has_shadows =
      w_.both(target.is_good, w_.make(1, "setp.ne.u64", "{}, 0", object.to_marks));
  target.has_marks = has_shadows;
  target.marks = w_.make(64, "add.u64", "{}, {}", address, object.to_marks);
  if (access.space == Space::Global || (!context.marks_shared && !context.finds_races)) {
    return target;
  }
  target.space = Space::Generic;
  target.is_shared = w_.both(has_shadows, w_.make(1, "isspacep.shared", "{}", address));
  if (!context.marks_shared) target.has_marks = w_.both(has_shadows, negated(target.is_shared));
  const Value index = w_.make(64, "sub.u64", "{}, %wg_marks", target.marks);
  const Value skew = w_.make(64, "and.b64", "{}, 15", object.begin);
  target.locate = [this, index, skew, address, is_shared = target.is_shared] {
    return w_.make(64, "selp.b64", "{}, {}, {}", w_.make(64, "sub.u64", "{}, {}", index, skew),
                   address, is_shared);
  };
  if (!context.finds_races) return target;
  target.cell = cell_distance(w_, index);
  target.shared_address = w_.make(64, "cvta.to.shared.u64", "{}", address);
  return target;
}

}  // namespace wg::instrument
