// The calls that load device code, and that find kernels in it.
#include <cuda.h>

#include <cerrno>
#include <span>
#include <utility>

#include "client/driver/images.h"
#include "client/forwarding/holdings.h"
#include "client/forwarding/link.h"
#include "client/object_file.h"
#include "client/stack.h"

namespace wg::client::forwarding {
namespace {

constexpr uint32_t kWrapperMagic = 0x466243B1;

// Whether the image will stay as it is, so that it need not be copied.
bool is_fixed(const void* start, const dl_phdr_info& object) {
  const uint64_t offset = word_of(start) - object.dlpi_addr;
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
    return (segment.p_flags & PF_W) == 0 ||
           (offset - segment.p_vaddr < segment.p_filesz && offset % alignof(uint32_t) == 0 &&
            *static_cast<const uint32_t*>(start) == kWrapperMagic);
  }
  return false;
}

std::string calling_file() {
  const Stack stack = current_stack();
  const std::optional<Residence> home =
      residence_of(reinterpret_cast<const void*>(stack.addresses[1]));
  return home ? name_of(home->object) : program_invocation_name;
}

Image image_in_memory(const void* start) {
  const std::optional<Residence> home = residence_of(start);
  if (home && is_fixed(start, home->object)) {
    return {.load = {.owner = name_of(home->object), .is_in_file = true}, .start = start};
  }
  Image image{.load = {.owner = calling_file()}};
  try {
    image.copy = image_at(start);
  } catch (const wire::Refusal&) {
    image.copy.clear();  // The driver has its own say.
  }
  return image;
}

Image image_at_path(const char* path) {
  Image image{.load = {.owner = path != nullptr ? path : ""}};
  try {
    image.copy = image_in_file(path);
  } catch (const wire::Refusal&) {
    image.copy.clear();  // The driver has its own say.
  }
  return image;
}

// The driver may be told that it need not copy the image, so a replacement is never freed.
wire::Error load_replacement(Invocation call, fwd::Load& event, bool is_from_path) {
  auto* kept = new wire::Bytes(std::exchange(event.replacement, {}));
  kept->push_back({});
  call.words[1] = word_of(kept->data());
  const bool takes_any_image =
      !is_from_path && plain_name(call.entry.symbol) != "cuModuleLoadFatBinary";
  const wire::Error error =
      takes_any_image
          ? call.pass()
          : call_with(event.is_library ? "cuLibraryLoadData" : "cuModuleLoadData", call.words);
  if (error != 0 || !event.is_library) delete kept;
  return error;
}

template <bool kIsLibrary, bool kIsFromPath>
wire::Error load(Invocation& call) {
  auto* handle = call.get<uint64_t*>(0);
  if (handle == nullptr || call.words[1] == 0) return call.pass();
  Image image = kIsFromPath ? image_at_path(call.get<const char*>(1))
                            : image_in_memory(call.get<const void*>(1));
  image.load.is_library = kIsLibrary;
  if (!kIsLibrary) (void)call_driver("cuCtxGetCurrent", &image.context);
  fwd::Load event = image.load;
  const uint64_t id = event.image = holdings().add_image(std::move(image));
  const wire::Error result = offer(call, event, [&](fwd::Load& asked) {
    const wire::Error error =
        asked.replacement.empty() ? call.pass() : load_replacement(call, asked, kIsFromPath);
    if (error == 0) asked.handle = *handle;
    return error;
  });
  result == 0 ? holdings().add_handle(*handle, id) : holdings().remove_image(id);
  return result;
}

wire::Error unload(Invocation& call) {
  const uint64_t image = holdings().image_with(call.words[0]);
  if (image == 0) return call.pass();
  const wire::Error error = offer(call, fwd::Unload{image});
  holdings().remove_image(image);  // At exit the driver has gone first, and so may the file.
  return error;
}

template <bool kIsKernel>
wire::Error get_by_name(Invocation& call) {
  const wire::Error error = call.pass();
  if (error != 0) return error;
  holdings().set_function(*call.get<uint64_t*>(0), {holdings().image_with(call.words[1]),
                                                    call.get<const char*>(2), kIsKernel});
  return error;
}

wire::Error get_function_of_kernel(Invocation& call) {
  const wire::Error error = call.pass();
  std::optional<Function> kernel = error == 0 ? holdings().function(call.words[1]) : std::nullopt;
  if (!kernel) return error;
  kernel->is_kernel = false;
  holdings().set_function(*call.get<uint64_t*>(0), std::move(*kernel));
  return error;
}

wire::Error get_module_of_library(Invocation& call) {
  const wire::Error error = call.pass();
  if (error == 0) {
    holdings().add_handle(*call.get<uint64_t*>(0), holdings().image_with(call.words[1]));
  }
  return error;
}

constexpr Treatment kTreatments[] = {
    {"cuModuleLoad", load<false, true>},
    {"cuModuleLoadData", load<false, false>},
    {"cuModuleLoadDataEx", load<false, false>},
    {"cuModuleLoadFatBinary", load<false, false>},
    {"cuLibraryLoadData", load<true, false>},
    {"cuLibraryLoadFromFile", load<true, true>},
    {"cuModuleUnload", unload},
    {"cuLibraryUnload", unload},
    {"cuModuleGetFunction", get_by_name<false>},
    {"cuLibraryGetKernel", get_by_name<true>},
    {"cuKernelGetFunction", get_function_of_kernel},
    {"cuLibraryGetModule", get_module_of_library},
};

}  // namespace

const Treatment* code_treatment(std::string_view symbol) { return find_in(kTreatments, symbol); }

}  // namespace wg::client::forwarding
