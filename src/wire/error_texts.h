// The names and texts of the runtime's errors, for the host's code and for kernels alike.
#pragma once

namespace wg::wire {

struct ErrorText {
  int code;
  const char* name;
  const char* text;
};

[[nodiscard]] ErrorText text_of(int error);

}  // namespace wg::wire
