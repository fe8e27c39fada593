#include "profile/nvprof/sheet.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "profile/text/wording.h"
#include "report/wording.h"

namespace wg::profile::nvprof {
namespace {

using ColumnKind = Column::Kind;

struct Unit {
  std::string_view name;
  double size = 1;
};

constexpr double kKilo = 1024;
constexpr Unit kTimes[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
constexpr Unit kSizes[] = {
    {"B", 1}, {"KB", kKilo}, {"MB", kKilo* kKilo}, {"GB", kKilo* kKilo* kKilo}};
constexpr Unit kRates[] = {
    {"B/s", 1}, {"KB/s", kKilo}, {"MB/s", kKilo* kKilo}, {"GB/s", kKilo* kKilo* kKilo}};
constexpr Unit kPercent = {"%"};

// The largest unit of which the value is one or more.
const Unit& unit_for(ColumnKind kind, double value) {
  const std::span units = kind == ColumnKind::Time    ? kTimes
                          : kind == ColumnKind::Bytes ? kSizes
                                                      : kRates;
  const auto is_larger = [value](const Unit& unit) { return unit.size > value; };
  return *std::prev(std::find_if(units.begin() + 1, units.end(), is_larger));
}

// Five digits, or six for seconds, so that it fills eight places with its unit.
std::string with_unit(ColumnKind kind, double value) {
  const Unit& unit = unit_for(kind, value);
  value /= unit.size;
  int decimals = unit.size == 1 ? 0 : unit.name == "s" ? 5 : 4;
  for (uint32_t limit = 10; decimals > 0 && value >= limit * (1 - 5e-6); limit *= 10) --decimals;
  return fmt::format("{:.{}f}{}", value, decimals, unit.name);
}

class Sheet {
 public:
  Sheet(std::span<const Column> columns, const Style& style, Output& output)
      : columns_(columns), style_(style), out_(output), units_(columns.size()) {}

  // Six decimals keep every nanosecond and byte, so no unit is chosen above a million of those.
  void choose_units(const std::function<void(const PutRow&)>& rows) {
    std::vector<double> most(columns_.size());
    rows([&](std::span<const Cell> cells) {
      for (size_t at = 0; at < cells.size(); ++at) {
        most[at] = std::max(most[at], cells[at].number.value_or(0));
      }
    });
    for (size_t at = 0; at < columns_.size(); ++at) {
      const ColumnKind kind = columns_[at].kind;
      if (kind == ColumnKind::Percent) units_[at] = &kPercent;
      if (kind == ColumnKind::Rate) units_[at] = &unit_for(kind, most[at]);
      if (kind == ColumnKind::Time || kind == ColumnKind::Bytes) {
        units_[at] = &unit_for(kind, std::min(most[at], kKilo * kKilo));
      }
      if (kind == ColumnKind::Time && style_.unit >= Style::Unit::Seconds) {
        units_[at] =
            &kTimes[static_cast<int>(Style::Unit::Nanoseconds) - static_cast<int>(style_.unit)];
      }
    }
  }

  void put_heads(bool has_units) {
    put_line([&](size_t at) {
      return style_.csv ? csv_text(columns_[at].title) : std::string(columns_[at].title);
    });
    if (has_units)
      put_line(
          [&](size_t at) { return std::string(units_[at] == nullptr ? "" : units_[at]->name); });
  }

  void put_row(std::span<const Cell> cells) {
    put_line([&](size_t at) { return text_of(cells[at], columns_[at], units_[at]); });
  }

 private:
  template <typename TextAt>
  void put_line(TextAt text_at) {
    for (size_t at = 0; at < columns_.size(); ++at) {
      const std::string text = text_at(at);
      const size_t width = style_.csv ? 0 : columns_[at].width;
      if (at != 0) out_.write(style_.csv ? "," : "  ");
      if (text.size() < width) out_.write(std::string(width - text.size(), ' '));
      out_.write(text);
    }
    out_.write("\n");
  }

  [[nodiscard]] std::string text_of(const Cell& cell, const Column& column,
                                    const Unit* unit) const {
    if (cell.text) {
      if (style_.csv) return csv_text(*cell.text);
      return report::printable(column.kind == ColumnKind::Text ? cell.text->substr(0, column.width)
                                                               : *cell.text);
    }
    if (!cell.number) return style_.csv ? "" : "-";
    if (unit != nullptr) return fmt::format("{:f}", *cell.number / unit->size);
    if (column.kind == ColumnKind::Percent) return fmt::format("{:.2f}%", *cell.number);
    if (column.kind == ColumnKind::Number) return fmt::format("{:.0f}", std::trunc(*cell.number));
    return with_unit(column.kind, *cell.number);
  }

  std::span<const Column> columns_;
  const Style& style_;
  Output& out_;
  std::vector<const Unit*> units_;  // Null where each value has its own, or none.
};

}  // namespace

void write_sheet(std::span<const Column> columns, const std::function<void(const PutRow&)>& rows,
                 const Style& style, Output& output) {
  Sheet sheet(columns, style, output);
  const bool has_units = style.csv || style.unit != Style::Unit::Auto;
  if (has_units) sheet.choose_units(rows);
  sheet.put_heads(has_units);
  rows([&](std::span<const Cell> cells) { sheet.put_row(cells); });
}

}  // namespace wg::profile::nvprof
