#include "debug/device_packets.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "debug/remote/hex.h"

namespace wg::debug {
namespace {

constexpr std::string_view kError = "E01";
constexpr std::string_view kThreadListQuery = "qXfer:threads:read::";
constexpr std::string_view kThreadNoteQuery = "qThreadExtraInfo,";
constexpr uint64_t kMaxTransferBytes = 1 << 16;
constexpr std::string_view kNoCalls =
    "device code cannot be called, jumped in or returned from by gdb: only its variables can be "
    "changed.";

std::vector<std::string> conditions_in(std::string_view options) {
  std::vector<std::string> conditions;
  while (options.starts_with('X')) {
    options.remove_prefix(1);
    const uint64_t digits = 2 * parse_hex(take_field(options, ','));
    if (digits > options.size()) throw MalformedPacket();
    conditions.push_back(from_hex(options.substr(0, digits)));
    options.remove_prefix(digits);
  }
  return conditions;
}

Address pc_in(std::string_view registers) {
  constexpr size_t kDigits = 2 * sizeof(Address);
  constexpr size_t kRip = 16;
  if (registers.size() < (kRip + 1) * kDigits) throw MalformedPacket();
  return __builtin_bswap64(parse_hex(registers.substr(kRip * kDigits, kDigits)));
}

}  // namespace

std::optional<std::string> DevicePackets::answer(std::string_view packet) {
  if (packet.empty()) return std::nullopt;
  const std::string_view rest = packet.substr(1);
  switch (packet[0]) {
    case 'm':
      return read_memory(rest);
    case 'M':
    case 'X':
      return write_memory(rest, packet[0] == 'X');
    case 'Z':
    case 'z':
      return change_breakpoint(packet);
    case 'g':
      return selected_.is_virtual() ? std::optional(read_registers()) : std::nullopt;
    case 'G':
      if (!selected_.is_virtual() && !is_code(pc_in(rest))) return std::nullopt;
      return refuse(kNoCalls);
    case 'H': {
      const ThreadName thread = ThreadName::parse(rest.substr(rest.empty() ? 0 : 1));
      if (rest.starts_with('g')) selected_ = thread;
      return thread.is_virtual() ? std::optional("OK") : std::nullopt;
    }
    case 'T': {
      const ThreadName thread = ThreadName::parse(rest);
      if (!thread.is_virtual()) return std::nullopt;
      return std::string(thread == DeviceControl::Access(device_).thread() ? "OK" : kError);
    }
    default:
      break;
  }
  if (packet.starts_with("vCont;")) return prepare_to_resume();
  if (packet.starts_with(kThreadListQuery)) {
    return read_thread_list(packet.substr(kThreadListQuery.size()));
  }
  if (packet == "qfThreadInfo" || packet == "qsThreadInfo") return more_threads(packet);
  if (packet.starts_with(kThreadNoteQuery) &&
      ThreadName::parse(packet.substr(kThreadNoteQuery.size())).is_virtual()) {
    return to_hex("CUDA");
  }
  // gdbserver would search the host's memory. Told that it cannot, gdb's `find` reads for itself.
  if (packet.starts_with("qSearch:memory:")) return "";
  if (selected_.is_virtual() && packet.starts_with("qXfer:siginfo:")) return std::string(kError);
  return std::nullopt;
}

void DevicePackets::note_stop(std::string_view reply) {
  selected_ = thread_in(reply, "thread").value_or(ThreadName{});
}

std::optional<std::string> DevicePackets::read_memory(std::string_view request) {
  const Address address = parse_hex(take_field(request, ','));
  const DeviceControl::Access access(device_);
  if (!access.memory().owns(address)) return std::nullopt;
  const std::optional<ThreadPicture> picture = access.picture();
  std::string bytes(std::min(parse_hex(request), kMaxTransferBytes), '\0');
  // A reply may be short, as it is when the request runs past the end of an object.
  for (; !bytes.empty(); bytes.resize(bytes.size() / 2)) {
    const std::span<std::byte> into = std::as_writable_bytes(std::span(bytes));
    if (picture ? picture->read(address, into) : access.memory().read(address, into, nullptr)) {
      return to_hex(bytes);
    }
  }
  const std::string why = access.memory().why_not_at_hand(address, false);
  return why.empty() ? std::string(kError) : refuse(why);
}

std::optional<std::string> DevicePackets::write_memory(std::string_view request, bool is_binary) {
  const Address address = parse_hex(take_field(request, ','));
  take_field(request, ':');
  const DeviceControl::Access access(device_);
  if (!access.memory().owns(address)) return std::nullopt;
  const std::string bytes = is_binary ? from_binary(request) : from_hex(request);
  const std::span<const std::byte> from = std::as_bytes(std::span(bytes));
  if (from.empty()) return "OK";
  if (access.picture() ? access.launch()->driver.write(address, from)
                       : access.memory().write(address, from)) {
    access.memory().written().count_write();
    const auto object = access.memory().object_at(address);
    const auto marks = object ? access.memory().marks_of(object->base) : nullptr;
    if (marks) marks->clear(address - object->base, from.size());
    return "OK";
  }
  if (access.picture() && access.launch()->driver.is_read_only()) {
    return refuse(
        "the past cannot be changed once the kernel has ended or faulted, nor with --check.");
  }
  if (const std::string why = access.memory().why_not_at_hand(address, true); !why.empty()) {
    return refuse(why);
  }
  return is_stack(address) ? refuse(kNoCalls) : std::string(kError);
}

std::optional<std::string> DevicePackets::change_breakpoint(std::string_view packet) {
  const std::string_view type = take_field(packet, ',');
  const Address address = parse_hex(take_field(packet, ','));
  const uint64_t size = parse_hex(take_field(packet, ';'));
  const DeviceControl::Access access(device_);
  if (!access.memory().owns(address)) {
    if (type == "z0") host_conditions_.erase(address);
    if (type == "Z0") host_conditions_[address] = conditions_in(packet);
    return std::nullopt;
  }
  // After a fork, gdb takes the parent's breakpoints out of the child.
  const bool is_other_process =
      selected_.process > 0 && selected_.process != device_.debugged_process();
  if (is_other_process && type.starts_with('z')) return "OK";
  if (!type.ends_with('0') && !type.ends_with('1'))
    return change_watchpoint(type, address, size, access);
  if (type.starts_with('z')) {
    access.breakpoints().inserted.erase(address);
  } else if (!is_code(address)) {
    return std::string(kError);
  } else {
    access.breakpoints().inserted[address] = conditions_in(packet);
  }
  return "OK";
}

std::optional<std::string> DevicePackets::change_watchpoint(std::string_view type, Address address,
                                                            uint64_t size,
                                                            const DeviceControl::Access& access) {
  if (type.size() != 2 || type[1] < '2' || type[1] > '4') throw MalformedPacket();
  Watchpoint point{static_cast<Watchpoint::Kind>(type[1] - '0'), address, size};
  std::vector<Watchpoint>& watched = access.breakpoints().watched;
  // The host's own accesses are for gdbserver to catch, with a debug register if it has one left.
  const auto ask_host = [&] {
    return host_.ask(fmt::format("{},{:x},{:x}", type, address, size)) == "OK";
  };
  if (type[0] == 'z') {
    const auto found = std::ranges::find_if(watched, [&](const Watchpoint& each) {
      return each.kind == point.kind && each.address == address && each.size == size;
    });
    if (found == watched.end()) return "OK";
    if (found->is_on_host_too) ask_host();
    watched.erase(found);
    return "OK";
  }
  if (const std::optional<ThreadPicture> picture = access.picture()) {
    point.owner = *access.launch()->driver.shown();
    point.image = access.launch()->driver.image().id();
    point.in_register = picture->register_at(address);
  }
  point.argument = access.memory().last_argument(address);
  point.is_on_host_too = access.memory().is_host_visible(address) && ask_host();
  watched.push_back(point);
  return "OK";
}

std::optional<std::string> DevicePackets::prepare_to_resume() {
  const DeviceControl::Access access(device_);
  // gdbserver would find a device variable's empty shadow. Inserted again without its conditions,
  // the breakpoint is left for gdb to decide.
  for (const auto& [address, conditions] : std::exchange(host_conditions_, {})) {
    for (const std::string& condition : conditions) {
      const std::vector<Address> read = addresses_in(condition);
      if (std::any_of(read.begin(), read.end(),
                      [&](Address at) { return access.memory().owns(at); })) {
        static_cast<void>(host_.ask(fmt::format("Z0,{:x},1", address)));
      }
    }
  }
  return std::nullopt;
}

std::string DevicePackets::read_registers() {
  // gdb expects the same length for every thread, and that depends on the processor.
  if (register_bytes_ == 0) register_bytes_ = host_.ask("g").size() / 2;
  const DeviceControl::Access access(device_);
  const std::optional<ThreadPicture> picture = access.picture();
  return picture ? to_hex(picture->registers(register_bytes_)) : std::string(kError);
}

std::string DevicePackets::read_thread_list(std::string_view range) {
  const uint64_t offset = parse_hex(take_field(range, ','));
  if (offset == 0) {
    thread_list_.clear();
    for (std::string part = "m"; part.starts_with('m');) {
      part = host_.ask(fmt::format("{}{:x},1000", kThreadListQuery, thread_list_.size()));
      if (!part.starts_with('m') && !part.starts_with('l')) return part;
      thread_list_ += from_binary(std::string_view(part).substr(1));
    }
    const size_t end = thread_list_.rfind("</threads>");
    const std::optional<ThreadName> thread = DeviceControl::Access(device_).thread();
    if (thread && end != std::string::npos) {
      thread_list_.insert(end, fmt::format("<thread id=\"{}\" name=\"CUDA\"/>\n", thread->text()));
    }
  }
  if (offset >= thread_list_.size()) return "l";
  // Escapes may double the length.
  const std::string part = thread_list_.substr(offset, parse_hex(range) / 2 + 1);
  return (offset + part.size() < thread_list_.size() ? "m" : "l") + to_binary(part);
}

// For a gdb that was built without XML.
std::string DevicePackets::more_threads(std::string_view packet) {
  if (packet == "qfThreadInfo") virtual_is_listed_ = false;
  if (virtual_is_listed_) return "l";
  std::string reply = host_.ask(packet);
  const std::optional<ThreadName> thread = DeviceControl::Access(device_).thread();
  virtual_is_listed_ = reply == "l" && thread;
  return virtual_is_listed_ ? "m" + thread->text() : reply;
}

std::string DevicePackets::refuse(std::string_view why) {
  tell_user_(why);
  return std::string(kError);
}

}  // namespace wg::debug
