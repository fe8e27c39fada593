// The options of a load or a link, which images.h declares.
#include "client/api_call.h"
#include "client/driver/images.h"
#include "client/refusals.h"

namespace wg::client {

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
  require(count == 0 || (options != nullptr && values != nullptr), "the options are null");
  for (unsigned i = 0; i < count; ++i) {
    const CUjit_option option = options[i];
    require(static_cast<unsigned>(option) < CU_JIT_NUM_OPTIONS, "there is no option ",
            static_cast<int>(option));
    if (option == CU_JIT_GLOBAL_SYMBOL_NAMES) refuse("CU_JIT_GLOBAL_SYMBOL_NAMES");
    if (option == CU_JIT_WALL_TIME) time_ = &values[i];
    if (option < CU_JIT_INFO_LOG_BUFFER || option > CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) continue;
    Log& log = option < CU_JIT_ERROR_LOG_BUFFER ? notes_ : errors_;
    if (option == CU_JIT_INFO_LOG_BUFFER || option == CU_JIT_ERROR_LOG_BUFFER) {
      log.text = static_cast<char*>(values[i]);
    } else {
      log.size = &values[i];
      log.room = static_cast<unsigned>(number_of(values[i]));
    }
  }
}

void JitOptions::Log::write(std::string_view message) const {
  if (text == nullptr || room == 0) return;
  const size_t count = message.copy(text, room - 1);
  text[count] = '\0';
  *size = pointer_from(count);
}

void JitOptions::finish(std::string_view errors) const {
  errors_.write(errors);
  notes_.write("");
  if (time_ != nullptr) *time_ = nullptr;
}

}  // namespace wg::client
