#include "engine/compile/function_writer.h"

#include <cstring>

#include "engine/compile/policy.h"
#include "engine/vector_target.h"
#include "error/error.h"

namespace wg::engine::compile {
namespace {

// Never destroyed, since kernels may outlive the statics.
asmjit::JitRuntime& runtime() {
  static auto* const one = new asmjit::JitRuntime;
  return *one;
}

}  // namespace

void ReleaseCode::operator()(void* code) const { runtime().release(code); }

std::optional<uint64_t> Source::constant(Slot slot, Storage storage) const {
  if (slot.bank != Bank::Literals) return std::nullopt;
  uint64_t bits = 0;
  std::memcpy(&bits, &code.literals[slot.offset / sizeof(CacheLine)],
              storage == Storage::Long ? 8 : 4);
  return bits;
}

FunctionWriter::FunctionWriter() {
  holder_.init(runtime().environment());
  holder_.setErrorHandler(this);
  holder_.attach(&cc);
  asmjit::FuncNode* function = cc.addFunc(
      asmjit::FuncSignatureT<uint32_t, void*, void*, uint32_t>(asmjit::CallConvId::kHost));
  function->frame().setAvxEnabled();
  function->frame().setAvxCleanup();
  if (vector_target() == VectorTarget::Avx512) function->frame().setAvx512Enabled();
  cursor = cc.newGpq();
  workspace = cc.newGpq();
  start = cc.newGpq();
  const x86::Gp narrow_start = cc.newGpd();
  function->setArg(0, cursor);
  function->setArg(1, workspace);
  function->setArg(2, narrow_start);
  cc.mov(start.r32(), narrow_start);
}

void FunctionWriter::handleError(asmjit::Error /*error*/, const char* message,
                                 asmjit::BaseEmitter* /*origin*/) {
  // The handlers can do the work, so only a test has to stop.
  if (policy() != Policy::Hot) broken_invariant(message, __FILE_NAME__, __LINE__);
  has_failed_ = true;
}

Label FunctionWriter::miss(Miss::Kind kind, uint32_t op) {
  const Miss miss{.kind = kind, .op = static_cast<uint16_t>(op)};
  const auto [entry, is_new] = misses_.try_emplace(std::bit_cast<uint32_t>(miss));
  if (is_new) entry->second = cc.newLabel();
  return entry->second;
}

x86::Gp FunctionWriter::copy_of(const x86::Gp& value) {
  const x86::Gp copy = cc.newGpq();
  cc.mov(copy, value.r64());
  return copy;
}

x86::Gp FunctionWriter::load_base(Bank bank) {
  const x86::Gp base = cc.newGpq();
  const size_t offset = offsetof(Cursor, bases) + static_cast<size_t>(bank) * sizeof(void*);
  cc.mov(base, x86::qword_ptr(cursor, static_cast<int32_t>(offset)));
  return base;
}

Label FunctionWriter::out_of_reach(uint32_t op, std::function<void()> save) {
  const Label label = miss(Miss::Kind::Reach, op);
  saves_[label.id()] = std::move(save);
  return label;
}

x86::Gp FunctionWriter::depth_of(const x86::Gp& value, size_t site, const Access& access,
                                 const Label& outside) {
  const x86::Gp depth = copy_of(value);
  const x86::Gp own = access.form.storage() == Storage::Long ? x86::Gp(depth) : depth.r32();
  cc.sub(own, in_binding(site, offsetof(Binding, lowest), own.size()));
  if (access.misaligned() != 0) {
    cc.test(depth.r32(), access.misaligned());
    cc.jnz(outside);
  }
  return depth;
}

void FunctionWriter::check_depth(const x86::Gp& depth, size_t site, const Label& outside) {
  cc.cmp(depth, in_binding(site, offsetof(Binding, count), 8));
  cc.jae(outside);
}

MachineCode FunctionWriter::finish(const x86::Gp& position,
                                   const std::function<void()>& last_steps) {
  const x86::Gp result = cc.newGpd();
  const Label done = cc.newLabel();
  cc.xor_(result, result);
  cc.bind(done);
  cc.mov(in_workspace(offsetof(Workspace, position), 4), position.r32());
  last_steps();
  cc.ret(result);
  for (const auto& [miss, label] : misses_) {
    cc.bind(label);
    if (const auto save = saves_.find(label.id()); save != saves_.end()) save->second();
    cc.mov(result, miss);
    cc.jmp(done);
  }
  cc.endFunc();
  if (!has_failed_) cc.finalize();
  void* code = nullptr;
  if (!has_failed_) runtime().add(&code, &holder_);
  return MachineCode(code);
}

uint32_t float_predicate(ir::Comparison comparison) {
  // In the order of ir::Comparison. None of them signals.
  constexpr std::array<uint8_t, 15> kPredicates{0,    0x00, 0x0c, 0x11, 0x12, 0x1e, 0x1d, 0x08,
                                                0x04, 0x19, 0x1a, 0x16, 0x15, 0x07, 0x03};
  return kPredicates[static_cast<size_t>(comparison)];
}

}  // namespace wg::engine::compile
