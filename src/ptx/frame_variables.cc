#include "ptx/frame_variables.h"

#include <dwarf.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "ptx/dwarf_entries.h"

namespace wg::ptx {
namespace {

using dwarf::Entry;

constexpr uint64_t kPointerBytes = 8;
constexpr uint32_t kMostTypeSteps = 100;  // Damaged types may refer to themselves.

std::optional<uint64_t> number_of(const Entry& entry, uint16_t name) {
  if (const auto* value = entry.find<uint64_t>(name)) return *value;
  if (const auto* value = entry.find<int64_t>(name)) return *value;
  return std::nullopt;
}

uint64_t elements_of(const Entry& array) {
  uint64_t count = array.children.empty() ? 0 : 1;
  for (const Entry& range : array.children) {
    count *= number_of(range, DW_AT_count)
                 .value_or(number_of(range, DW_AT_upper_bound).value_or(~uint64_t{0}) + 1);
  }
  return count;
}

class VariableReader {
 public:
  explicit VariableReader(std::span<const Entry> roots) {
    for (const Entry& root : roots) index(root);
  }

  [[nodiscard]] std::map<std::string, std::vector<FrameVariable>> read() const {
    std::map<std::string, std::vector<FrameVariable>> found;
    for (const Entry* variable : placed_) {
      const dwarf::Expression& place = *variable->find<dwarf::Expression>(DW_AT_location);
      const Entry* origin = referred(*variable, DW_AT_abstract_origin);
      const Entry& declared = origin != nullptr ? *origin : *variable;
      const auto* name = declared.find<std::string>(DW_AT_name);
      const uint64_t size = size_of(referred(declared, DW_AT_type));
      if (name == nullptr || size == 0 || size > UINT32_MAX) continue;
      const uint64_t offset = place[0].operand + (place.size() == 2 ? place[1].operand : 0);
      found[place[0].name].push_back(
          {*name, static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
    }
    return found;
  }

 private:
  // Whether its place is a PTX variable's address, and perhaps an offset.
  static bool lies_in_memory(const Entry& entry) {
    if (entry.tag != DW_TAG_variable && entry.tag != DW_TAG_formal_parameter) return false;
    const auto* place = entry.find<dwarf::Expression>(DW_AT_location);
    if (place == nullptr || place->empty() || place->front().code != DW_OP_addr) return false;
    return place->size() == 1 || (place->size() == 2 && place->back().code == DW_OP_plus_uconst);
  }

  void index(const Entry& entry) {
    entries_[entry.offset] = &entry;
    if (lies_in_memory(entry)) placed_.push_back(&entry);
    for (const Entry& child : entry.children) index(child);
  }

  [[nodiscard]] const Entry* referred(const Entry& entry, uint16_t name) const {
    const auto* reference = entry.find<dwarf::Reference>(name);
    const auto found = reference != nullptr ? entries_.find(reference->offset) : entries_.end();
    return found == entries_.end() ? nullptr : found->second;
  }

  // 0 if it is not known.
  [[nodiscard]] uint64_t size_of(const Entry* type) const {
    uint64_t count = 1;
    for (uint32_t step = 0; type != nullptr && step < kMostTypeSteps; ++step) {
      if (const auto size = number_of(*type, DW_AT_byte_size)) return count * *size;
      switch (type->tag) {
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
        case DW_TAG_rvalue_reference_type:
          return count * kPointerBytes;
        case DW_TAG_array_type:
          count *= elements_of(*type);
          break;
        case DW_TAG_typedef:
        case DW_TAG_const_type:
        case DW_TAG_volatile_type:
        case DW_TAG_restrict_type:
          break;
        default:
          return 0;
      }
      type = referred(*type, DW_AT_type);
    }
    return 0;
  }

  std::unordered_map<uint64_t, const Entry*> entries_;
  std::vector<const Entry*> placed_;
};

void keep_largest_at_each_offset(std::vector<FrameVariable>& variables) {
  std::ranges::stable_sort(variables, [](const FrameVariable& one, const FrameVariable& other) {
    return std::tie(one.offset, other.size) < std::tie(other.offset, one.size);
  });
  variables.erase(std::ranges::unique(variables, {}, &FrameVariable::offset).begin(),
                  variables.end());
}

}  // namespace

std::span<const FrameVariable> FrameVariables::of(const ir::Function& function) {
  const auto* linked = dynamic_cast<const LinkedModule*>(&module_);
  const std::lock_guard lock(mutex_);
  if (const auto known = functions_.find(function.id); known != functions_.end()) {
    return known->second;
  }
  if (linked == nullptr) {
    std::vector<FrameVariable>& declared = functions_[function.id];
    for (const ir::Variable& variable : function.variables) {
      if (variable.space != ir::Space::Local || !variable.is_declared) continue;
      declared.push_back({variable.name, variable.offset, static_cast<uint32_t>(variable.size)});
    }
    return declared;
  }
  const UnitId unit = linked->unit_of_function(function.id);
  if (!units_.contains(unit)) {
    const std::vector<Entry> roots = dwarf::read_entries(*linked, unit);
    units_[unit] = VariableReader(roots).read();
  }
  std::vector<FrameVariable>& variables = functions_[function.id];
  for (const ir::Variable& array : function.variables) {
    const auto inside = units_[unit].find(array.name);
    if (array.space != ir::Space::Local || inside == units_[unit].end()) continue;
    for (FrameVariable variable : inside->second) {
      if (uint64_t{variable.offset} + variable.size > array.size) continue;
      variable.offset += array.offset;
      variables.push_back(std::move(variable));
    }
  }
  keep_largest_at_each_offset(variables);
  return variables;
}

}  // namespace wg::ptx
