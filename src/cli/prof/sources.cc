#include "cli/prof/sources.h"

#include <filesystem>
#include <fstream>

#include "report/home.h"
#include "report/moved_sources.h"

namespace wg::cli {
namespace {

constexpr uintmax_t kMostSourceBytes = 4 << 20;

}  // namespace

std::string read_source(const std::string& name) {
  const std::string path = report::present_path(name);
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > kMostSourceBytes) return {};
  std::string text(size, '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size));
  return text.find('\0') == std::string::npos ? text : "";
}

void add_sources(profile::Profile& profile) {
  std::set<std::string> files;
  for (const profile::Place& place : profile.places) files.insert(place.file);
  for (const profile::Kernel& kernel : profile.kernels) {
    files.insert(kernel.place.file);
    for (const profile::Line& line : kernel.lines) files.insert(line.place.file);
  }
  files.erase("");
  for (const std::string& file : files) {
    std::string text =
        report::home().read_file ? report::home().read_file(file) : read_source(file);
    if (!text.empty()) profile.sources[file] = std::move(text);
  }
}

}  // namespace wg::cli
