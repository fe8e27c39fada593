#include "forward/mirror.h"

#include <driver_types.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "device/modules.h"
#include "error/error.h"
#include "forward/conversation.h"
#include "forward/mirrored_memory.h"

namespace wg::forward {
namespace {

namespace fwd = wire::forwarded;
using End = Mirror::Outcome::End;

// So much comes before a debugged launch starts, which spares most of them the side door.
constexpr uint64_t kBytesFetchedAhead = uint64_t{64} << 20;

bool points_to_functions(const ir::Variable& variable) {
  return std::ranges::any_of(variable.relocations, [](const ir::Relocation& each) {
    return each.target.kind == ir::Operand::Kind::Function;
  });
}

// A program's module in one context, as the software GPU has it.
struct LoadedModule {
  uint64_t id = 0;
  std::vector<wire::PlacedVariable> placed;
  std::map<std::string, Mirror::Kernel> kernels;
};

// One client of the software GPU's, which lasts until a kernel faults.
struct Client {
  Client(std::pair<wire::Descriptor, std::shared_ptr<device::Process>> connection,
         uint32_t architecture, bool is_debugged)
      : software(connection.second),
        link(std::move(connection.first), architecture),
        memory(link, software, is_debugged) {}

  std::shared_ptr<device::Process> software;
  SoftwareLink link;
  MirroredMemory memory;
  std::map<std::pair<uint64_t, uint64_t>, LoadedModule> modules;  // By image and context.
  uint64_t modules_made = 0;
  uint64_t contexts_ended = 0;
  std::map<uint64_t, wire::CallId> origins;  // By Caller::stack.
  bool has_faulted = false;
};

// A launch whose time on the mirror is over, however that comes about.
class LaunchScope {
 public:
  LaunchScope(MirroredMemory& memory, Driver& driver, Stream stream) : memory_(memory) {
    memory_.begin_launch(driver, stream);
  }
  ~LaunchScope() { memory_.end_launch(is_written_back); }
  LaunchScope(const LaunchScope&) = delete;
  LaunchScope& operator=(const LaunchScope&) = delete;

  bool is_written_back = false;

 private:
  MirroredMemory& memory_;
};

void unload_departed(Client& client, Process& process) {
  const bool has_new_context =
      std::exchange(client.contexts_ended, process.contexts_ended) != process.contexts_ended;
  std::erase_if(client.modules, [&](const auto& each) {
    if (!has_new_context && process.modules.contains(each.first.first)) return false;
    for (const wire::PlacedVariable& variable : each.second.placed) {
      client.memory.remove_variable(variable.address);
    }
    if (each.second.id != 0) client.link.call(wire::UnloadImage{each.second.id});
    return true;
  });
}

void load(Client& client, Call& call, Module& module, const ptx::LinkedModule& code,
          LoadedModule& loaded) {
  for (const ir::Variable& variable : code.variables()) {
    if (variable.space == ir::Space::Shared) continue;
    const std::optional<Module::Variable> real = module.variable(call.driver(), variable.name);
    if (!real || real->size < variable.size) continue;
    const bool stays_here = points_to_functions(variable);
    const wire::Adopt object{
        real->address,        std::max<uint64_t>(variable.size, 1), device::name_of(variable),
        variable.is_managed,
        /*is_variable=*/true, variable.space == ir::Space::Constant};
    if (client.memory.add_variable(object, stays_here)) {
      loaded.placed.push_back({variable.name, real->address, stays_here});
    }
  }
  loaded.id = ++client.modules_made;
  client.link.call(wire::AddModule{loaded.id, module.owner, module.containers()});
  client.link.call(wire::PlaceVariables{loaded.id, loaded.placed});
}

// One with a first value that the driver has no name for is a literal, and the same everywhere.
void find_variables(Mirror::Kernel& kernel) {
  for (const uint32_t index : kernel.reach.variables) {
    const ir::Variable& variable = kernel.code->variables()[index];
    const auto placed =
        std::ranges::find(kernel.placed, variable.name, &wire::PlacedVariable::name);
    if (placed != kernel.placed.end()) {
      kernel.variables.push_back(placed->address);
    } else if (variable.initial.empty() && variable.relocations.empty() && variable.size != 0 &&
               kernel.why_not.empty()) {
      kernel.why_not =
          fmt::format("the driver does not say where {} is", device::name_of(variable));
    }
  }
}

void prepare(Client& client, const std::string& name, Mirror::Kernel& kernel) {
  const std::optional<ir::FunctionId> id = kernel.code->find_function(name);
  if (!id || !kernel.code->functions()[*id].is_kernel) {
    kernel.why_not = "it has no PTX";
    return;
  }
  try {
    kernel.reach = reach_of(*kernel.code, *id);
    kernel.why_not = kernel.reach.obstacle;
    find_variables(kernel);
    kernel.handle = client.link.call(wire::GetKernel{kernel.module, name}).kernel;
  } catch (const InputError& error) {
    kernel.why_not = why_unreadable(error);
  } catch (const wire::Refusal&) {
    kernel.why_not = "the software GPU cannot load it";
  }
}

// Such a pointer would mean nothing to the real GPU.
bool holds_own_pointer(const Client& client, const Mirror::Kernel& kernel, const fwd::Stage& change,
                       const Process& process) {
  const uint64_t functions = kernel.code->functions().size() * engine::kFunctionSpacing;
  for (size_t at = -change.address % sizeof(Address); at + sizeof(Address) <= change.bytes.size();
       at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, change.bytes.data() + at, sizeof word);
    if (word < engine::kAddressSpaceBegin || word >= engine::kAddressSpaceEnd) continue;
    if (word - engine::kFunctionWindow < functions && word % engine::kFunctionSpacing == 0) {
      return true;
    }
    const engine::ObjectTable::Span object = client.software->objects().span_at(word);
    const auto is_it = [&](const wire::PlacedVariable& each) {
      return each.address == object.base;
    };
    const auto has_it = [&](const auto& each) {
      return std::ranges::any_of(each.second.placed, is_it);
    };
    if (object.size != 0 && process.allocation_at(word) == nullptr &&
        std::ranges::none_of(client.modules, has_it)) {
      return true;
    }
  }
  return false;
}

// Nothing is written unless the result is empty, and otherwise it says why not.
std::string write_back(Client& client, Call& call, const Mirror::Kernel& kernel, Stream stream) {
  Conversation& program = call.driver().conversation();
  bool has_own_pointer = false;
  client.memory.for_each_change([&](const fwd::Stage& change) {
    has_own_pointer = has_own_pointer || holds_own_pointer(client, kernel, change, call.process());
    if (!has_own_pointer) program.ask(change);
  });
  if (has_own_pointer) return "it stores a pointer to a function";
  if (const wire::Error error = program.ask(fwd::Commit{stream}).error) {
    // The context has failed, so the launch is not to be made again.
    call.finish(error);
    throw DriverError(error, "writing a launch's results gave " + call.driver().name_of(error));
  }
  wire::Output output = client.link.take_output();
  program.ask(fwd::Print{std::move(output.for_stdout), std::move(output.for_stderr)});
  return "";
}

wire::CallId origin_of(Client& client, const Call& call) {
  const auto [known, is_new] = client.origins.try_emplace(call.caller().stack);
  if (is_new) {
    const wire::DescribeCall* given = call.description();
    known->second = client.link.describe(
        given != nullptr ? *given : wire::DescribeCall{call.caller().function});
  }
  return known->second;
}

Mirror::Outcome execute(Client& client, Call& call, const Launch& launch,
                        const Mirror::Kernel& kernel, const Mirror::Plan& plan) {
  (void)client.link.take_output();
  wire::Bytes arguments = launch.arguments;
  arguments.resize(
      kernel.code->function(*kernel.code->find_function(launch.kernel)).argument_bytes);
  try {
    client.link.launch(kernel.handle, launch.shape, std::move(arguments), origin_of(client, call));
  } catch (const wire::Refusal& refusal) {
    const std::string& text = refusal.grounds.text;
    return {End::NotRun, "the software GPU refuses it" + (text.empty() ? "" : ": " + text)};
  }
  Mirror::Outcome outcome{End::Finished};
  try {
    if (!client.link.wait(plan.time_limit, call.driver().conversation().socket())) {
      if (!plan.time_limit) throw ProcessGone{};
      outcome = {End::NotRun, fmt::format("it takes the software GPU more than {:g} s",
                                          plan.time_limit->count() / 1000.0)};
    }
  } catch (const wire::Refusal& refusal) {
    const bool is_ours = refusal.error == cudaErrorNotSupported ||
                         refusal.error == cudaErrorInvalidPtx ||
                         refusal.error == cudaErrorMemoryAllocation;
    client.has_faulted = !is_ours;
    outcome = is_ours ? Mirror::Outcome{End::NotRun, "it needs what the software GPU lacks"}
                      : Mirror::Outcome{End::Faulted};
  }
  std::string spoilt = client.memory.why_spoilt();
  return spoilt.empty() ? outcome : Mirror::Outcome{End::NotRun, std::move(spoilt)};
}

}  // namespace

struct Mirror::State {
  Client& client_for(Call& call) {
    if (!client || client->has_faulted) {
      // The old one goes first, so that an observer never has two of one process.
      set_client(nullptr);
      set_client(std::make_shared<Client>(server.connect_for(process.pid), call.architecture(),
                                          is_debugged));
    }
    return *client;
  }

  void set_client(std::shared_ptr<Client> next) {
    const std::lock_guard lock(mutex);
    client.swap(next);
  }

  device::Server& server;
  Process& process;
  const bool is_debugged;
  std::mutex mutex;  // Held to change the client, and to take it on another thread.
  std::shared_ptr<Client> client;
  Kernel without_code;
};

Mirror::Mirror(device::Server& server, Process& process, bool is_debugged)
    : state_(new State{server, process, is_debugged}) {}

Mirror::~Mirror() = default;

std::shared_ptr<MirroredMemory> Mirror::memory() const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->client) return nullptr;
  return {state_->client, &state_->client->memory};
}

void Mirror::follow(Call& call) {
  Client& client = state_->client_for(call);
  unload_departed(client, state_->process);
  client.memory.follow(call);
}

const Mirror::Kernel& Mirror::kernel_of(Call& call, const Launch& launch) {
  Module* module = state_->process.module_at(launch.image);
  if (module == nullptr || !module->code(call.driver(), call.architecture())) {
    return state_->without_code = {.why_not = module != nullptr ? module->why_no_code()
                                                                : "its loading was not seen"};
  }
  Client& client = state_->client_for(call);
  unload_departed(client, state_->process);
  LoadedModule& loaded = client.modules[{launch.image, call.caller().context}];
  const auto [known, is_new] = loaded.kernels.try_emplace(launch.kernel);
  Kernel& kernel = known->second;
  kernel.is_in_new_module = loaded.id == 0;
  if (!is_new) return kernel;
  kernel.code = module->code(call.driver(), call.architecture());
  if (loaded.id == 0) {
    client.memory.follow(call);  // A variable may lie where an allocation did.
    load(client, call, *module, *kernel.code, loaded);
  }
  kernel.module = loaded.id;
  kernel.placed = loaded.placed;
  prepare(client, launch.kernel, kernel);
  return kernel;
}

Mirror::Outcome Mirror::run(Call& call, const Launch& launch, const Plan& plan) {
  if (launch.is_in_graph) return {End::NotRun, "it is launched by a graph"};
  const Kernel& kernel = kernel_of(call, launch);
  if (!kernel.why_not.empty()) return {End::NotRun, kernel.why_not};
  if (call.driver().conversation().ask(fwd::Drain{launch.stream}).error != 0) {
    return {End::NotRun, "earlier work has failed"};
  }
  Client& client = *state_->client;
  client.memory.follow(call);
  LaunchScope scope(client.memory, call.driver(), launch.stream);
  if (state_->is_debugged) {
    client.memory.fetch_reachable(launch.arguments, kernel.variables, kBytesFetchedAhead);
    client.memory.stop_asking_program();
  }
  Outcome outcome = plan.only_looks ? Outcome{} : execute(client, call, launch, kernel, plan);
  if (plan.on_end) plan.on_end(outcome);
  if (outcome.end != End::Finished || !plan.keeps_results) return outcome;
  outcome.why = write_back(client, call, kernel, launch.stream);
  scope.is_written_back = outcome.why.empty();
  if (!scope.is_written_back) outcome.end = End::NotRun;
  return outcome;
}

}  // namespace wg::forward
