#include "ptx/dwarf_entries.h"

#include <dwarf.h>

#include <utility>

namespace wg::ptx::dwarf {
namespace {

constexpr size_t kMostUnits = 4096;
// Entries share abbreviations, strings and lists, so a few bytes could stand for any number. This
// is how much may be read for each byte of the sections.
constexpr uint64_t kMostExpansion = 64;

struct Abbreviation {
  uint16_t tag = 0;
  bool has_children = false;
  std::vector<std::pair<uint16_t, uint16_t>> names_and_forms;
};

// A register's number is its name, read as a big-endian integer.
std::string register_name(uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

std::optional<Operation> read_operation(SectionReader& reader) {
  const auto code = static_cast<uint8_t>(reader.number(1));
  switch (code) {
    case DW_OP_addr: {
      const Word address = reader.word(8);
      return Operation{code, std::string(address.symbol), address.number};
    }
    case DW_OP_regx:
      return Operation{code, register_name(reader.unsigned_leb())};
    case DW_OP_bregx:
      return Operation{code, register_name(reader.unsigned_leb()),
                       static_cast<uint64_t>(reader.signed_leb())};
    case DW_OP_plus_uconst:
    case DW_OP_constu:
    case DW_OP_piece:
      return Operation{code, {}, reader.unsigned_leb()};
    case DW_OP_consts:
      return Operation{code, {}, static_cast<uint64_t>(reader.signed_leb())};
    case DW_OP_deref:
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_stack_value:
      return Operation{code};
    default:
      if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return Operation{code};
      return std::nullopt;
  }
}

Expression read_expression(SectionReader& outer, uint64_t size) {
  SectionReader reader = outer;
  outer.bytes(size);
  Expression expression;
  while (reader.offset() < outer.offset()) {
    std::optional<Operation> operation = read_operation(reader);
    if (!operation) return {};
    expression.push_back(std::move(*operation));
  }
  return expression;
}

class EntryReader {
 public:
  EntryReader(const LinkedModule& module, UnitId unit)
      : abbrev_(assemble(module, unit, ".debug_abbrev")),
        info_(assemble(module, unit, ".debug_info")),
        loc_(assemble(module, unit, ".debug_loc")),
        strings_(assemble(module, unit, ".debug_str")) {}

  std::vector<Entry> read_units() {
    std::vector<Entry> units;
    while (reader_.offset() < info_.bytes.size()) {
      if (units.size() == kMostUnits) throw_damaged("it has more than 4,096 compilation units");
      unit_offset_ = reader_.offset();
      const uint64_t length = reader_.number(4);
      if (reader_.number(2) > 4) throw_damaged("its DWARF version is too new");
      read_abbreviations(offset_in(abbrev_, reader_.word(4)));
      if (reader_.number(1) != 8) throw_damaged("its addresses are not 64 bits wide");
      if (std::optional<Entry> entry = read_entry(0)) units.push_back(std::move(*entry));
      reader_ = SectionReader(info_, unit_offset_ + 4 + length);
    }
    return units;
  }

 private:
  static uint64_t offset_in(const AssembledSection& section, const Word& word) {
    const auto label = section.labels.find(word.symbol);
    return word.number + (label == section.labels.end() ? 0 : label->second);
  }

  void spend(uint64_t bytes) {
    if (bytes > allowance_) throw_damaged("it stands for more than 64 times its size");
    allowance_ -= bytes;
  }

  void read_abbreviations(uint64_t offset) {
    if (std::exchange(abbreviations_offset_, offset) == offset) return;
    abbreviations_.clear();
    SectionReader reader(abbrev_, offset);
    while (const uint64_t code = reader.unsigned_leb()) {
      Abbreviation& abbreviation = abbreviations_[code];
      abbreviation.tag = reader.unsigned_leb();
      abbreviation.has_children = reader.number(1) != 0;
      for (;;) {
        const uint64_t name = reader.unsigned_leb();
        const uint64_t form = reader.unsigned_leb();
        if (name == 0) break;
        abbreviation.names_and_forms.emplace_back(name, form);
      }
    }
    spend(reader.offset() - offset);
  }

  // Nothing at the end of a list of children.
  std::optional<Entry> read_entry(uint32_t depth) {
    if (depth > kMaxEntryDepth) throw_damaged("its scopes are nested too deeply");
    Entry entry{reader_.offset()};
    const uint64_t code = reader_.unsigned_leb();
    if (code == 0) return std::nullopt;
    const auto found = abbreviations_.find(code);
    if (found == abbreviations_.end()) throw_damaged("an entry has no abbreviation");
    entry.tag = found->second.tag;
    for (const auto& [name, form] : found->second.names_and_forms) {
      entry.attributes.push_back(read_attribute(name, form));
    }
    spend(reader_.offset() - entry.offset + entry.attributes.size());
    while (found->second.has_children) {
      std::optional<Entry> child = read_entry(depth + 1);
      if (!child) break;
      entry.children.push_back(std::move(*child));
    }
    return entry;
  }

  Attribute read_attribute(uint16_t name, uint16_t form) {
    switch (form) {
      case DW_FORM_addr:
        return {name, Label{reader_.word(8).symbol}};
      case DW_FORM_block1:
        return read_block(name, reader_.number(1));
      case DW_FORM_block2:
        return read_block(name, reader_.number(2));
      case DW_FORM_block4:
        return read_block(name, reader_.number(4));
      case DW_FORM_block:
      case DW_FORM_exprloc:
        return read_block(name, reader_.unsigned_leb());
      case DW_FORM_data1:
        return {name, reader_.number(1)};
      case DW_FORM_data2:
        return {name, reader_.number(2)};
      case DW_FORM_data4:
      case DW_FORM_sec_offset:
        if (name == DW_AT_location) return {name, read_ranges(offset_in(loc_, reader_.word(4)))};
        return {name, reader_.number(4)};
      case DW_FORM_data8:
        return {name, reader_.number(8)};
      case DW_FORM_udata:
        return {name, reader_.unsigned_leb()};
      case DW_FORM_sdata:
        return {name, reader_.signed_leb()};
      case DW_FORM_flag:
        return {name, Flag{reader_.number(1) != 0}};
      case DW_FORM_flag_present:
        return {name, Flag{true}};
      case DW_FORM_ref4:
        return {name, Reference{unit_offset_ + reader_.number(4)}};
      case DW_FORM_string:
        return {name, std::string(reader_.string())};
      case DW_FORM_strp: {
        SectionReader strings(strings_, offset_in(strings_, reader_.word(4)));
        const std::string_view text = strings.string();
        spend(text.size());
        return {name, std::string(text)};
      }
      default:
        throw_damaged("it uses the unknown form " + std::to_string(form));
    }
  }

  Attribute read_block(uint16_t name, uint64_t size) {
    if (name == DW_AT_const_value) return {name, Bytes{std::string(reader_.bytes(size))}};
    return {name, read_expression(reader_, size)};
  }

  std::vector<LocationRange> read_ranges(uint64_t offset) {
    SectionReader reader(loc_, offset);
    std::vector<LocationRange> ranges;
    for (;;) {
      const Word begin = reader.word(8);
      const Word end = reader.word(8);
      if (begin.symbol.empty()) break;
      ranges.push_back({begin.symbol, end.symbol, read_expression(reader, reader.number(2))});
      for (const Operation& operation : ranges.back().expression) spend(operation.name.size());
    }
    spend(reader.offset() - offset);
    return ranges;
  }

  const AssembledSection abbrev_;
  const AssembledSection info_;
  const AssembledSection loc_;
  const AssembledSection strings_;
  SectionReader reader_{info_};
  uint64_t allowance_ = kMostExpansion * (abbrev_.bytes.size() + info_.bytes.size() +
                                          loc_.bytes.size() + strings_.bytes.size());
  uint64_t unit_offset_ = 0;
  std::optional<uint64_t> abbreviations_offset_;
  std::unordered_map<uint64_t, Abbreviation> abbreviations_;
};

}  // namespace

std::vector<Entry> read_entries(const LinkedModule& module, UnitId unit) {
  return EntryReader(module, unit).read_units();
}

}  // namespace wg::ptx::dwarf
