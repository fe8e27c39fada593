#include "client/driver/loaded_images.h"

#include <algorithm>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/debugger_hooks.h"
#include "client/registry.h"

namespace wg::client {
namespace {

std::string* find(std::vector<std::string>& names, const char* name, const char* kind) {
  require(name != nullptr, "the name is null");
  const auto found = std::lower_bound(names.begin(), names.end(), name);
  require(found != names.end() && *found == name, CUDA_ERROR_NOT_FOUND, "the code has no ", kind,
          " `", name, "`; a name is mangled unless it is extern \"C\"");
  return &*found;
}

}  // namespace

LoadedImages& loaded_images() {
  static auto* const instance = new LoadedImages;
  return *instance;
}

wire::ImageContents send_image(const wire::LoadImage& request, const JitOptions& options) {
  wire::ImageContents contents = session().call(request);
  options.finish(contents.log);
  require(contents.error == 0, contents.error, contents.log.c_str());
  return contents;
}

void* LoadedImages::load(wire::Bytes image, std::string owner, const JitOptions& options) {
  const uint64_t module = registry().add_sent_module();
  wire::ImageContents contents = send_image({module, std::move(owner), std::move(image)}, options);
  auto made = std::make_unique<Image>(
      Image{module, std::move(contents.kernels), std::move(contents.variables)});
  std::ranges::sort(made->kernels);
  std::ranges::sort(made->variables);
  for (const std::string& name : made->kernels) registry().add_kernel(module, &name, name.c_str());
  for (const std::string& name : made->variables) {
    registry().add_variable(module, &name, name.c_str());
  }
  __cudaImageLoaded();
  void* handle = made.get();
  const std::lock_guard lock(mutex_);
  images_[handle] = std::move(made);
  return handle;
}

LoadedImages::Image& LoadedImages::at(void* image) {
  const auto found = images_.find(image);
  require(found != images_.end(), CUDA_ERROR_INVALID_HANDLE,
          "the module or library has been unloaded, or was never loaded");
  return *found->second;
}

void LoadedImages::unload(void* image) {
  std::unique_lock lock(mutex_);
  const uint64_t module = at(image).module;
  const auto removed = images_.extract(image);
  lock.unlock();
  registry().remove_module(module);
  for (const wire::Address variable : session().call(wire::UnloadImage{module})) {
    allocations().remove(variable);
  }
}

void* LoadedImages::kernel(void* image, const char* name) {
  const std::lock_guard lock(mutex_);
  void* found = find(at(image).kernels, name, "kernel");
  (void)registry().kernel(found);
  return found;
}

std::vector<void*> LoadedImages::kernels(void* image) {
  const std::lock_guard lock(mutex_);
  std::vector<void*> all;
  for (std::string& name : at(image).kernels) all.push_back(&name);
  return all;
}

wire::Allocation LoadedImages::variable(void* image, const char* name) {
  const std::lock_guard lock(mutex_);
  return registry().variable(find(at(image).variables, name, "variable"));
}

void* LoadedImages::image_of(const void* kernel) {
  (void)registry().kernel(kernel);
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, image] : images_) {
    const uint64_t offset = number_of(kernel) - number_of(image->kernels.data());
    if (offset < std::span(image->kernels).size_bytes()) return handle;
  }
  return nullptr;
}

}  // namespace wg::client
