// No CUDA header may be included here, since the declarations have none of its signatures.
#include "client/cuda12/spellings.h"

#include "client/detours.h"
#include "client/refusals.h"

// OLD(name) is defined in this folder. SAME(name, ours) is CUDA 13's call under another name.
// Each *_PT also has a form for `--default-stream per-thread`.
#define WG_SPELLINGS(OLD, OLD_PT, SAME, SAME_PT)                          \
  OLD(cudaGetDeviceProperties)                                            \
  OLD(cudaGetDeviceProperties_v2)                                         \
  OLD(cudaGraphAddDependencies)                                           \
  OLD(cudaGraphAddNode)                                                   \
  OLD(cudaGraphGetEdges)                                                  \
  OLD(cudaGraphNodeGetDependencies)                                       \
  OLD(cudaGraphNodeGetDependentNodes)                                     \
  OLD(cudaGraphRemoveDependencies)                                        \
  OLD(cudaMemAdvise)                                                      \
  OLD(cudaPointerGetAttributes)                                           \
  OLD(cudaRuntimeGetVersion)                                              \
  OLD_PT(cudaGetDriverEntryPoint)                                         \
  OLD_PT(cudaMemPrefetchAsync)                                            \
  OLD_PT(cudaMemcpy3DBatchAsync)                                          \
  OLD_PT(cudaMemcpyBatchAsync)                                            \
  OLD_PT(cudaStreamGetCaptureInfo)                                        \
  OLD_PT(cudaStreamGetCaptureInfo_v2)                                     \
  OLD_PT(cudaStreamUpdateCaptureDependencies)                             \
  SAME(cudaEventElapsedTime_v2, cudaEventElapsedTime)                     \
  SAME(cudaGraphAddDependencies_v2, cudaGraphAddDependencies)             \
  SAME(cudaGraphAddNode_v2, cudaGraphAddNode)                             \
  SAME(cudaGraphGetEdges_v2, cudaGraphGetEdges)                           \
  SAME(cudaGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies)     \
  SAME(cudaGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes) \
  SAME(cudaGraphRemoveDependencies_v2, cudaGraphRemoveDependencies)       \
  SAME(cudaMemAdvise_v2, cudaMemAdvise)                                   \
  SAME(cudaThreadExit, cudaDeviceReset)                                   \
  SAME(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig)                \
  SAME(cudaThreadGetLimit, cudaDeviceGetLimit)                            \
  SAME(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig)                \
  SAME(cudaThreadSetLimit, cudaDeviceSetLimit)                            \
  SAME(cudaThreadSynchronize, cudaDeviceSynchronize)                      \
  SAME_PT(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync)                  \
  SAME_PT(cudaStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo)          \
  SAME_PT(cudaStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies)

#define WG_OLD(name) int name##_cuda12();
#define WG_SAME(name, ours) int ours();
#define WG_SAME_PT(name, ours) \
  int ours();                  \
  int ours##_ptsz();
// As in entry_points.cc.
#define WG_OLD_PT(name)                                  \
  int name##_cuda12();                                   \
  [[gnu::naked]] static int name##_cuda12_ptsz() {       \
    asm("movq wg_per_thread_call@gottpoff(%rip), %r11\n" \
        "movb $1, %fs:(%r11)\n"                          \
        "jmp " #name "_cuda12@PLT");                     \
  }

extern "C" {
WG_SPELLINGS(WG_OLD, WG_OLD_PT, WG_SAME, WG_SAME_PT)
}

#undef WG_OLD
#undef WG_OLD_PT
#undef WG_SAME
#undef WG_SAME_PT

namespace wg::client::cuda12 {
namespace {

struct Spelling {
  std::string_view name;
  int (*function)();
};

#define WG_SAME(name, ours) {#name, ours},
#define WG_SAME_PT(name, ours) {#name, ours}, {#name "_ptsz", ours##_ptsz},
#define WG_OLD(name) WG_SAME(name, name##_cuda12)
#define WG_OLD_PT(name) WG_SAME_PT(name, name##_cuda12)

constexpr Spelling kSpellings[] = {WG_SPELLINGS(WG_OLD, WG_OLD_PT, WG_SAME, WG_SAME_PT)};

}  // namespace

const void* find_spelling(std::string_view name) {
  const Spelling* found = std::ranges::find(kSpellings, name, &Spelling::name);
  return found != std::end(kSpellings) ? reinterpret_cast<const void*>(found->function) : nullptr;
}

void rebind_imports(const dl_phdr_info& object, const ObjectFile& file) {
  constexpr char kLibrary[] = "libcudart.so.12";
  const ObjectFile::Symbols symbols = file.symbols(SHT_DYNSYM);
  if (symbols.names.empty() ||
      memmem(symbols.names.data(), symbols.names.size(), kLibrary, sizeof kLibrary) == nullptr) {
    return;
  }
  for (const Elf64_Shdr& section : file.sections()) {
    for (const Elf64_Rela& relocation : file.relocations(section)) {
      const uint64_t index = ELF64_R_SYM(relocation.r_info);
      const uint64_t type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) continue;
      if (index >= symbols.entries.size() || symbols.entries[index].st_shndx != SHN_UNDEF) continue;
      const void* ours = find_spelling(symbols.name_of(symbols.entries[index]));
      auto& slot = *reinterpret_cast<uint64_t*>(object.dlpi_addr + relocation.r_offset);
      if (ours != nullptr && !overwrite(object, slot, reinterpret_cast<uintptr_t>(ours))) {
        refuse_unpatchable(name_of(object));
      }
    }
  }
}

}  // namespace wg::client::cuda12
