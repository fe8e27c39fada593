#include "debug/gpu/held_frame.h"

#include <cstring>

#include "error/error.h"
#include "wire/codec.h"

namespace wg::debug {

void HeldFrame::note(const wire::FrameNote& note) {
  using enum wire::FrameNote::Kind;
  if (note.kind == Begun) {
    pictures_.clear();
    listing.clear();
  } else if (note.kind == Held) {
    ++serial;
    is_held = true;
    listing = note.json;
    fates = "[]";
    wish = {};
  } else if (note.kind == RunAgain) {
    fates = note.json;
    wish.again.clear();
  } else {
    let_go();
  }
}

void HeldFrame::let_go() {
  is_held = false;
  wish.again.clear();
}

uint32_t HeldFrame::keep(const wire::KeepTexels& picture) {
  constexpr uint32_t kMostTexelBytes = 16;
  const bool fits_earlier =
      picture.earlier == 0 || (picture.earlier <= pictures_.size() &&
                               pictures_[picture.earlier - 1].texel_bytes == picture.texel_bytes);
  if (!fits_earlier || picture.texel_bytes - 1 >= kMostTexelBytes || picture.width == 0) {
    throw wire::Malformed("a picture that cannot be");
  }
  pictures_.push_back(picture);
  return pictures_.size();
}

std::string HeldFrame::sample(uint64_t picture, const Axis& down, const Axis& across) const {
  if (picture - 1 >= pictures_.size()) throw InputError("The frame has no such picture.");
  std::vector<const wire::KeepTexels*> changes;
  for (; picture != 0; picture = changes.back()->earlier) {
    changes.push_back(&pictures_[picture - 1]);
  }
  const size_t each = changes[0]->texel_bytes;
  std::string samples(down.count * across.count * each, '\0');
  for (; !changes.empty(); changes.pop_back()) {
    const wire::KeepTexels& change = *changes.back();
    const uint64_t pitch = change.width * each;
    for (uint64_t row = 0; row < down.count; ++row) {
      const uint64_t y = down.first + row * down.step - change.y;
      if (y >= change.texels.size() / pitch) continue;
      const std::byte* from = &change.texels[y * pitch];
      char* to = &samples[row * across.count * each];
      for (uint64_t column = 0; column < across.count; ++column) {
        const uint64_t x = across.first + column * across.step - change.x;
        if (x < change.width) std::memcpy(to + column * each, from + x * each, each);
      }
    }
  }
  return samples;
}

}  // namespace wg::debug
