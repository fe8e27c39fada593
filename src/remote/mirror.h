// The far side's copy of the files that a run needs, as the near side keeps it.
//
// A file has the same path below the mirror as it has here, and the run starts in the image of our
// working folder. So relative names and $ORIGIN mean the same there, and only absolute ones change.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "remote/transfer.h"

namespace wg::remote {

using TellUser = std::function<void(std::string_view)>;

// Methods throw InputError and LinkLost.
class Mirror {
 public:
  Mirror(Link& link, std::string login, int seconds_of_patience, TellUser tell_user);

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& home() const { return home_; }
  [[nodiscard]] std::string library_path() const;

  // Puts one of Warpglass's own libraries where its copy will look.
  void install(const std::string& library);

  // Whether the far side has a program of that name in one of the usual folders.
  [[nodiscard]] bool has_tool(const std::string& name);

  // These three give the name to use there. They are for before the job starts.
  // A file with its libraries, or a folder with all that is in it.
  std::string take(const std::string& name);
  // A file that the run will write. If the name is a pattern, anything beside it may come back.
  std::string expect_report(const std::string& name, bool is_pattern);
  // A word of a command line. It, or what follows its =, may name an input or an output.
  std::string translate(const std::string& word);

  // The same once the job runs, when a name can no longer be changed: it has to be relative, or
  // lead into the mirror. For any thread, like the next.
  void take_later(const std::string& word);
  // Sends what has changed here since it was last sent, and removes there what has gone.
  void update();

  // Takes the File, Piece and FileEnd messages of the results. The far side is not trusted: only
  // files below the working folder, or named by the user, are written.
  void receive(const Message& message);
  [[nodiscard]] bool has_lost_results() const { return has_lost_results_; }

 private:
  [[nodiscard]] std::string absolute(const std::string& name) const;
  [[nodiscard]] std::string far_name(const std::string& name) const;
  [[nodiscard]] bool exists_there(const Words& paths);
  [[nodiscard]] bool may_come_back(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> translate_path(const std::string& name);
  void want(const std::string& path);
  void want_tree(const std::string& folder);
  void want_libraries(const std::string& path);
  void clear_out();
  void announce_large_copy();
  void begin_result(const std::string& name, const std::string& stamp);
  void finish_result();

  Link& link_;
  const std::string login_;
  const TellUser tell_user_;
  const std::string home_;
  std::string build_folder_;
  std::string root_;

  std::set<std::string> wanted_;
  Words library_folders_;
  std::set<std::string> returnable_;  // Files, and folders with all that is below them.
  Words report_starts_;  // How the paths of reports begin. Those replace old files unasked.

  std::mutex mutex_;
  Listing there_;
  bool is_running_ = false;  // The far side can no longer be asked.
  std::optional<IncomingFile> incoming_;
  std::string incoming_name_;
  std::string incoming_path_;
  bool has_lost_results_ = false;
};

}  // namespace wg::remote
