#include "profile/text/changes.h"

#include "profile/text/table.h"
#include "profile/text/wording.h"
#include "report/wording.h"

namespace wg::profile {
namespace {

using Presence = Comparison::Presence;

std::optional<double> growth_of(const Change& change) {
  if (change.before == 0) return std::nullopt;
  return 100 * (static_cast<double>(change.after) / static_cast<double>(change.before) - 1);
}

std::string growth_text(const Change& change) {
  const std::optional<double> growth = growth_of(change);
  return growth ? fmt::format("{:+.{}f}%", *growth, *growth * *growth < 1 ? 3 : 1) : "new";
}

std::string amount_text(const Change& change, uint64_t amount) {
  return change.measure == kTimeMeasure ? time_text(amount) : grouped(amount);
}

std::string name_of(const Comparison& comparison, const Style& style) {
  return report::printable(style.demangles ? comparison.kernel->name : comparison.kernel->symbol);
}

void write_changes_csv(const std::vector<Comparison>& comparisons, const Style& style,
                       Output& output) {
  output.write(R"csv("kernel","measure","before","after","change(%)","exceeded")csv"
               "\n");
  for (const Comparison& comparison : comparisons) {
    for (const Change& change : comparison.changes) {
      const std::optional<double> growth = growth_of(change);
      output.print("{},\"{}\",{},{},{},{:d}\n",
                   comparison.kernel == nullptr ? "" : csv_text(name_of(comparison, style)),
                   change.measure, change.before, change.after,
                   growth ? fmt::format("{:f}", *growth) : "", change.exceeded.has_value());
    }
  }
}

void put_table(const Comparison& comparison, Style style, Output& output) {
  const std::string title =
      comparison.kernel == nullptr ? "The whole program" : name_of(comparison, style);
  if (comparison.presence != Presence::Both) {
    output.print("\n{} is {}.\n", painted(title, kBold, style),
                 comparison.presence == Presence::New ? "new" : "gone");
    return;
  }
  style.rows = 0;
  Table table(title, {"Before", "After", "Change", "Measure"}, style);
  for (const Change& change : comparison.changes) {
    table.add([&] {
      return Table::Row{amount_text(change, change.before), amount_text(change, change.after),
                        growth_text(change), std::string(change.measure)};
    });
  }
  table.write(output);
}

void put_excess(const Comparison& comparison, const Change& change, SourceText& sources,
                const Style& style, Output& output) {
  output.print(
      "\n{}: {} of {} grew from {} to {}{}, and {}% is allowed\n",
      painted("error[threshold]", kRed, style), change.measure,
      comparison.kernel == nullptr ? "the whole program" : kernel_text(*comparison.kernel, style),
      amount_text(change, change.before), amount_text(change, change.after),
      change.before == 0 ? "" : fmt::format(" ({})", growth_text(change)), *change.exceeded);
  if (change.grew_most.file.empty()) return;
  output.print("  {}  grew most\n", painted(place_text(change.grew_most), kBold, style));
  if (const std::string source = sources.line(change.grew_most); !source.empty()) {
    output.print("  {:5} | {}\n", change.grew_most.line, source);
  }
}

}  // namespace

void write_changes(const std::vector<Comparison>& comparisons, const Profile& after,
                   const Style& style, Output& output) {
  if (style.csv) return write_changes_csv(comparisons, style, output);
  for (const Comparison& comparison : comparisons) put_table(comparison, style, output);
  if (comparisons.size() == 1 && comparisons[0].changes.empty()) output.write("\nNo difference.\n");

  // The whole program comes last, and only with what none of its kernels has explained.
  SourceText sources(after);
  std::set<std::string_view> explained;
  for (size_t at = 1; at <= comparisons.size(); ++at) {
    const Comparison& comparison = comparisons[at % comparisons.size()];
    for (const Change& change : comparison.changes) {
      if (change.exceeded &&
          (explained.insert(change.measure).second || comparison.kernel != nullptr)) {
        put_excess(comparison, change, sources, style, output);
      }
    }
  }
}

}  // namespace wg::profile
