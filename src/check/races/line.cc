#include "check/races/line.h"

#include <ranges>
#include <utility>

#include "error/error.h"

namespace wg::check {
namespace {

// Whether the two give each byte to the same one thread of a block.
bool have_same_threads(const Record& one, const Record& other, uint32_t from, uint32_t to) {
  return one.threads_on_a_byte() == 1 && other.threads_on_a_byte() == 1 &&
         one.thread_at(from) == other.thread_at(from) &&
         one.thread_at(to - 1) == other.thread_at(to - 1) &&
         (one.shape == other.shape || one.thread_at(from) == one.thread_at(to - 1));
}

// The bytes that an earlier access and the present one share.
class Overlap {
 public:
  Overlap(const Record& earlier, const Record& later, const Accessor& by)
      : earlier_(earlier),
        later_(later),
        clocks_(by.clocks),
        is_uncached_(later.manner.strength != Strength::Plain ||
                     (later.manner.is_volatile && !by.owes_acquire)),
        from_(std::max(earlier.begin, later.begin)),
        to_(std::min(earlier.end, later.end)) {}

  // Whether each earlier thread is before one of the later ones.
  [[nodiscard]] bool is_superseded() const {
    if (is_plainly_ordered()) return true;
    const bool in_one_warp = earlier_.block == later_.block && earlier_.warp() == later_.warp();
    if (earlier_.manner.is_pending || (!in_one_warp && clocks_.is_simple())) return false;
    if (in_one_warp && later_.shape < Record::kLinear &&
        earlier_.thread_at(from_) >= later_.thread &&
        earlier_.thread_at(to_ - 1) + earlier_.threads_on_a_byte() <=
            later_.thread + later_.threads_on_a_byte()) {
      return true;
    }
    for (uint32_t offset = from_; offset < to_; offset = next(offset)) {
      if (racing_thread(offset, later_.thread_at(offset))) return false;
    }
    return true;
  }

  [[nodiscard]] Race race() const {
    Race race{earlier_};
    if (is_plainly_ordered()) return race;
    uint32_t counted = ~0U;
    for (uint32_t offset = from_; offset < to_; offset = next(offset)) {
      const uint32_t first = later_.thread_at(offset);
      for (uint32_t thread = first; thread < first + later_.threads_on_a_byte(); ++thread) {
        const std::optional<uint32_t> other = racing_thread(offset, thread);
        if (!other || (race.count != 0 && thread <= counted)) continue;
        if (race.count++ == 0) race = {earlier_, offset, *other, thread, 1};
        counted = thread;
      }
    }
    return race;
  }

 private:
  [[nodiscard]] bool is_plainly_ordered() const {
    if (earlier_.manner.is_pending) return false;
    return (earlier_.block == later_.block && have_same_threads(earlier_, later_, from_, to_)) ||
           clocks_.warps_ordered({earlier_.block, earlier_.thread, earlier_.time}, later_.warp());
  }

  [[nodiscard]] uint32_t next(uint32_t offset) const {
    const uint32_t bits = std::min(earlier_.unit_bits(), later_.unit_bits());
    return ((offset >> bits) + 1) << bits;
  }

  // An earlier thread on that byte that is not before `thread`.
  [[nodiscard]] std::optional<uint32_t> racing_thread(uint32_t offset, uint32_t thread) const {
    const uint32_t first = earlier_.thread_at(offset);
    for (uint32_t other = first; other < first + earlier_.threads_on_a_byte(); ++other) {
      const Epoch epoch{earlier_.block, other, earlier_.time};
      if (earlier_.manner.is_pending) return other;
      if (!clocks_.ordered(epoch, thread) && !(is_uncached_ && clocks_.is_seen(epoch, thread))) {
        return other;
      }
    }
    return std::nullopt;
  }

  const Record& earlier_;
  const Record& later_;
  const BlockClocks& clocks_;
  // An access that goes past the caches sees what was released to it, with no acquire.
  bool is_uncached_;
  uint32_t from_;
  uint32_t to_;
};

// Finds the bytes that have records from two different blocks, or warps, or lanes.
class Witnesses {
 public:
  void add(uint32_t who, ByteMask bytes) {
    for (size_t i = 0; i < count_; ++i) {
      if (entries_[i].who != who) twice |= entries_[i].bytes & bytes;
    }
    if (count_ != 0 && entries_[count_ - 1].who == who) {
      entries_[count_ - 1].bytes |= bytes;
    } else if (count_ < entries_.size()) {
      entries_[count_++] = {bytes, who};
    } else {
      // Past this many, the last entry stands for all the rest, and differs from everybody.
      entries_.back() = {entries_.back().bytes | bytes, ~0U};
    }
  }

  ByteMask twice = 0;

 private:
  struct Entry {
    ByteMask bytes;
    uint32_t who;
  };

  size_t count_ = 0;
  std::array<Entry, 32> entries_;
};

// What one pass over a line's records tells of an access.
struct Survey {
  void add(const Record& record, const Record& access, bool is_superseded,
           const BlockClocks& clocks) {
    const ByteMask bytes = record.bytes();
    const bool counts = !is_superseded || clocks.is_simple();
    if (counts) blocks.add(record.block, bytes);
    if (record.block != access.block || record.time < clocks.last_barrier()) return;
    if (counts) warps.add(record.warp(), bytes);
    if (record.warp() != access.warp() || is_superseded || clocks.has_split(access.warp())) return;
    if (record.threads_on_a_byte() > 1) lanes.twice |= bytes;
    lanes.add(record.thread_at(std::max(record.begin, access.begin)), bytes);
  }

  void add_conflicting(const Record& record, const BlockClocks& clocks) {
    unfit |= record.bytes();
    const bool is_behind_barrier = record.block == clocks.block() &&
                                   record.time < clocks.last_barrier() && !record.manner.is_pending;
    if (!is_behind_barrier) unfit_in_span |= record.bytes();
  }

  Witnesses blocks;
  Witnesses warps;
  Witnesses lanes;
  ByteMask unfit = 0;          // Bytes with a record that another such access could race with.
  ByteMask unfit_in_span = 0;  // The same, if it is of this block and before its next barrier.
};

// The words that lie wholly within the bytes, among those of the access.
uint32_t whole_words(ByteMask bytes, const Record& access) {
  if (bytes == 0) return 0;
  const auto gather = [](uint64_t half) {
    half &= half >> 1;
    half &= half >> 2 & 0x1111'1111'1111'1111;
    half = (half | half >> 3) & 0x0303'0303'0303'0303;
    half = (half | half >> 6) & 0x000f'000f'000f'000f;
    return static_cast<uint32_t>(half * 0x0001'0010'0100'1000 >> 48);
  };
  return (gather(bytes) | gather(bytes >> 64) << 16) & access.words();
}

// The first record from that index on that has any of those bytes, or else their count.
size_t next_between(std::span<const Record> records, size_t index, int32_t from, int32_t to) {
  // One branch, because either half alone would be a toss of a coin.
  while (index < records.size() && ((records[index].begin - to) & (from - records[index].end)) >= 0)
    ++index;
  return index;
}

bool is_observed(const Record& record, const Record& atomic) {
  return record.manner.writes() &&
         !record.manner.conflicts_with(atomic.manner, record.block == atomic.block);
}

bool repeats(const Record& record, const Record& access) {
  return record.time == access.time && record.block == access.block &&
         record.shape == access.shape && record.begin <= access.begin && record.end >= access.end &&
         record.thread_at(access.begin) == access.thread && !record.manner.is_pending &&
         !access.manner.is_pending;
}

}  // namespace

ChunkPool::Chunk ChunkPool::take(uint32_t worker) {
  {
    const std::lock_guard lock(mutex_);
    const bool has_own = worker < chunks_.size() && !chunks_[worker].empty();
    const auto spare = has_own ? chunks_.begin() + worker
                               : std::ranges::max_element(chunks_, {}, &std::vector<Chunk>::size);
    if (spare != chunks_.end() && !spare->empty()) {
      Chunk chunk = std::move(spare->back());
      spare->pop_back();
      return chunk;
    }
  }
  return std::make_unique_for_overwrite<std::byte[]>(kRecords * sizeof(Record));
}

void ChunkPool::give_back(uint32_t worker, std::vector<Chunk>& chunks) {
  const std::lock_guard lock(mutex_);
  if (worker >= chunks_.size()) chunks_.resize(worker + 1);
  std::ranges::move(chunks | std::views::reverse, std::back_inserter(chunks_[worker]));
}

Record* Arena::take(uint32_t size_bits) {
  WG_INVARIANT(size_bits < spare_.size());
  if (std::vector<Record*>& spare = spare_[size_bits]; !spare.empty()) {
    Record* records = spare.back();
    spare.pop_back();
    return records;
  }
  const size_t count = size_t{1} << size_bits;
  if (used_ + count > ChunkPool::kRecords) {
    chunks_.push_back(pool_.take(worker_));
    used_ = 0;
  }
  used_ += count;
  return reinterpret_cast<Record*>(chunks_.back().get()) + used_ - count;
}

void Line::note_among_others(const Record& access, const Accessor& by) {
  const uint32_t words = access.words();
  // Neighbours within the same words count as witnesses, for those words may then be sated.
  const int32_t from = access.begin & ~3;
  const int32_t to = (access.end + 3) & ~3;
  const bool replaces_all = access.manner.writes() && access.manner.strength == Strength::Plain;
  const bool is_always_kept = replaces_all || by.observes;
  Survey survey;
  bool is_repeated = false;
  thread_local std::vector<uint32_t> superseded;
  superseded.clear();
  const std::span<const Record> all = records();
  for (size_t index = 0; (index = next_between(all, index, from, to)) < all.size(); ++index) {
    const Record& record = all[index];
    if (!is_always_kept && record.manner.conflicts_with(access.manner, false)) {
      survey.add_conflicting(record, by.clocks);
    }
    if (record.end <= access.begin || record.begin >= access.end) {
      if (!is_always_kept && record.manner.covers(access.manner))
        survey.add(record, access, true, by.clocks);
      continue;
    }
    const Overlap overlap(record, access, by);
    if (record.manner.conflicts_with(access.manner, record.block == access.block)) {
      const Race race = overlap.race();
      if (race.count != 0 && !was_read_strongly(race, by.clocks)) by.races.push_back(race);
    }
    if (by.observes && (by.observes_other_blocks || record.block == access.block) &&
        is_observed(record, access)) {
      superseded.push_back(index);
      continue;
    }
    const bool is_covered = access.manner.covers(record.manner);
    const bool is_witness = !is_always_kept && record.manner.covers(access.manner);
    const bool is_superseded =
        replaces_all || ((is_covered || is_witness) && overlap.is_superseded());
    if (is_covered && is_superseded) superseded.push_back(index);
    if (!is_witness) continue;
    is_repeated |= repeats(record, access);
    survey.add(record, access, is_superseded, by.clocks);
  }

  const ByteMask witnessed = survey.blocks.twice | survey.warps.twice | survey.lanes.twice;
  if (is_always_kept || (!is_repeated && (access.bytes() & ~witnessed) != 0)) {
    for (auto index = superseded.rbegin(); index != superseded.rend(); ++index) {
      cut(*index, access, by.arena);
    }
    const uint64_t unsated = uint64_t{words} << 32 | words;
    sated_.store(sated_.load(std::memory_order_relaxed) & ~unsated, std::memory_order_relaxed);
    append(by.observes ? access.last_thread() : access, by.arena);
    if (is_always_kept || !superseded.empty()) return;
    survey.add(access, access, true, by.clocks);
  }
  if (!by.clocks.is_simple()) return;
  if (const uint32_t for_all = whole_words(survey.blocks.twice & ~survey.unfit, access)) {
    return sate(for_all, access.manner, 0);
  }
  sate(whole_words((survey.blocks.twice | survey.warps.twice) & ~survey.unfit_in_span, access),
       access.manner, by.span);
}

// A strong write is before whatever follows a strong read of it, as far as those bytes go.
bool Line::was_read_strongly(const Race& race, const BlockClocks& clocks) const {
  const Record& write = race.earlier;
  if (!write.manner.writes() || write.manner.strength == Strength::Plain) return false;
  return std::ranges::any_of(records(), [&](const Record& read) {
    return !read.manner.writes() && read.begin <= race.offset && race.offset < read.end &&
           !read.manner.conflicts_with(write.manner, read.block == write.block) &&
           clocks.ordered({read.block, read.thread_at(race.offset), read.time}, race.later_thread);
  });
}

void Line::sate(uint32_t words, Manner manner, uint32_t span) {
  const bool is_read = !manner.writes() && manner.strength == Strength::Plain;
  const bool is_atomic = manner.writes() && manner.strength >= Strength::Device;
  if (words == 0 || (!is_read && !is_atomic)) return;
  const bool goes_on = sated_span_.load(std::memory_order_relaxed) == span;
  const uint64_t before = goes_on ? sated_.load(std::memory_order_relaxed) : 0;
  sated_.store(before | uint64_t{words} << (is_read ? 0 : 32), std::memory_order_relaxed);
  sated_span_.store(span, std::memory_order_relaxed);
}

// Takes the access's bytes out of a record. Records before it stay where they are.
void Line::cut(uint32_t index, const Record& access, Arena& arena) {
  const Record record = records_[index];
  const bool has_head = record.begin < access.begin;
  if (record.end > access.end) {
    const Record tail = record.part(access.end, record.end);
    if (has_head) push(tail, arena);
    records_[index] = tail;
  } else if (!has_head) {
    records_[index] = records_[--count_];
  }
  if (has_head) records_[index] = record.part(record.begin, access.begin);
}

// A thread that walks through memory lengthens one record, and so do the lanes of a broken run.
void Line::append(const Record& access, Arena& arena) {
  touched_ |= access.words();
  constexpr uint32_t kLookBack = 4;
  for (uint32_t index = count_; index > count_ - std::min(count_, kLookBack); --index) {
    Record& record = records_[index - 1];
    if (record.end == access.begin && record.site == access.site && record.time == access.time &&
        record.block == access.block && record.shape == access.shape &&
        record.manner == access.manner && record.thread_at(access.begin) == access.thread &&
        record.warp() == access.warp()) {
      record.end = access.end;
      return;
    }
  }
  push(access, arena);
}

void Line::push(const Record& record, Arena& arena) {
  if (records_ == nullptr) {
    records_ = arena.take(0);
  } else if (count_ == 1U << size_bits_) {
    Record* larger = arena.take(size_bits_ + 1);
    std::copy_n(records_, count_, larger);
    arena.give_back(std::exchange(records_, larger), size_bits_++);
  }
  records_[count_++] = record;
}

void Line::complete_copy(const Record& write, Arena& arena) {
  for (uint32_t index = count_; index-- > 0;) {
    const Record record = records_[index];
    const uint32_t from = std::max(record.begin, write.begin);
    const uint32_t to = std::min(record.end, write.end);
    if (from >= to || !record.manner.is_pending || record.manner.kind != write.manner.kind ||
        !have_same_threads(record, write, from, to)) {
      continue;
    }
    cut(index, write, arena);
    push(write.part(from, to), arena);
  }
}

bool Line::forget_past() {
  const Record* end = std::remove_if(
      records_, records_ + count_, [](const Record& record) { return !record.manner.is_pending; });
  const auto kept = static_cast<uint32_t>(end - records_);
  clear();
  count_ = kept;
  for (const Record& record : records()) touched_ |= record.words();
  return kept != 0;
}

void Line::clear() {
  count_ = touched_ = 0;
  sated_.store(0, std::memory_order_relaxed);
}

}  // namespace wg::check
