// The messages between `--remote` and its far side, over ssh's standard input and output.
//
// Both ends are the same build, so the format has no version. Each end sends a beat when it has
// nothing to say, and takes a long silence for a dropped link: TCP alone may need hours to notice.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "disk/draft.h"
#include "remote/subprocess.h"

namespace wg::remote {

// The far side's last line of text, after whatever the login scripts print.
inline constexpr std::string_view kReadyLine = "warpglass: ready";

enum class Kind : uint8_t {
  Beat,
  // To the far side.
  Open,    // The workspace's name, seconds of patience.
  Ask,     // Paths.
  Remove,  // A path.
  Start,   // See StartField.
  Signal,  // Its number; "key" if the terminal sent it.
  Pause,   // No beats will come until Resume.
  Resume,
  // From it.
  Opened,   // Warpglass's folder, the mirror, then the name and stamp of each file in the mirror.
  Answer,   // "1" for each path that exists, else "".
  Taken,    // The last input has been passed on.
  Ended,    // A wait status. The results follow.
  Done,     // All results have been sent.
  Failure,  // A message for the user.
  // Both ways.
  File,     // Name, stamp. Pieces and a FileEnd follow at once, unless it is a folder.
  Piece,    // Bytes.
  FileEnd,  //
  Data,     // A Channel, bytes.
  Closed,   // A Channel.
};

// The first ones are also the job's descriptors.
enum class Channel : uint8_t { Input, Output, Errors, Gdb, Sources, Terminal };

enum StartField : uint8_t {
  kHomeFolder,
  kLibraryPath,
  kStreams,  // For each standard descriptor: kOwnPipe, kTerminal or kLikeOutput.
  kTerminalType,
  kRows,
  kColumns,
  kIsDebugged,  // Empty if not.
  kFirstWord,
};
inline constexpr char kOwnPipe = 'p';
inline constexpr char kTerminal = 't';
inline constexpr char kLikeOutput = 'o';

inline constexpr size_t kPieceBytes = size_t{1} << 17;

class LinkLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The accessors throw LinkLost if there is no such field.
struct Message {
  Kind kind = Kind::Beat;
  Words fields;

  [[nodiscard]] const std::string& text(size_t index) const;
  [[nodiscard]] int number(size_t index) const;
  [[nodiscard]] Channel channel() const { return static_cast<Channel>(number(0)); }
};

[[nodiscard]] inline std::string field(Channel channel) {
  return std::to_string(static_cast<int>(channel));
}

using disk::write_all;

// The caller has to block SIGPIPE. Methods throw LinkLost.
class Link {
 public:
  // It does not own the descriptors. The near end may be held up by a reader of the program's
  // output for any time, so the far end's sends have no limit.
  Link(int input, int output, bool is_far);
  ~Link();

  void start_beating(int seconds_of_patience);
  void expect_silence(bool expected) { is_silence_expected_ = expected; }

  // For any thread.
  void send(Kind kind, const Words& fields = {});
  // For one thread. Beats are left out.
  [[nodiscard]] Message receive();

 private:
  void beat();
  [[nodiscard]] std::string read_bytes(size_t count);
  [[nodiscard]] uint32_t read_count();

  const int input_;
  const int output_;
  const bool is_far_;
  int patience_ = 60;
  bool is_silence_expected_ = false;
  std::mutex sending_;
  std::mutex beat_mutex_;
  std::condition_variable ending_;
  bool is_ending_ = false;
  std::thread beater_;
};

}  // namespace wg::remote
