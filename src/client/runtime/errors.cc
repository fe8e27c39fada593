// The runtime's calls about errors.

#include "client/api_call.h"
#include "wire/error_texts.h"

using namespace wg::client;

constinit thread_local bool wg_per_thread_call = false;

cudaError_t cudaGetLastError() {
  if (last_error != cudaSuccess) witness::on_error_cleared();
  return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t error) { return wg::wire::text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return wg::wire::text_of(error).text; }
