// Every module that gdb knows or that the program has loaded. Thread-safe; images never change and
// last as long as the catalog.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "debug/symbols/code_image.h"

namespace wg::debug {

class ImageCatalog {
 public:
  // With no architecture, each module gets the one that the device would present to it.
  explicit ImageCatalog(std::optional<uint32_t> architecture) : architecture_(architecture) {}

  // The modules of a program or library, side by side in order of address. The file is read again
  // only if it has changed. None for NVIDIA's libraries and for very large ones. Throws InputError.
  [[nodiscard]] std::vector<const CodeImage*> images_in_file(const std::string& path);
  // The newest image of the same PTX or shader, which is made now if no file had it. Throws
  // InputError.
  [[nodiscard]] const CodeImage& image_of(const std::shared_ptr<const ir::Module>& module);
  // The ids of those that image_of has made.
  [[nodiscard]] std::vector<uint32_t> images_in_no_file() const;
  [[nodiscard]] const CodeImage* find(uint32_t id) const;
  // The oldest that the device may present to the modules so far.
  [[nodiscard]] uint32_t architecture() const;

 private:
  const CodeImage& add(std::shared_ptr<const ir::Module> module);

  const std::optional<uint32_t> architecture_;
  mutable std::mutex mutex_;
  std::deque<CodeImage> images_;
  std::vector<uint32_t> in_no_file_;
  // By path and time of last change.
  std::map<std::pair<std::string, int64_t>, std::vector<const CodeImage*>> files_;
};

}  // namespace wg::debug
