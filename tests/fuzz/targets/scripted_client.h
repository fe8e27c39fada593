// A client of the software GPU whose requests are lines of text, so that a fuzzer's changes to them
// get past the decoding and name things that exist. seeds/messages.txt has examples.
//
// A line is a request's name and its members in order. `-`, or the line's end, leaves a member as
// it is. `$Name` is what the last request of that name gave, `$$Name` what the one before it gave,
// and
// `+N` may follow. A list is its length and its elements. Bytes are `@FILE`, or numbers with commas
// between, of 4 bytes each unless they start with `$`. Other lines are `device N`, `call N` and
// `raw BYTES`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "wire/frame.h"
#include "wire/socket.h"

namespace wg::fuzz {

class ScriptedClient {
 public:
  using Results = std::map<std::string, std::vector<uint64_t>, std::less<>>;

  explicit ScriptedClient(wire::Descriptor socket);

  // Returns when the device has taken the request, or with false if it has dropped the client.
  bool send(std::string_view line);
  // For a short time at most, and less on each later call.
  void wait_for_kernels();
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  bool send_body(const wire::Bytes& body, std::string_view name);
  bool settle();

  wire::Descriptor socket_;
  wire::Descriptors descriptors_;
  wire::FrameReader reader_;
  std::vector<std::string> names_{""};  // Of the requests, by ticket.
  Results results_;
  uint64_t device_ = 0;
  wire::CallId call_ = wire::kNoCall;
  bool has_greeted_ = false;
  int patience_ = 100;
};

}  // namespace wg::fuzz
