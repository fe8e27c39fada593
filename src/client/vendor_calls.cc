#include "client/vendor_calls.h"

#include <map>

#include "client/blas/blas_call.h"
#include "client/detours.h"
#include "client/random/host_copy.h"
#include "client/refusals.h"
#include "wire/vendor_libraries.h"

namespace wg::client {
namespace {

// These only give a constant, and programs call them on their way to any other.
bool needs_no_device(std::string_view function) {
  constexpr std::string_view kEndings[] = {"GetVersion",
                                           "GetLibVersion",
                                           "GetCudartVersion",
                                           "GetProperty",
                                           "GetErrorString",
                                           "GetErrorName",
                                           "GetStatusString",
                                           "GetStatusName",
                                           "GetDirectionVectors32",
                                           "GetDirectionVectors64",
                                           "GetScrambleConstants32",
                                           "GetScrambleConstants64"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return function.ends_with(ending); });
}

using Functions = std::map<std::string, const void*, std::less<>>;

Functions own_functions(std::string_view prefix) {
  const dl_phdr_info own = residence_of(reinterpret_cast<const void*>(own_functions))->object;
  const ObjectFile file(own);
  const ObjectFile::Symbols symbols = file.symbols(SHT_DYNSYM);
  Functions functions;
  for (const Elf64_Sym& symbol : symbols.entries) {
    const std::string_view name = symbols.name_of(symbol);
    if (!name.starts_with(prefix)) continue;
    functions.emplace(name, pointer_from(own.dlpi_addr + symbol.st_value));
  }
  return functions;
}

}  // namespace

void patch_vendor_library(const dl_phdr_info& object, const ObjectFile& file) {
  const wire::VendorLibrary* library = wire::vendor_library_at(object.dlpi_name);
  if (library == nullptr || library->functions.empty()) return;
  if (library->functions == "curand") random::note_library(object.dlpi_name);
  const Functions ours = own_functions(library->functions);
  const ObjectFile::Symbols symbols = file.symbols(SHT_DYNSYM);
  write_detours(object, [&](auto visit) {
    for (const Elf64_Sym& symbol : symbols.entries) {
      const std::string_view name = symbols.name_of(symbol);
      if (!takes_detour(file, symbol) || !name.starts_with(library->functions)) continue;
      if (const auto found = ours.find(name); found != ours.end()) {
        visit(symbol.st_value, found->second);
      } else if (!needs_no_device(name)) {
        visit(symbol.st_value, nullptr);
      }
    }
  });
}

int refuse_vendor_call(const std::string& function, const char* library_path) {
  const wire::VendorLibrary& library = *wire::vendor_library_at(library_path);
  if (library.functions == "cublas") return blas::call([&] { blas::refuse(function); });
  const std::string_view lacking = library.functions == "curand" ? "that call" : library.name;
  complain_and_exit("the program calls " + function + ", and " + std::string(lacking) +
                    " cannot run on the software GPU.\n  " + wire::kVendorAdvice);
}

}  // namespace wg::client
