// The findings of `warpglass doctor`, printed as they are made.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace wg::remote {

class Checkup {
 public:
  explicit Checkup(bool colour = false) : colour_(colour) {}

  void ok(std::string_view fact) { print(kGreen, "ok       ", fact); }
  // Something is missing that only some uses need.
  void note(std::string_view fact, std::string_view fix = {}) {
    print(kYellow, "note     ", fact, fix);
  }
  void problem(std::string_view fact, std::string_view fix = {}) {
    has_problems_ = true;
    print(kRed, "problem  ", fact, fix);
  }

  [[nodiscard]] bool has_problems() const { return has_problems_; }

 private:
  static constexpr const char* kGreen = "\033[1;32m";
  static constexpr const char* kYellow = "\033[1;33m";
  static constexpr const char* kRed = "\033[1;31m";

  void print(const char* look, std::string text, std::string_view fact,
             std::string_view fix = {}) const {
    const std::string body = std::string(fact).append(fix.empty() ? "" : "\nfix: ").append(fix);
    const std::string margin(text.size(), ' ');
    if (colour_) text = look + text + "\033[0m";
    for (const char letter : body) {
      text += letter;
      if (letter == '\n') text += margin;
    }
    std::puts(text.c_str());
    std::fflush(stdout);
  }

  bool colour_;
  bool has_problems_ = false;
};

}  // namespace wg::remote
