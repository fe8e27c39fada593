#include "ui/gdb/mi.h"

#include <fmt/core.h>

#include <charconv>

#include "ui/refusal.h"

namespace wg::ui {
namespace {

constexpr size_t kLongestRecord = 32 << 20;
constexpr size_t kMostText = 256 << 10;
constexpr int kDeepest = 64;
constexpr int kMostRepeats = 3;
constexpr std::chrono::milliseconds kLongCommand{500};
constexpr std::chrono::seconds kTimeToReportEnd{5};

struct NotMi {};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[nodiscard]] std::string name() {
    const size_t end = std::min(rest_.find_first_of("=,\"{[]}"), rest_.size());
    return std::string(cut(end));
  }

  [[nodiscard]] std::string string() {
    if (!take('"')) throw NotMi();
    std::string text;
    for (;;) {
      size_t plain = 0;
      for (const char* each = rest_.data(); plain < rest_.size(); ++plain, ++each) {
        if (*each == '"' || *each == '\\') break;
      }
      text += cut(plain);
      if (take('"')) return text;
      if (!take('\\') || rest_.empty()) throw NotMi();
      text += escaped();
    }
  }

  // Adds `name=value` to a tuple, or its value to a list.
  void add_to(Json& whole, int depth) {
    const std::string key = name();
    if (!key.empty() && !take('=')) throw NotMi();
    Json member = value(depth);
    if (whole.is_array()) return whole.push_back(std::move(member));
    whole[key] = std::move(member);
  }

 private:
  std::string_view cut(size_t count) {
    const std::string_view start = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return start;
  }

  char escaped() {
    constexpr std::string_view kLetters = "abtnvfr";  // From '\a' on.
    int code = 0;
    const std::string_view most = rest_.substr(0, 3);
    const size_t digits = std::from_chars(most.begin(), most.end(), code, 8).ptr - most.begin();
    const char letter = cut(std::max<size_t>(digits, 1))[0];
    if (digits != 0) return static_cast<char>(code);
    if (const size_t at = kLetters.find(letter); at != kLetters.npos) return '\a' + at;
    return letter == 'e' ? '\033' : letter;
  }

  Json value(int depth) {
    const bool is_tuple = take('{');
    if (!is_tuple && !take('[')) return string();
    if (depth > kDeepest) throw NotMi();
    Json whole = is_tuple ? Json::object() : Json::array();
    for (bool is_first = true; !take(is_tuple ? '}' : ']'); is_first = false) {
      if (!is_first && !take(',')) throw NotMi();
      add_to(whole, depth + 1);
    }
    return whole;
  }

  std::string_view rest_;
};

void append_keeping_end(std::string& text, std::string_view more) {
  text += more;
  if (text.size() > 2 * kMostText) text.erase(0, text.size() - kMostText);
}

}  // namespace

MiRecord parse_mi(std::string_view line) {
  MiRecord record;
  Parser parser({std::from_chars(line.begin(), line.end(), record.token).ptr, line.end()});
  try {
    for (const char sign : std::string_view("~@&")) {
      if (parser.take(sign)) return {0, sign, parser.string()};
    }
    for (const char sign : std::string_view("^*+=")) {
      if (!parser.take(sign)) continue;
      record.sign = sign;
      record.text = parser.name();
      while (parser.take(',')) parser.add_to(record.results, 0);
      return record;
    }
  } catch (const NotMi&) {
    // Somebody may be waiting for this one.
    if (record.sign == '^')
      return {record.token, '^', "error", {{"msg", "gdb's reply is damaged."}}};
  }
  return {0, 0, std::string(line) + '\n'};
}

std::string mi_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char each : text) {
    if (each == '\0') throw InputError("gdb cannot take a null character.");
    if (each == '"' || each == '\\') quoted += '\\';
    quoted += each < ' ' ? fmt::format("\\{:03o}", each) : std::string(1, static_cast<char>(each));
  }
  return quoted + '"';
}

void MiLink::hear(std::string_view bytes) {
  for (size_t end; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    unfinished_ += bytes.substr(0, end);
    if (!unfinished_.starts_with("(gdb)")) take(parse_mi(unfinished_));
    unfinished_.clear();
  }
  if (unfinished_.size() < kLongestRecord) unfinished_ += bytes;
}

void MiLink::take(MiRecord record) {
  std::unique_lock lock(mutex_);
  const bool resumes = record.text == "running" && (record.sign == '^' || record.sign == '*');
  if (resumes && !is_running_) {
    is_running_ = true;
    printed_.clear();
    lock.unlock();
    ends_.on_resume();
    lock.lock();
  }
  if (record.sign == '^' && record.token == token_ && is_asking_) {
    if (record.text == "error") reply_.error = record.results.value("msg", "");
    reply_.results = std::move(record.results);
    is_asking_ = false;
  } else if (record.sign == '^' && record.token == token_ && record.text == "error") {
    // The command was given up after it had resumed the program.
    const std::string text = record.results.value("msg", "") + '\n';
    if (is_running_ && !stop_) stop_ = {Json::object(), printed_ + text};
  } else if (record.sign == '=' && record.text == "thread-group-exited") {
    has_lost_program_ = is_running_ || stops_ == 0;
  } else if (record.sign == '=' && record.text == "thread-group-started") {
    has_lost_program_ = false;
  } else if (record.sign == '*' && resumes) {
    has_lost_program_ = false;
    stop_.reset();
  } else if (record.sign == '*' && record.text == "stopped") {
    is_running_ = true;
    stop_ = {std::move(record.results), printed_};
    ++stops_;
  } else if (record.sign == 0 || std::string_view("~@&").find(record.sign) != std::string::npos) {
    append_keeping_end(is_asking_ && !is_running_ ? reply_.text : printed_, record.text);
    if (!is_asking_ || is_running_) ends_.print(record.text);
    return;
  }
  changed_.notify_all();
}

void MiLink::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

MiLink::Reply MiLink::ask(const std::string& command) {
  std::unique_lock lock(mutex_);
  const std::string line = fmt::format("{}{}\n", ++token_, command);
  reply_ = {};
  is_asking_ = true;
  asked_at_ = std::chrono::steady_clock::now();
  if (!is_closed_) {
    lock.unlock();
    ends_.send(line);
    lock.lock();
  }
  changed_.wait(lock, [&] { return is_closed_ || !is_asking_; });
  if (std::exchange(is_asking_, false)) throw Refusal(Refusal::Conflict, "gdb has ended.");
  return std::move(reply_);
}

MiLink::Reply MiLink::insist(const std::string& command) {
  Reply reply = ask(command);
  for (int left = kMostRepeats; left > 0 && reply.error == "Quit"; --left) reply = ask(command);
  return reply;
}

bool MiLink::is_busy() const {
  const std::lock_guard lock(mutex_);
  return is_running_ ? !stop_
                     : is_asking_ && std::chrono::steady_clock::now() - asked_at_ > kLongCommand;
}

bool MiLink::is_running() const {
  const std::lock_guard lock(mutex_);
  return is_running_;
}

bool MiLink::await_rest(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, time, [&, before = stops_] {
    return is_closed_ || stop_ || stops_ != before || !(is_running_ || is_asking_);
  });
}

bool MiLink::await_stop() {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return is_closed_ || stop_; };
  while (!has_news()) {
    changed_.wait(lock, [&] { return has_news() || has_lost_program_; });
    // gdb reports no stop for a program that dies as it starts.
    changed_.wait_for(lock, kTimeToReportEnd, has_news);
    if (std::exchange(has_lost_program_, false) && !has_news())
      stop_ = {{{"reason", "exited-signalled"}}, printed_};
  }
  return stop_.has_value();
}

std::optional<MiLink::Stop> MiLink::take_stop() {
  const std::lock_guard lock(mutex_);
  if (stop_) is_running_ = false;
  return std::exchange(stop_, std::nullopt);
}

}  // namespace wg::ui
