#include "debug/symbols/image_catalog.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "ptx/device_code.h"
#include "ptx/ptx.h"
#include "wire/vendor_libraries.h"

namespace wg::debug {
namespace {

constexpr uint32_t kOldestByDefault = 90;
constexpr uintmax_t kMostLibraryBytes = uintmax_t{128} << 20;

// All of PyTorch's kernels would take many minutes. image_of adds those that the program uses.
bool is_left_until_used(const std::filesystem::path& file) {
  std::error_code unreadable;
  const uintmax_t bytes = std::filesystem::file_size(file, unreadable);
  const bool is_library = file.filename().string().find(".so") != std::string::npos;
  return !unreadable && is_library &&
         (bytes > kMostLibraryBytes || wire::is_vendor_library(file.string()));
}

uint32_t architecture_for(std::span<const ptx::Container> group) {
  uint32_t architecture = kOldestByDefault;
  for (const ptx::Container& container : group) {
    const std::vector<uint32_t> held = ptx::list_contents(container).ptx_architectures;
    if (!held.empty()) architecture = std::max(architecture, held.front());
  }
  return architecture;
}

bool have_same_text(const ptx::LinkedModule& a, const ptx::LinkedModule& b) {
  return std::equal(a.units().begin(), a.units().end(), b.units().begin(), b.units().end(),
                    [](const ptx::Unit& x, const ptx::Unit& y) { return x.text == y.text; });
}

}  // namespace

std::vector<const CodeImage*> ImageCatalog::images_in_file(const std::string& path) {
  if (is_left_until_used(path)) return {};
  std::error_code unreadable;  // find_device_code has the better message.
  const std::pair<std::string, int64_t> key(
      path, std::filesystem::last_write_time(path, unreadable).time_since_epoch().count());
  const std::lock_guard lock(mutex_);
  if (const auto known = files_.find(key); known != files_.end()) return known->second;

  const ptx::DeviceCode code = ptx::find_device_code(path);
  std::vector<const CodeImage*> images;
  images.reserve(code.groups.size());
  for (const std::vector<ptx::Container>& group : code.groups) {
    images.push_back(&add(ptx::load(group, architecture_.value_or(architecture_for(group)), path)));
  }
  return files_[key] = images;
}

const CodeImage& ImageCatalog::image_of(const std::shared_ptr<const ir::Module>& module) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(images_.rbegin(), images_.rend(), [&](const CodeImage& image) {
    if (const spirv::Shader* shader = spirv::as_shader(*module)) {
      return image.shader() != nullptr && image.shader()->identity() == shader->identity();
    }
    return image.linked() != nullptr &&
           have_same_text(*image.linked(), static_cast<const ptx::LinkedModule&>(*module));
  });
  if (found != images_.rend()) return *found;
  const CodeImage& made = add(module);
  in_no_file_.push_back(made.id());
  return made;
}

std::vector<uint32_t> ImageCatalog::images_in_no_file() const {
  const std::lock_guard lock(mutex_);
  return in_no_file_;
}

const CodeImage* ImageCatalog::find(uint32_t id) const {
  const std::lock_guard lock(mutex_);
  return id < images_.size() ? &images_[id] : nullptr;
}

uint32_t ImageCatalog::architecture() const {
  const std::lock_guard lock(mutex_);
  uint32_t newest = kOldestByDefault;
  for (const CodeImage& image : images_) {
    if (image.linked() == nullptr) continue;
    for (const ptx::Unit& unit : image.linked()->units()) {
      newest = std::max(newest, unit.architecture);
    }
  }
  return architecture_.value_or(newest);
}

const CodeImage& ImageCatalog::add(std::shared_ptr<const ir::Module> module) {
  const Address begin = images_.empty() ? kCodeBegin : images_.back().end();
  return images_.emplace_back(images_.size(), std::move(module), begin);
}

}  // namespace wg::debug
