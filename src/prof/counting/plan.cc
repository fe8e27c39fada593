#include "prof/counting/plan.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/matrix.h"
#include "prof/counting/shader_statements.h"

namespace wg::prof {
namespace {

using ir::Opcode;
using ir::Space;
using ir::Type;
using profile::Counts;
using RequestKind = profile::Request::Kind;

constexpr uint32_t kFirstWithIncrement = 80;

// "ld.param.u32", of the statement that the instruction was made from.
std::string_view mnemonic(const ir::Instruction& written) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::string_view text = written.text;
  if (text.starts_with('@')) text.remove_prefix(std::min(text.find_first_of(kSpace), text.size()));
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_first_of(kSpace));
}

// The front end also makes loads and stores of a call's arguments, which hardware has in registers.
bool is_request(const ir::Instruction& written) {
  if (!shader_opcode(written).empty()) return is_shader_request(written);
  const std::string_view name = mnemonic(written);
  if (written.opcode != Opcode::Load && written.opcode != Opcode::Store)
    return !name.starts_with("sured");
  return (name.starts_with("ld") || name.starts_with("st") || name.starts_with("wmma")) &&
         name.find(".param") == std::string_view::npos;
}

// Guards become forks too.
bool is_conditional_branch(const engine::Op& op, const ir::Instruction& written) {
  return op.instruction->opcode == Opcode::Switch ||
         (op.instruction->opcode == Opcode::Branch && !op.instruction->sources.empty() &&
          written.opcode == Opcode::Branch &&
          (mnemonic(written).starts_with("bra") || mnemonic(written) == "OpBranchConditional" ||
           mnemonic(written) == "OpSwitch"));
}

bool multiplies_matrices(const ir::Instruction& written) {
  const std::string_view name = mnemonic(written);
  return name.starts_with("mma.") || name.starts_with("wmma.mma") || name.starts_with("wgmma.mma");
}

bool may_regroup_lanes(Opcode opcode) {
  return opcode == Opcode::Call || (opcode >= Opcode::Barrier && opcode <= Opcode::Elect);
}

Counter by_precision(Type type, Counter half, Counter single, Counter twice) {
  if (type == Type::F64) return twice;
  return type == Type::F32 ? single : half;
}

// Null unless it is a floating-point operation that is counted.
Counter float_counter(const ir::Instruction& instruction) {
  const Type type = instruction.type;
  if (!ir::is_float(type)) return nullptr;
  switch (instruction.opcode) {
    case Opcode::Add:
    case Opcode::Subtract:
      return by_precision(type, &Counts::half_adds, &Counts::single_adds, &Counts::double_adds);
    case Opcode::Multiply:
      return by_precision(type, &Counts::half_multiplies, &Counts::single_multiplies,
                          &Counts::double_multiplies);
    case Opcode::MultiplyAdd:
    case Opcode::FusedMultiplyAdd:
      return by_precision(type, &Counts::half_fmas, &Counts::single_fmas, &Counts::double_fmas);
    case Opcode::Divide:
    case Opcode::Reciprocal:
    case Opcode::SquareRoot:
    case Opcode::ReciprocalSquareRoot:
    case Opcode::Sine:
    case Opcode::Cosine:
    case Opcode::Log2:
    case Opcode::Exp2:
    case Opcode::Tanh:
      return by_precision(type, nullptr, &Counts::single_specials, &Counts::double_specials);
    case Opcode::Convert:
      if (type == Type::F64 && instruction.source_type == Type::F32) return &Counts::widenings;
      if (type == Type::F32 && instruction.source_type == Type::F64) return &Counts::narrowings;
      return nullptr;
    default:
      return nullptr;
  }
}

void add_weight(std::vector<Weight>& weights, const Weight& weight) {
  for (auto old = weights.rbegin(); old != weights.rend() && old->line == weight.line; ++old) {
    if (old->counter != weight.counter) continue;
    old->per_warp += weight.per_warp;
    old->per_lane += weight.per_lane;
    return;
  }
  weights.push_back(weight);
}

void weigh_op(const engine::Op& op, const ir::Instruction& written, LineId line,
              std::vector<Weight>& weights) {
  const auto add = [&](Counter counter, uint32_t per_warp, uint32_t per_lane) {
    add_weight(weights, {line, counter, per_warp, per_lane});
  };
  const ir::Instruction& instruction = *op.instruction;
  const Opcode opcode = instruction.opcode;
  if (const Counter counter = float_counter(instruction)) {
    add(counter, 0, instruction.type == Type::F16x2 || instruction.type == Type::BF16x2 ? 2 : 1);
  } else if (opcode == Opcode::Sample || opcode == Opcode::TexelAddress) {
    add(opcode == Opcode::Sample ? &Counts::texture_requests : &Counts::surface_requests, 1, 0);
    add(opcode == Opcode::Sample ? &Counts::texture_samples : &Counts::surface_accesses, 0, 1);
  } else if (is_conditional_branch(op, written)) {
    add(&Counts::branches, 1, 0);
  } else if (opcode >= Opcode::Barrier && opcode <= Opcode::BarrierReduce) {
    if (!instruction.has(ir::Flag::Warpgroup)) add(&Counts::barriers, 1, 0);
  } else if (opcode == Opcode::MatrixMultiply) {
    const auto product = ir::matrix_details<ir::MatrixProduct>(instruction);
    add(is_float(product.a) ? &Counts::tensor_float_fmas : &Counts::tensor_integer_fmas,
        product.rows * 8 * product.kept_depth(), 0);
  } else if ((opcode == Opcode::Load || opcode == Opcode::Store) && is_request(written)) {
    if (instruction.space == Space::Constant) add(&Counts::constant_load_requests, 1, 0);
    if (instruction.space != Space::Local) return;
    const bool loads = opcode == Opcode::Load;
    add(loads ? &Counts::local_load_requests : &Counts::local_store_requests, 1, 0);
    add(loads ? &Counts::local_load_bytes : &Counts::local_store_bytes, 0, written_size(written));
  }
}

BankUse bank_use(const engine::Op& op, const ir::Instruction& written, uint32_t architecture) {
  if (mnemonic(written).starts_with("ldmatrix")) return BankUse::MatrixLoad;
  if (written.opcode == Opcode::Load) return BankUse::Load;
  if (written.opcode == Opcode::Store) return BankUse::Store;
  if (written.combine == ir::Combine::CompareSwap) return BankUse::CompareSwap;
  const bool adds_one = written.combine == ir::Combine::Add && ir::is_integer(written.type) &&
                        ir::bits_of(written.type) == 32 &&
                        written.sources[1] == ir::Operand::immediate(1);
  const bool is_read = op.details[1] != 0;
  return adds_one && !is_read && architecture >= kFirstWithIncrement ? BankUse::Increment
                                                                     : BankUse::Atomic;
}

std::optional<Site> site_of(const engine::Op& op, const ir::Instruction& written, LineId line) {
  const Opcode opcode = op.instruction->opcode;
  if (opcode < Opcode::Load || opcode > Opcode::Atomic) return {};
  // A vector atomic is an op for each element.
  if (opcode == Opcode::Atomic && op.instruction->offset != written.offset) return {};
  const Space space = written.space;
  if (space != Space::Generic && space != Space::Global && space != Space::Shared) return {};
  if (!is_request(written)) return {};
  const RequestKind kind = written.opcode == Opcode::Load    ? RequestKind::Load
                           : written.opcode == Opcode::Store ? RequestKind::Store
                                                             : RequestKind::Atomic;
  return Site{.line = line, .kind = kind, .space = space, .size = written_size(written)};
}

}  // namespace

Plan::Plan(const engine::Kernel& kernel, const engine::Code& code, std::vector<LineId> lines,
           uint32_t architecture)
    : code(code), lines(std::move(lines)), duties(code.ops.size()), architecture_(architecture) {
  const uint32_t ops = code.ops.size();
  const Writers writers = writers_in(*code.function);
  for (uint32_t first = 0, end = 1; end <= ops; ++end) {
    if (end < ops && !engine::ends_block(code.ops[end - 1].instruction->opcode)) continue;
    add_block(std::exchange(first, end), end, writers);
  }
  std::vector<engine::WrittenRange> fixed_loops;
  for (const Stretch& stretch : stretches) {
    if (stretch.loop && stretch.loop->has_fixed_rounds) fixed_loops.push_back(stretch.written);
  }
  const MergedAccesses merged = merge_shared_accesses(kernel, *code.function, fixed_loops);
  for (uint32_t op = 0; op < ops; ++op) assign(duties[op], op, merged, kNotUnrolled);
  for (Stretch& stretch : stretches) {
    if (!stretch.loop || !stretch.loop->has_fixed_rounds) continue;
    for (uint32_t round = 0; round < kUnrolledRounds; ++round) {
      for (uint32_t op = stretch.first_op; op < stretch.end_op; ++op) {
        assign(stretch.unrolled_duties.emplace_back(), op, merged, round);
      }
    }
  }
}

void Plan::assign(Duty& duty, uint32_t index, const MergedAccesses& merged, uint32_t round) {
  const engine::Op& op = code.ops[index];
  const ir::Instruction& written = code.function->body[op.origin];
  const Opcode opcode = op.instruction->opcode;
  duty.site = sites.size();
  if (std::optional<Site> site = site_of(op, written, line_of(index))) {
    if (const auto found = merged.find({op.origin, round}); found != merged.end()) {
      site->size = found->second.size;
      site->shift = found->second.shift;
    } else if (site->space == Space::Global && !shader_opcode(written).empty()) {
      site->size = shader_request_size(code.function->body, op.origin);
    }
    if (site->size == 0) return;
    site->use = bank_use(op, written, architecture_);
    duty.kind = Duty::Kind::Access;
    sites.push_back(*site);
  } else if (opcode == Opcode::CopyAsync) {
    const auto size = static_cast<uint32_t>(written.sources[2].value);
    duty.kind = Duty::Kind::Copy;
    sites.push_back({line_of(index), RequestKind::Load, Space::Global, 1, BankUse::Load, size});
    sites.push_back({line_of(index), RequestKind::Store, Space::Shared, 0, BankUse::Store, size});
  } else if (opcode == Opcode::Sample || opcode == Opcode::TexelAddress) {
    duty.kind = Duty::Kind::Texels;
  } else if (opcode == Opcode::BulkCopy || opcode == Opcode::TensorCopy) {
    duty.kind = Duty::Kind::Bulk;
  } else if (opcode == Opcode::Call) {
    duty.kind = Duty::Kind::Call;
  } else if (is_conditional_branch(op, written)) {
    duty.kind = opcode == Opcode::Switch ? Duty::Kind::Switch : Duty::Kind::Fork;
  }
}

void Plan::add_block(uint32_t first_op, uint32_t end_op, const Writers& writers) {
  const ir::Instruction& last = *code.ops[end_op - 1].instruction;
  engine::WrittenRange left = engine::WrittenRange::of(last);
  for (uint32_t index = first_op; index + 1 < end_op; ++index) {
    const engine::Op& op = code.ops[index];
    if (!may_regroup_lanes(op.instruction->opcode)) continue;
    const uint32_t middle = std::clamp(op.origin + 1, left.first, left.end);
    add_stretch({std::exchange(first_op, index + 1), index + 1, {left.first, middle}});
    left.first = middle;
  }
  add_stretch({first_op, end_op, left});
  const auto makes_requests = [&](const engine::Op& op) {
    return site_of(op, code.function->body[op.origin], 0).has_value();
  };
  if (std::none_of(code.ops.begin() + first_op, code.ops.begin() + end_op, makes_requests)) return;
  stretches.back().loop = unrolled_loop(code, writers, first_op, end_op);
  duties[first_op].starts_loop = stretches.back().loop.has_value();
}

void Plan::add_stretch(Stretch stretch) {
  stretch.weights = weigh(stretch);
  for (uint32_t op = stretch.first_op; op < stretch.end_op; ++op) {
    duties[op].stretch = stretches.size();
  }
  duties[stretch.first_op].starts_stretch = !stretch.weights.empty();
  stretches.push_back(std::move(stretch));
}

std::vector<Weight> Plan::weigh(const Stretch& stretch) const {
  const std::vector<ir::Instruction>& body = code.function->body;
  std::vector<Weight> weights;
  for (uint32_t index = stretch.written.first; index < stretch.written.end; ++index) {
    const std::string_view text = body[index].text;
    if (text.empty() || (index > 0 && body[index - 1].text.data() == text.data())) continue;
    add_weight(weights, {lines[index], &Counts::instructions, 1, 0});
    add_weight(weights, {lines[index], &Counts::thread_instructions, 0, 1});
    if (multiplies_matrices(body[index])) {
      add_weight(weights, {lines[index], &Counts::tensor_instructions, 1, 0});
    }
    const std::string_view name = shader_opcode(body[index]);
    if (const bool fetches = name == "OpImageFetch";
        fetches || name == "OpImageRead" || name == "OpImageWrite") {
      add_weight(weights, {lines[index],
                           fetches ? &Counts::texture_requests : &Counts::surface_requests, 1, 0});
      add_weight(weights, {lines[index],
                           fetches ? &Counts::texture_samples : &Counts::surface_accesses, 0, 1});
    }
  }
  for (uint32_t op = stretch.first_op; op < stretch.end_op; ++op) {
    weigh_op(code.ops[op], body[code.ops[op].origin], line_of(op), weights);
  }
  return weights;
}

std::vector<Weight> Plan::weights_after(uint32_t op) const {
  const Stretch& stretch = stretches[duties[op].stretch];
  const auto [first, end] = stretch.written;
  return weigh({op + 1, stretch.end_op, {std::clamp(code.ops[op].origin + 1, first, end), end}});
}

}  // namespace wg::prof
