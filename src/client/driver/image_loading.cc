// The part of images.h that only the loading of an image needs.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "client/api_call.h"
#include "client/driver/images.h"
#include "client/refusals.h"
#include "client/transfers.h"

namespace wg::client {

wire::Bytes image_in_file(const char* path) {
  require(path != nullptr, "the path is null");
  const wire::Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  struct stat status {};
  const bool is_open = file && fstat(file.get(), &status) == 0;
  require(is_open, CUDA_ERROR_FILE_NOT_FOUND, "cannot open ", path, ": ", std::strerror(errno));
  check_image_size(status.st_size);
  wire::Bytes image(status.st_size);
  require(read_file(file.get(), 0, image.data(), image.size()), CUDA_ERROR_FILE_NOT_FOUND,
          "cannot read ", path);
  return image;
}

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
