// Files on their way over a link, in either direction. Failures of the disk are InputErrors.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "disk/draft.h"
#include "remote/link.h"

namespace wg::remote {

// A stamp is a file's size, time of change and permissions. A copy is given the same one, so equal
// stamps stand for equal files.
inline constexpr std::string_view kFolderStamp = "folder";
inline constexpr std::string_view kOtherStamp = "other";  // A device, a pipe or a socket.

// It follows symbolic links. Empty if there is no such file.
[[nodiscard]] std::string stamp_of(const std::string& path);
[[nodiscard]] bool is_file_stamp(std::string_view stamp);

// Stamps by name. A name starts with a slash.
using Listing = std::map<std::string, std::string>;
// All that is below the folder. A symbolic link counts as "other".
[[nodiscard]] Listing list_folder(const std::string& folder);

enum class Patching : uint8_t { None, NeededPaths };  // See libraries.h.

// A file or a folder, without the folder's contents. Returns the stamp that it sent.
std::string send_file(Link& link, const std::string& path, const std::string& name,
                      Patching patching);

// Gathers a file beside its place. Nobody sees a part of it, and a failure leaves the old one.
class IncomingFile {
 public:
  IncomingFile(std::string path, std::string stamp);

  void add(std::string_view bytes);
  // Waits for the disk, which a copy that can be made again need not do.
  void flush();
  [[nodiscard]] bool equals_old_file() const;
  void finish();

 private:
  void check(bool succeeded) const;

  const std::string path_;
  const std::string stamp_;
  disk::Draft draft_;
};

}  // namespace wg::remote
