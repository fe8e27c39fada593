#include "wire/error_texts.h"

namespace wg::wire {

ErrorText text_of(int error) {
  static constexpr ErrorText kErrors[] = {
#include "errors.inc"
  };
  for (const ErrorText& each : kErrors) {
    if (each.code == error) return each;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace wg::wire
