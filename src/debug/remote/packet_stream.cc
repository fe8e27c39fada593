#include "debug/remote/packet_stream.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <numeric>

#include "debug/remote/hex.h"

namespace wg::debug {
namespace {

std::string expand_runs(std::string_view text) {
  constexpr unsigned char kCountBias = 29;
  std::string expanded;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_run = text[at] == '*' && !expanded.empty() && at + 1 < text.size() &&
                        static_cast<unsigned char>(text[at + 1]) >= kCountBias;
    if (is_run) {
      expanded.append(static_cast<unsigned char>(text[++at]) - kCountBias, expanded.back());
    } else {
      expanded += text[at];
    }
    if (expanded.size() > PacketStream::kMaxPacketBytes) throw ConnectionClosed();
  }
  return expanded;
}

}  // namespace

void PacketStream::send(std::string_view packet) {
  const char checksum = static_cast<char>(std::accumulate(packet.begin(), packet.end(), 0U));
  std::string framed = "$";
  write(framed.append(packet).append("#").append(to_hex({&checksum, 1})));
}

std::string PacketStream::receive() {
  for (;;) {
    if (std::optional<std::string> packet = take()) return std::move(*packet);
    fill(0);
  }
}

std::optional<std::string> PacketStream::try_receive() {
  do {
    if (std::optional<std::string> packet = take()) return packet;
  } while (fill(MSG_DONTWAIT));
  return std::nullopt;
}

void PacketStream::write(std::string_view bytes) {
  if (!wire::send_all(socket_.get(), std::as_bytes(std::span(bytes)))) throw ConnectionClosed();
}

bool PacketStream::fill(int flags) {
  std::array<char, 1 << 14> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), flags);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (count <= 0 || input_.size() > kMaxPacketBytes) throw ConnectionClosed();
  input_.append(buffer.data(), count);
  return true;
}

std::optional<std::string> PacketStream::take() {
  input_.erase(0, input_.find_first_of("$\x03"));
  if (input_.starts_with(kInterrupt)) {
    input_.erase(0, 1);
    return std::string(kInterrupt);
  }
  searched_ = std::min(input_.find('#', searched_), input_.size());
  if (searched_ + 3 > input_.size()) return std::nullopt;
  std::string packet = expand_runs(std::string_view(input_).substr(1, searched_ - 1));
  input_.erase(0, searched_ + 3);
  searched_ = 0;
  if (acknowledges_) write("+");
  return packet;
}

}  // namespace wg::debug
