// NVIDIA's libraries that hold machine code and use the driver, and so need a real GPU.
#pragma once

#include <string_view>

namespace wg::wire {

struct VendorLibrary {
  std::string_view file;       // How the names of its files start.
  std::string_view functions;  // How those of its functions do, if they are to be refused.
  std::string_view name;
};

inline constexpr VendorLibrary kVendorLibraries[] = {
    {"libcublasLt.", "cublas", "cuBLASLt"},
    {"libcublas.", "cublas", "cuBLAS"},
    {"libcudnn", "cudnn", "cuDNN"},
    {"libcufft", "cufft", "cuFFT"},
    {"libcufile", "cuFile", "cuFile"},
    {"libcupti", "", "CUPTI"},
    {"libcurand", "curand", "cuRAND's host API"},
    {"libcusolver", "cusolver", "cuSOLVER"},
    {"libcusparse", "cusparse", "cuSPARSE"},
    {"libcutensor", "cutensor", "cuTENSOR"},
    {"libnccl", "nccl", "NCCL"},
    {"libnpp", "npp", "NPP"},
    {"libnvblas", "", "NVBLAS"},
    {"libnvinfer", "", "TensorRT"},
    {"libnvjpeg", "nvjpeg", "nvJPEG"},
};

inline constexpr const char* kVendorAdvice =
    "Use a real GPU: add --gpu, or run the program by itself.";

// Null for any other file.
inline const VendorLibrary* vendor_library_at(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  for (const VendorLibrary& library : kVendorLibraries) {
    if (file.starts_with(library.file)) return &library;
  }
  return nullptr;
}

inline bool is_vendor_library(std::string_view path) { return vendor_library_at(path) != nullptr; }

}  // namespace wg::wire
