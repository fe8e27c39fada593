#include "client/forwarding/entry.h"

#include <cuda.h>
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "client/debugger_hooks.h"
#include "client/forwarding/link.h"
#include "client/stack.h"

using namespace wg;
using namespace wg::client;
using namespace wg::client::forwarding;

// These are shared with exports.cc.
constexpr size_t kSpareEntries = 4096;
constexpr size_t kSpareFunctionBytes = 32;
static_assert(sizeof(Entry) == 32);
extern "C" {
[[gnu::used, gnu::tls_model("initial-exec")]] constinit thread_local Entry* wg_forwarded_entry =
    nullptr;
[[gnu::used, gnu::visibility("hidden")]] constinit Entry wg_spare_entries[kSpareEntries];
[[gnu::visibility("hidden")]] extern char wg_spare_functions[];
}

namespace wg::client::forwarding {
namespace {

using LookUp = void*(void*, const char*);

// The driver may call its own functions by their public names.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_call = false;

// A sanitizer's runtime asks before any constructor has run.
LookUp* true_dlsym() {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return reinterpret_cast<LookUp*>(found.load());
}

bool is_ours(const void* function) { return is_own_code(word_of(function)); }

// The program may have opened a driver that is not in the global scope.
std::atomic<void*> opened_driver = nullptr;

std::string_view without_stream_suffix(std::string_view symbol) {
  const bool has_one = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
  return symbol.substr(0, symbol.size() - (has_one ? 5 : 0));
}

// The symbol of the form that a call had in a release of CUDA.
const char* symbol_in_release(const char* text, int release) {
  const std::string_view name = text;
  const char* found = text;
  const auto visit = [&](std::string_view each, int since, const char* symbol)
      __attribute__((noinline)) {
    if (since <= release && each == name) found = symbol;
  };
#define WG_RUNTIME(...)
#define WG_PER_THREAD(...)
#define WG_DRIVER(name, release, symbol) visit(#name, release, #symbol);
#define WG_DRIVER_PER_THREAD(name, release, symbol, per_thread) visit(#name, release, #symbol);
#include "entry_points.inc"
  return found;
}

void* stand_in_for(void* function, std::string_view symbol, bool is_per_thread);

wire::Error get_proc_address(Invocation& call) {
  const wire::Error error = call.pass();
  void** function = call.get<void**>(1);
  if (error != 0 || function == nullptr) return error;
  *function = stand_in_for(*function, symbol_in_release(call.get<const char*>(0), call.get<int>(2)),
                           (call.words[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0);
  return error;
}

wire::Error start(Invocation& call) {
  const wire::Error error = call.pass();
  if (error == 0) introduce_process();
  return error;
}

constexpr Treatment kTreatments[] = {{"cuGetProcAddress", get_proc_address},
                                     {"cuGetProcAddress_v2", get_proc_address},
                                     {"cuInit", start}};

const Treatment* treatment_of(std::string_view symbol) {
  symbol = without_stream_suffix(symbol);
  const Treatment* found = find_in(kTreatments, symbol);
  for (const auto find :
       {code_treatment, graph_treatment, launch_treatment, memory_treatment, order_treatment}) {
    if (found == nullptr) found = find(symbol);
  }
  // A debugger may yet attach.
  const fwd::Interests wanted = first_interests() | fwd::kForDebugger;
  return found != nullptr && (found->interest & wanted) != 0 ? found : nullptr;
}

void* stand_in_for(void* function, std::string_view symbol, bool is_per_thread) {
  if (function == nullptr || is_ours(function) || symbol == "cuGetExportTable") return function;
  const Treatment* treatment = treatment_of(symbol);
  if (treatment == nullptr && (first_interests() & fwd::kFailures) == 0) return function;

  static auto* const given = new std::map<std::tuple<void*, std::string, bool>, size_t>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (given->size() == kSpareEntries) return function;  // That is several for every function.
  const auto [known, is_new] =
      given->try_emplace({function, std::string(symbol), is_per_thread}, given->size());
  if (is_new) {
    Entry& entry = wg_spare_entries[known->second];
    entry.symbol = std::get<std::string>(known->first).c_str();
    entry.treatment = treatment;
    entry.is_per_thread = is_per_thread;
    entry.function = function;
  }
  return wg_spare_functions + known->second * kSpareFunctionBytes;
}

void* look_up(void* library, const char* symbol) {
  void* function = true_dlsym()(library, symbol);
  // Our own exports do not mean that there is a driver.
  if (is_ours(function))
    return driver_function(symbol) != nullptr ? function : true_dlsym()(RTLD_NEXT, symbol);
  // Nor is every such name the driver's: cuFileRead is not.
  void* const init = function != nullptr ? true_dlsym()(library, "cuInit") : nullptr;
  Dl_info home{};
  Dl_info drivers{};
  const bool is_drivers = init != nullptr && dladdr(function, &home) != 0 &&
                          dladdr(init, &drivers) != 0 && home.dli_fbase == drivers.dli_fbase;
  if (!is_drivers) return function != nullptr ? true_dlsym()(library, symbol) : nullptr;
  if (opened_driver == nullptr) opened_driver = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return stand_in_for(function, symbol, without_stream_suffix(symbol) != symbol);
}

// A library may have stubs of these names that open the driver, which ours have displaced.
bool bind(Entry& entry) {
  if (opened_driver == nullptr) opened_driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* function = driver_function(entry.symbol);
  entry.treatment = treatment_of(entry.symbol);
  entry.is_per_thread = without_stream_suffix(entry.symbol) != entry.symbol;
  entry.function = function;
  return function != nullptr;
}

}  // namespace

bool is_in_driver() { return is_in_call; }

void* driver_function(const char* symbol) {
  if (opened_driver == nullptr) opened_driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return opened_driver != nullptr ? true_dlsym()(opened_driver, symbol) : nullptr;
}

wire::Error Invocation::pass_to(void* function) const {
  return std::apply(
      [&](auto... each) {
        return reinterpret_cast<int (*)(decltype(each)..., double, double)>(function)(
            each..., floats[0], floats[1]);
      },
      words);
}

wire::Error call_with(const char* symbol, const Words& words) {
  void* function = driver_function(symbol);
  if (function == nullptr) return CUDA_ERROR_NOT_SUPPORTED;
  const Entry nobody;
  return Invocation{nobody, words}.pass_to(function);
}

std::string_view plain_name(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

}  // namespace wg::client::forwarding

extern "C" [[gnu::used, gnu::visibility("hidden")]] LookUp* wg_choose_dlsym(void* library,
                                                                            const char* symbol) {
  const bool may_be_drivers = library != RTLD_NEXT && symbol != nullptr && symbol[0] == 'c' &&
                              symbol[1] == 'u' && symbol[2] >= 'A' && symbol[2] <= 'Z';
  if (!may_be_drivers || is_in_call) return true_dlsym();
  // The default scope depends on who asks, and has our exports before the driver's.
  return library != RTLD_DEFAULT || is_ours(true_dlsym()(library, symbol)) ? look_up : true_dlsym();
}

extern "C" [[gnu::used, gnu::visibility("hidden")]] int wg_forwarded_call(
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h,
    uint64_t i, uint64_t j, uint64_t k, uint64_t l, uint64_t m, uint64_t n, uint64_t o, uint64_t p,
    double x, double y) {
  Entry& entry = *wg_forwarded_entry;
  if (entry.function == nullptr && !bind(entry)) return CUDA_ERROR_NOT_SUPPORTED;
  Invocation call{entry, {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p}, {x, y}};
  if (is_in_call) return call.pass();

  is_in_call = true;
  const wire::Error error =
      entry.treatment != nullptr ? entry.treatment->handler(call) : call.pass();
  if (error != 0 && error != CUDA_ERROR_NOT_READY) {
    // The runtime unloads its code at exit, after the driver has gone.
    if (entry.treatment != nullptr && error != CUDA_ERROR_DEINITIALIZED) tell_debugger(error);
    if (is_wanted(fwd::kFailures)) tell(call, fwd::Failure{error, {a, b, c, d, e, f}});
  }
  is_in_call = false;
  return error;
}
