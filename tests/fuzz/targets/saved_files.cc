// The input is a report, a profile, a capture or a file of suppressions. After "unpacked\n" it is
// what a capture's compressed frame holds, which would otherwise fail at the checksum.
#include <zstd.h>

#include <sstream>

#include "error/error.h"
#include "forward/capture/capture.h"
#include "profile/file/reader.h"
#include "profile/file/trace.h"
#include "profile/file/writer.h"
#include "profile/merge.h"
#include "profile/nvprof/modes.h"
#include "profile/text/changes.h"
#include "profile/text/lines.h"
#include "profile/text/overview.h"
#include "report/json_report.h"
#include "report/sanitizer/lines.h"
#include "report/sanitizer/xml_report.h"
#include "report/sarif.h"
#include "report/summary_text.h"
#include "report/suppression_file.h"
#include "report/text.h"
#include "tests/fuzz/targets.h"

namespace wg::fuzz {
namespace {

using forward::Capture;

profile::Profile profile_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return profile::read_json(stream, "the input");
}

// One of the views, by `choice`.
void show_profile(const profile::Profile& read, size_t choice) {
  static const profile::Profile other = profile_of(shared_file("profile.json"));
  const profile::Style style{.csv = choice % 2 != 0};
  profile::Output output([](std::string_view) {});
  switch (choice / 2 % 4) {
    case 0:
      profile::write_overview(read, {}, output);
      return profile::write_lines(read, style, output);
    case 1:
      profile::write_trace(read, output);
      return profile::write_json(read, output);
    case 2:
      return profile::nvprof::write_modes(read, {true, true, style.csv, true, true}, style, output);
    default:
      profile::write_changes(profile::compare(other, read, {{}}), read, style, output);
      if (read.clock != other.clock) return;
      profile::Merger merger;
      merger.add(other);
      merger.add(read);
      profile::write_overview(std::move(merger).finish(), {}, output);
  }
}

void show_report(const report::Report& read, size_t choice) {
  (void)report::verdict_text(read);
  for (const report::Finding& finding : read.findings()) {
    (void)report::finding_text(finding);
    (void)report::sanitizer_lines(finding, {});
  }
  using namespace report;
  (void)std::array{to_json, to_sarif, to_sanitizer_xml, to_suppressions}[choice % 4](read);
}

void apply_suppressions(std::string_view text) {
  static const report::Report stored = report::from_json(shared_file("report.json"), "stored");
  for (const report::Suppression& rule : report::read_suppressions(text, "the input")) {
    for (const report::Finding& finding : stored.findings()) (void)rule.matches(finding);
  }
}

std::string packed_capture(std::string_view plain) {
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), plain.data(), plain.size(), 1));
  const auto* version = reinterpret_cast<const char*>(&Capture::kVersion);
  return std::string(Capture::kMagic).append(version, sizeof Capture::kVersion) + frame;
}

}  // namespace

void fuzz_saved_files(std::string_view input) {
  constexpr std::string_view kUnpacked = "unpacked\n";
  if (input.starts_with(kUnpacked)) {
    return fuzz_saved_files(packed_capture(input.substr(kUnpacked.size())));
  }
  if (input.starts_with(Capture::kMagic)) {
    return (void)forward::read_capture(FileInMemory(input).path());
  }
  profile::refuse_lookalike(input, "the input");
  if (!input.starts_with('{')) return apply_suppressions(input);
  if (profile::starts_profile(input)) return show_profile(profile_of(input), input.size());
  show_report(report::from_json(input, "the input"), input.size());
}

}  // namespace wg::fuzz
