// Stands in for vkCmd functions whose signatures the layer does not know, as later extensions add
// them. A stub for each slot saves the registers that may hold arguments, and leaves the stack as
// it was for the next layer's function.
#include "vulkan/hooks/recorder.h"

extern "C" [[gnu::visibility("hidden")]] const char wg_command_stubs[];

extern "C" [[gnu::visibility("hidden")]] PFN_vkVoidFunction wg_note_command(VkCommandBuffer buffer,
                                                                            uint32_t slot) {
  const wg::vulkan::Recorder recorder(buffer);
  const std::string name = wg::vulkan::name_in_slot(slot);
  recorder.recording.obstacle = "has " + name + ", which is not supported";
  for (const char* verb : {"Draw", "Dispatch", "Trace", "Execute", "BindShaders"}) {
    recorder.recording.has_unknown_work |= name.find(verb) != std::string::npos;
  }
  return recorder.device.next(slot);
}

static_assert(wg::vulkan::kMostSlots == 1024);
asm(R"(
  .pushsection .text
  .balign 16
wg_command_stubs:
  .set slot, 0
  .rept 1024
  .balign 16
  endbr64
  mov $slot, %r11d
  jmp 1f
  .set slot, slot + 1
  .endr
1:
  .irp kept, rdi, rsi, rdx, rcx, r8, r9
  push %\kept
  .endr
  sub $72, %rsp
  .irp kept, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\kept, 8 * \kept(%rsp)
  .endr
  mov %r11d, %esi
  call wg_note_command
  .irp kept, 0, 1, 2, 3, 4, 5, 6, 7
  movq 8 * \kept(%rsp), %xmm\kept
  .endr
  add $72, %rsp
  .irp kept, r9, r8, rcx, rdx, rsi, rdi
  pop %\kept
  .endr
  jmp *%rax
  .popsection
)");

namespace wg::vulkan {

PFN_vkVoidFunction hook_for_unknown_command(std::string_view name) {
  constexpr size_t kStubBytes = 16;
  return reinterpret_cast<PFN_vkVoidFunction>(reinterpret_cast<uintptr_t>(wg_command_stubs) +
                                              slot_of(name) * kStubBytes);
}

}  // namespace wg::vulkan
