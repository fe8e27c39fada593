// Proves that threads go round their loops for ever, by watching every op for a short while.
//
// An op decides if a branch, a warp-wide instruction or the address of a write depends on it,
// through registers or memory. A thread repeats if its deciding ops see the same values, round
// after round, while the memory that they touch keeps its value. So a counter or a clock that
// bounds a loop stops the proof, and one that merely counts does not. The exception is the time of
// day, by which libcu++'s waits choose how long to sleep: see `reads_time`.
//
// It costs some tens of times what the ops do. Not thread-safe.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "check/probe.h"

namespace wg::check {

// The read that a repeating thread most likely waits on.
struct Poll {
  Site site = Site::None;
  engine::Address address = 0;
  int64_t value = 0;
  bool is_plain = false;
  bool takes_lock = false;
  bool is_phase_barrier = false;
  bool wanders = false;  // It reads one place after another.

  // Otherwise the loop merely works on what it reads.
  [[nodiscard]] bool is_wait() const { return site != Site::None && !is_plain && !wanders; }
};

// What one thread has done in this period of the trace.
struct ThreadTrace {
  bool has_run = false;
  bool repeats = false;
  Site loop = Site::None;
  Poll poll;                     // With no site if it reads no memory that others can write.
  uint64_t digest = 0;           // Of the round that is under way.
  std::vector<uint32_t> rounds;  // The digests of those before it.
};

class LoopTrace {
 public:
  // Each thread is judged after that many rounds, which shows cycles of up to a quarter of them.
  explicit LoopTrace(uint32_t rounds) : rounds_(rounds), nodes_{{.decides = true}} {}

  void before(const Step& step);
  void after(const Step& step);

  // Forgets what the threads have done, and keeps what it knows of the ops.
  void start_period();
  [[nodiscard]] const ThreadTrace* thread(engine::ThreadId id) const;
  // How many times over the gangs have had the rounds that they need, on average, in this period.
  [[nodiscard]] uint64_t coverage() const { return period_rounds_ / (rounds_ * gangs_.size()); }

  // Some thread does not repeat, or a value that decides has changed. The trace is of no more use.
  bool saw_progress = false;
  bool reads_global_memory = false;
  // Values that follow from %globaltimer decide, and are left out of the proof. It holds only for
  // the times that the threads have seen.
  bool reads_time = false;
  // The backward jumps of gangs that were found to repeat, and not to.
  std::set<const engine::Op*> spinning_jumps;
  std::set<const engine::Op*> working_jumps;

 private:
  using NodeId = uint32_t;
  // It decides. It also stands for whatever wrote a value before the trace began.
  static constexpr NodeId kRoot = 0;

  // An op, or a word of memory: that depends on its writers, and its readers on it.
  struct Node {
    bool decides = false;
    bool is_word = false;
    std::set<NodeId> inputs;
  };
  // One thread's value in a row or in a word of the stack.
  struct Value {
    NodeId writer = kRoot;
    // The length of the longest chain of ops from a reading of the time to it; 0 if there is none.
    uint16_t steps_from_time = 0;
  };
  struct GangTrace {
    uint64_t period = 0;
    std::vector<ThreadTrace> threads;
    std::unordered_map<uint64_t, std::vector<Value>> values;  // By row or word, and thread.
    std::set<const engine::Op*> jumps;
  };
  // Four bytes of memory that threads share.
  struct Word {
    NodeId node = kRoot;
    std::optional<uint32_t> value;
  };

  GangTrace& gang_of(const Step& step);
  NodeId node_of(const engine::Op* op);
  static std::vector<Value>& values_of(GangTrace& gang, uint64_t cell);
  [[nodiscard]] Value result_of(NodeId node, uint32_t thread) const;
  void depend(NodeId node, NodeId input);
  void read_row(const Step& step, GangTrace& gang, engine::Slot slot, NodeId node);
  void touch_stack(GangTrace& gang, const engine::Piece& piece, engine::AccessKind kind,
                   NodeId node);
  void touch_memory(const Step& step, const engine::Piece& piece, engine::AccessKind kind,
                    NodeId node);
  void note_poll(const Step& step, GangTrace& gang, const engine::Piece& piece);
  void pass_values(const Step& step, bool is_return);
  void end_round(const Step& step, GangTrace& gang);

  uint32_t rounds_;
  uint64_t period_ = 1;
  uint64_t period_rounds_ = 0;
  // For each thread of the gang, the greatest steps_from_time among the running op's inputs.
  std::array<uint16_t, size_t{engine::kGangWarps} * engine::kLanes> input_steps_{};
  std::vector<Node> nodes_;
  std::unordered_map<const engine::Op*, NodeId> ids_;
  std::map<std::pair<uint64_t, uint32_t>, GangTrace> gangs_;    // By block and first thread.
  std::map<std::pair<uint64_t, engine::Address>, Word> words_;  // By block, if shared, and address.
};

// Whether the op is the jump that closes a loop.
[[nodiscard]] inline bool closes_loop(const Step& step) {
  return step.instruction().opcode == ir::Opcode::Branch &&
         std::min(step.op->details[0], step.op->details[1]) <= step.executor().index_of(step.op);
}

}  // namespace wg::check
