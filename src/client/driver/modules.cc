// Modules, libraries and links, in the driver's spelling and the runtime's.
#include <algorithm>
#include <cerrno>

#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/driver/loaded_images.h"
#include "client/refusals.h"

using namespace wg;
using namespace wg::client;

// A link only gathers its inputs. Its result is a cubin that has them and no machine code.
struct CUlinkState_st {
  JitOptions options;
  std::vector<wire::Bytes> inputs;
  wire::Bytes result;
};

namespace {

std::string made_by_program() {
  return std::string("the code that ") + program_invocation_name + " loads";
}

void* load_data(const void* data, const JitOptions& options) {
  return loaded_images().load(image_at(data), made_by_program(), options);
}

void* load_file(const char* path, const JitOptions& options) {
  wire::Bytes image = image_in_file(path);
  return loaded_images().load(std::move(image), path, options);
}

CUmodule in_current_context(void* image) {
  contexts().own(Owned::Module, number_of(image));
  return static_cast<CUmodule>(image);
}

void get_variable(CUdeviceptr* address, size_t* size, void* image, const char* name,
                  bool is_managed = false) {
  require(address != nullptr || size != nullptr, "both pointers for the results are null");
  const wire::Allocation variable = loaded_images().variable(image, name);
  require(!is_managed || variable.kind == wire::MemoryKind::Managed, CUDA_ERROR_NOT_FOUND, "`",
          name, "` is not __managed__");
  if (address != nullptr) *address = variable.address;
  if (size != nullptr) *size = variable.size;
}

template <class Handle>
void list_kernels(Handle* into, unsigned room, void* image) {
  require(into != nullptr || room == 0, "the array is null");
  const std::vector<void*> all = loaded_images().kernels(image);
  for (size_t i = 0; i < std::min<size_t>(room, all.size()); ++i) {
    into[i] = static_cast<Handle>(all[i]);
  }
}

void* image_of(const void* kernel) {
  void* image = loaded_images().image_of(kernel);
  if (image == nullptr) refuse("asking for the module of a kernel that nvcc has registered");
  return image;
}

CUlinkState_st& checked(CUlinkState link) {
  require(link != nullptr, CUDA_ERROR_INVALID_HANDLE, "the link is null");
  return *link;
}

void add_input(CUlinkState link, CUjitInputType type, wire::Bytes input) {
  if (type == CU_JIT_INPUT_NVVM) refuse("linking CU_JIT_INPUT_NVVM");
  require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES, "there is no type of input ",
          static_cast<int>(type));
  checked(link).inputs.push_back(std::move(input));
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driver_call(module, [&] { return in_current_context(load_file(path, {})); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return driver_call(module, [&] {
    return in_current_context(load_data(image, {count, options, values}));
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
  return driver_call(Needs::Start, [&] {
    (void)loaded_images().kernels(module);
    require(contexts().disown(Owned::Module, number_of(module)), CUDA_ERROR_NOT_PERMITTED,
            "the module is a library's, which cuLibraryUnload unloads");
    loaded_images().unload(module);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return driver_call(Needs::Start, mode, [] { return CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver_call(Needs::Start, function,
                     [&] { return static_cast<CUfunction>(loaded_images().kernel(module, name)); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return driver_call(Needs::Start, count, [&] { return loaded_images().kernels(module).size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return driver_call(Needs::Start, [&] { list_kernels(functions, room, module); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return driver_call([&] { get_variable(address, size, module, name); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return driver_call(Needs::Start, module,
                     [&] { return static_cast<CUmodule>(image_of(function)); });
}

// ---- Libraries. Their own options only permit savings.

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption* /*own_options*/,
                           void** /*own_values*/, unsigned /*own_count*/) {
  return driver_call(Needs::Start, library, [&] {
    return static_cast<CUlibrary>(load_data(image, {count, options, values}));
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options,
                               void** values, unsigned count, CUlibraryOption* /*own_options*/,
                               void** /*own_values*/, unsigned /*own_count*/) {
  return driver_call(Needs::Start, library, [&] {
    return static_cast<CUlibrary>(load_file(path, {count, options, values}));
  });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return driver_call(Needs::Start, [&] { loaded_images().unload(library); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return driver_call(Needs::Start, kernel,
                     [&] { return static_cast<CUkernel>(loaded_images().kernel(library, name)); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return driver_call(Needs::Start, count, [&] { return loaded_images().kernels(library).size(); });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return driver_call(Needs::Start, [&] { list_kernels(kernels, room, library); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driver_call(module, [&] {
    (void)loaded_images().kernels(library);
    return reinterpret_cast<CUmodule>(library);
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library,
                            const char* name) {
  return driver_call([&] { get_variable(address, size, library, name); });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* size, CUlibrary library,
                             const char* name) {
  return driver_call(Needs::Start, [&] { get_variable(address, size, library, name, true); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return driver_call(Needs::Start, library,
                     [&] { return static_cast<CUlibrary>(image_of(kernel)); });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption* /*own_options*/,
                                void** /*own_values*/, unsigned /*own_count*/) {
  return api_call(library, [&] {
    return static_cast<CUlibrary>(load_data(image, {count, as<CUjit_option>(options), values}));
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption* /*own_options*/, void** /*own_values*/,
                                    unsigned /*own_count*/) {
  return api_call(library, [&] {
    return static_cast<CUlibrary>(load_file(path, {count, as<CUjit_option>(options), values}));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return api_call([&] { loaded_images().unload(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return api_call(kernel,
                  [&] { return static_cast<CUkernel>(loaded_images().kernel(library, name)); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return api_call(count, [&] { return loaded_images().kernels(library).size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t library) {
  return api_call([&] { list_kernels(kernels, room, library); });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* size, cudaLibrary_t library,
                                 const char* name) {
  return api_call([&] { get_variable(as<CUdeviceptr>(address), size, library, name); });
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* size, cudaLibrary_t library,
                                  const char* name) {
  return api_call([&] { get_variable(as<CUdeviceptr>(address), size, library, name, true); });
}

// ---- Links. An input's own options cannot take results.

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return driver_call(link, [&] { return new CUlinkState_st{{count, options, values}}; });
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t size,
                       const char* /*name*/, unsigned /*count*/, CUjit_option* /*options*/,
                       void** /*values*/) {
  return driver_call(Needs::Start, [&] {
    require(data != nullptr && size != 0, "the input is null or empty");
    const auto* bytes = static_cast<const std::byte*>(data);
    add_input(link, type, {bytes, bytes + size});
  });
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned /*count*/,
                       CUjit_option* /*options*/, void** /*values*/) {
  return driver_call(Needs::Start, [&] { add_input(link, type, image_in_file(path)); });
}

CUresult cuLinkComplete(CUlinkState link, void** cubin, size_t* size) {
  return driver_call(Needs::Start, cubin, [&] {
    auto& [options, inputs, result] = checked(link);
    result = with_sources({}, inputs);
    send_image({0, "the result of cuLinkComplete", result}, options);
    if (size != nullptr) *size = result.size();
    return result.data();
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return driver_call(Needs::Start, [&] { delete &checked(link); });
}
