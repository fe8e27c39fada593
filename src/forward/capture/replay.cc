// The program that stands for a capture: it makes that one launch, and compares its results.
//
// It is an ordinary client of the software GPU, so every command can run it.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "disk/private_files.h"
#include "error/error.h"
#include "forward/capture/capture.h"
#include "forward/software_link.h"
#include "ptx/ptx.h"
#include "report/function_name.h"

namespace wg::forward {
namespace {

constexpr int kOwnFailure = 125;
constexpr uint64_t kModule = 1;

// A capture's texts are anybody's.
void tell(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
  fmt::print(stderr, "warpglass: {}\n", text);
}

// Where the source's text is on this machine. Empty if it cannot be put anywhere.
std::string place_of(const Capture::Source& source) {
  if (disk::holds(source.path, source.text)) return source.path;
  const std::string file = disk::cached_copy("warpglass/sources", source.path, source.text);
  return file.find_first_of("\"\\\n") == std::string::npos ? file : "";
}

std::vector<wire::Bytes> containers_of(Capture& capture) {
  for (const Capture::Source& source : capture.sources) {
    const std::string here = place_of(source);
    const std::string quoted = '"' + source.path + '"';
    for (Capture::Unit& unit : capture.units) {
      const size_t at = here.empty() ? std::string::npos : unit.text.rfind(quoted);
      if (at != std::string::npos) unit.text.replace(at + 1, source.path.size(), here);
    }
  }
  std::vector<wire::Bytes> group;
  group.reserve(capture.units.size() + 1);
  for (const Capture::Unit& unit : capture.units) {
    group.push_back(ptx::contain_ptx(unit.text, unit.architecture));
  }
  if (group.size() > 1) group.insert(group.begin(), wire::Bytes(group.front()));  // See ptx/ptx.h.
  return group;
}

// Gives the offset of its first byte in the store.
uint64_t restore(SoftwareLink& link, const Capture::Object& object) {
  // There is no host to reach any of it.
  wire::Adopt request{
      object.address,           object.size,       object.name, /*is_host_visible=*/false,
      !object.variable.empty(), object.is_constant};
  uint64_t next = object.address;
  const auto withhold_until = [&](uint64_t end) {
    if (next < end && !object.gets_first_value) request.withheld.push_back({next, end - next});
  };
  for (const Capture::Piece& piece : object.pieces) {
    withhold_until(piece.address);
    next = piece.address + piece.before.size();
  }
  withhold_until(object.address + object.size);
  const uint64_t offset = link.call(request);
  for (const Capture::Piece& piece : object.pieces) {
    wire::require(link.write(offset + (piece.address - object.address), piece.before),
                  "this machine has too little memory");
  }
  return offset;
}

bool has_same_results(const SoftwareLink& link, const Capture& capture,
                      const std::vector<uint64_t>& offsets) {
  uint64_t compared = 0;
  uint64_t different = 0;
  std::string first;
  for (size_t index = 0; index < capture.objects.size(); ++index) {
    const Capture::Object& object = capture.objects[index];
    for (const Capture::Piece& piece : object.pieces) {
      const wire::Bytes& there = piece.after.empty() ? piece.before : piece.after;
      const uint64_t start = piece.address - object.address;
      wire::Bytes here(there.size());
      link.read(offsets[index] + start, here);
      compared += here.size();
      for (size_t at = 0; at < here.size(); ++at) {
        if (here[at] == there[at] || different++ != 0) continue;
        first = fmt::format("offset {} of {} at {:#x}", start + at, object.name, object.address);
      }
    }
  }
  if (different == 0) {
    tell(fmt::format("all {} bytes of its memory have the same bits as on the {}.", compared,
                     capture.origin.gpu));
  } else {
    tell(fmt::format(
        "{} of the {} bytes of its memory differ from those on the {}. The first is at {}.\n  A "
        "race, a floating-point atomic or an approximate instruction can do that.",
        different, compared, capture.origin.gpu, first));
  }
  return different == 0;
}

int replay(Capture capture) {
  const char* name = std::getenv(wire::kSocketVariable);
  wire::Descriptor socket = name != nullptr ? wire::connect_to(name) : wire::Descriptor();
  if (!socket) throw InputError("a capture is opened with `warpglass run FILE`.");
  SoftwareLink link(std::move(socket), capture.origin.architecture);

  std::vector<uint64_t> offsets;
  wire::PlaceVariables placed{kModule};
  for (const Capture::Object& object : capture.objects) {
    offsets.push_back(restore(link, object));
    if (object.variable.empty()) continue;
    placed.variables.push_back({object.variable, object.address, object.gets_first_value});
  }
  link.call(wire::AddModule{kModule, "the capture", containers_of(capture)});
  link.call(placed);
  const wire::KernelSignature kernel = link.call(wire::GetKernel{kModule, capture.launch.kernel});
  // Where `warpglass gdb` has a breakpoint, in the client library.
  if (void* announce = dlsym(RTLD_DEFAULT, "__cudaImageLoaded")) {
    reinterpret_cast<void (*)()>(announce)();
  }

  const auto& [symbol, sizes, shared_bytes, is_cooperative, arguments] = capture.launch;
  const Capture::Origin& origin = capture.origin;
  tell(fmt::format("replaying {}<<<({},{},{}),({},{},{})>>>, its launch {} in {} on the {}{}.",
                   report::short_function_name(symbol), sizes[0], sizes[1], sizes[2], sizes[3],
                   sizes[4], sizes[5], origin.launch, origin.program, origin.gpu,
                   origin.error.empty() ? "" : ", where it gave " + origin.error));
  capture.launch.arguments.resize(kernel.argument_bytes);
  link.launch(kernel.kernel,
              {{sizes[0], sizes[1], sizes[2]},
               {sizes[3], sizes[4], sizes[5]},
               {sizes[6], sizes[7], sizes[8]},
               shared_bytes,
               is_cooperative},
              arguments, link.describe({"cuLaunchKernel"}));
  bool has_faulted = false;
  try {
    link.wait(std::nullopt);
  } catch (const wire::Refusal&) {
    has_faulted = true;  // The device has explained it.
  }
  const wire::Output output = link.take_output();
  std::fwrite(output.for_stdout.data(), 1, output.for_stdout.size(), stdout);
  std::fflush(stdout);
  std::fwrite(output.for_stderr.data(), 1, output.for_stderr.size(), stderr);
  if (has_faulted) return 1;
  if (origin.has_results) return has_same_results(link, capture, offsets) ? 0 : 1;
  tell("the real GPU left no results to compare with.");
  return 0;
}

}  // namespace
}  // namespace wg::forward

int main(int count, char** words) {
  using wg::forward::tell;
  try {
    if (count != 2) throw wg::InputError("a capture takes no arguments.");
    return wg::forward::replay(wg::forward::read_capture(words[1]));
  } catch (const wg::wire::Refusal& refusal) {
    const std::string& text = refusal.grounds.text;
    tell(fmt::format("cannot replay {}{}.", words[1], text.empty() ? "" : ": " + text));
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return wg::forward::kOwnFailure;
}
