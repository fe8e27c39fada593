#include "profile/text/overview.h"

#include <algorithm>
#include <utility>

#include "ir/library_kernels.h"
#include "profile/advice.h"
#include "profile/cost.h"
#include "profile/text/table.h"
#include "profile/text/wording.h"
#include "profile/totals.h"
#include "report/wording.h"

namespace wg::profile {
namespace {

using report::counted;
using report::printable;
using Kind = Activity::Kind;
using Row = Table::Row;

// A line that costs less than this part of all is not hot.
constexpr double kLeastHotPart = 0.02;

double threads_of(const Shape& shape) {
  double threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) threads *= 1.0 * shape.grid[axis] * shape.block[axis];
  return threads;
}

class Overview {
 public:
  Overview(const Profile& profile, const Style& style, Output& output)
      : profile_(profile),
        style_(style),
        out_(output),
        is_software_(profile.clock == Profile::Clock::Software),
        totals_(totals_of(profile)),
        main_shapes_(profile.kernels.size()),
        sources_(profile) {
    for (const Kernel& kernel : profile.kernels) cost_ += cost_of(kernel.counts);
    std::vector<double> most_threads(profile.kernels.size(), -1);
    for (const Total& total : totals_by_shape(profile)) {
      const Shape& shape = profile.shapes[total.subject];
      const double threads = static_cast<double>(total.count) * threads_of(shape);
      if (threads <= most_threads[shape.kernel]) continue;
      most_threads[shape.kernel] = threads;
      main_shapes_[shape.kernel] = &shape;
    }
  }

  void write() {
    put_heading();
    if (is_software_) {
      put_counted_kernels();
    } else {
      put_timed_kernels();
      put_sampled_launches();
    }
    put_copies();
    // A call's time on the software GPU is mostly that of the kernels which it waits for.
    if (!is_software_) put_named("API calls", Kind::Call);
    put_named("Graphs", Kind::Graph);
    put_named("NVTX ranges", Kind::Range);
    put_hottest_lines();
    put_advice();
    put_caveats();
  }

 private:
  [[nodiscard]] std::string time_head() const { return is_software_ ? "Software time" : "Time"; }

  [[nodiscard]] std::string part_of_cost(const Counts& counts) const {
    return cost_ == 0 ? "-" : percent_text(cost_of(counts) / cost_);
  }

  [[nodiscard]] std::string occupancy_of(Index kernel) const {
    return main_shapes_[kernel] == nullptr ? "-" : occupancy_text(profile_, *main_shapes_[kernel]);
  }

  void put_heading() {
    std::set<std::string> devices;
    for (const Device& device : profile_.devices) {
      devices.insert(is_software_ ? fmt::format("sm_{}", device.architecture)
                                  : printable(device.name));
    }
    std::string text = "profile of " + printable(profile_.command);
    if (profile_.processes.size() > 1) {
      text += fmt::format(" ({})", counted(profile_.processes.size(), "process", "es"));
    }
    if (is_software_) text += " on the software GPU";
    for (const char* word = is_software_ ? ", as " : " on "; const std::string& device : devices) {
      text += std::exchange(word, " and ") + device;
    }
    out_.print("warpglass: {}\n", painted(text, kBold, style_));
    if (is_software_) out_.print("  Counts are exact. {}\n", kSoftwareTimes);
  }

  void put_counted_kernels() {
    std::vector<Total> kernels = totals_by_kernel(profile_);
    std::ranges::stable_sort(kernels, std::greater{}, [&](const Total& total) {
      return cost_of(profile_.kernels[total.subject].counts);
    });
    Table table("Kernels",
                {"Cost", "Launches", "Instructions", "Lanes", "Moved", "FLOP/byte", "Occupancy",
                 time_head(), "Name"},
                style_);
    for (const Total& total : kernels) {
      const Kernel& kernel = profile_.kernels[total.subject];
      const Counts& counts = kernel.counts;
      const auto if_counted = [&](const std::string& text) {
        return kernel.counted_launches == 0 ? "-" : text;
      };
      const bool is_partly = kernel.counted_launches != 0 && kernel.counted_launches < total.count;
      table.add([&] {
        return Row{
            if_counted(part_of_cost(counts)),
            (is_partly ? grouped(kernel.counted_launches) + " of " : "") + grouped(total.count),
            if_counted(grouped(counts.instructions)),
            percent_text(active_lanes(counts)),
            if_counted(bytes_text(static_cast<double>(counts.global_bytes_moved()))),
            ratio_text(intensity(counts)),
            occupancy_of(total.subject),
            time_text(total.time),
            kernel_text(kernel, style_)};
      });
    }
    table.write(out_);
  }

  void put_timed_kernels() {
    uint64_t all = 0;
    for (const Total& total : totals_) all += is_work(total.kind) ? total.time : 0;
    Table table("Kernels", {"Of GPU time", "Time", "Launches", "Mean", "Occupancy", "Name"},
                style_);
    for (const Total& total : totals_) {
      if (total.kind != Kind::Kernel) continue;
      table.add([&] {
        return Row{percent_text(ratio(total.time, all)),
                   time_text(total.time),
                   grouped(total.count),
                   time_text(total.time / total.count),
                   occupancy_of(total.subject),
                   kernel_text(profile_.kernels[total.subject], style_)};
      });
    }
    table.write(out_);
  }

  // Counts are of one launch, and the time is the mean of those that had its shape.
  void put_sampled_launches() {
    Table table("One launch of each, counted",
                {"Time", "Instructions", "Lanes", "Moved", "Rate", "GFLOP/s", "Name"}, style_);
    std::vector<Total> shapes = totals_by_shape(profile_);
    std::ranges::stable_sort(shapes, std::greater{}, &Total::time);
    for (const Total& total : shapes) {
      const Shape& shape = profile_.shapes[total.subject];
      if (shape.counted_launches == 0 || total.count == 0) continue;
      const Kernel& kernel = profile_.kernels[shape.kernel];
      const auto each = [&](uint64_t sum) {
        return sum / std::max<uint64_t>(kernel.counted_launches, 1);
      };
      const uint64_t time = total.time / total.count;
      const uint64_t moved = each(kernel.counts.global_bytes_moved());
      const std::optional<double> rate = ratio(moved, time);
      table.add([&] {
        return Row{time_text(time),
                   grouped(each(kernel.counts.instructions)),
                   percent_text(active_lanes(kernel.counts)),
                   bytes_text(static_cast<double>(moved)),
                   rate ? bytes_text(*rate * 1e9) + "/s" : "-",
                   ratio_text(ratio(each(kernel.counts.flops()), time)),
                   kernel_text(kernel, style_)};
      });
    }
    table.write(out_);
  }

  void put_copies() {
    Table table("Copies and fills", {"Count", "Size", time_head(), "Rate", "Name"}, style_);
    for (const Total& total : totals_) {
      if (total.kind != Kind::Copy && total.kind != Kind::Fill) continue;
      const std::optional<double> rate = ratio(total.bytes, total.time);
      table.add([&] {
        return Row{grouped(total.count), bytes_text(static_cast<double>(total.bytes)),
                   time_text(total.time),
                   rate && !is_software_ ? bytes_text(*rate * 1e9) + "/s" : "-",
                   printable(profile_.names[total.subject])};
      });
    }
    table.write(out_);
  }

  void put_named(std::string_view title, Kind kind) {
    Table table(title, {time_head(), "Count", "Mean", "Name"}, style_);
    for (const Total& total : totals_) {
      if (total.kind != kind) continue;
      table.add([&] {
        return Row{time_text(total.time), grouped(total.count), time_text(total.time / total.count),
                   printable(profile_.names[total.subject])};
      });
    }
    table.write(out_);
  }

  // What turns a cost in each into a part of the whole. On a real GPU a kernel's lines share its
  // true time.
  [[nodiscard]] std::vector<double> weights_of_kernels() const {
    std::vector<double> weights(profile_.kernels.size(), cost_ == 0 ? 0 : 1 / cost_);
    if (is_software_) return weights;
    const std::vector<Total> kernels = totals_by_kernel(profile_);
    double all = 0;
    for (const Total& total : kernels) all += static_cast<double>(total.time);
    for (const Total& total : kernels) {
      const double cost = cost_of(profile_.kernels[total.subject].counts) * all;
      weights[total.subject] = cost == 0 ? 0 : static_cast<double>(total.time) / cost;
    }
    return weights;
  }

  // A line of a template or an inlined function is one line, in however many kernels.
  void put_hottest_lines() {
    std::map<Place, Counts> sums;
    std::map<Place, double> parts;
    const std::vector<double> weights = weights_of_kernels();
    for (Index kernel = 0; kernel < profile_.kernels.size(); ++kernel) {
      for (const Line& line : profile_.kernels[kernel].lines) {
        if (line.place.file.empty()) continue;
        sums[line.place] += line.counts;
        parts[line.place] += weights[kernel] * cost_of(line.counts);
      }
    }
    std::vector<Line> lines;
    for (const auto& [place, counts] : sums) {
      if (style_.rows == 0 || parts[place] >= kLeastHotPart) lines.push_back({place, counts});
    }
    std::ranges::stable_sort(lines, std::greater{},
                             [&](const Line& line) { return parts[line.place]; });
    Table table("Hottest lines",
                {is_software_ ? "Cost" : "Of kernel time", "Instructions", "Lanes",
                 "Sectors/request", "Passes/request", "Line"},
                style_);
    for (const Line& line : lines) table.add([&] { return row_of(line, parts[line.place]); });
    table.write(out_);
  }

  // Where a line both loads and stores, it shows the worse of them.
  Row row_of(const Line& line, double part) {
    const Counts& c = line.counts;
    const std::string source(report::trimmed(sources_.line(line.place)));
    return {cost_ == 0 ? "-" : percent_text(part),
            grouped(c.instructions),
            percent_text(active_lanes(c)),
            ratio_text(std::max({ratio(c.global_load_sectors, c.global_load_requests),
                                 ratio(c.global_store_sectors, c.global_store_requests),
                                 ratio(c.global_atomic_sectors, c.global_atomic_requests),
                                 ratio(c.texture_sectors, c.texture_requests),
                                 ratio(c.surface_sectors, c.surface_requests)})),
            ratio_text(std::max({ratio(c.shared_load_wavefronts, c.shared_load_requests),
                                 ratio(c.shared_store_wavefronts, c.shared_store_requests),
                                 ratio(c.shared_atomic_wavefronts, c.shared_atomic_requests)})),
            short_place_text(line.place) + (source.empty() ? "" : "  ") + source};
  }

  void put_advice() {
    const std::vector<Advice> all = advise(profile_);
    const size_t shown = style_.rows == 0 ? all.size() : std::min<size_t>(style_.rows, all.size());
    const auto is_on_filling = [](const Advice& one) { return one.kind == "small-grid"; };
    if (is_software_ && profile_.kernels.size() > 1 && std::ranges::any_of(all, is_on_filling)) {
      out_.write(
          "\nCost is work alone. The gains below also weigh how much of the GPU a launch leaves "
          "idle.\n");
    }
    for (size_t at = 0; at < shown; ++at) put(all[at]);
    if (shown < all.size()) {
      out_.print("\nMore advice: {}; --print-limit 0 shows all.\n", all.size() - shown);
    }
    if (profile_.activities.empty()) {
      out_.write("\nNothing was recorded.\n");
    } else if (all.empty()) {
      out_.write("\nNo advice: none of the usual faults was found.\n");
    }
  }

  void put(const Advice& advice) {
    out_.print("\n{}{}\n", painted(fmt::format("advice[{}]", advice.kind), kYellow, style_),
               painted(": " + printable(advice.message), kBold, style_));
    std::string where;
    if (!advice.place.file.empty()) where = "  " + painted(place_text(advice.place), kBold, style_);
    if (advice.kernel != kNone)
      where += "  kernel " + kernel_text(profile_.kernels[advice.kernel], style_);
    if (!where.empty()) out_.print("{}\n", where);
    if (is_software_ && advice.place.file.empty())
      out_.write("  compile with -g -lineinfo to see the line\n");
    if (const std::string source = sources_.line(advice.place); !source.empty()) {
      out_.print("  {:5} | {}\n", advice.place.line, source);
    }
    out_.print("  estimated gain: {} of all CUDA work, copies and calls included\n  {} {}\n",
               percent_text(advice.cost), painted("help:", kCyan, style_),
               fixes_.insert(advice.fix).second ? printable(advice.fix)
                                                : fmt::format("as for {}, above", advice.kind));
  }

  void put_caveats() {
    const bool lacks_lines = std::ranges::any_of(profile_.kernels, [](const Kernel& kernel) {
      return kernel.counted_launches != 0 && kernel.place.file.empty() &&
             !ir::is_library_kernel(kernel.symbol);
    });
    if (lacks_lines) out_.write("note: compile with -lineinfo for counts by source line\n");
    if (!is_software_ && !profile_.kernels.empty() && cost_ == 0) {
      out_.write("note: without --gpu, the software GPU gives counts and advice for each line\n");
    } else if (!is_software_ &&
               std::ranges::count(profile_.kernels, 0U, &Kernel::counted_launches) != 0) {
      out_.write("note: kernels that have no PTX, or are NVIDIA's, have no counts\n");
    }
  }

  const Profile& profile_;
  const Style& style_;
  Output& out_;
  const bool is_software_;
  const std::vector<Total> totals_;
  std::vector<const Shape*> main_shapes_;  // For each kernel, the one that ran the most threads.
  SourceText sources_;
  double cost_ = 0;
  std::set<std::string> fixes_;  // Those that have been shown.
};

}  // namespace

void write_overview(const Profile& profile, const Style& style, Output& output) {
  Overview(profile, style, output).write();
}

}  // namespace wg::profile
