#include "remote/mirror.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "error/error.h"
#include "remote/endpoint.h"
#include "remote/libraries.h"

namespace wg::remote {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEmptyFolders = 256;
constexpr uint64_t kQuietBytes = uint64_t{64} << 20;

bool is_within(std::string_view path, std::string_view folder) {
  return folder == "/" ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

template <class Folders = std::initializer_list<std::string_view>>
bool is_within_any(std::string_view path, const Folders& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

// Such a file is copied only if the far side has none of its own.
bool is_systems(std::string_view path) {
  return is_within_any(path, {"/bin", "/sbin", "/lib", "/lib64", "/etc", "/usr/bin", "/usr/sbin",
                              "/usr/lib", "/usr/lib64", "/usr/share"});
}

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

Message receive_kind(Link& link, Kind kind) {
  Message message = link.receive();
  if (message.kind == Kind::Failure) throw InputError(message.text(0));
  if (message.kind != kind) throw LinkLost("the far side answered out of turn");
  return message;
}

}  // namespace

Mirror::Mirror(Link& link, std::string login, int seconds_of_patience, TellUser tell_user)
    : link_(link),
      login_(std::move(login)),
      tell_user_(std::move(tell_user)),
      home_(fs::current_path()),
      wanted_{home_},
      returnable_{home_} {
  const size_t name = std::hash<std::string>()(own_login() + home_);
  link_.send(Kind::Open, {fmt::format("{:016x}", name), std::to_string(seconds_of_patience)});
  const Message opened = receive_kind(link_, Kind::Opened);
  build_folder_ = opened.text(0);
  root_ = opened.text(1);
  for (size_t at = 2; at < opened.fields.size(); at += 2) {
    there_[opened.text(at)] = opened.text(at + 1);
  }
  // A program may count on a folder such as results/ being there.
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(home_, ignored)) {
    if (wanted_.size() <= kMostEmptyFolders && entry.is_directory(ignored)) want(entry.path());
  }
}

std::string Mirror::library_path() const {
  std::string path;
  for (const std::string& folder : library_folders_) {
    path += (path.empty() ? "" : ":") + root_ + folder;
  }
  return path;
}

void Mirror::install(const std::string& library) {
  const std::string place =
      fs::path(build_folder_) / "lib/warpglass" / fs::path(library).filename();
  if (!exists_there({place})) send_file(link_, library, place, Patching::None);
}

std::string Mirror::absolute(const std::string& name) const {
  std::string path = (fs::path(home_) / name).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string Mirror::far_name(const std::string& name) const {
  return name.starts_with('/') ? root_ + absolute(name) + (name.ends_with('/') ? "/" : "") : name;
}

bool Mirror::exists_there(const Words& paths) {
  if (is_running_) return true;
  link_.send(Kind::Ask, paths);
  return std::ranges::count(receive_kind(link_, Kind::Answer).fields, "1") != 0;
}

bool Mirror::has_tool(const std::string& name) {
  return exists_there({"/usr/bin/" + name, "/bin/" + name, "/usr/local/bin/" + name});
}

void Mirror::want(const std::string& path) {
  for (std::string each = path; wanted_.insert(each).second;) each = parent_of(each);
}

void Mirror::want_tree(const std::string& folder) {
  want(folder);
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_regular_file(error)) want(entry.path());
    if (!entry.is_directory(error)) continue;
    // A link that leads back to a folder above it would never end.
    bool is_loop = is_within(real.string(), fs::canonical(entry, error).string());
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
      is_loop |= entry.is_symlink(error) && fs::equivalent(above, entry, error);
    }
    if (!is_loop) want_tree(entry.path());
  }
}

void Mirror::want_libraries(const std::string& path) {
  for (const Library& library : libraries_of(path)) {
    if (library.path.empty()) continue;  // The far side may have it.
    const std::string found = absolute(library.path);
    if (is_systems(found) &&
        exists_there({"/usr/lib/x86_64-linux-gnu/" + library.name, "/usr/lib64/" + library.name,
                      "/usr/lib/" + library.name})) {
      continue;
    }
    want(found);
    if (std::ranges::count(library_folders_, parent_of(found)) == 0) {
      library_folders_.push_back(parent_of(found));
    }
  }
}

std::string Mirror::take(const std::string& name) {
  const std::string path = absolute(name);
  returnable_.insert(path);
  if (stamp_of(path) == kFolderStamp) {
    want_tree(path);
  } else {
    want(path);
    want_libraries(path);
  }
  return far_name(name);
}

std::string Mirror::expect_report(const std::string& name, bool is_pattern) {
  const std::string path = absolute(is_pattern ? name.substr(0, name.find('%') + 1) : name);
  want(parent_of(path));
  returnable_.insert(is_pattern ? parent_of(path) : path);
  report_starts_.push_back(path.substr(0, path.size() - (is_pattern ? 1 : 0)));
  return far_name(name);
}

std::optional<std::string> Mirror::translate_path(const std::string& name) {
  const std::string path = absolute(name);
  if (name.empty() || is_within_any(path, {"/dev", "/proc", "/sys"})) return std::nullopt;
  const std::string stamp = stamp_of(path);
  const bool may_be_output = stamp.empty() && stamp_of(parent_of(path)) == kFolderStamp;
  if (stamp == kOtherStamp || (stamp.empty() && !may_be_output)) return std::nullopt;

  const bool is_ours = !name.starts_with('/') ||
                       (!is_systems(path) && (is_file_stamp(stamp) || may_come_back(path)));
  if (!is_ours && (parent_of(path) == "/" || exists_there({path}))) return std::nullopt;
  if (may_be_output) {
    want(parent_of(path));
    returnable_.insert(path);
  } else if (!is_within(home_, path)) {  // All of . or .. is too much to copy unasked.
    take(name);
  }
  return far_name(name);
}

std::string Mirror::translate(const std::string& word) {
  const size_t sign = word.find('=');
  if (sign != word.npos && !word.starts_with('/') && stamp_of(absolute(word)).empty()) {
    const std::string value = word.substr(sign + 1);
    return word.substr(0, sign + 1) + translate_path(value).value_or(value);
  }
  return translate_path(word).value_or(word);
}

void Mirror::take_later(const std::string& word) {
  const std::lock_guard lock(mutex_);
  if (is_within(word, root_)) {
    const std::string path = word.substr(root_.size());
    if (!wanted_.contains(path) && is_file_stamp(stamp_of(path))) take(path);
  } else if (!word.starts_with('/') && word.find("=/") == word.npos) {
    translate(word);
  }
}

bool Mirror::may_come_back(const std::string& path) const {
  return is_within_any(path, returnable_);
}

// What earlier runs left stays while it is true. A data file is also kept up to date, so that a
// program which adds to its own output finds it.
void Mirror::clear_out() {
  for (auto entry = there_.rbegin(); entry != there_.rend(); ++entry) {
    auto& [name, stamp] = *entry;
    const std::string here = name == absolute(name) ? stamp_of(name) : "";
    if (stamp.empty() || (here == stamp && stamp != kOtherStamp)) continue;
    if (is_file_stamp(here) && is_file_stamp(stamp)) {
      if (is_within(name, home_) && access(name.c_str(), X_OK) != 0) want(name);
      if (wanted_.contains(name)) continue;
    }
    link_.send(Kind::Remove, {root_ + name});
    stamp.clear();
  }
}

void Mirror::announce_large_copy() {
  uint64_t bytes = 0;
  std::pair<uint64_t, std::string> largest;
  for (const std::string& path : wanted_) {
    const std::string stamp = stamp_of(path);
    if (!is_file_stamp(stamp) || stamp == there_[path]) continue;
    const uint64_t size = std::stoull(stamp);
    bytes += size;
    largest = std::max(largest, {size, path});
  }
  if (bytes < kQuietBytes) return;
  tell_user_(fmt::format("copying {} MiB to {}; the largest file is {}.", bytes >> 20, login_,
                         fs::path(largest.second).lexically_proximate(home_).string()));
}

void Mirror::update() {
  const std::lock_guard lock(mutex_);
  is_running_ = true;
  clear_out();
  announce_large_copy();
  for (const std::string& path : wanted_) {
    const std::string stamp = stamp_of(path);
    if (stamp == kOtherStamp || stamp == there_[path]) continue;
    there_[path] = send_file(link_, path, root_ + path, Patching::NeededPaths);
  }
}

void Mirror::receive(const Message& message) {
  const std::lock_guard lock(mutex_);
  try {
    if (message.kind == Kind::File) begin_result(message.text(0), message.text(1));
    if (message.kind == Kind::Piece && incoming_) incoming_->add(message.text(0));
    if (message.kind == Kind::FileEnd && incoming_) finish_result();
  } catch (const InputError& error) {
    incoming_.reset();
    has_lost_results_ = true;
    tell_user_(fmt::format("{}\n  Until the next run, it is at {}:{}{}", error.what(), login_,
                           root_, incoming_name_));
  }
}

void Mirror::begin_result(const std::string& name, const std::string& stamp) {
  incoming_.reset();
  const std::string old = stamp_of(name);
  if (name != absolute(name) || !may_come_back(name) || stamp == kOtherStamp ||
      old == kOtherStamp) {
    if (stamp == kFolderStamp) return;
    return tell_user_(fmt::format(
        "{}:{}{} was left there.\n  Only regular files come back, from below the working folder "
        "or named on the command line.",
        login_, root_, name));
  }
  std::error_code ignored;
  if (stamp == kFolderStamp) {
    fs::create_directories(name, ignored);
    return;
  }
  incoming_name_ = name;
  incoming_path_ = old.empty() ? name : fs::canonical(name, ignored).string();
  incoming_.emplace(incoming_path_, stamp);
}

void Mirror::finish_result() {
  incoming_->flush();
  // The program did not see this file as it is, and might have added to it.
  const std::string old = stamp_of(incoming_path_);
  const bool is_report = std::ranges::any_of(
      report_starts_, [&](const std::string& start) { return incoming_name_.starts_with(start); });
  if (is_file_stamp(old) && old != there_[incoming_name_] && !is_report &&
      !incoming_->equals_old_file()) {
    std::string kept;
    for (int number = 1; kept.empty() || !stamp_of(kept).empty(); ++number) {
      kept = fmt::format("{}.~{}~", incoming_path_, number);
    }
    if (rename(incoming_path_.c_str(), kept.c_str()) != 0) {
      throw InputError(fmt::format("cannot move the old {} aside.", incoming_path_));
    }
    tell_user_(fmt::format("the run wrote {} without having seen yours, which is now {}.",
                           fs::path(incoming_name_).lexically_proximate(home_).string(),
                           fs::path(kept).filename().string()));
  }
  incoming_->finish();
  incoming_.reset();
  there_[incoming_name_] = stamp_of(incoming_path_);
}

}  // namespace wg::remote
