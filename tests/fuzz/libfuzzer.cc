// `fuzz --target=NAME [libFuzzer's flags and folders]`. Random bytes would seldom get past a lexer
// or a validator, so most changes are to whole words, lines or statements.
#include <algorithm>
#include <cctype>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "error/error.h"
#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace wg::fuzz {
namespace {

const Target* chosen = nullptr;
std::minstd_rand generator;

size_t below(size_t limit) { return limit == 0 ? 0 : generator() % limit; }

constexpr uint64_t kEdges[] = {0,          1,          2,          3,          4,
                               7,          8,          16,         31,         32,
                               33,         64,         255,        256,        4096,
                               65536,      2 << 20,    INT32_MAX,  UINT32_MAX, 1ULL << 31,
                               1ULL << 32, 1ULL << 47, 1ULL << 63, INT64_MAX,  UINT64_MAX};

uint64_t edge() { return kEdges[below(std::size(kEdges))]; }

// Remembers pieces of earlier inputs, and gives one of them for each new one.
template <class Piece>
Piece trade(std::vector<Piece>& pool, Piece piece) {
  constexpr size_t kMostPieces = 4096;
  (pool.size() < kMostPieces ? pool.emplace_back() : pool[below(kMostPieces)]) = std::move(piece);
  return pool[below(pool.size())];
}

// Where the run of such letters around a random one starts, and its length.
std::pair<size_t, size_t> some_run(std::string_view text, bool (*belongs)(unsigned char)) {
  size_t begin = below(text.size());
  for (int tries = 0; tries < 8 && !belongs(text[begin]); ++tries) begin = below(text.size());
  size_t end = begin + 1;
  while (begin > 0 && belongs(text[begin - 1])) --begin;
  while (end < text.size() && belongs(text[end])) ++end;
  return {begin, end - begin};
}

void change_words(std::string& text) {
  const auto in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_$%@", c);
  };
  static std::vector<std::string> lines;
  static std::array<std::vector<std::string>, 256> words;  // By the letter before them.
  if (below(4) == 0) {
    const auto [at, size] = some_run(text, [](unsigned char c) { return c != '\n'; });
    const std::string other = trade(lines, text.substr(at, size) + '\n');
    text.replace(at, below(2) * (size + 1), below(4) == 0 ? "" : other);
    return;
  }
  const auto [at, size] = some_run(text, in_word);
  const size_t start = at - (at > 0 ? 1 : 0);
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  const std::string other = trade(words[static_cast<uint8_t>(text[start])], text.substr(at, size));
  const size_t way = below(8);
  if (way == 0) {
    text.erase(start, size + 1 + below(2));
  } else if (way == 1) {
    text.insert(at + size, text[start] + other + (below(4) == 0 ? "," : ""));
  } else if (way < 4) {
    const auto [from, length] = some_run(text, in_word);
    text.replace(at, size, text.substr(from, length));
  } else {
    text.replace(at, size, is_number && way < 7 ? std::to_string(edge()) : other);
  }
}

// Of SPIR-V, whose ids are mostly close to those of their kind.
void change_statements(std::string& bytes) {
  constexpr size_t kHeaderWords = 5;
  std::vector<uint32_t> words(bytes.size() / 4);
  if (words.size() <= kHeaderWords) return;
  std::memcpy(words.data(), bytes.data(), 4 * words.size());
  std::vector<std::span<uint32_t>> all;
  for (size_t at = kHeaderWords; at < words.size(); at += all.back().size()) {
    all.emplace_back(&words[at], std::clamp<size_t>(words[at] >> 16, 1, words.size() - at));
  }
  static std::vector<uint32_t> opcodes;
  const std::span<uint32_t> one = all[below(all.size())];
  const size_t index = std::min(1 + below(one.size() - 1), one.size() - 1);
  const size_t way = below(16);
  if (way == 0) words[2] = generator();
  if (way == 1) one[0] = one[0] + below(9) - 4;
  if (way == 2) one[0] = (one[0] & ~0xFFFF) | trade(opcodes, one[0] & 0xFFFF);
  if (way == 3 || way == 4) one[index] = one[index] + below(7) - 3;
  if (way == 5) one[index] = below(words[3]);
  if (way == 6 || way == 7) one[index] = edge();
  for (int tries = 0; way > 7 && way < 14 && tries < 50; ++tries) {
    const std::span<uint32_t> other = all[below(all.size())];
    if (other[0] == one[0] && std::exchange(one[index], other[index]) != other[index]) break;
  }
  const auto first = words.begin() + (one.data() - words.data());
  if (way == 14) words.erase(first, first + one.size());
  if (way == 15) {
    one[0] -= 1 << 16;
    words.erase(first + index);
  }
  bytes.assign(reinterpret_cast<const char*>(words.data()), 4 * words.size());
}

// No offset in the file is spoilt by it.
void change_in_place(std::string& bytes, size_t first) {
  const size_t at = first + below(bytes.size() - first);
  const size_t size = std::min<size_t>(8, bytes.size() - at);
  LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(&bytes[at]), size, size);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  const std::string_view flag = *count > 1 ? (*words)[1] : "";
  chosen = &prepare_target(flag.substr(flag.find('=') + 1));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  chosen->run({data, size});
  return 0;
} catch (const InputError&) {
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  generator.seed(seed);
  if (size == 0 || below(8) == 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(reinterpret_cast<const char*>(data), size);
  if (chosen->grain == Grain::Words) change_words(input);
  if (chosen->grain == Grain::Statements) change_statements(input);
  if (chosen->grain == Grain::Bytes) change_in_place(input, 0);
  if (chosen->grain == Grain::BytesAfterText)
    change_in_place(input, strnlen(input.data(), size - 1));
  return input.copy(reinterpret_cast<char*>(data), most);
}

}  // namespace wg::fuzz
