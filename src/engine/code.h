// A function decoded into ops.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/op.h"
#include "ir/module.h"

namespace wg::engine {

class Kernel;
class Stretches;

enum class Decoding : uint8_t {
  Fast,       // Simplified, with rows shared between registers.
  Watched,    // As written, with an event before each instruction.
  Monitored,  // Like Fast, but it keeps the instructions that only order others, and unset rows.
};
inline constexpr size_t kDecodings = 3;

// Ops lie in an order in which running the lowest first makes diverged lanes meet again early:
// every jump goes forward but for the one that closes a loop, and a loop lies before what follows
// it.
struct Code {
  // A kernel argument that is read once for the launch, into a row of Bank::Uniforms.
  struct ArgumentRow {
    uint32_t offset = 0;
    ir::Type type = ir::Type::None;
    Slot slot;
  };
  struct RegisterHome {
    Slot slot;
    Storage storage = Storage::Word;
  };
  // A register that some path reads before it writes it.
  struct UnsetRow {
    Slot slot;
    uint32_t read = 0;  // One such read, in the function's body.
  };

  const ir::Function* function = nullptr;
  std::vector<Op> ops;
  std::vector<uint32_t> switch_targets;
  std::vector<CacheLine> literals;
  std::vector<ArgumentRow> argument_rows;
  std::vector<RegisterHome> registers;  // By the function's own indices; only when Watched.
  std::vector<UnsetRow> unset_rows;     // Not when Fast.
  bool grows_stack = false;             // It has a call, or takes stack space as it runs.
  // A frame holds the gang's predicates, then each warp's rows.
  uint32_t predicate_bytes = 0;
  uint32_t word_bytes = 0;  // Of each warp's rows, those of words come first.
  uint32_t warp_bytes = 0;
  uint32_t stack_alignment = 16;

  // What the ops point to.
  std::vector<Slot> slots;
  std::deque<ir::Instruction> instructions;
  std::shared_ptr<Stretches> stretches;  // Null unless its hot parts may be compiled.

  // For a slot of Bank::Registers.
  [[nodiscard]] Storage storage_of(Slot slot) const {
    if (slot.offset < predicate_bytes) return Storage::Predicate;
    return slot.offset < predicate_bytes + word_bytes ? Storage::Word : Storage::Long;
  }
};

// Decodes each function of a kernel when it is first called. Thread-safe.
class CodeCache {
 public:
  explicit CodeCache(const Kernel& kernel);
  ~CodeCache();

  // Throws InputError if the function's text is damaged.
  const Code& get(ir::FunctionId function, Decoding decoding);

 private:
  // A module may have thousands of kernels, each of which calls few of its functions.
  static constexpr size_t kFunctionsInPage = 128;
  using Page = std::array<std::array<std::atomic<const Code*>, kDecodings>, kFunctionsInPage>;

  const Kernel& kernel_;
  std::vector<std::atomic<Page*>> table_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::unique_ptr<Code>> owned_;
};

}  // namespace wg::engine
