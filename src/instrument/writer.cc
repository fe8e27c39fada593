#include "instrument/writer.h"

#include <utility>

#include "instrument/runtime.h"

namespace wg::instrument {

Value negated(const Value& condition) {
  return condition.starts_with('!') ? condition.substr(1) : "!" + condition;
}

void Writer::add(const Value& condition, std::string_view opcode, const std::string& text) {
  if (!condition.empty()) text_ += "@" + condition + " ";
  if (!opcode.empty()) text_.append(opcode) += ' ';
  text_ += text + ";\n";
}

void Writer::put(const Statement& statement, const Value& condition) {
  std::string text(statement.opcode);
  for (const std::string_view modifier : statement.modifiers) text += modifier;
  const char* gap = " ";
  for (const Operand& operand : statement.operands) {
    text += std::exchange(gap, ", ") + operand.text;
  }
  add(condition, {}, text);
}

void Writer::put_text(std::string_view text) { text_.append(text) += '\n'; }

Value Writer::temporary(uint32_t bits) {
  const size_t sort = bits / 32;
  return fmt::format("%w{}{}", "pwd"[sort], temporaries_[sort]++);
}

Value Writer::new_label() { return fmt::format("$wg{}", labels_++); }

Value Writer::guard_of(const Statement& statement) {
  if (!statement.is_guarded()) return {};
  return make(1, statement.guard.is_negated ? "not.pred" : "mov.pred", "{}",
              function.registers[statement.guard.index].name);
}

Value Writer::plain(const Value& condition) {
  return condition.starts_with('!') ? make(1, "not.pred", "{}", negated(condition)) : condition;
}

Value Writer::both(const Value& one, const Value& other) {
  if (one.empty() || other.empty()) return one + other;
  const Value first = plain(one);
  return make(1, "and.pred", "{}, {}", first, plain(other));
}

Value Writer::widened(const Value& word) { return make(64, "cvt.u64.u32", "{}", word); }

Value Writer::bits_of(const Operand& operand, uint32_t bytes) {
  if (!operand.is_register()) {
    const bool is_single = operand.text.starts_with("0f") || operand.text.starts_with("0F");
    return is_single && bytes == 4 ? widened(make(32, "mov.f32", "{}", operand.text))
                                   : make(64, "mov.b64", "{}", operand.value);
  }
  switch (function.registers[operand.index].bits) {
    case 64:
      return make(64, "mov.b64", "{}", operand.text);
    case 32:
      return widened(make(32, "mov.b32", "{}", operand.text));
    case 16:
      return widened(make(32, "mov.b32", "{{{0}, {0}}}", operand.text));
    default:
      return make(64, "mov.b64", "0");
  }
}

void Writer::when(const Value& condition, const std::function<void()>& body) {
  if (condition.empty()) return body();
  const Value end = new_label();
  put_if(negated(condition), "bra {}", end);
  body();
  put_text(end + ":");
}

uint32_t Writer::add_site(const Statement& statement, Site site) {
  std::vector<Site>& sites = context.twin.sites;
  if (sites.size() == 1U << kSiteBits) {
    throw NoTwin(fmt::format("has more than {} places to check", sites.size()));
  }
  site.function = function.ir;
  site.instruction = statement.instruction;
  sites.push_back(site);
  return sites.size() - 1;
}

uint32_t Writer::site_of_line(const Statement& statement, Site::Kind kind) {
  const std::vector<ir::SourceLocation>& locations = function.ir->locations;
  ir::LocationId id = function.ir->body[statement.instruction].location;
  if (id == ir::kNoLocation || locations[id].line == 0) return add_site(statement, {.kind = kind});
  std::string key = fmt::format("{} {}", function.name, static_cast<int>(kind));
  for (; id != ir::kNoLocation; id = locations[id].inlined_at) {
    key += fmt::format("\n{}:{}", locations[id].file, locations[id].line);
  }
  const auto [known, is_new] = context.sites_by_line.try_emplace(key);
  if (is_new) known->second = add_site(statement, {.kind = kind});
  return known->second;
}

void Writer::report(uint32_t site, Event event, const Value& address, const Value& detail) {
  const uint32_t counter = site * kEvents + static_cast<uint32_t>(event);
  if (context.plan.reports_in_line) return put_text(report_in_line(counter, address, detail));
  put("call wg_report, ({}, {}, {}, %wg_callers, %wg_station, %wg_launch)", counter, address,
      detail);
}

void Writer::put_off(const Value& trouble, std::function<void()> explain) {
  const Value own = plain(trouble);
  any_trouble_ = put_off_.empty() ? own : make(1, "or.pred", "{}, {}", any_trouble_, own);
  put_off_.emplace_back(own, std::move(explain));
}

void Writer::catch_up() {
  const auto all = std::exchange(put_off_, {});
  if (all.empty()) return;
  when(all.size() == 1 ? Value() : any_trouble_, [&] {
    for (const auto& [trouble, explain] : all) when(trouble, explain);
  });
}

std::string Writer::finish() && {
  return fmt::format(".reg .pred %wp<{}>;\n.reg .b32 %ww<{}>;\n.reg .b64 %wd<{}>;\n{}",
                     temporaries_[0] + 1, temporaries_[1] + 1, temporaries_[2] + 1, text_);
}

}  // namespace wg::instrument
