#include "instrument/marks.h"

#include <algorithm>

namespace wg::instrument {
namespace {

using Kind = Site::Kind;

// Its results in a lane come from that lane's sources alone.
bool is_lanewise(const Statement& statement) {
  const auto is_address = [](const Operand& each) { return each.kind == Operand::Kind::Address; };
  return std::ranges::none_of(statement.operands, is_address) && !is_warp_call(statement) &&
         !statement.is_any_of({"call", "bar", "barrier", "mma", "wmma", "wgmma", "movmatrix"});
}

// Compilers put the fields of a structure together with these, and its padding comes along.
bool merges_bits(const Statement& statement) {
  return !statement.has(".pred") &&
         statement.is_any_of({"mov", "and", "or", "prmt", "bfi", "lop3", "shf"});
}

bool only_moves_bits(const Statement& statement) {
  if (statement.is_any_of({"shl", "shr"})) {
    const Operand& amount = statement.operands.back();
    return amount.kind == Operand::Kind::Constant && amount.value % 8 == 0;
  }
  return merges_bits(statement) || statement.is_any_of({"selp", "bfe"}) ||
         (statement.opcode == "cvt" && !statement.has_prefix(".f") && !statement.has_prefix(".bf"));
}

// A load that may race with a store by design can see the new value beside the old mark.
bool reads_marks(const Statement& statement, const Access& access) {
  if (access.kind != Kind::Read) return access.kind == Kind::Atomic && access.count == 1;
  const bool polls = access.is_volatile || statement.has(".cg") || statement.has(".cv");
  return !access.is_strong && !access.is_asynchronous &&
         (!polls || access.space == ir::Space::Shared || access.space == ir::Space::Local);
}

// Calls visit(first element, how many, ".v2.b32") for pieces that one instruction can move.
void for_each_piece(const Access& access,
                    const std::function<void(uint32_t, uint32_t, const std::string&)>& visit) {
  const uint32_t most = std::min({access.count, 4U, 16 / access.element});
  const std::string vector = most == 1 ? "" : fmt::format(".v{}", most);
  for (uint32_t first = 0; first < access.count; first += most) {
    visit(first, most, fmt::format("{}.u{}", vector, access.element * 8));
  }
}

std::string listed(std::span<const Value> values) {
  if (values.size() == 1) return values[0];
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "{" : ", ") + value;
  return text + "}";
}

const char* space_of_marks(const Target& target) {
  return target.space == ir::Space::Local ? "local" : "global";
}

}  // namespace

Marks::Marks(Writer& writer) : w_(writer), doubts_(writer.function.registers.size()) {
  for (bool has_changed = w_.context.follows_marks; std::exchange(has_changed, false);) {
    for (const Statement& statement : w_.function.body) {
      if (statement.results().empty()) continue;
      const Doubt doubt = doubt_from(statement);
      for (const Operand& result : statement.results()) {
        if (!result.is_register() || w_.function.registers[result.index].bits == 0) continue;
        if (doubts_[result.index] < doubt) doubts_[result.index] = doubt, has_changed = true;
      }
    }
  }
}

Marks::Doubt Marks::doubt_of(const Operand& operand) const {
  Doubt most = operand.is_register() ? doubts_[operand.index] : Doubt::None;
  for (const Operand& item : operand.items) most = std::max(most, doubt_of(item));
  return most;
}

Marks::Doubt Marks::doubt_from(const Statement& statement) const {
  if (const std::vector<Access> accesses = accesses_of(statement); !accesses.empty()) {
    return reads_marks(statement, accesses[0]) ? Doubt::Copied : Doubt::None;
  }
  if (statement.opcode == "shfl" && is_warp_call(statement)) {
    return std::max(Doubt::Copied, doubt_of(statement.operands[1]));
  }
  if (!is_lanewise(statement)) return Doubt::None;
  Doubt most = doubt_of(statement.guard);
  for (const Operand& source : statement.sources()) most = std::max(most, doubt_of(source));
  return most == Doubt::None || only_moves_bits(statement) ? most : Doubt::Computed;
}

Value Marks::mark(const Operand& operand) const {
  if (!operand.is_register() || doubts_[operand.index] == Doubt::None) return {};
  return fmt::format("%wm{}", operand.index);
}

void Marks::begin_function() {
  w_.put(".reg .b32 %wm<{}>", doubts_.size() + 1);
  for (size_t i = 0; i < doubts_.size(); ++i) {
    if (doubts_[i] != Doubt::None) w_.put("mov.b32 %wm{}, 0", i);
  }
}

void Marks::check_use(const Statement& statement, const Operand& operand, Event event) {
  const Value own = mark(operand);
  if (own.empty()) return;
  const Value kept = w_.make(32, "mov.b32", "{}", own);
  const Value guard = event == Event::Index ? w_.guard_of(statement) : Value();
  const Value is_undefined = w_.both(guard, w_.make(1, "setp.ne.u32", "{}, 0", kept));
  const uint32_t site = w_.site_of_line(statement, Kind::Other);
  w_.put_off(is_undefined, [=, this] { w_.report(site, event, "0", w_.widened(kept)); });
}

void Marks::check_uses(const Statement& statement) {
  // Arithmetic under a guard is a choice between values, whose result takes the guard's mark.
  if (statement.results().empty() || !is_lanewise(statement)) {
    check_use(statement, statement.guard, Event::Branch);
  }
  if (statement.opcode == "brx") check_use(statement, statement.operands[0], Event::Branch);
  for (const Access& access : accesses_of(statement)) {
    check_use(statement, statement.operands[access.operand].items[0], Event::Index);
  }
}

Value Marks::combined(std::span<const Operand> operands, bool needs_all) {
  Value all;
  for (const Operand& operand : operands) {
    for (const Operand& each : operand.elements()) {
      const Value own = mark(each);
      if (own.empty() && needs_all && each.is_register()) return {};
      if (own.empty()) continue;
      all = all.empty() ? own : w_.make(32, needs_all ? "min.u32" : "max.u32", "{}, {}", all, own);
    }
  }
  return all;
}

// As in `i < n && tile[i] > 0`, where both sides have been worked out.
Value Marks::unless_absorbed(const Statement& statement, const Value& mark) {
  const bool is_logic = statement.has(".pred") && statement.is_any_of({"and", "or"});
  if (mark.empty() || (!is_logic && !(statement.opcode == "mul" && statement.has(".lo")))) {
    return mark;
  }
  Value kept = mark;
  for (const Operand& source : statement.sources()) {
    if (!source.is_register()) continue;
    Value decides = statement.opcode == "or" ? source.text : negated(source.text);
    if (!is_logic) {
      decides = w_.make(1, fmt::format("setp.eq.b{}", w_.function.registers[source.index].bits),
                        "{}, 0", source.text);
    }
    if (const Value own = this->mark(source); !own.empty()) {
      decides = w_.both(decides, w_.make(1, "setp.eq.u32", "{}, 0", own));
    }
    kept = w_.make(32, "mov.b32", "{}", kept);
    w_.put_if(decides, "mov.b32 {}, 0", kept);
  }
  return kept;
}

Value Marks::result_mark(const Statement& statement) {
  const std::span<const Operand> sources = statement.sources();
  if (!is_lanewise(statement)) return {};
  if (statement.opcode == "selp" && sources.size() == 3 && !sources[2].is_negated) {
    const Value one = mark(sources[0]);
    const Value other = mark(sources[1]);
    Value choice = mark(sources[2]);
    if (one.empty() && other.empty()) return choice;
    const Value chosen = w_.make(32, "selp.b32", "{}, {}, {}", one.empty() ? "0" : one,
                                 other.empty() ? "0" : other, sources[2].text);
    return choice.empty() ? chosen : w_.make(32, "max.u32", "{}, {}", chosen, choice);
  }
  const auto is_constant = [](const Operand& each) { return each.kind == Operand::Kind::Constant; };
  if (merges_bits(statement) && statement.opcode != "mov" && statement.opcode != "and" &&
      std::ranges::any_of(sources.first(std::min<size_t>(sources.size(), 2)), is_constant)) {
    return {};
  }
  return unless_absorbed(statement, combined(sources, merges_bits(statement)));
}

void Marks::set(const Operand& result, const Value& mark, const Value& guard) {
  if (const Value own = this->mark(result); !own.empty()) {
    w_.put_if(guard, "mov.b32 {}, {}", own, mark.empty() ? "0" : mark);
  }
}

void Marks::pass_on(const Statement& statement) {
  if (statement.results().empty() || doubt_of(statement.operands[0]) == Doubt::None) return;
  const Value value = result_mark(statement);
  for (const Operand& result : statement.results()) set(result, value, statement.guard.text);
  const Value choice = is_lanewise(statement) ? mark(statement.guard) : Value();
  for (const Operand& result : statement.results()) {
    const Value own = mark(result);
    if (!choice.empty() && !own.empty()) w_.put("max.u32 {0}, {0}, {1}", own, choice);
  }
}

std::vector<Value> Marks::load(const Access& access, const Target& target) {
  const uint32_t bits = access.element == 8 ? 64 : 32;
  std::vector<Value> marks(access.count);
  for (Value& each : marks) each = w_.make(bits, fmt::format("mov.b{}", bits), "0");
  for_each_piece(access, [&](uint32_t first, uint32_t count, const std::string& type) {
    w_.put_if(target.has_marks, "ld.{}{} {}, [{}+{}]", space_of_marks(target), type,
              listed(std::span(marks).subspan(first, count)), target.marks,
              target.offset + first * access.element);
  });
  const bool is_scratch = w_.context.is_librarys &&
                          (target.space == ir::Space::Shared || target.space == ir::Space::Local);
  Value is_first;
  for (Value& each : marks) {
    if (access.element > 1) {
      Value last =
          w_.make(bits, fmt::format("shr.u{}", bits), "{}, {}", each, access.element * 8 - 8);
      if (bits == 64) last = w_.make(32, "cvt.u32.u64", "{}", last);
      if (bits == 64) each = w_.make(32, "cvt.u32.u64", "{}", each);
      // A wide counter has no padding, though a narrow one may be part of a word.
      each = w_.make(32, access.kind == Kind::Atomic && bits == 64 ? "max.u32" : "min.u32",
                     "{}, {}", w_.make(32, "and.b32", "{}, 255", each), last);
    }
    if (is_scratch) continue;
    const Value is_new = w_.make(1, "setp.eq.u32", "{}, {}", each, kUnwritten);
    each = w_.make(32, "selp.b32", "{}, {}, {}", mark_of(w_.context.plan.first_mark, target.site),
                   each, is_new);
    is_first = is_first.empty() ? is_new : w_.make(1, "or.pred", "{}, {}", is_first, is_new);
  }
  if (is_scratch) return marks;
  w_.put_off(is_first,
             [=, this] { w_.report(target.site, Event::Unwritten, target.locate(), "0"); });
  return marks;
}

Value Marks::as_stored(const Value& mark, bool is_computed) {
  if (mark.empty()) return {};
  if (!is_computed) return w_.make(32, "mov.b32", "{}", mark);
  return w_.make(32, "selp.b32", "{}, 0, {}", w_.make(32, "or.b32", "{}, {}", mark, kComputed),
                 w_.make(1, "setp.ne.u32", "{}, 0", mark));
}

void Marks::store(const Access& access, const Target& target, const std::vector<Value>& marks,
                  const Value& condition) {
  Value worst;
  std::vector<Value> bytes;
  for (const Value& each : marks) {
    const Value word = each.empty() ? w_.make(32, "mov.b32", "0")
                                    : w_.make(32, "mul.lo.u32", "{}, 0x01010101", each);
    bytes.push_back(access.element == 8 ? w_.make(64, "mov.b64", "{{{0}, {0}}}", word) : word);
    if (!each.empty()) worst = worst.empty() ? each : w_.make(32, "max.u32", "{}, {}", worst, each);
  }
  if (!target.marks.empty()) {
    const Value does = w_.both(target.has_marks, condition);
    for_each_piece(access, [&](uint32_t first, uint32_t count, const std::string& type) {
      w_.put_if(does, "st.{}{} [{}+{}], {}", space_of_marks(target), type, target.marks,
                target.offset + first * access.element,
                listed(std::span(bytes).subspan(first, count)));
    });
  }
  if (worst.empty() || (target.space != ir::Space::Global && target.space != ir::Space::Generic)) {
    return;
  }
  const Value spills =
      w_.both(target.is_good, w_.make(1, "setp.ge.u32", "{}, {}", worst, kComputed));
  w_.put_off(spills, [=, this] {
    w_.report(target.site, Event::Spill, target.locate(), w_.widened(worst));
  });
}

// The mark goes first, so that whoever is told of the value finds its mark too.
void Marks::before_access(const Statement& statement, const Access& access, const Target& target) {
  if (!w_.context.follows_marks || access.kind == Kind::Read || !target.locate) return;
  std::vector<Value> marks(access.count);
  const bool is_update = access.kind == Kind::Atomic && access.count == 1;
  if (access.values != nullptr && access.values->elements().size() == access.count) {
    for (uint32_t i = 0; i < access.count; ++i) {
      const Operand& value = access.values->elements()[i];
      marks[i] = as_stored(mark(value), doubt_of(value) == Doubt::Computed);
    }
  }
  if (!is_update) return store(access, target, marks, {});
  const Value old = target.marks.empty() ? w_.make(32, "mov.b32", "0") : load(access, target)[0];
  for (const Operand& result : statement.results()) set(result, old, target.is_good);
  if (statement.has(".exch")) return store(access, target, marks, {});
  if (statement.has(".cas")) return;
  const Value worse = marks[0].empty() ? old : w_.make(32, "max.u32", "{}, {}", old, marks[0]);
  store(access, target, {as_stored(worse, true)}, w_.make(1, "setp.ne.u32", "{}, 0", worse));
}

void Marks::after_access(const Statement& statement, const Access& access, const Target& target,
                         const Value& guard) {
  if (!w_.context.follows_marks || (access.kind == Kind::Atomic && access.count == 1)) return;
  const std::span<const Operand> results = statement.results();
  const bool has_marks =
      !target.marks.empty() && reads_marks(statement, access) && results.size() == access.count;
  const std::vector<Value> marks = has_marks ? load(access, target) : std::vector<Value>();
  for (size_t i = 0; i < results.size(); ++i) set(results[i], has_marks ? marks[i] : "", guard);
}

void Marks::shuffle(const Statement& statement, const Value& mask, uint32_t site) {
  const std::span<const Operand> sources = statement.sources();
  const Value lane = w_.make(32, "mov.u32", "%laneid");
  const Value own = mark(sources[0]);
  const Value sent = own.empty() ? w_.make(32, "mov.b32", "0") : own;
  const Value step =
      w_.make(32, "and.b32", "{}, 31", w_.make(32, "mov.b32", "{}", sources[1].text));
  const Value bounds = w_.make(32, "mov.b32", "{}", sources[2].text);
  const char* mode = "idx";
  Value from;
  if (statement.has(".up")) {
    mode = "up", from = w_.make(32, "sub.u32", "{}, {}", lane, step);
  } else if (statement.has(".down")) {
    mode = "down", from = w_.make(32, "add.u32", "{}, {}", lane, step);
  } else if (statement.has(".bfly")) {
    mode = "bfly", from = w_.make(32, "xor.b32", "{}, {}", lane, step);
  } else {
    const Value segment = w_.make(32, "bfe.u32", "{}, 8, 5", bounds);
    from = w_.make(32, "lop3.b32", "{}, {}, {}, 0xca", segment, lane, step);
  }
  const Value present = w_.make(32, "vote.sync.ballot.b32", "{}, {}",
                                w_.make(1, "setp.lt.u32", "{}, 32", lane), mask);
  const Value got = w_.temporary(32);
  const Value is_in_range = w_.temporary(1);
  w_.put("shfl.sync.{}.b32 {}|{}, {}, {}, {}, {}", mode, got, is_in_range, sent, step, bounds,
         mask);
  const Value is_absent = w_.make(1, "setp.eq.and.u32", "{}, 0, {}",
                                  w_.make(32, "bfe.u32", "{}, {}, 1", present, from), is_in_range);
  const std::span<const Operand> results = statement.results();
  set(results[0],
      w_.make(32, "selp.b32", "{}, {}, {}", mark_of(w_.context.plan.first_mark, site) | kComputed,
              got, is_absent),
      {});
  if (results.size() > 1) set(results[1], {}, {});
  if (w_.context.is_librarys) return set(results[0], got, {});
  w_.put_off(is_absent,
             [=, this] { w_.report(site, Event::Unwritten, w_.widened(mask), w_.widened(from)); });
}

}  // namespace wg::instrument
