#include "cli/program_checkup.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <limits>
#include <set>

#include "cli/nvcc.h"
#include "cli/program_file.h"
#include "cli/setup.h"
#include "device/services/served.h"
#include "error/error.h"
#include "ptx/device_code.h"
#include "ptx/ptx.h"
#include "remote/libraries.h"
#include "wire/socket.h"
#include "wire/vendor_libraries.h"

namespace wg::cli {
namespace {

using remote::Checkup;
using Names = std::set<std::string, std::less<>>;

constexpr size_t kMostNamesShown = 8;

std::string listed(const Names& names) {
  std::string text;
  size_t shown = 0;
  for (const std::string& name : names) {
    if (shown++ == kMostNamesShown) {
      return fmt::format("{}\n  and {} more", text, names.size() - kMostNamesShown);
    }
    text += "\n  " + name;
  }
  return text;
}

class HostCode {
 public:
  explicit HostCode(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
    size_t names = 0;
    elf_getshdrstrndx(elf_.get(), &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) == nullptr) continue;
      if (const char* name = elf_strptr(elf_.get(), names, header.sh_name)) {
        sections_[name] = {header, elf_getdata(section, nullptr)};
      }
    }
  }

  [[nodiscard]] bool has_section(const char* name) const { return sections_.contains(name); }

  [[nodiscard]] std::multimap<std::string_view, GElf_Sym> symbols(const char* table) const {
    std::multimap<std::string_view, GElf_Sym> symbols;
    if (!has_section(table)) return symbols;
    const auto& [header, data] = sections_.at(table);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
      if (name != nullptr) symbols.emplace(name, symbol);
    }
    return symbols;
  }

  // A static runtime brings all its functions along, so only a call shows which are used.
  [[nodiscard]] Names used_among(const Names& wanted) const {
    Names used;
    for (const auto& [name, symbol] : symbols(".dynsym")) {
      if (symbol.st_shndx == SHN_UNDEF && wanted.contains(name)) used.emplace(name);
    }
    std::map<uint64_t, std::string_view> starts;
    std::map<uint64_t, std::string_view> functions;
    for (const auto& [name, symbol] : symbols(".symtab")) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) functions[symbol.st_value] = name;
      if (symbol.st_shndx != SHN_UNDEF && wanted.contains(name)) starts[symbol.st_value] = name;
    }
    if (starts.empty() || !has_section(".text")) return used;
    constexpr uint8_t kCall = 0xe8;
    constexpr uint8_t kJump = 0xe9;
    constexpr size_t kLength = 5;
    const auto& [header, data] = sections_.at(".text");
    const auto* code = static_cast<const uint8_t*>(data == nullptr ? nullptr : data->d_buf);
    for (size_t at = 0; code != nullptr && at + kLength <= data->d_size; ++at) {
      if (code[at] != kCall && code[at] != kJump) continue;
      int32_t distance = 0;
      std::memcpy(&distance, code + at + 1, sizeof distance);
      const auto callee = starts.find(header.sh_addr + at + kLength + distance);
      if (callee == starts.end()) continue;
      const auto next = functions.upper_bound(header.sh_addr + at);
      const std::string_view caller = next == functions.begin() ? "" : std::prev(next)->second;
      const bool is_runtimes_own = wanted.contains(caller) || caller.starts_with("libcudart_") ||
                                   caller.starts_with("__cudart");
      if (!is_runtimes_own) used.emplace(callee->second);
    }
    return used;
  }

 private:
  wire::Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::map<std::string, std::pair<GElf_Shdr, Elf_Data*>> sections_;
};

// The client library's stand-ins for the functions that it lacks are weak. Those for cuBLAS's are
// in files beside it.
Names unsupported_calls() {
  const HostCode client(client_library());
  Names names;
  const auto own = client.symbols(".dynsym");
  for (const auto& [name, symbol] : own) {
    if (name.starts_with("cu") && GELF_ST_BIND(symbol.st_info) == STB_WEAK) names.emplace(name);
  }
  for (const char* file : {"libcublas.so.13", "libcublasLt.so.13"}) {
    const HostCode library(std::filesystem::path(client_library()).replace_filename(file));
    for (const auto& [name, symbol] : library.symbols(".dynsym")) {
      if (name.starts_with("cublas") && !own.contains(name)) names.emplace(name);
    }
  }
  return names;
}

struct DeviceFacts {
  size_t kernels = 0;
  uint32_t architecture = 0;
  bool has_variables = false;
  bool has_lines = false;
  Names unsupported;

  void add(const ptx::LinkedModule& module) {
    for (ptx::UnitId unit = 0; unit < module.units().size(); ++unit) {
      architecture = std::max(architecture, module.units()[unit].architecture);
      has_variables |= module.units()[unit].has_debug_info;
      has_lines |= !module.files(unit).empty();
    }
    for (ir::FunctionId id = 0; id < module.functions().size(); ++id) {
      const ir::FunctionEntry& entry = module.functions()[id];
      kernels += entry.is_kernel ? 1 : 0;
      if (entry.is_external) continue;
      for (const ir::Instruction& instruction : module.function(id).body) {
        const std::string what = unsupported_part(instruction, module);
        if (!what.empty()) unsupported.insert(what + ", in " + ir::demangle(entry.name));
      }
    }
  }

  static std::string unsupported_part(const ir::Instruction& instruction,
                                      const ir::Module& module) {
    if (instruction.opcode == ir::Opcode::Unsupported) {
      return std::string(instruction.text.substr(0, instruction.text.find_first_of(" \t\n")));
    }
    for (const ir::Operand& source : instruction.sources) {
      if (source.kind != ir::Operand::Kind::Function) continue;
      const ir::FunctionEntry& callee = module.functions()[source.index];
      if (callee.is_external && !device::is_served(callee.name)) {
        return "a call of " + ir::demangle(callee.name);
      }
    }
    return "";
  }
};

void tell_refusal(const InputError& error, Checkup& checkup) {
  const std::string_view message = error.what();
  const size_t end = message.find("\n  ");
  checkup.problem(message.substr(0, end), end == message.npos ? "" : message.substr(end + 3));
}

// Returns whether the file has device code.
bool examine_device_code(const std::string& path, const std::string& name, const Request& request,
                         Checkup& checkup) {
  const uint32_t newest = request.architecture.value_or(std::numeric_limits<uint32_t>::max());
  DeviceFacts facts;
  try {
    const ptx::DeviceCode code = ptx::find_device_code(path);
    if (code.groups.empty()) return false;
    for (const auto& group : code.groups) facts.add(*ptx::load(group, newest, name));
  } catch (const InputError& error) {
    tell_refusal(error, checkup);
    return true;
  }
  if (facts.kernels == 0) return true;
  checkup.ok(fmt::format("{} has PTX for compute_{}, with {} kernel{}", name, facts.architecture,
                         facts.kernels, facts.kernels == 1 ? "" : "s"));
  if (facts.has_variables) {
    checkup.ok("its device code has full debug information (-G)");
  } else {
    checkup.note(facts.has_lines
                     ? "its device code has lines, but no variables for gdb"
                     : "its device code has no debug information: no lines, no variables",
                 "build with `nvcc -g -G` for gdb; `-g -lineinfo` is enough for check");
  }
  if (!facts.unsupported.empty()) {
    checkup.problem(
        "its kernels hold what the software GPU does not support:" + listed(facts.unsupported),
        "only a launch that reaches these fails; avoid them, or use a real GPU");
  }
  return true;
}

void examine_host_code(const std::string& path, const std::string& name, bool has_device_code,
                       const Names& unsupported, Checkup& checkup) {
  const HostCode code(path);
  if (has_device_code && !code.has_section(".symtab")) {
    const bool is_shared = code.symbols(".dynsym").contains("__cudaRegisterFatBinary");
    if (is_shared) checkup.note(name + " is stripped, so its host code has no names or lines");
    if (!is_shared) {
      checkup.problem(name + " is stripped and has the CUDA runtime linked in",
                      "do not strip it, or build it with `nvcc -cudart shared`");
    }
  } else if (has_device_code && code.has_section(".debug_info")) {
    checkup.ok("its host code has debug information (-g), and is not stripped");
  } else if (has_device_code) {
    checkup.note("its host code has no debug information", "add -g to nvcc");
  }
  if (const Names used = code.used_among(unsupported); !used.empty()) {
    checkup.problem(name + " calls what Warpglass does not support:" + listed(used),
                    "these give an error; avoid them, or use a real GPU");
  }
}

}  // namespace

void examine_program(const Request& request, Checkup& checkup) {
  const std::string& name = request.words[0];
  std::string path = name;
  try {
    if (is_cuda_source(name)) path = compile(name, request);
    if (!is_cuda_source(name)) check_no_nvcc_flags(request);
    const bool is_library =
        std::filesystem::path(name).filename().string().find(".so") != name.npos;
    if (is_library) check_is_file(path);
    if (!is_library) check_program(path, request.architecture);
  } catch (const InputError& error) {
    return tell_refusal(error, checkup);
  }
  const Names unsupported = unsupported_calls();
  const auto examine = [&](const std::string& file, const std::string& called) {
    const bool has_device_code = examine_device_code(file, called, request, checkup);
    examine_host_code(file, called, has_device_code, unsupported, checkup);
    return has_device_code;
  };
  bool has_device_code = examine(path, name);
  for (const remote::Library& library : remote::libraries_of(path)) {
    if (library.name.starts_with("libcublas")) {
      checkup.note(fmt::format("it links {}, for which Warpglass has its own", library.name));
    } else if (library.name.starts_with("libcurand") && !library.path.empty()) {
      checkup.note(fmt::format("it links {}, whose numbers are made on the host", library.name));
    } else if (wire::is_vendor_library(library.name)) {
      checkup.problem(fmt::format("it links {}, which needs a real GPU", library.name),
                      "avoid its calls; header-only libraries such as Thrust and CUB do work");
    } else if (library.path.empty()) {
      checkup.problem(fmt::format("it needs {}, which the loader cannot find", library.name),
                      "add that library's folder to LD_LIBRARY_PATH");
    } else if (!library.name.starts_with("libcudart.")) {
      has_device_code |= examine(library.path, library.name);
    }
  }
  if (!has_device_code) {
    checkup.note(name + " has no device code, and nor have its libraries",
                 "if it starts or loads a CUDA program, give that to doctor");
  } else if (!checkup.has_problems()) {
    checkup.ok("no unsupported feature was found");
  }
}

}  // namespace wg::cli
