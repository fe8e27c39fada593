#include "report/source_lines.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <limits>
#include <mutex>
#include <vector>

#include "report/frames.h"
#include "report/home.h"
#include "report/moved_sources.h"
#include "report/wording.h"

namespace wg::report {
namespace {

constexpr size_t kMaxLineLength = 200;

// Where a line starts, or -1. Each version of a file is gone through once, however many ask.
std::streamoff start_of_line(std::ifstream& file, const Frame& frame) {
  struct Index {
    std::filesystem::file_time_type written;
    std::vector<std::streamoff> starts;
  };
  static std::mutex mutex;
  static std::map<std::string, Index> indices;
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(frame.file, ignored);
  const std::lock_guard lock(mutex);
  Index& index = indices[frame.file];
  if (index.starts.empty() || index.written != written) index = {written, {0}};
  file.seekg(index.starts.back());
  while (index.starts.size() < frame.line &&
         file.ignore(std::numeric_limits<std::streamsize>::max(), '\n').good()) {
    index.starts.push_back(index.starts.back() + file.gcount());
  }
  return frame.line <= index.starts.size() ? index.starts[frame.line - 1] : -1;
}

std::string read_line(const Frame& frame) {
  if (home().read_line) return home().read_line(frame);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(frame.file, ignored)) return {};
  std::ifstream file(frame.file);
  file.seekg(start_of_line(file, frame));
  std::array<char, kMaxLineLength + 1> buffer{};
  file.get(buffer.data(), buffer.size());
  return printable(without_byte_order_mark(buffer.data()));
}

}  // namespace

void SourceLines::quote(Place& place) {
  const size_t blamed = blamed_frame(place.frames);
  for (size_t at = 0; at < place.frames.size(); ++at) {
    Frame& frame = place.frames[at];
    if (frame.line == 0 || (at != blamed && !is_users(frame))) continue;
    frame.file = present_path(frame.file);
    const auto [entry, is_new] = lines_.try_emplace({frame.file, frame.line});
    if (is_new) entry->second = read_line(frame);
    frame.source = entry->second;
  }
}

}  // namespace wg::report
