// The fuzz targets. Each gives one input to a parser, and then uses the result as Warpglass would.
//
// A target throws InputError when its input is refused. Anything else that ends it is a finding. No
// input can make a target reach a file, a process or a socket that is not its own.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ir/module.h"
#include "wire/socket.h"

namespace wg::fuzz {

void fuzz_fat_binary(std::string_view input);
void fuzz_ptx(std::string_view input);
void fuzz_dwarf(std::string_view input);
void fuzz_spirv(std::string_view input);
void fuzz_gdb_packets(std::string_view input);
void fuzz_messages(std::string_view input);
void fuzz_saved_files(std::string_view input);

// What inputs are made of, which says how to change them.
enum class Grain : uint8_t { Bytes, BytesAfterText, Words, Statements };

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  Grain grain;
};

// Also leaves the process without a cache to write files to. Exits if there is no such target.
[[nodiscard]] const Target& prepare_target(std::string_view name);

// A file that seeds.py has made for targets to share. Empty if there is none.
[[nodiscard]] std::string_view shared_file(std::string_view name);

// For parsers that take a path.
class FileInMemory {
 public:
  explicit FileInMemory(std::string_view contents);
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  wire::Descriptor file_;
};

// In each of the engine's ways.
void decode_functions(const std::shared_ptr<const ir::Module>& module);

}  // namespace wg::fuzz
