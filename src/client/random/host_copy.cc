#include "client/random/host_copy.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "client/refusals.h"

namespace wg::client::random {
namespace {

constinit std::atomic<const char*> library_path = nullptr;

}  // namespace

void note_library(const char* path) {
  if (library_path == nullptr) library_path = realpath(path, nullptr);
}

void* function_of_copy(const char* name) {
  if (library_path == nullptr)
    complain_and_exit("the program calls " + std::string(name) + ", but has not loaded cuRAND.");
  static void* const copy = dlmopen(LM_ID_NEWLM, library_path, RTLD_LAZY);
  void* function = copy == nullptr ? nullptr : dlsym(copy, name);
  if (function == nullptr) {
    const char* why = dlerror();
    complain_and_exit("cannot take " + std::string(name) + " from " + library_path.load() + ": " +
                      (why != nullptr ? why : "it did not load"));
  }
  return function;
}

}  // namespace wg::client::random
