// Writes the vector code of a segment.
//
// A slice's values stay in registers from op to op. Stores and rows are written only after the last
// check that could make the code give up, so the handlers can always start the slice afresh.
#pragma once

#include <map>

#include "engine/builtin_rows.h"
#include "engine/compile/vectors.h"

namespace wg::engine::compile {

class SegmentWriter {
 public:
  SegmentWriter(const Source& source, bool is_dense);

  MachineCode write();

  // These are for the rule of the op that is being written. Indices count its sources or results.

  [[nodiscard]] const ir::Instruction& instruction() const { return *op().instruction; }
  Value bits(size_t source);
  // For a use that cannot tell one NaN from another.
  Value number(size_t source);
  // Its value in the type's own width, extended to the lane's.
  Value integer(size_t source, ir::Type type);
  [[nodiscard]] std::optional<uint64_t> constant(size_t source) const;
  void give(const Value& value, size_t result = 0);
  // For a result that is right, but for which NaN it is.
  void give_number(const Value& value);
  void copy_source();
  void give_up_if(const Value& predicate, Miss::Kind kind = Miss::Kind::Value);

  FunctionWriter out;
  Vectors vectors{out};

 private:
  struct Row {
    Value value;
    std::optional<uint32_t> loose_nans_from;  // The op that made it, if they are still x86's.
    bool is_written = false;
    // Set once each active lane is known to hold `origin + lane * step`.
    std::optional<uint32_t> step;
    x86::Gp origin;
  };
  // Where a site's lanes are. For a scattered one, each is `offsets` past `start`.
  struct Place {
    Shape shape = Shape::Run;
    x86::Gp start;
    Value offsets;
  };
  struct PendingWrite {
    Access access;
    ir::Combine combine = ir::Combine::None;
    Place place;
    std::vector<Value> data;
    size_t site = 0;
    std::vector<x86::Mem> queues;  // For a scattered one: the gang's offsets, then its data.
  };

  [[nodiscard]] const Op& op() const { return source_.op(op_); }
  [[nodiscard]] const Value* mask() const { return is_dense_ ? nullptr : &active_; }
  const x86::Gp& walker(size_t index);
  [[nodiscard]] x86::Gp lanes_of(const x86::Gp& slice, const Label& if_none);
  void enter_slice(const Label& skip);
  [[nodiscard]] x86::Mem home_of(Slot slot, Storage storage);
  Row& row(Slot slot, Storage storage);
  Value settled(Row& row);
  void write_row(Slot slot, const Value& value);
  void commit();

  // vector_accesses.cc has these.
  void write_access(const Access& access, size_t site);
  [[nodiscard]] Shape shape_of(const Access& access, size_t site) const;
  Place locate(const Access& access, size_t site);
  void check_line(Row& address, uint32_t step);
  Place locate_together(const Access& access, size_t site, Shape shape, Row& address,
                        const Label& outside);
  Place locate_apart(const Access& access, size_t site, const Value& values, const Label& outside);
  std::vector<Value> load_data(const Access& access, const Place& place, int32_t distance);
  Value load_narrow(uint32_t size, const Place& place, int32_t distance);
  std::vector<Value> data_to_store(const Access& access);
  void store_run(const PendingWrite& write);
  void queue_lanes(PendingWrite& write);
  void store_lanes(const PendingWrite& write, const x86::Gp& first_slice);

  const Source& source_;
  const bool is_dense_;
  x86::Compiler& cc_ = out.cc;
  uint32_t op_ = 0;
  Meaning meaning_;

  std::array<x86::Gp, kBanks> bases_;
  // Points to the slice's part of some rows, if the code uses them.
  struct Walker {
    Bank bank = Bank::Registers;
    uint32_t row_bytes = 0;
    uint32_t warp_bytes = 0;
    x86::Gp packed;  // Where that would be if a warp had only one row.
    x86::Gp slice;
  };
  std::array<Walker, 3> walkers_{{{Bank::Registers, kWordRowBytes, source_.code.warp_bytes},
                                  {Bank::Registers, kLongRowBytes, source_.code.warp_bytes},
                                  {Bank::Threads, kWordRowBytes, kThreadBankStride}}};
  asmjit::BaseNode* before_loop_ = nullptr;
  asmjit::BaseNode* slice_start_ = nullptr;
  x86::Gp active_bits_;
  Value active_;
  std::map<std::pair<Bank, uint32_t>, Row> rows_;
  std::array<std::optional<Place>, Sites::kMost> places_;
  std::vector<PendingWrite> writes_;
};

// How to write one form of arithmetic. It gives the same bits as the handler, or gives up.
struct Rule {
  void (*write)(SegmentWriter& writer) = nullptr;
  Subnormals subnormals = Subnormals::Either;
};
[[nodiscard]] Rule integer_rule(const ir::Instruction& instruction);
[[nodiscard]] Rule float_rule(const ir::Instruction& instruction);

}  // namespace wg::engine::compile
