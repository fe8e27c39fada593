// Run during the build: prints each error's name and text, as the toolkit's own runtime gives them.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <string_view>

int main() {
  for (int code = 0; code <= cudaErrorApiFailureBase; ++code) {
    const char* name = cudaGetErrorName(static_cast<cudaError_t>(code));
    if (!std::string_view(name).starts_with("cuda")) continue;
    std::printf("{%d, \"%s\", R\"text(%s)text\"},\n", code, name,
                cudaGetErrorString(static_cast<cudaError_t>(code)));
  }
}
