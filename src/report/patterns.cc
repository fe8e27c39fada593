#include "report/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>

#include "report/function_name.h"
#include "report/wording.h"

namespace wg::report {
namespace {

constexpr size_t kLongestRegex = 4096;
constexpr size_t kLongestUnrolled = 16384;

// At least its length with each `x{n}` written out, as the matcher does it, or else too long.
size_t unrolled_length(const std::string& regex) {
  size_t length = regex.size();
  for (size_t at = 0; length <= kLongestUnrolled && (at = regex.find('{', at)) != regex.npos;) {
    char* end = nullptr;
    size_t times = std::strtoul(&regex[++at], &end, 10);
    if (*end == ',') times = std::max<size_t>(times, std::strtoul(end + 1, nullptr, 10));
    length *= std::clamp<size_t>(times, 1, kLongestUnrolled);
  }
  return length;
}

std::string bare_name(std::string_view function) {
  std::string name = without_template_arguments(function);
  for (size_t at = 0; (at = name.find("<...>")) != std::string::npos;) name.erase(at, 5);
  return name;
}

// Matches as it is, or at the end of a text after the separator.
Pattern tail_pattern(std::string_view text, std::string_view separator) {
  return [whole = wildcard_pattern(text),
          tail = wildcard_pattern(std::string("*").append(separator).append(text))](
             std::string_view subject) { return whole(subject) || tail(subject); };
}

}  // namespace

Pattern wildcard_pattern(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '?' || letter == '[' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return [escaped](std::string_view subject) {
    return fnmatch(escaped.c_str(), std::string(subject).c_str(), 0) == 0;
  };
}

Pattern function_pattern(std::string_view text) {
  if (text.ends_with("()") && !text.ends_with("operator()")) text.remove_suffix(2);
  return [matches = tail_pattern(without_spaces(text), "::")](std::string_view function) {
    const std::string name = without_spaces(function);
    return matches(name) || matches(bare_name(name));
  };
}

Pattern file_pattern(std::string_view text) {
  const auto normal = [](std::string_view path) {
    return std::filesystem::path(path).lexically_normal().string();
  };
  return [normal, matches = tail_pattern(normal(text), "/")](std::string_view file) {
    return matches(normal(file));
  };
}

std::optional<Pattern> regex_pattern(const std::string& text, Extent extent) {
  if (text.size() > kLongestRegex || unrolled_length(text) > kLongestUnrolled) return std::nullopt;
  std::regex regex;
  try {
    // The usual matcher recurses for each letter, and some patterns take it exponential time.
    regex.assign(text, std::regex::ECMAScript | std::regex_constants::__polynomial);
  } catch (const std::regex_error&) {
    return std::nullopt;
  }
  return [regex, extent](std::string_view subject) {
    return extent == Extent::Whole ? std::regex_match(subject.begin(), subject.end(), regex)
                                   : std::regex_search(subject.begin(), subject.end(), regex);
  };
}

}  // namespace wg::report
