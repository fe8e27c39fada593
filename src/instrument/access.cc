#include "instrument/access.h"

#include <algorithm>

namespace wg::instrument {
namespace {

using Kind = Site::Kind;

bool is_plain_address(const Operand& operand) {
  return operand.kind == Operand::Kind::Address && operand.items.size() == 1;
}

ir::Space space_of(const Statement& statement) {
  if (statement.has(".global") || statement.has(".const")) return ir::Space::Global;
  if (statement.has_prefix(".shared")) return ir::Space::Shared;
  return statement.has(".local") ? ir::Space::Local : ir::Space::Generic;
}

std::vector<Access> copy_accesses(const Statement& statement) {
  const std::vector<Operand>& operands = statement.operands;
  if (operands.size() < 3 || !(statement.has(".ca") || statement.has(".cg"))) return {};
  const auto size = static_cast<uint32_t>(operands[2].value);
  Access from{Kind::Read, ir::Space::Global, 1, size, 1, size};
  const size_t hints = statement.has(".L2::cache_hint") ? 1 : 0;
  if (operands.size() > 3 + hints) {
    from.length = &operands[3];
    // Of a length that only the kernel knows, the first byte is checked.
    const bool is_constant = operands[3].kind == Operand::Kind::Constant;
    from.element = is_constant ? std::max<int64_t>(operands[3].value, 1) : 1;
  }
  Access to{Kind::Write, ir::Space::Shared, 0, 4, size / 4, size};
  from.is_asynchronous = to.is_asynchronous = true;
  return {from, to};
}

}  // namespace

std::vector<Access> accesses_of(const Statement& statement) {
  if (statement.opcode == "cp") return copy_accesses(statement);
  if (!statement.is_any_of({"ld", "ldu", "st", "atom", "red"}) || statement.has_prefix(".param") ||
      statement.has(".shared::cluster") || statement.has(".async") || statement.has(".bulk")) {
    return {};
  }
  Access access{.space = space_of(statement)};
  access.kind = statement.opcode == "st"               ? Kind::Write
                : statement.is_any_of({"atom", "red"}) ? Kind::Atomic
                                                       : Kind::Read;
  access.operand = statement.is_any_of({"st", "red"}) ? 0 : 1;
  const size_t needed = access.operand + (access.kind == Kind::Read ? 1 : 2);
  if (statement.operands.size() < needed || !is_plain_address(statement.operands[access.operand])) {
    return {};
  }
  if (access.kind != Kind::Read) access.values = &statement.operands[access.operand + 1];
  for (const std::string_view word : statement.modifiers) {
    if (const auto type = ir::type_named(word.substr(1))) access.element = ir::bytes_of(*type);
    if (word == ".v2" || word == ".v4" || word == ".v8") access.count = word[2] - '0';
    if (word == ".b128") access.element = 8, access.count = 2;
  }
  if (access.element == 0) return {};
  access.alignment = access.size();
  access.is_volatile = statement.has(".volatile");
  access.is_strong = access.kind == Kind::Atomic || statement.has(".relaxed") ||
                     statement.has(".acquire") || statement.has(".release");
  return {access};
}

OpaqueAccess opaque_access_of(const Statement& statement) {
  const auto is_address = [](const Operand& each) { return each.kind == Operand::Kind::Address; };
  if (statement.has(".mma_async")) return {"wgmma"};
  if (std::ranges::none_of(statement.operands, is_address) || statement.has_prefix(".param") ||
      statement.is_any_of({"prefetch", "prefetchu", "discard", "applypriority", "createpolicy",
                           "fence", "txq", "suq"}) ||
      statement.has(".prefetch") || !accesses_of(statement).empty()) {
    return {};
  }
  OpaqueAccess access{std::string(statement.opcode)};
  if (statement.is_any_of({"tex", "tld4", "suld"})) return {"textures and surfaces"};
  // A surface is always an array, which has no marks.
  if (statement.is_any_of({"sust", "sured"})) return {"textures and surfaces"};
  if (statement.has(".shared::cluster") && !statement.has(".bulk")) {
    return {"a cluster's shared memory", true};
  }
  if (statement.opcode == "cp") access.name = statement.has(".bulk") ? "cp.async.bulk" : "mbarrier";
  if (statement.opcode == "ldmatrix" || statement.has(".load")) return access;
  // The first space that it names is that of its target.
  const auto space = std::ranges::find_if(statement.modifiers, [](std::string_view word) {
    return word == ".global" || word.starts_with(".shared");
  });
  const bool is_generic = space == statement.modifiers.end();
  access.writes_shared = is_generic || *space != ".global";
  access.writes_global =
      (is_generic || *space == ".global") && access.name != "mbarrier" && access.name != "stmatrix";
  return access;
}

bool is_block_barrier(const Statement& statement) {
  if (!statement.is_any_of({"bar", "barrier"}) || statement.has(".warp") ||
      statement.has(".cluster") || statement.has(".arrive")) {
    return false;
  }
  return statement.operands.size() == (statement.has(".red") ? 3 : 1);
}

bool is_warp_call(const Statement& statement) {
  return statement.has(".sync") && !statement.operands.empty() &&
         (statement.is_any_of({"shfl", "vote", "match", "redux", "elect"}) ||
          (statement.opcode == "bar" && statement.has(".warp")));
}

bool orders_opaquely(const Statement& statement) {
  if (statement.is_any_of({"bar", "barrier"})) {
    return !is_block_barrier(statement) && !is_warp_call(statement);
  }
  return statement.is_any_of({"mbarrier", "mapa"}) || statement.has(".mbarrier") ||
         statement.has(".bulk");
}

bool ends_run(const Statement& statement) {
  return statement.kind == Statement::Kind::Label || statement.call != 0 ||
         statement.is_any_of({"bra", "brx", "call", "ret", "exit", "trap", "bar", "barrier",
                              "mbarrier", "wgmma"}) ||
         statement.has_prefix(".wait_") || (is_warp_call(statement) && statement.is_guarded());
}

}  // namespace wg::instrument
