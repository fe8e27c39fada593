#include "cli/words.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "error/error.h"

namespace wg::cli {

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool escapes = quote == 0 ? next != 0 : quote == '"' && (next == '"' || next == '\\');
    if (letter == '\\' && escapes) {
      words.back() += text[++at];
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError("a quote is left open in `" + std::string(text) + "`.");
  return words;
}

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != text.npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::vector<std::string> prerequisites(std::string_view rules) {
  std::vector<std::string> files;
  bool continued = false;
  while (!rules.empty()) {
    std::string_view line = rules.substr(0, rules.find('\n'));
    rules.remove_prefix(std::min(line.size() + 1, rules.size()));
    const size_t colon = line.find(" : ");
    if (!continued) line.remove_prefix(colon == std::string_view::npos ? line.size() : colon + 2);
    continued = line.ends_with(" \\");
    if (continued) line.remove_suffix(2);
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));

    std::string file;
    for (size_t at = 0; at < line.size(); ++at) {
      if (!line.substr(at).starts_with("\\ ")) file += line[at];
    }
    if (!file.empty()) files.push_back(std::move(file));
  }
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

}  // namespace wg::cli
