#include "check/host/call_findings.h"

#include <driver_types.h>
#include <fmt/core.h>

#include "check/host/spelling.h"
#include "report/wording.h"
#include "wire/error_texts.h"
#include "wire/textures.h"

namespace wg::check {
namespace {

using report::counted;
using report::Finding;
using report::Role;
using Culprit = wire::Grounds::Kind;
using Sort = device::Allocation::Kind;

std::string error_name(wire::Error error) {
  const std::string_view name = wire::text_of(error).name;
  return name.starts_with("cuda") ? std::string(name) : fmt::format("error {}", error);
}

std::string advice_for(const std::string& function, wire::Error error) {
  if (error == cudaErrorMemoryAllocation)
    return "check the size, and free what is no longer needed";
  if (!function.starts_with("cudaLaunch") || function == "cudaLaunchHostFunc") return {};
  return "the kernel did not run; call cudaGetLastError() after a launch to see such an error";
}

// Fills in one finding about an address.
class Explanation {
 public:
  Explanation(ProcessScene& scene, Finding& finding, engine::Address address, uint64_t size)
      : scene_(scene), finding_(finding), address_(address), size_(size) {
    const bool is_devices =
        address >= engine::kAddressSpaceBegin && address < engine::kAddressSpaceEnd;
    entry_ = scene.ledger.find(address);
    if (entry_) {
      object_ = entry_->allocation.object;
    } else if (is_devices) {
      object_ = scene.process.objects().nearest(address);
    }
    finding.memory = {"host", "", address, size};
    if (!object_) return;
    name_ = scene.name_of(*object_);
    finding.memory = {memory_space(*object_), name_, address, size};
    scene.add_history(finding, object_->base);
  }

  void of_free(const std::string& function);
  void of_transfer(const std::string& function, bool is_target);
  void of_fault(bool is_write);

 private:
  [[nodiscard]] bool is_inside() const { return object_ && object_->contains(address_); }
  [[nodiscard]] bool is_freed() const {
    return is_inside() && (entry_ ? entry_->is_freed() : object_->retired);
  }
  [[nodiscard]] std::string whereabouts() const;
  void say(report::Kind kind, std::string message, std::string help) {
    finding_.kind = kind;
    finding_.message = std::move(message);
    finding_.help = std::move(help);
  }

  ProcessScene& scene_;
  Finding& finding_;
  engine::Address address_;
  uint64_t size_;
  std::optional<Ledger::Entry> entry_;
  std::optional<engine::MemoryObject> object_;  // The one that holds the address, or the nearest.
  std::string name_;
};

std::string Explanation::whereabouts() const {
  const std::string whole = fmt::format("{} ({})", name_, counted(object_->size, "byte"));
  const uint64_t offset = address_ - object_->base;
  if (address_ < object_->base) return fmt::format("{} before {}", counted(-offset, "byte"), whole);
  if (is_inside()) return fmt::format("{} into {}", counted(offset, "byte"), whole);
  return fmt::format("{} past the end of {}", counted(offset - object_->size, "byte"), whole);
}

void Explanation::of_free(const std::string& function) {
  const auto invalid = [&](const std::string& what, std::string help) {
    say(report::Kind::InvalidFree, fmt::format("{} of {}", function, what), std::move(help));
  };
  if (!object_) {
    return invalid(function.ends_with("HostUnregister") ? "memory that is not registered"
                                                        : "a pointer that CUDA did not allocate",
                   "release memory from malloc with free, and from new with delete");
  }
  if (!is_inside() || (address_ != object_->base && !is_freed())) {
    return invalid("a pointer " + whereabouts(), "pass the pointer that the allocation gave");
  }
  if (!entry_) return invalid(name_, "only a kernel can free what a kernel allocated");
  const Sort sort = entry_->allocation.kind;
  if (sort == Sort::Variable)
    return invalid(name_, "a variable lasts as long as the program; do not free it");
  if (is_freed()) {
    const bool was_reset = entry_->freed_by && is_reset(entry_->freed_by->function);
    return invalid(name_ + ", which is already freed",
                   was_reset ? entry_->freed_by->function +
                                   " frees everything: call it last, after any "
                                   "destructor that frees, or not at all"
                             : "free it once, and then set the pointer to nullptr");
  }
  invalid(name_, "release it with " + freeing_function(entry_->allocation));
}

void Explanation::of_transfer(const std::string& function, bool is_target) {
  // With no size, it was given a handle or a pointer to keep.
  const std::string deed = size_ == 0
                               ? function + " was given"
                               : fmt::format("{} {} {}", function, is_target ? "writes" : "reads",
                                             counted(size_, "byte"));
  const char* way = size_ == 0 ? "" : is_target ? " to" : " from";
  if (!object_) {
    return say(report::Kind::Api,
               fmt::format("{}{} {}", deed, way,
                           address_ == 0 ? "a null pointer" : "memory that CUDA does not know"),
               "check that the memory was allocated");
  }
  if (is_freed()) {
    return say(report::Kind::UseAfterFree,
               fmt::format("{}{} {}, which has been freed", deed, way, name_),
               "free it only after its last use");
  }
  const char* help =
      "sizes count bytes, and an offset added to a pointer counts elements; check both";
  if (!is_inside())
    return say(report::Kind::Api, fmt::format("{} starting {}", deed, whereabouts()), help);
  if (!entry_) {
    return say(report::Kind::Api, fmt::format("{}{} {}", deed, way, name_),
               "only kernels can reach what a kernel allocated");
  }
  const uint64_t offset = address_ - object_->base;
  say(report::Kind::Api,
      fmt::format("{}{} {}{}, which has {}: {} too many", deed, way,
                  offset == 0 ? "" : fmt::format("offset {} of ", offset), name_, object_->size,
                  size_ - (object_->size - offset)),
      help);
}

void Explanation::of_fault(bool is_write) {
  const char* deed = is_write ? "host code writes" : "host code reads";
  const char* help = "copy it with cudaMemcpy, or allocate it with cudaMallocManaged";
  if (!object_)
    return say(report::Kind::HostPointer, fmt::format("{} a device address", deed), help);
  if (!object_->host_visible) {
    finding_.notes.push_back("the address is " + whereabouts());
    return say(report::Kind::HostPointer, fmt::format("{} {}, which is device memory", deed, name_),
               help);
  }
  if (is_freed()) {
    return say(report::Kind::UseAfterFree, fmt::format("{} {}, which has been freed", deed, name_),
               "free it only after its last use");
  }
  const std::string length = is_inside() ? counted(size_, "byte") + ", starting " : "";
  say(report::Kind::OutOfBounds, fmt::format("{} {}{}", deed, length, whereabouts()),
      "check the index against the allocation's size");
}

Finding misuse_finding(ProcessScene& scene, const std::string& function,
                       const wire::Grounds& grounds, const device::HostCall* call) {
  Finding finding;
  if (call != nullptr) finding.places.push_back(scene.host_place(Role::Call, function, *call));
  if (grounds.kind == Culprit::Argument) {
    finding.severity = report::Severity::Warning;
    finding.message = fmt::format("{} is given {}", function, grounds.text);
    finding.notes = {"Hopper lets this pass; another GPU need not"};
    return finding;
  }
  finding.kind = report::Kind::UseAfterFree;
  finding.message = fmt::format(
      "a graph's copy {} {} of a local variable whose function has returned",
      grounds.kind == Culprit::Target ? "writes" : "reads", counted(grounds.size, "byte"));
  finding.notes = {
      "a graph keeps the address of the host's memory, and copies anew at each launch"};
  finding.help = "keep the host's buffer for as long as the graph is launched";
  finding.memory = {"host", "", grounds.address, grounds.size};
  return finding;
}

}  // namespace

Finding failure_finding(ProcessScene& scene, const wire::CallFailed& failure,
                        const device::HostCall* call) {
  const auto& [error, grounds] = failure;
  const std::string function =
      call != nullptr && !call->function.empty() ? call->function : "a CUDA call";
  if (error == cudaSuccess) return misuse_finding(scene, function, grounds, call);
  Finding finding{.api_function = function,
                  .api_error = is_drivers(function) ? driver_error_name(error) : error_name(error)};
  if (call != nullptr) {
    const Role role = grounds.kind == Culprit::Freed ? Role::Free : Role::Call;
    finding.places.push_back(scene.host_place(role, function, *call));
  }
  if (grounds.kind == Culprit::Argument) {
    finding.message = fmt::format("{} failed with {}{}{}", function, finding.api_error,
                                  grounds.text.empty() ? "" : ": ", grounds.text);
    finding.help = advice_for(function, error);
    return finding;
  }
  const bool frees_array =
      grounds.kind == Culprit::Freed && grounds.address / wire::kArrayHandleShift == 1;
  Explanation explanation(
      scene, finding, grounds.address - (frees_array ? wire::kArrayHandleShift : 0), grounds.size);
  if (grounds.kind == Culprit::Freed) {
    explanation.of_free(function);
  } else {
    explanation.of_transfer(function, grounds.kind == Culprit::Target);
  }
  finding.notes.push_back(
      fmt::format("the call did nothing, and failed with {}", finding.api_error));
  return finding;
}

Finding fault_finding(ProcessScene& scene, const wire::HostAccess& fault,
                      const device::HostCall* call) {
  Finding finding;
  if (call != nullptr) {
    finding.places.push_back(
        scene.host_place(fault.is_write ? Role::Write : Role::Read,
                         fault.is_write ? "write by the host" : "read by the host", *call));
  }
  Explanation(scene, finding, fault.address, fault.size).of_fault(fault.is_write);
  return finding;
}

}  // namespace wg::check
