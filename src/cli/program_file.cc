#include "cli/program_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>

#include "cli/elf_file.h"
#include "error/error.h"
#include "ptx/device_code.h"
#include "ptx/ptx.h"

namespace wg::cli {
namespace {

constexpr size_t kStartBytes = 256;  // As much of a script as Linux looks at.

[[noreturn]] void refuse(const std::string& path, std::string_view cause, std::string_view fix) {
  throw InputError(fmt::format("{} {}.\n  {}", path, cause, fix));
}

std::string start_of(const std::string& path) {
  std::string start(kStartBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), kStartBytes).gcount());
  return start;
}

[[noreturn]] void refuse_other_file(const std::string& path, std::string_view start) {
  const std::string extension = extension_of(path);
  if (start.empty()) refuse(path, "is empty", "Build it again.");
  if (extension == ".ptx" || extension == ".fatbin") {
    refuse(path, "is device code alone, not a CUDA program",
           "Give the program that launches its kernels, or that program's .cu file.");
  }
  if (extension == ".c" || extension == ".cc" || extension == ".cpp" || extension == ".cxx" ||
      extension == ".cuh" || extension == ".h" || extension == ".hpp") {
    refuse(path, "is source code, not a CUDA program, and only .cu files are compiled here",
           "Build the program with nvcc, and give that.");
  }
  if (start.starts_with("MZ")) {
    refuse(path, "is a Windows program", "Build it with nvcc for Linux on x86-64.");
  }
  refuse(
      path, "is not a CUDA program: it is neither a Linux program nor a script with a #! line",
      "Give a program that nvcc built, or a .cu file. For a script, name its interpreter first.");
}

void check_script(const std::string& path, std::string_view start) {
  if (start.substr(0, start.find('\n')).ends_with('\r')) {
    refuse(path, "has Windows line endings, so Linux cannot find its interpreter",
           "Save it with Unix line endings (LF).");
  }
}

ElfFacts checked_elf(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const ElfFacts facts = read_elf_facts(descriptor, std::filesystem::file_size(path));
  close(descriptor);
  switch (facts.kind) {
    case ElfFacts::Kind::Program:
      break;
    case ElfFacts::Kind::StaticProgram:
      refuse(path, "is linked statically, so Warpglass cannot load its library into it",
             "If it is a CUDA program, link it without -static.");
    case ElfFacts::Kind::SharedLibrary:
      refuse(path, "is a shared library, not a CUDA program", "Give the program that uses it.");
    case ElfFacts::Kind::Object:
      refuse(path, "is an object file, not a CUDA program", "Link it with nvcc first.");
    case ElfFacts::Kind::DeviceCode:
      refuse(path, "is a GPU's machine code alone, not a CUDA program",
             "Give the program that launches its kernels, or that program's .cu file.");
    case ElfFacts::Kind::OtherProcessor:
      refuse(path, "is built for another processor", "Build it for Linux on x86-64.");
    case ElfFacts::Kind::Damaged:
      refuse(path, "is cut short or damaged", "Build it or copy it again.");
  }
  return facts;
}

// A program may link libraries whose kernels it never launches, so one runnable group is enough.
void check_any_runnable(const ptx::DeviceCode& code, const std::string& path,
                        std::optional<uint32_t> architecture) {
  std::exception_ptr first_refusal;
  for (const auto& group : code.groups) {
    try {
      ptx::check_runnable(group, architecture.value_or(std::numeric_limits<uint32_t>::max()), path);
      return;
    } catch (const InputError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

ProgramFacts check_elf(const std::string& path, std::optional<uint32_t> architecture) {
  const ElfFacts elf = checked_elf(path);
  const ptx::DeviceCode code = ptx::find_device_code(path);
  if (code.groups.empty()) return {};
  if (!elf.names_runtime) {
    refuse(path,
           "is stripped and has the CUDA runtime linked in, so its CUDA calls cannot be found",
           "Add `-cudart shared` to nvcc, do not strip it (no `strip`, no `-s`), or use --gpu.");
  }
  check_any_runnable(code, path, architecture);
  return {.has_device_code = true};
}

template <typename CheckElf>
ProgramFacts check_startable(const std::string& path, CheckElf check_if_elf) {
  check_is_file(path);
  ProgramFacts facts;
  if (access(path.c_str(), R_OK) == 0) {
    const std::string start = start_of(path);
    if (start.starts_with("\177ELF")) {
      facts = check_if_elf();
    } else if (start.starts_with("#!")) {
      check_script(path, start);
    } else {
      refuse_other_file(path, start);
    }
  }
  if (access(path.c_str(), X_OK) != 0) {
    refuse(path, "is not executable",
           "Allow it with `chmod +x`, or move it off a disk that is mounted noexec.");
  }
  return facts;
}

}  // namespace

std::string extension_of(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  return extension;
}

std::optional<std::string> find_on_path(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable == nullptr ? "/usr/bin:/bin" : variable);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (auto path = find_on_path(name)) return *path;
  if (access(name.c_str(), F_OK) == 0) return "./" + name;
  throw InputError(fmt::format(
      "{}: no such file, here or on PATH.\n  Check the name, and that the program has been built.",
      name));
}

void check_is_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    throw InputError(fmt::format("{}: {}.\n  Check the path, and that the file has been made.",
                                 path, errno == ENOENT ? "no such file" : std::strerror(errno)));
  }
  if (!S_ISREG(status.st_mode)) {
    refuse(path, S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file",
           "Give a program that nvcc built, or a .cu file.");
  }
}

ProgramFacts check_program(const std::string& path, std::optional<uint32_t> architecture) {
  return check_startable(path, [&] { return check_elf(path, architecture); });
}

ProgramFacts check_native_program(const std::string& path) {
  return check_startable(path, [&] { return ProgramFacts{checked_elf(path).names_runtime}; });
}

}  // namespace wg::cli
