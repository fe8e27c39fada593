// Metrics and events: the least, most and mean over each kernel's counted launches.
#include <cmath>
#include <utility>

#include "profile/nvprof/tables.h"
#include "profile/text/wording.h"
#include "report/wording.h"

namespace wg::profile::nvprof {
namespace {

using MetricKind = Metric::Kind;

std::string value_text(const Metric& metric, double value, bool csv) {
  if (metric.kind == MetricKind::Percentage) return fmt::format("{:.{}f}%", value, csv ? 6 : 2);
  return metric.kind == MetricKind::Ratio ? fmt::format("{:f}", value)
                                          : fmt::format("{:.0f}", std::floor(value));
}

void put_heads(const Section& section, bool of_events) {
  const char* what = of_events ? "Event" : "Metric";
  Output& output = section.output;
  output.print("{}{} result:\n", section.prefix, what);
  if (section.style.csv) {
    output.print(R"("Device","Kernel","Invocations","{} Name",{}"Min","Max","Avg"{})", what,
                 of_events ? "" : R"("Metric Description",)", of_events ? R"(,"Total")" : "");
  } else if (of_events) {
    output.print("Invocations{:>42}{:>12}{:>12}{:>12}{:>12}", "Event Name", "Min", "Max", "Avg",
                 "Total");
  } else {
    output.print("Invocations{:>42}{:>54}{:>12}{:>12}{:>12}", "Metric Name", "Metric Description",
                 "Min", "Max", "Avg");
  }
  output.write("\n");
}

void put_row(const Section& section, const Kernel& kernel, const Metric& metric,
             const Spread& spread) {
  const bool csv = section.style.csv;
  const bool is_event = metric.kind == MetricKind::Event;
  Output& output = section.output;
  if (csv) {
    output.print("{},{}", kernel.counted_launches, csv_text(metric.name));
    if (!is_event) output.print(",{}", csv_text(metric.title));
  } else {
    output.print("{:>11}{:>42}", kernel.counted_launches, metric.name);
    if (!is_event) output.print("{:>54}", metric.title);
  }
  std::vector values = {spread.least, spread.most,
                        spread.sum / static_cast<double>(kernel.counted_launches)};
  if (is_event) values.push_back(spread.sum);
  for (const double value : values) {
    output.print("{}{:>{}}", csv ? "," : "  ", value_text(metric, value, csv), csv ? 1 : 10);
  }
  output.write("\n");
}

}  // namespace

void write_metrics(const Section& section, bool of_events) {
  const auto& [profile, modes, style, output, prefix, activities] = section;
  std::vector<Index> devices(profile.kernels.size(), kNone);
  for (const Shape& shape : profile.shapes) devices[shape.kernel] = shape.device;
  std::optional<Index> last_device;
  bool any_counted = false;
  for (size_t at = 0; at < profile.kernels.size(); ++at) {
    const Kernel& kernel = profile.kernels[at];
    if (kernel.counted_launches == 0) continue;
    any_counted = true;
    const std::string device = section.device_name(devices[at]);
    bool is_first = true;
    for (const Metric* metric : modes.metrics(kernel)) {
      const auto spread = kernel.metrics.find(std::string(metric->name));
      if ((metric->kind == MetricKind::Event) != of_events) continue;
      if (spread == kernel.metrics.end()) {
        output.print("{}Warning: the profile does not hold {}.\n", prefix, metric->name);
        continue;
      }
      if (!last_device) put_heads(section, of_events);
      if (std::exchange(last_device, devices[at]) != devices[at] && !style.csv) {
        output.print("Device \"{}\"\n", report::printable(device));
      }
      if (style.csv) {
        output.print("{},{},", csv_text(device), csv_text(section.name_of(kernel)));
      } else if (std::exchange(is_first, false)) {
        output.print("    Kernel: {}\n", report::printable(section.name_of(kernel)));
      }
      put_row(section, kernel, *metric, spread->second);
    }
  }
  if (!any_counted && !of_events) output.print("{}No events/metrics were profiled.\n", prefix);
}

}  // namespace wg::profile::nvprof
