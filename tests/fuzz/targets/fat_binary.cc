// The input is whatever holds device code: a fat binary, a cubin, an object, an archive, a library.
#include "device/images.h"
#include "ptx/device_code.h"
#include "ptx/elf_file.h"
#include "ptx/ptx.h"
#include "tests/fuzz/targets.h"

namespace wg::fuzz {
namespace {

void load_group(const std::vector<ptx::Container>& group) {
  constexpr uint32_t kArchitecture = 90;
  (void)ptx::kernel_registers(group, kArchitecture, "child");
  (void)ptx::load(group, kArchitecture, "the input");
}

}  // namespace

void fuzz_fat_binary(std::string_view input) {
  const ptx::Bytes bytes = std::as_bytes(std::span(input));
  if (ptx::ElfFile::is_one(bytes)) {
    const ptx::DeviceCode code = ptx::find_device_code(FileInMemory(input).path());
    for (const std::vector<ptx::Container>& group : code.groups) load_group(group);
  }
  const std::vector<wire::Bytes> containers = device::containers_of({bytes.begin(), bytes.end()});
  load_group({containers.begin(), containers.end()});
}

}  // namespace wg::fuzz
