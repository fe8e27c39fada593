#include "remote/link.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>

namespace wg::remote {
namespace {

constexpr uint32_t kMostCount = 1U << 24;  // Of fields, and of a field's bytes.
constexpr int kBeatsInPatience = 5;
constexpr const char* kGarbled = "what came over it made no sense";
constexpr const char* kEnded = "ssh has ended";

void append_count(std::string& bytes, size_t count) {
  const auto narrow = static_cast<uint32_t>(count);
  bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

}  // namespace

const std::string& Message::text(size_t index) const {
  if (index >= fields.size()) throw LinkLost(kGarbled);
  return fields[index];
}

int Message::number(size_t index) const {
  const std::string& digits = text(index);
  int value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

Link::Link(int input, int output, bool is_far) : input_(input), output_(output), is_far_(is_far) {
  if (!is_far) fcntl(output, F_SETFL, O_NONBLOCK);
}

Link::~Link() {
  {
    const std::lock_guard lock(beat_mutex_);
    is_ending_ = true;
  }
  ending_.notify_all();
  if (beater_.joinable()) beater_.join();
}

void Link::start_beating(int seconds_of_patience) {
  patience_ = seconds_of_patience;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  beater_ = std::thread([this] { beat(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Link::beat() {
  const std::chrono::milliseconds interval(patience_ * 1000 / kBeatsInPatience);
  std::unique_lock lock(beat_mutex_);
  try {
    while (!ending_.wait_for(lock, interval, [this] { return is_ending_; })) send(Kind::Beat);
  } catch (const LinkLost&) {
    return;  // The receiver finds out too.
  }
}

void Link::send(Kind kind, const Words& fields) {
  std::string bytes(1, static_cast<char>(kind));
  append_count(bytes, fields.size());
  for (const std::string& each : fields) {
    append_count(bytes, each.size());
    bytes += each;
  }
  const std::lock_guard lock(sending_);
  if (write_all(output_, bytes, is_far_ ? -1 : patience_)) return;
  throw LinkLost(errno == ETIMEDOUT ? fmt::format("it took nothing for {} seconds", patience_)
                                    : kEnded);
}

Message Link::receive() {
  Message message;
  while (message.kind == Kind::Beat) {
    message = {static_cast<Kind>(read_bytes(1)[0])};
    for (uint32_t left = read_count(); left != 0; --left) {
      message.fields.push_back(read_bytes(read_count()));
    }
  }
  return message;
}

uint32_t Link::read_count() {
  uint32_t count = 0;
  std::memcpy(&count, read_bytes(sizeof count).data(), sizeof count);
  if (count > kMostCount) throw LinkLost(kGarbled);
  return count;
}

std::string Link::read_bytes(size_t count) {
  std::string bytes(count, '\0');
  // Counting waits, and not reading a clock, leaves out the time for which we were stopped.
  int silent_seconds = 0;
  for (size_t have = 0; have < count;) {
    pollfd source{input_, POLLIN};
    if (poll(&source, 1, 1000) <= 0) {
      if (is_silence_expected_ || ++silent_seconds < patience_) continue;
      throw LinkLost(fmt::format("nothing came over it for {} seconds", patience_));
    }
    silent_seconds = 0;
    const ssize_t got = read(input_, bytes.data() + have, count - have);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) throw LinkLost(kEnded);
    have += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

}  // namespace wg::remote
