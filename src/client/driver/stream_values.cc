// The driver's calls by which a stream writes a word of memory, or waits for one.
#include <span>
#include <tuple>
#include <vector>

#include "client/allocations.h"
#include "client/driver/driver_call.h"
#include "client/handles.h"
#include "client/refusals.h"

using namespace wg;
using namespace wg::client;

namespace {

constexpr const char* kCannotFlush = "the device cannot flush remote writes";

template <class Word>
wire::UseValue write_of(CUdeviceptr address, Word value, unsigned flags) {
  require(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER, kUnknownFlags, flags);
  return {0, address, value, sizeof value == 8};
}

template <class Word>
wire::UseValue wait_of(CUdeviceptr address, Word value, unsigned flags) {
  require((flags & CU_STREAM_WAIT_VALUE_FLUSH) == 0, CUDA_ERROR_NOT_SUPPORTED, kCannotFlush);
  require(flags <= CU_STREAM_WAIT_VALUE_NOR, kUnknownFlags, flags);
  return {0, address, value, sizeof value == 8, static_cast<wire::UseValue::Use>(flags)};
}

void queue_use(CUstream stream, wire::UseValue use) {
  const std::optional<wire::Allocation> allocation = allocations().find(use.address);
  require(!allocation || allocation->kind != wire::MemoryKind::Managed,
          "the word is in managed memory");
  use.stream = handles().stream(stream);
  if (capture::has_ever_begun && capture::is_capturing(use.stream)) {
    refuse("capturing a stream's write of a value, or its wait for one,");
  }
  session().call(use);
}

// A barrier needs none, since a stream's writes are seen in order.
std::vector<wire::UseValue> uses_in(std::span<const CUstreamBatchMemOpParams> operations) {
  std::vector<wire::UseValue> uses;
  for (const CUstreamBatchMemOpParams& each : operations) {
    const auto& [wait, write] = std::tie(each.waitValue, each.writeValue);
    if (each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32) {
      uses.push_back(wait_of(wait.address, wait.value, wait.flags));
    } else if (each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64) {
      uses.push_back(wait_of(wait.address, wait.value64, wait.flags));
    } else if (each.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32) {
      uses.push_back(write_of(write.address, write.value, write.flags));
    } else if (each.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64) {
      uses.push_back(write_of(write.address, write.value64, write.flags));
    } else {
      require(each.operation != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, CUDA_ERROR_NOT_SUPPORTED,
              kCannotFlush);
      require(each.operation == CU_STREAM_MEM_OP_BARRIER, "there is no operation ",
              static_cast<int>(each.operation));
    }
  }
  return uses;
}

}  // namespace

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags) {
  return driver_call(needs_of(stream), [&] { queue_use(stream, write_of(address, value, flags)); });
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                              unsigned flags) {
  return driver_call(needs_of(stream), [&] { queue_use(stream, write_of(address, value, flags)); });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  return driver_call(needs_of(stream), [&] { queue_use(stream, wait_of(address, value, flags)); });
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                             unsigned flags) {
  return driver_call(needs_of(stream), [&] { queue_use(stream, wait_of(address, value, flags)); });
}

CUresult cuStreamBatchMemOp(CUstream stream, unsigned count, CUstreamBatchMemOpParams* operations,
                            unsigned flags) {
  return driver_call(needs_of(stream), [&] {
    constexpr unsigned kMostOperations = 255;
    require(flags == 0, kUnknownFlags, flags);
    require(operations != nullptr || count == 0, "the array is null");
    require(count <= kMostOperations, "there are ", count, " operations; the limit is ",
            kMostOperations);
    for (const wire::UseValue& use : uses_in({operations, count})) queue_use(stream, use);
  });
}
