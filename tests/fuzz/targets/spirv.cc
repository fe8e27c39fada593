// The input is SPIR-V. The header's word for the generator, which means nothing, chooses whether
// the shader is debugged, and gives a specialisation.
#include <algorithm>
#include <cstring>
#include <spirv/unified1/spirv.hpp>

#include "debug/symbols/symbol_file.h"
#include "spirv/shader.h"
#include "tests/fuzz/targets.h"

namespace wg::fuzz {

void fuzz_spirv(std::string_view input) {
  constexpr size_t kHeaderWords = 5;
  wire::ShaderSource source{.words = std::vector<uint32_t>(input.size() / 4), .entry = "main"};
  std::vector<uint32_t>& words = source.words;
  if (words.size() < kHeaderWords) return;
  std::memcpy(words.data(), input.data(), 4 * words.size());
  for (size_t at = kHeaderWords, count = 0; at + 1 < words.size(); at += count) {
    count = std::clamp<size_t>(words[at] >> spv::WordCountShift, 1, words.size() - at);
    const uint32_t opcode = words[at] & spv::OpCodeMask;
    if (opcode == spv::OpEntryPoint) {
      source.stage = words[at + 1] == spv::ExecutionModelVertex     ? wire::Stage::Vertex
                     : words[at + 1] == spv::ExecutionModelFragment ? wire::Stage::Fragment
                                                                    : wire::Stage::Compute;
    }
    if (opcode != spv::OpString || count < 2) continue;
    // It may name a source file, which is then looked for in the folder below and nowhere else.
    std::ranges::replace(std::as_writable_bytes(std::span(words).subspan(at + 2, count - 2)),
                         std::byte{'/'}, std::byte{'_'});
  }
  source.folder = WG_SHARED_FILES;
  const bool is_debugged = words[2] % 2 != 0;
  source.constants = {{words[2] >> 1 & 3, words[2] >> 3}};

  const auto shader = std::make_shared<const spirv::Shader>(source, is_debugged);
  decode_functions(shader);
  if (!is_debugged) return;
  const debug::CodeImage image(0, shader, debug::kCodeBegin);
  (void)debug::write_symbol_file(std::array{&image}, debug::KernelNames::Plain);
}

}  // namespace wg::fuzz
