#include "instrument/races.h"

#include <algorithm>

namespace wg::instrument {
namespace {

using Kind = Site::Kind;

constexpr uint32_t kMostUnrolledCells = 4;
constexpr uint32_t kThreadBits = (1U << Cell::kEpochShift) - 2;

// The cells of one access.
class Cells {
 public:
  Cells(Writer& writer, const Access& access, const Target& target, uint32_t unused = 0)
      : w_(writer),
        unused_(unused),
        access_(access),
        target_(target),
        is_on_(target.space == ir::Space::Generic ? target.is_shared : target.is_good),
        count_(access.size() / writer.context.cell_bytes),
        stamp_(access.is_strong ? w_.make(32, "or.b32", "%wg_stamp, 1") : "%wg_stamp") {}

  // Calls visit(cell of writes, cell of reads), each as the inside of an address.
  void for_each(const std::function<void(const std::string&, const std::string&)>& visit) const {
    const int64_t start = target_.offset / w_.context.cell_bytes * sizeof(Cell);
    const Value writes = w_.make(64, "add.u64", "%wg_writes, {}", target_.cell);
    const Value reads = w_.make(64, "add.u64", "%wg_reads, {}", target_.cell);
    const auto visit_at = [&](uint32_t cell) {
      const int64_t offset = start + cell * sizeof(Cell);
      visit(fmt::format("{}+{}", writes, offset), fmt::format("{}+{}", reads, offset));
    };
    if (count_ <= kMostUnrolledCells) {
      for (uint32_t cell = 0; cell < count_; ++cell) {
        const uint32_t element = cell * w_.context.cell_bytes / access_.element;
        if (w_.context.cell_bytes > access_.element || (unused_ >> element & 1) == 0)
          visit_at(cell);
      }
      return;
    }
    const Value end = w_.make(64, "add.u64", "{}, {}", writes, count_ * sizeof(Cell));
    const Value again = w_.new_label();
    w_.put_text(again + ":\n.pragma \"nounroll\";");
    visit_at(0);
    w_.put("add.u64 {0}, {0}, {1}", writes, sizeof(Cell));
    w_.put("add.u64 {0}, {0}, {1}", reads, sizeof(Cell));
    w_.put_if(w_.make(1, "setp.lt.u64", "{}, {}", writes, end), "bra {}", again);
  }

  void sign(const std::string& cell) const {
    Value stamp = stamp_;
    Value moment = "%wg_warp";
    if (access_.is_asynchronous) {
      stamp = w_.make(32, "or.b32", "{}, {}", stamp, Cell::kPendingEpoch << Cell::kEpochShift);
      moment = w_.make(32, "and.b32", "%wg_groups, {}", (1U << Cell::kSiteShift) - 1);
    }
    const Value place = w_.make(32, "or.b32", "{}, {}", moment, target_.site << Cell::kSiteShift);
    w_.put_if(is_on_, "st.relaxed.cta.global.v2.b32 [{}], {{{}, {}}}", cell, stamp, place);
  }

  // Raises `suspects` if the cell is another thread's, of this epoch.
  void look_at(const std::string& cell, const Value& suspects, bool may_be_pending) const {
    const Value other = w_.make(32, "mov.b32", "0");
    w_.put_if(is_on_, "ld.relaxed.cta.global.b32 {}, [{}]", other, cell);
    const Value difference = w_.make(32, "xor.b32", "{}, {}", other, stamp_);
    Value clashes = w_.make(1, "setp.lt.u32", "{}, {}", w_.make(32, "sub.u32", "{}, 2", difference),
                            kThreadBits);
    if (access_.is_strong) {
      clashes = w_.make(1, "setp.eq.and.u32", "{}, 0, {}", w_.make(32, "and.b32", "{}, 1", other),
                        clashes);
    }
    if (may_be_pending && w_.context.has_copies) {
      clashes = w_.make(1, "setp.ge.or.u32", "{}, {}, {}", other,
                        Cell::kPendingEpoch << Cell::kEpochShift, clashes);
    }
    w_.put("or.pred {0}, {0}, {1}", suspects, clashes);
  }

  [[nodiscard]] Value no_suspects() const {
    return w_.make(1, "setp.ne.u32", "%wg_stamp, %wg_stamp");
  }

  // The full comparison. A store that finds its own value there does no harm.
  void examine(bool of_reads) const {
    const bool has_value = !of_reads && access_.kind == Kind::Write && access_.values != nullptr;
    const Value value =
        has_value ? w_.bits_of(access_.values->elements()[0], access_.element) : "0";
    const Value position = target_.locate();
    const Value cells =
        w_.make(64, "add.u64", "{}, {}", of_reads ? "%wg_reads" : "%wg_writes", target_.cell);
    const Value first = w_.make(64, "add.u64", "{}, {}", cells,
                                target_.offset / w_.context.cell_bytes * sizeof(Cell));
    w_.put(
        "call wg_compare, ({}, {}, {}, {}, {}, %wg_warp, {}, {}, {}, %wg_slot, %wg_callers, "
        "%wg_station, %wg_launch)",
        target_.site * kEvents, position, first, count_, stamp_, target_.shared_address, value,
        has_value ? access_.element : 0);
  }

 private:
  Writer& w_;
  uint32_t unused_;
  Access access_;
  Target target_;
  Value is_on_;
  uint32_t count_;
  Value stamp_;
};

}  // namespace

void race_check_before(Writer& writer, const Access& access, const Target& target) {
  if (target.cell.empty() || access.kind == Kind::Read) return;
  const Cells cells(writer, access, target);
  const Value suspects = cells.no_suspects();
  cells.for_each([&](const std::string& write, const std::string& /*read*/) {
    cells.look_at(write, suspects, true);
  });
  writer.when(suspects, [&] { cells.examine(false); });
}

void race_check_after(Writer& writer, const Access& access, const Target& target, uint32_t unused) {
  if (target.cell.empty()) return;
  const Cells cells(writer, access, target, unused);
  const Value suspects = cells.no_suspects();
  if (access.kind == Kind::Read) {
    cells.for_each([&](const std::string& write, const std::string& read) {
      cells.sign(read);
      cells.look_at(write, suspects, true);
    });
    return writer.put_off(suspects, [cells] { cells.examine(false); });
  }
  // Lanes that write at once all find the old cell first, and then all but one find another's.
  const bool looks_again = !access.is_strong && !access.is_asynchronous;
  cells.for_each([&](const std::string& write, const std::string& read) {
    cells.sign(write);
    if (looks_again) cells.look_at(write, suspects, false);
    cells.look_at(read, suspects, false);
  });
  writer.when(suspects, [&] {
    if (looks_again) cells.examine(false);
    cells.examine(true);
  });
}

void count_copies(Writer& writer, const Statement& statement) {
  if (!writer.context.finds_races || statement.opcode != "cp") return;
  const Value& guard = statement.guard.text;
  const bool waits_for_all = statement.has(".wait_all");
  if (statement.has(".commit_group") || waits_for_all) {
    writer.put_if(guard, "add.u32 %wg_groups, %wg_groups, 1");
  }
  if (!statement.has(".wait_group") && !waits_for_all) return;
  const Value done =
      writer.make(32, "sub.s32", "%wg_groups, {}", waits_for_all ? 0 : statement.operands[0].value);
  // A later wait may allow more groups to be pending than an earlier one has left.
  writer.put_if(guard, "red.relaxed.cta.global.max.s32 [%wg_own+{}], {}", Slot::kWaitedFor, done);
}

}  // namespace wg::instrument
