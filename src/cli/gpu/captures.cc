#include "cli/gpu/captures.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.h"
#include "cli/ending.h"
#include "cli/setup.h"
#include "error/error.h"
#include "forward/capture/capture.h"
#include "report/function_name.h"

namespace wg::cli {
namespace {

size_t program_among_words(const Request& request) {
  switch (request.command) {
    case Request::Command::Gdb:
      return find_gdb_operand(request.words, 0);
    case Request::Command::Serve:
      return 1;
    case Request::Command::Run:
    case Request::Command::Check:
    case Request::Command::Prof:
      return 0;
    default:
      return request.words.size();
  }
}

}  // namespace

Request with_capture_opened(Request request) {
  std::vector<std::string>& words = request.words;
  const size_t at = program_among_words(request);
  if (at >= words.size() || !forward::is_capture(words[at])) return request;
  const std::string file = words[at];
  if (request.is_on_real_gpu()) {
    throw InputError(fmt::format(
        "{} is a capture, which is replayed on the software GPU.\n  Leave out --gpu.", file));
  }
  if (request.command != Request::Command::Gdb && at + 1 < words.size()) {
    throw InputError(
        fmt::format("`{}` is a word too many: a capture takes no arguments.\n  "
                    "Options go before the file.",
                    words[at + 1]));
  }
  const forward::Capture capture = forward::read_capture(file);
  if (!request.remote.empty()) request.copied.push_back(file);
  if (request.profiling.gpu == Profiling::Gpu::RealIfAny) {
    request.profiling.gpu = Profiling::Gpu::Software;
  }
  words.erase(words.begin() + static_cast<int64_t>(at));
  if (request.command == Request::Command::Gdb) {
    std::erase_if(words,
                  [](const std::string& word) { return word == "--args" || word == "-args"; });
    words.emplace_back("--args");
    const std::string kernel = report::short_function_name(capture.launch.kernel);
    tell_user(fmt::format("{} holds a launch of {}. Say `break {}`, and then `run`.", file, kernel,
                          kernel));
  }
  words.push_back(std::filesystem::path(client_library()).replace_filename("warpglass-replay"));
  words.push_back(file);
  return request;
}

}  // namespace wg::cli
