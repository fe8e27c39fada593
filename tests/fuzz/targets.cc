#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "engine/code.h"
#include "engine/kernel.h"
#include "error/error.h"

namespace wg::fuzz {

const Target& prepare_target(std::string_view name) {
  static constexpr Target kTargets[] = {
      {"fat_binary", fuzz_fat_binary, Grain::Bytes},   {"ptx", fuzz_ptx, Grain::Words},
      {"dwarf", fuzz_dwarf, Grain::BytesAfterText},    {"spirv", fuzz_spirv, Grain::Statements},
      {"gdb_packets", fuzz_gdb_packets, Grain::Words}, {"messages", fuzz_messages, Grain::Words},
      {"saved_files", fuzz_saved_files, Grain::Words}};
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  for (const Target& target : kTargets) {
    if (target.name == name) return target;
  }
  std::fputs("There is no such target.\n", stderr);
  std::exit(2);
}

std::string_view shared_file(std::string_view name) {
  static const auto files = [] {
    std::map<std::string, std::string, std::less<>> all;
    for (const auto& entry : std::filesystem::directory_iterator(WG_SHARED_FILES)) {
      std::ifstream file(entry.path());
      all[entry.path().filename()].assign(std::istreambuf_iterator<char>(file), {});
    }
    return all;
  }();
  const auto found = files.find(name);
  return found == files.end() ? std::string_view() : found->second;
}

FileInMemory::FileInMemory(std::string_view contents) : file_(memfd_create("input", MFD_CLOEXEC)) {
  WG_INVARIANT(write(file_.get(), contents.data(), contents.size()) == std::ssize(contents));
}

void decode_functions(const std::shared_ptr<const ir::Module>& module) {
  const auto loaded = std::make_shared<engine::LoadedModule>();
  loaded->ir = module;
  loaded->variable_addresses.assign(module->variables().size(), engine::kObjectsBegin);
  for (ir::FunctionId id = 0; id < module->functions().size(); ++id) {
    if (module->functions()[id].is_external) continue;
    const engine::Kernel kernel(loaded, id);
    using enum engine::Decoding;
    for (const engine::Decoding way : {Fast, Watched, Monitored}) kernel.code().get(id, way);
  }
}

}  // namespace wg::fuzz
