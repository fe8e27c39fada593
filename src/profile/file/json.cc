#include "profile/file/json.h"

#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

namespace wg::profile::json {
namespace {

using Type = Value::Type;

constexpr size_t kMostDepth = 32;
constexpr size_t kMostHeld = size_t{1} << 22;  // Values inside one that is handed over whole.
constexpr size_t kMostFaultLength = 160;

// nlohmann's SAX interface.
class Scanner {
 public:
  explicit Scanner(Consumer& consumer) : consumer_(consumer) {}

  bool null() { return add({}); }
  bool boolean(bool /*value*/) { return add({Type::Truth}); }
  bool number_integer(int64_t value) { return add({Type::Number, static_cast<double>(value)}); }
  bool number_unsigned(uint64_t value) {
    return add({Type::Number, static_cast<double>(value), value});
  }
  // Tools that rewrite JSON may spell a whole number as 1e+18.
  bool number_float(double value, const std::string& /*text*/) {
    const bool is_whole = value >= 0 && value < std::ldexp(1, 64) && value == std::floor(value);
    return is_whole ? number_unsigned(static_cast<uint64_t>(value)) : add({Type::Number, value});
  }
  bool string(std::string& text) { return add({.type = Type::Text, .text = std::move(text)}); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool key(std::string& text) {
    key_ = std::move(text);
    return true;
  }
  bool start_object(size_t /*size*/) { return start(Type::Object); }
  bool start_array(size_t /*size*/) { return start(Type::List); }
  bool end_object() { return end(); }
  bool end_array() { return end(); }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    std::string_view text = error.what();
    text.remove_prefix(text.find("] ") + 2);
    fault = text.substr(0, std::min(text.find("; last read"), kMostFaultLength));
    return false;
  }

  std::optional<std::string> fault;

 private:
  bool start(Type type) {
    if (path_.size() == kMostDepth) {
      fault = "it nests more than " + std::to_string(kMostDepth) + " deep";
      return false;
    }
    Value value{.type = type, .key = std::exchange(key_, {})};
    if (opened_ == path_.size() && consumer_.opens(path_, value)) ++opened_;
    path_.push_back(std::move(value));
    return true;
  }

  bool end() {
    Value value = std::move(path_.back());
    path_.pop_back();
    if (opened_ <= path_.size()) return deliver(std::move(value));
    --opened_;
    return true;
  }

  bool add(Value&& value) {
    if (!key_.empty()) value.key = std::exchange(key_, {});
    return deliver(std::move(value));
  }

  bool deliver(Value&& value) {
    if (opened_ == path_.size()) {
      consumer_.take(path_, value);
      held_ = 0;
    } else if (++held_ > kMostHeld) {
      fault = "one entry holds more than " + std::to_string(kMostHeld) + " values";
      return false;
    } else {
      path_.back().items.push_back(std::move(value));
    }
    return true;
  }

  Consumer& consumer_;
  std::vector<Value> path_;
  size_t opened_ = 0;  // So many of the path's outermost values are handed over item by item.
  size_t held_ = 0;
  std::string key_;
};

}  // namespace

std::optional<std::string> scan(std::istream& text, Consumer& consumer) {
  Scanner scanner(consumer);
  nlohmann::json::sax_parse(text, &scanner);
  return scanner.fault;
}

std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace wg::profile::json
