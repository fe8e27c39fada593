#include "tests/fuzz/targets/scripted_client.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <typeinfo>

#include "debug/remote/hex.h"
#include "ir/module.h"
#include "tests/fuzz/targets.h"
#include "wire/graph_work.h"
#include "wire/shaders.h"

namespace wg::fuzz {
namespace {

template <class Type>
std::string unqualified_name() {
  const std::string name = ir::demangle(std::string("_ZTS") + typeid(Type).name());
  return name.substr(name.rfind(':') + 1);
}

class RequestReader {
 public:
  RequestReader(std::string_view line, const ScriptedClient::Results& results)
      : rest_(line), results_(results) {}

  std::string_view word() { return debug::take_field(rest_, ' '); }

  [[nodiscard]] uint64_t number(std::string_view text) const {
    if (!text.starts_with('$')) return std::strtoull(std::string(text).c_str(), nullptr, 0);
    const size_t age = std::min(text.find_first_not_of('$'), text.size());
    text.remove_prefix(age);
    const auto found = results_.find(debug::take_field(text, '+'));
    const bool is_known = found != results_.end() && age <= found->second.size();
    return (is_known ? found->second.end()[-age] : 0) + number(text);
  }

  [[nodiscard]] wire::Bytes bytes(std::string_view text) const {
    if (text.starts_with('@')) {
      const auto file = std::as_bytes(std::span(shared_file(text.substr(1))));
      return {file.begin(), file.end()};
    }
    wire::Bytes all;
    while (!text.empty()) {
      const std::string_view one = debug::take_field(text, ',');
      wire::encode(number(one), all);
      if (!one.starts_with('$')) all.resize(all.size() - 4);
    }
    return all;
  }

  // A name that is not known picks some kind, so kinds that no seed has are reached too.
  template <class Variant>
  wire::Bytes alternative() {
    return []<size_t... kAll>(RequestReader & self, std::index_sequence<kAll...>) {
      static const std::array names{
          unqualified_name<std::variant_alternative_t<kAll, Variant>>()...};
      constexpr std::array kReaders{
          &RequestReader::body<std::variant_alternative_t<kAll, Variant>>...};
      const std::string_view word = self.word();
      size_t kind = std::ranges::find(names, word) - names.begin();
      if (kind == names.size()) kind = std::accumulate(word.begin(), word.end(), 0U) % names.size();
      self.name = names[kind];
      wire::Bytes out{static_cast<std::byte>(kind)};
      (self.*kReaders[kind])(out);
      return out;
    }
    (*this, std::make_index_sequence<std::variant_size_v<Variant>>());
  }

  std::string_view name;  // Of the innermost request.

 private:
  static constexpr uint64_t kLongestList = 8;

  template <class Request>
  void body(wire::Bytes& out) {
    Request request{};
    read(request);
    // A client may rightly have gigabytes filled through these, and the fuzzer has no room.
    if constexpr (std::is_same_v<Request, wire::RegisterHost> ||
                  std::is_same_v<Request, wire::Adopt>) {
      if (request.size < uint64_t{1} << 40) request.size %= 1 << 24;
    }
    wire::encode(request, out);
  }

  void read(wire::ShaderRequest& request) { request.body = alternative<wire::ShaderMessage>(); }

  void read(wire::GraphStep& step) {
    read(step.after);
    read(step.call);
    read(step.device);
    step.work = alternative<wire::GraphWork>();
  }

  void read(wire::Bytes& value) { value = bytes(word()); }

  // With no slash, a path stays in the working folder.
  void read(std::string& text) {
    text = word();
    std::ranges::replace(text, '/', '_');
  }

  template <class Value>
  void read(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      const std::string_view text = word();
      if (!text.empty() && text != "-") value = static_cast<Value>(number(text));
    } else if constexpr (wire::Sequence<Value>) {
      const std::string_view text = word();
      if constexpr (std::is_scalar_v<typename Value::value_type>) {
        if (text.starts_with('@')) {
          const wire::Bytes file = bytes(text);
          value.resize(file.size() / sizeof value[0]);
          const auto into = std::as_writable_bytes(std::span(value));
          return (void)std::copy_n(file.begin(), into.size(), into.begin());
        }
      }
      value.resize(std::min(number(text), kLongestList));
      for (auto& element : value) read(element);
    } else {
      wire::for_each_member(value, [this](auto& member) { this->read(member); });
    }
  }

  std::string_view rest_;
  const ScriptedClient::Results& results_;
};

}  // namespace

ScriptedClient::ScriptedClient(wire::Descriptor socket)
    : socket_(std::move(socket)), descriptors_(wire::receive_descriptors(socket_.get()).value()) {}

bool ScriptedClient::send(std::string_view line) {
  RequestReader reader(line, results_);
  if (line.starts_with("device ") || line.starts_with("call ")) {
    uint64_t& setting = reader.word() == "call" ? call_ : device_;
    setting = reader.number(reader.word());
    return true;
  }
  const bool is_raw = line.starts_with("raw ");
  const wire::Bytes body =
      is_raw ? reader.bytes(line.substr(4)) : reader.alternative<wire::Request>();
  has_greeted_ |= reader.name == "Hello";
  return send_body(body, reader.name) && (!has_greeted_ || settle());
}

void ScriptedClient::wait_for_kernels() {
  while (has_greeted_ && results_["Settle"].back() == 0 && patience_-- > 0 && settle()) usleep(100);
}

bool ScriptedClient::send_body(const wire::Bytes& body, std::string_view name) {
  names_.emplace_back(name);
  const auto write_body = [&](wire::Bytes& out) {
    out.insert(out.end(), body.begin(), body.end());
  };
  return wire::send_all(socket_.get(),
                        wire::make_frame(names_.size() - 1, write_body, call_, device_));
}

// The device answers this request at once, and after any other that it could.
bool ScriptedClient::settle() {
  wire::Bytes body;
  wire::encode_alternative<wire::Request>(wire::Settle{}, body);
  if (!send_body(body, "Settle")) return false;
  for (wire::Ticket ticket = wire::kNoTicket; ticket != names_.size() - 1;) {
    const std::optional<wire::Frame> frame = reader_.next();
    if (!frame && !reader_.fill(socket_.get())) return false;
    if (!frame) continue;
    const std::string& name = names_.at(ticket = frame->ticket);
    wire::Bytes padded(frame->body.begin(), frame->body.end());
    padded.resize(padded.size() + 16);
    wire::Decoder reply(padded);
    if (reply.read<wire::Outcome>().error != 0 && name != "Settle") continue;
    // A shader's reply comes after its length.
    if (name == "LoadShader" || name == "AllocateResource") (void)reply.read<uint64_t>();
    results_[name].push_back(reply.read<uint64_t>());
  }
  return true;
}

}  // namespace wg::fuzz
