#include "report/shader_words.h"

#include <algorithm>

namespace wg::report {
namespace {

// The longer of two that overlap comes first.
constexpr std::pair<std::string_view, std::string_view> kWords[] = {
    {"; __threadfence_block() does not reach other blocks", ""},
    {" (__syncwarp() is enough if only lanes of one warp share it)", ""},
    {", with cuda::atomic_ref", ""},
    {", as with `= {}` where it is declared", ""},
    {"the size (in bytes) of the copy or cudaMemset that",
     "the range, levels and layers of the copy, clear or dispatch that"},
    {"every thread that has not exited", "every invocation"},
    {"different __syncthreads()", "different barriers, or end without one"},
    {"__syncthreads()", "barrier()"},
    {"__syncwarp()", "subgroupBarrier()"},
    {"__shfl_down_sync", "subgroupShuffleDown"},
    {"__threadfence_block()", "groupMemoryBarrier()"},
    {"__threadfence()", "memoryBarrier()"},
    {"atomicCAS", "atomicCompSwap"},
    {"split the kernel", "split the dispatch"},
    {"is copied to the host", "leaves the shader"},
    {"copied to the host", "written out"},
    {"a thread", "an invocation"},
    {"thread", "invocation"},
    {"block", "workgroup"},
    {"warp", "subgroup"},
};

// What is between backquotes is the program's own.
void reword(std::string& text) {
  std::string made;
  bool is_quoted = false;
  for (std::string_view rest = text; !rest.empty();) {
    const auto* word =
        std::ranges::find_if(kWords, [&](auto& it) { return rest.starts_with(it.first); });
    const bool is_known = word != std::end(kWords) && !is_quoted;
    is_quoted ^= !is_known && rest.front() == '`';
    made += is_known ? word->second : rest.substr(0, 1);
    rest.remove_prefix(is_known ? word->first.size() : 1);
  }
  text = std::move(made);
}

}  // namespace

void reword_for_shaders(Finding& finding) {
  const auto is_shaders = [](const Place& place) {
    return place.thread && !place.thread->invocation.empty();
  };
  if (std::ranges::none_of(finding.places, is_shaders)) return;
  reword(finding.message);
  reword(finding.help);
  for (std::string& note : finding.notes) reword(note);
  for (Place& place : finding.places) reword(place.what);
}

}  // namespace wg::report
