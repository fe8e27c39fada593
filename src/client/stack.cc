#include "client/stack.h"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>

#include "client/api_call.h"
#include "client/object_file.h"
#include "client/python_stack.h"

// The linker's names for this library's first byte and the end of its code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace wg::client {
namespace {

struct Walk {
  Stack stack;
  int signals_to_pass = 0;  // Negative after one too many.
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* data) {
  auto& [stack, signals_to_pass] = *static_cast<Walk*>(data);
  int was_interrupted = 0;
  const wire::Address next = _Unwind_GetIPInfo(context, &was_interrupted);
  signals_to_pass -= was_interrupted;
  if (signals_to_pass > 0 || next == 0) return _URC_NO_REASON;
  const wire::Address address = was_interrupted != 0 ? next : next - 1;
  if (!is_own_code(address)) {
    stack.addresses[stack.size++] = address;
  } else if (stack.size == 1) {
    stack.addresses[0] = address;
  }
  return stack.size < stack.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// As the source has it: nvcc's own spelling of a launch starts with underscores, and CUDA's headers
// add a version to some names, as does cuda12/spellings.h.
std::string exported_name(wire::Address address) {
  Dl_info symbol{};
  if (dladdr(pointer_from(address), &symbol) == 0 || symbol.dli_sname == nullptr) return {};
  std::string_view name = symbol.dli_sname;
  name.remove_prefix(name.find_first_not_of('_'));
  return std::string(name.substr(0, std::min(name.find("_v"), name.find("_cuda12"))));
}

}  // namespace

bool is_own_code(wire::Address instruction) {
  return instruction >= number_of(__ehdr_start) && instruction < number_of(__etext);
}

Stack current_stack() {
  Walk walk;
  _Unwind_Backtrace(visit_frame, &walk);
  walk.stack.python =
      python::stack(std::span(walk.stack.addresses).subspan(1, walk.stack.size - 1));
  return std::move(walk.stack);
}

std::optional<Stack> interrupted_stack() {
  Walk walk{.signals_to_pass = 1};
  _Unwind_Backtrace(visit_frame, &walk);
  if (walk.signals_to_pass < 0) return std::nullopt;
  return std::move(walk.stack);
}

wire::DescribeCall describe(const Stack& stack, const char* function) {
  wire::DescribeCall call{function != nullptr ? function : exported_name(stack.addresses[0])};
  for (const wire::Address address : std::span(stack.addresses).subspan(1, stack.size - 1)) {
    // Python's frames stand for the interpreter's, and for those of whatever started it.
    if (python::is_interpreter(address) && !call.stack.empty()) {
      call.is_from_python = true;
      break;
    }
    const std::optional<Residence> home = residence_of(pointer_from(address));
    if (!home) continue;
    const std::unique_ptr<char, void (*)(void*)> path(realpath(path_of(home->object), nullptr),
                                                      std::free);
    call.stack.push_back(
        {path ? path.get() : name_of(home->object), address - home->object.dlpi_addr});
  }
  if (!stack.python.empty()) {
    call.is_from_python = true;
    call.python_stack = stack.python;
  }
  return call;
}

}  // namespace wg::client
