#include "prof/counting/shader_statements.h"

namespace wg::prof {
namespace {

constexpr int64_t kWidestRequest = 16;

// Whether it goes on from the access before it.
bool is_next_component(std::span<const ir::Instruction> body, uint32_t index) {
  const ir::Instruction& own = body[index];
  for (uint32_t at = index; at > 0 && body[at - 1].text.data() == own.text.data(); --at) {
    const ir::Instruction& earlier = body[at - 1];
    if (earlier.opcode != own.opcode) continue;
    return earlier.sources[0] == own.sources[0] && own.offset % kWidestRequest != 0 &&
           earlier.offset + ir::bytes_of(earlier.type) == own.offset;
  }
  return false;
}

}  // namespace

std::string_view shader_opcode(const ir::Instruction& written) {
  const std::string_view text = written.text;
  if (!text.starts_with('%') && !text.starts_with("Op")) return {};
  const size_t start = text.starts_with('%') ? text.find("= Op") + 2 : 0;
  return text.substr(start, text.find(' ', start) - start);
}

bool is_shader_request(const ir::Instruction& written) {
  const std::string_view name = shader_opcode(written);
  return written.space != ir::Space::Local &&
         (name == "OpLoad" || name == "OpStore" || name == "OpCopyMemory" ||
          name.starts_with("OpAtomic"));
}

uint32_t shader_request_size(std::span<const ir::Instruction> body, uint32_t index) {
  if (is_next_component(body, index)) return 0;
  const ir::Instruction& first = body[index];
  uint32_t size = ir::bytes_of(first.type);
  for (++index; index < body.size() && body[index].text.data() == first.text.data(); ++index) {
    if (body[index].opcode != first.opcode) continue;
    if (!is_next_component(body, index)) break;
    size += ir::bytes_of(body[index].type);
  }
  return size;
}

}  // namespace wg::prof
