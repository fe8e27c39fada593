#include "device/services/diagnosis.h"

#include <driver_types.h>
#include <fmt/core.h>

#include "device/reach.h"
#include "device/services/device_runtime.h"
#include "error/error.h"

namespace wg::device {
namespace {

using engine::Address;
using engine::Fault;
using engine::MemoryObject;

// Linux maps nothing below this, so an address here is an index added to a null pointer.
constexpr Address kNullReach = 0x40'0000;
constexpr Address kHostAddressesEnd = Address{1} << 47;

std::string object_text(const MemoryObject& object) {
  return fmt::format("{} ({})", object.name, bytes_text(object.size));
}

// Such as "8 bytes past the end of shared `tile` (128 bytes)".
std::string position_text(Address address, const MemoryObject& object) {
  const std::string name = object_text(object);
  if (address < object.base) {
    return fmt::format("{} before the start of {}", bytes_text(object.base - address), name);
  }
  const uint64_t offset = address - object.base;
  if (offset < object.size) return fmt::format("at offset {} of {}", offset, name);
  if (offset == object.size) return fmt::format("just past the end of {}", name);
  return fmt::format("{} past the end of {}", bytes_text(offset - object.size), name);
}

std::string access_text(const Fault::Access& access) {
  return fmt::format("{} of {}", verb_of(access.kind), bytes_text(access.size));
}

std::string access_and_position(const Fault::Access& access) {
  if (!access.nearest) return fmt::format("{} at {:#x}", access_text(access), access.address);
  return fmt::format("{}, {}", access_text(access), position_text(access.address, *access.nearest));
}

// Nothing if the pointer is one of the device's.
std::optional<Diagnosis> diagnose_foreign(std::string_view deed, Address address, Pointee pointee) {
  if (pointee == Pointee::Null) {
    return Diagnosis{
        .kind = "out-of-bounds",
        .what = fmt::format("{} through a null pointer (address {:#x})", deed, address),
        .help = "check that the pointer was set, and that its allocation succeeded"};
  }
  if (pointee == Pointee::Host) {
    return Diagnosis{
        .kind = "host-pointer",
        .what = fmt::format("{} through a host pointer (address {:#x})", deed, address),
        .help =
            "a kernel cannot reach memory from the host's malloc, new or stack; allocate "
            "with cudaMalloc and copy with cudaMemcpy, or use cudaMallocManaged. To pass a "
            "__device__ variable, ask cudaGetSymbolAddress for its address"};
  }
  if (pointee == Pointee::Nearest) return {};
  if (address >= engine::kAddressSpaceBegin && address < engine::kAddressSpaceEnd) return {};
  return Diagnosis{.kind = "out-of-bounds",
                   .what = fmt::format("{} through a wild pointer (address {:#x})", deed, address),
                   .help = "check that the pointer and the index were given values"};
}

Diagnosis diagnose_stray(std::string_view deed, Address address,
                         const std::optional<MemoryObject>& nearest, Pointee pointee) {
  if (is_lost_pointer(address)) {
    return {.kind = "out-of-bounds",
            .what = fmt::format(
                "{} through a pointer to the {} memory of the kernel that launched this one", deed,
                engine::space_of(address - kLostPointerShift) == ir::Space::Shared ? "shared"
                                                                                   : "local"),
            .help = "pass the value itself, or keep it in global memory"};
  }
  if (pointee == Pointee::Unknown) pointee = guess_pointee(address, nearest);
  if (auto foreign = diagnose_foreign(deed, address, pointee)) return *foreign;
  Diagnosis diagnosis{.kind = "out-of-bounds", .help = "check the index against the array's size"};
  const ir::Space space = engine::space_of(address);
  if (pointee != Pointee::Nearest) {
    diagnosis.what = fmt::format("{} outside {} (address {:#x})", deed,
                                 space == ir::Space::Shared      ? "the block's shared memory"
                                 : space == ir::Space::Local     ? "the thread's local memory"
                                 : space == ir::Space::Arguments ? "the kernel's arguments"
                                                                 : "every allocation",
                                 address);
    return diagnosis;
  }
  diagnosis.what = fmt::format("{}, {}", deed, position_text(address, *nearest));
  diagnosis.notes = {
      fmt::format("the address is {:#x}, and the object starts at {:#x}", address, nearest->base)};
  if (is_out_of_reach(*nearest)) {
    diagnosis.what += ", which the kernel's device has no access to";
    diagnosis.help =
        "enable peer access: call cudaDeviceEnablePeerAccess while the kernel's device is current, "
        "or cudaMemPoolSetAccess for a pool's memory. Or launch on the memory's own device, with "
        "cudaSetDevice";
  } else if (nearest->retired) {
    diagnosis.kind = nearest->contains(address) ? "use-after-free" : "out-of-bounds";
    diagnosis.what += ", which has been freed";
    diagnosis.help = "free it only after the last kernel that uses it";
  } else if (space == ir::Space::Shared && nearest->size == 0) {
    diagnosis.help =
        "give the size of `extern __shared__` memory, as in <<<blocks, threads, bytes>>>";
  } else if (nearest->contains(address)) {
    diagnosis.what += ", which runs past its end";
  }
  return diagnosis;
}

Diagnosis diagnose_out_of_bounds(const Fault::Access& access, Pointee pointee) {
  Diagnosis diagnosis =
      diagnose_stray(access_text(access), access.address, access.nearest, pointee);
  diagnosis.error = cudaErrorIllegalAddress;
  if (diagnosis.notes.empty() || access.nearest->retired || access.size == 0) return diagnosis;
  const auto offset = static_cast<int64_t>(access.address - access.nearest->base);
  if (offset % access.size == 0 && access.nearest->size % access.size == 0) {
    diagnosis.notes.push_back(fmt::format(
        "counted in items of {}, that is index {} in an array of {}", bytes_text(access.size),
        offset / access.size, access.nearest->size / access.size));
  }
  return diagnosis;
}

Diagnosis diagnose_bad_free(const Stop& stop) {
  Diagnosis diagnosis{.kind = "invalid-free",
                      .help = "a kernel may free only what malloc or new returned in a kernel",
                      .error = cudaErrorLaunchFailure};
  if (!stop.nearest ||
      (!stop.nearest->contains(stop.address) && stop.nearest->base != stop.address)) {
    diagnosis.what = fmt::format("free of {:#x}, which is in no allocation", stop.address);
  } else if (stop.address != stop.nearest->base) {
    diagnosis.what = "free of a pointer " + position_text(stop.address, *stop.nearest);
  } else if (stop.nearest->retired) {
    diagnosis.what = fmt::format("free of {}, which has been freed", object_text(*stop.nearest));
    diagnosis.help = "free each allocation once, in one thread";
  } else {
    diagnosis.what = fmt::format("free of {} in a kernel", object_text(*stop.nearest));
    diagnosis.error = cudaErrorIllegalAddress;
  }
  return diagnosis;
}

Diagnosis diagnose_handle(const Fault::Access& access) {
  const std::optional<MemoryObject>& object = access.nearest;
  if (object && object->retired && object->base == access.address) {
    return {.kind = "use-after-free",
            .what = fmt::format("use of {}, which has been destroyed", object->name),
            .help = "destroy it only after the last launch of a kernel that uses it",
            .error = cudaErrorIllegalAddress};
  }
  return {.kind = "api",
          .what = "use of a bad texture or surface object",
          .help =
              "pass what cudaCreateTextureObject or cudaCreateSurfaceObject gave, and read it "
              "with the functions for its kind and shape",
          .error = cudaErrorIllegalAddress};
}

Diagnosis diagnose_kind(const Fault& fault, Pointee pointee) {
  switch (fault.kind) {
    case Fault::Kind::OutOfBounds:
      return diagnose_out_of_bounds(fault.access.value(), pointee);
    case Fault::Kind::Misaligned:
      return {.kind = "misaligned",
              .what = access_and_position(fault.access.value()),
              .notes = {fmt::format(
                  "the address, {:#x}, is no multiple of {}", fault.access->address,
                  fault.access->alignment != 0 ? fault.access->alignment : fault.access->size)},
              .help = "cast a pointer to a wider type only where it is aligned for that type",
              .error = cudaErrorMisalignedAddress};
    case Fault::Kind::ReadOnly:
      return {.kind = "read-only",
              .what = access_and_position(fault.access.value()) + ", which is read-only",
              .help = "a kernel may not change constant memory or its __grid_constant__ arguments",
              .error = cudaErrorIllegalAddress};
    case Fault::Kind::WrongSpace:
      return {.kind = "address-space",
              .what = (fault.access ? access_and_position(*fault.access) : "an access") +
                      ", in a kind of memory that this instruction cannot reach",
              .help =
                  "a pointer to shared memory holds only in its own block, and one to a local only "
                  "in its own thread; atomics cannot work on locals",
              .error = cudaErrorInvalidAddressSpace};
    case Fault::Kind::StackOverflow:
      return {.kind = "stack-overflow",
              .what = "the thread's calls need more stack than it has",
              .help = "check that the recursion ends, and keep large arrays out of local memory",
              .error = cudaErrorIllegalAddress};
    case Fault::Kind::BadJump:
      return {.kind = "bad-jump",
              .what = "a call or jump leads to no device code",
              .help =
                  "take a function's address in device code; an object with virtual "
                  "functions must be constructed there too",
              .error = cudaErrorIllegalAddress};
    case Fault::Kind::Trap:
      return {.kind = "trap",
              .what = "the kernel ran a trap",
              .help =
                  "besides __trap(), libraries trap when they are misused: grid.sync() does so in "
                  "a kernel that cudaLaunchCooperativeKernel did not launch",
              .error = cudaErrorLaunchFailure};
    case Fault::Kind::Deadlock:
      return {.kind = "hang",
              .what = "no thread of the block can go on",
              .help = "every thread that a barrier or a warp-wide call names must reach it",
              .error = cudaErrorLaunchTimeout};
    case Fault::Kind::AbsentLanes:
      return {.kind = "barrier",
              .what = "a warp-wide instruction names lanes that never reach it",
              .help = "its mask must name just the lanes that make the call",
              .error = cudaErrorIllegalInstruction};
    case Fault::Kind::BadCopy:
      return {
          .kind = "api",
          .what = "a bulk copy cannot be made",
          .help = "check the copy's operands, and the arguments that its tensor map was made with",
          .error = cudaErrorIllegalInstruction};
    case Fault::Kind::AbsentBlock:
      return {
          .kind = "out-of-bounds",
          .what = "an address names a block that the cluster does not have",
          .help = "check the rank against the cluster's size, and launch the kernel in clusters",
          .error = cudaErrorLaunchFailure};
    case Fault::Kind::BadImage:
      return diagnose_handle(fault.access.value());
    case Fault::Kind::OutsideImage:
      return {.kind = "out-of-bounds",
              .what = access_text(fault.access.value()) + " out of bounds",
              .help = "check the coordinates; a surface's x counts bytes, and a texture's texels",
              .error = cudaErrorIllegalAddress};
    case Fault::Kind::Unsupported:
      return {.kind = "unsupported",
              .what = "the kernel needs something that the software GPU does not have",
              .help = "this is a limit of Warpglass; kernels that do not reach it still run",
              .error = cudaErrorNotSupported};
    case Fault::Kind::Stopped:
      break;
  }
  broken_invariant("a stopped thread is diagnosed by its Stop", __FILE_NAME__, __LINE__);
}

}  // namespace

Pointee guess_pointee(Address address, const std::optional<MemoryObject>& nearest) {
  if (nearest && nearest->distance_to(address) <= engine::kToleratedDistance) {
    return Pointee::Nearest;
  }
  if (address >= engine::kAddressSpaceBegin && address < engine::kAddressSpaceEnd) {
    const bool shares_space =
        nearest && engine::space_of(nearest->base) == engine::space_of(address);
    return shares_space ? Pointee::Nearest : Pointee::Unknown;
  }
  if (address < kNullReach || -address < kNullReach) return Pointee::Null;
  return address < kHostAddressesEnd ? Pointee::Host : Pointee::Unknown;
}

std::string bytes_text(uint64_t count) {
  return fmt::format("{} byte{}", count, count == 1 ? "" : "s");
}

const char* verb_of(engine::AccessKind kind) {
  if (kind == engine::AccessKind::Atomic) return "atomic update";
  return kind == engine::AccessKind::Read ? "read" : "write";
}

report::Finding to_finding(Diagnosis diagnosis) {
  using enum report::Kind;
  constexpr std::pair<std::string_view, report::Kind> kKinds[] = {{"misaligned", Misaligned},
                                                                  {"use-after-free", UseAfterFree},
                                                                  {"invalid-free", InvalidFree},
                                                                  {"host-pointer", HostPointer},
                                                                  {"barrier", Barrier},
                                                                  {"hang", Hang},
                                                                  {"api", Api},
                                                                  {"assert", Assert},
                                                                  {"trap", Assert}};
  report::Finding finding{.kind = OutOfBounds,
                          .message = std::move(diagnosis.what),
                          .notes = std::move(diagnosis.notes),
                          .help = std::move(diagnosis.help)};
  for (const auto& [name, kind] : kKinds) {
    if (name == diagnosis.kind) finding.kind = kind;
  }
  return finding;
}

Diagnosis diagnose(const Fault& fault, Pointee pointee) {
  Diagnosis diagnosis = diagnose_kind(fault, pointee);
  if (!fault.detail.empty()) diagnosis.what += ": " + fault.detail;
  return diagnosis;
}

Diagnosis diagnose(const Stop& stop) {
  if (stop.kind == Stop::Kind::BadFree) return diagnose_bad_free(stop);
  if (stop.kind == Stop::Kind::BadCondition) {
    return {.kind = "api",
            .what = fmt::format("cudaGraphSetConditional was given {:#x}, which is no live handle",
                                stop.address),
            .help =
                "pass what cudaGraphConditionalHandleCreate gave, and keep its graph or executable "
                "graph",
            .error = cudaErrorIllegalAddress};
  }
  if (stop.kind == Stop::Kind::Assertion) {
    return {.kind = "assert",
            .what = fmt::format("assertion `{}` failed", stop.text),
            .error = cudaErrorAssert};
  }
  Diagnosis diagnosis =
      diagnose_stray("read of " + stop.text, stop.address, stop.nearest, Pointee::Unknown);
  diagnosis.help =
      "each conversion needs an argument of its type, and each string must be in device memory "
      "and end in a zero";
  diagnosis.error = cudaErrorIllegalAddress;
  return diagnosis;
}

}  // namespace wg::device
