#include "engine/code.h"

#include "engine/decode/decoder.h"
#include "engine/kernel.h"

namespace wg::engine {

CodeCache::CodeCache(const Kernel& kernel)
    : kernel_(kernel), table_(kernel.module().ir->functions().size() / kFunctionsInPage + 1) {}

CodeCache::~CodeCache() = default;

const Code& CodeCache::get(ir::FunctionId function, Decoding decoding) {
  std::atomic<Page*>& page = table_[function / kFunctionsInPage];
  if (page == nullptr) {
    const std::lock_guard lock(mutex_);
    if (page == nullptr) page = pages_.emplace_back(std::make_unique<Page>()).get();
  }
  auto& entry = (*page)[function % kFunctionsInPage][static_cast<size_t>(decoding)];
  if (const Code* code = entry.load(std::memory_order_acquire)) return *code;
  const std::lock_guard lock(mutex_);
  if (entry == nullptr) {
    owned_.push_back(decode(kernel_, kernel_.module().ir->function(function), decoding));
    entry = owned_.back().get();
  }
  return *entry;
}

}  // namespace wg::engine
