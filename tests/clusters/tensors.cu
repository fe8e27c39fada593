// Makes seeded tensor maps and copies, and prints what came of each.
// Usage: tensors GROUP FIRST END [dump]. It stops after a copy that faults.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "hopper.cuh"

constexpr uint32_t kTileBytes = 16 << 10;
constexpr uint32_t kTensorBytes = 128 << 10;
constexpr uint32_t kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

enum Deed {
  kLoad,
  kStore,
  kLoadColumns,
  kStoreColumns,
  kAdd,
  kMin,
  kMax,
  kInc,
  kDec,
  kAnd,
  kOr,
  kXor
};

struct Copy {
  int deed = kLoad;
  int rank = 1;
  int at[5] = {};
  uint16_t offsets[3] = {};
  uint32_t start = 0;  // In the tile.
};

#define AT1 "{%3}"
#define AT2 "{%3, %4}"
#define AT3 "{%3, %4, %5}"
#define AT4 "{%3, %4, %5, %6}"
#define AT5 "{%3, %4, %5, %6, %7}"
#define RUN(which, dimensions, text)                                                               \
  if (c.deed == which && c.rank == dimensions)                                                     \
  asm volatile(text ::"r"(tile), "l"(map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), \
               "r"(c.at[3]), "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]), "h"(c.offsets[2]) \
               : "memory")
#define LOAD(which, n, mode, tail)                                \
  RUN(which, n,                                                   \
      "cp.async.bulk.tensor." #n "d.shared::cluster.global." mode \
      ".mbarrier::complete_tx::bytes [%0], [%1, " AT##n "], [%2]" tail ";")
#define STORE(which, n, reduce, mode)                                                             \
  RUN(which, n,                                                                                   \
      "cp" reduce ".async.bulk.tensor." #n "d.global.shared::cta." mode ".bulk_group [%1, " AT##n \
      "], [%0];")
#define TILED(n)              \
  LOAD(kLoad, n, "tile", ""); \
  STORE(kStore, n, "", "tile")
#define COLUMNS(n, offsets)                 \
  LOAD(kLoadColumns, n, "im2col", offsets); \
  STORE(kStoreColumns, n, "", "im2col_no_offs")

__device__ void issue(const CUtensorMap* map, const Copy& c, uint32_t tile, uint32_t barrier) {
  TILED(1);
  TILED(2);
  TILED(3);
  TILED(4);
  TILED(5);
  COLUMNS(3, ", {%8}");
  COLUMNS(4, ", {%8, %9}");
  COLUMNS(5, ", {%8, %9, %10}");
  STORE(kAdd, 2, ".reduce", "add.tile");
  STORE(kMin, 2, ".reduce", "min.tile");
  STORE(kMax, 2, ".reduce", "max.tile");
  STORE(kInc, 2, ".reduce", "inc.tile");
  STORE(kDec, 2, ".reduce", "dec.tile");
  STORE(kAnd, 2, ".reduce", "and.tile");
  STORE(kOr, 2, ".reduce", "or.tile");
  STORE(kXor, 2, ".reduce", "xor.tile");
}

// Finds how many bytes a load told its barrier of, by expecting 16 more until the phase ends.
__global__ void copy(const __grid_constant__ CUtensorMap map, Copy c, uint4* bytes,
                     uint32_t* told) {
  __shared__ alignas(1024) uint4 tile[kTileBytes / 16];
  __shared__ uint64_t barrier;
  for (uint32_t i = threadIdx.x; i < kTileBytes / 16; i += blockDim.x) tile[i] = bytes[i];
  proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) {
    init(&barrier, 1);
    issue(&map, c, shared_address(tile) + c.start, shared_address(&barrier));
    commit();
    await_groups();
    for (int i = 0; i < 100; ++i) __nanosleep(10000);
    arrive_expecting(&barrier, 0);
    for (*told = 0; *told < 2 * kTileBytes && !has_passed(&barrier, 0); *told += 16) {
      asm volatile("mbarrier.expect_tx.shared.b64 [%0], 16;" ::"r"(shared_address(&barrier)));
    }
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < kTileBytes / 16; i += blockDim.x) bytes[i] = tile[i];
}

struct Case {
  uint32_t type = 1, interleave = 0, swizzle = 0, promotion = 0, fill = 0;
  uint64_t shift = 0;
  uint64_t sizes[6] = {1, 1, 1, 1, 1, 1};
  uint64_t strides[6] = {};
  uint32_t box[6] = {1, 1, 1, 1, 1, 1};
  uint32_t steps[6] = {1, 1, 1, 1, 1, 1};
  int lower[4] = {}, upper[4] = {};
  Copy copy;

  bool is_for_columns() const { return copy.deed == kLoadColumns || copy.deed == kStoreColumns; }
  bool loads() const { return copy.deed == kLoad || copy.deed == kLoadColumns; }

  CUresult encode(CUtensorMap* map, char* tensor) const {
    const auto format = [&](auto call, auto... middle) {
      return call(map, CUtensorMapDataType(type), copy.rank, tensor + shift, sizes, strides,
                  middle..., steps, CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                  CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
    };
    return is_for_columns() ? format(cuTensorMapEncodeIm2col, lower, upper, box[0], box[1])
                            : format(cuTensorMapEncodeTiled, box);
  }

  void print() const {
    printf(" deed=%d type=%u interleave=%u swizzle=%u promotion=%u fill=%u shift=%lu start=%u",
           copy.deed, type, interleave, swizzle, promotion, fill, shift, copy.start);
    const auto list = [](const char* name, const auto* values, int count) {
      for (int i = 0; i < count; ++i) printf("%s%ld", i == 0 ? name : ",", long(values[i]));
    };
    list(" sizes=", sizes, copy.rank);
    list(" strides=", strides, copy.rank - 1);
    list(" box=", box, is_for_columns() ? 2 : copy.rank);
    list(" steps=", steps, copy.rank);
    list(" at=", copy.at, std::min(copy.rank, 5));
    if (!is_for_columns()) return;
    list(" lower=", lower, copy.rank - 2);
    list(" upper=", upper, copy.rank - 2);
    list(" offsets=", copy.offsets, std::min(copy.rank - 2, 3));
  }
};

std::mt19937 bits;
int from(int low, int high) { return low + bits() % (high - low + 1); }

Case make(const std::string& group, int number) {
  bits.seed(number);
  Case c;
  const bool is_interleaved = group == "interleaved";
  const bool is_for_columns = group == "columns" || (group == "encode" && number % 3 == 0) ||
                              (is_interleaved && number % 5 == 4);
  c.copy.deed = (is_for_columns ? kLoadColumns : kLoad) + (from(0, 3) == 0);
  c.copy.rank = from(is_for_columns || is_interleaved ? 3 : 1, 5);
  c.type = std::vector{1, 2, 4, 6, 7, 0}[from(0, 4 + !is_interleaved)];
  if (group == "types" || group == "reduce") c.type = number % 13, c.copy.rank = 2;
  if (group == "types") c.copy.deed = number / 13 % 3 == 2 ? kStore : kLoad;
  if (group == "reduce") c.copy.deed = kAdd + number / 13 % 8;
  c.fill = c.type >= 6 ? from(0, 1) : 0;
  if (group == "types") c.fill = c.type >= 6 && number / 13 % 3 == 1;
  c.swizzle = from(0, 3);
  if (is_interleaved)
    c.interleave = from(1, 2), c.swizzle = c.interleave == 2 ? 1 : number % 2 * c.swizzle;
  const int element = kElementBytes[c.type];
  const int unit = 16 / element;
  c.box[0] = unit * (group == "narrow" ? from(1, 1 << c.swizzle)
                     : c.swizzle == 0  ? from(1, 5)
                                       : 1 << c.swizzle);
  c.sizes[0] = from(2 * unit, 9 * unit);
  c.copy.at[0] = unit * from(c.loads() ? -1 : 0, 1);
  c.copy.start = 128 * from(0, 3);
  if (is_interleaved)
    c.box[0] = unit * from(1, 2), c.sizes[0] = from(3, 12), c.copy.at[0] = from(0, 2),
    c.steps[0] = from(1, 2);
  if (group == "stepped") c.steps[0] = from(1, 3);
  if (group == "unaligned")
    c.copy.at[0] += from(0, 1), c.copy.start += 16 * from(0, 1) << from(0, 2),
        c.copy.at[c.copy.rank - 1] -= from(0, 1) * unit;
  uint64_t stride = is_interleaved ? c.sizes[0] * (8 << c.interleave) : c.sizes[0] * element;
  for (int i = 1; i < c.copy.rank; ++i) {
    const int most = c.copy.rank <= 2 ? 12 : c.copy.rank == 3 ? 6 : 3;
    c.strides[i - 1] = stride = (stride + 31) / 32 * 32 + 32 * from(0, 1);
    stride *= c.sizes[i] = from(2, most + 1);
    c.box[i] = from(1, is_interleaved ? 2 : most);
    c.steps[i] = from(0, 3) == 0 ? from(2, 3) : 1;
    c.copy.at[i] += from(c.loads() && from(0, 2) == 0 ? -1 : 0, 1);
    if (!is_for_columns || i + 1 == c.copy.rank) continue;
    c.lower[i - 1] = c.loads() ? from(-2, 0) : 0;
    c.upper[i - 1] = from(-1, c.loads() ? 1 : 0);
    c.copy.at[i] = from(c.lower[i - 1], c.sizes[i] - 1 + c.upper[i - 1]);
    c.copy.offsets[i - 1] = from(0, 2);
  }
  if (is_for_columns) c.box[1] = from(1, 40);
  return c;
}

// Changes one argument to a value at or past a limit.
void spoil(Case& c) {
  const int i = from(0, c.copy.rank - 1);
  const auto one_of = [](std::vector<int64_t> values) {
    return values[from(0, values.size() - 1)];
  };
  switch (from(0, 12)) {
    case 0:
      c.type = from(0, 17);
      break;
    case 1:
      c.copy.rank = from(0, 6);
      break;
    case 2:
      c.shift = one_of({4, 8, 16, 32, 1LL << 48, 1LL << 56, 1LL << 57});
      break;
    case 3:
      c.sizes[i] = one_of({0, 1, 1LL << 32, (1LL << 32) + 1});
      break;
    case 4:
      c.strides[i] = one_of({0, 8, 16, 48, (1LL << 40) - 32, 1LL << 40});
      break;
    case 5:
      c.box[i] = one_of({0, 1, 3, 256, 257, 1024, 1025});
      break;
    case 6:
      c.steps[i] = one_of({0, 8, 9});
      break;
    case 7:
      c.interleave = from(1, 3);
      break;
    case 8:
      c.swizzle = from(0, 7);
      break;
    case 9:
      c.promotion = from(0, 4), c.fill = from(0, 2);
      break;
    case 10:
      c.lower[i % 3] = one_of({-32769, -32768, -129, -128, -17, -16, 1, 2, 3, 4, 15, 16});
      break;
    case 11:
      c.upper[i % 3] = one_of({32767, 32768, 127, 128, 15, 16, -2, -3, -4, -5});
      break;
    default:
      c.box[i] = from(100, 256), c.box[from(1, 2)] = from(100, 256);
  }
}

// Sixteen bits each. They say where they are, or else are random.
std::vector<uint16_t> pattern(uint32_t bytes, uint16_t first, bool is_random) {
  std::vector<uint16_t> values(bytes / 2);
  for (uint16_t& value : values)
    value = is_random ? bits() & (from(0, 7) == 0 ? 0x807f : 0xffff) : first++;
  return values;
}

bool run(const std::string& group, const Case& c, const CUtensorMap& map, char* tensor,
         bool dumps) {
  static uint4* tile = nullptr;
  if (tile == nullptr) cudaMalloc(&tile, kTileBytes + 4);
  auto* told = reinterpret_cast<uint32_t*>(tile + kTileBytes / 16);
  const bool is_random = group == "types" || group == "reduce";
  const std::vector<uint16_t> in_tile = pattern(kTileBytes, 0xd000, is_random);
  const std::vector<uint16_t> in_tensor =
      pattern(is_random ? kTileBytes : kTensorBytes, 1, is_random);
  cudaMemcpy(tile, in_tile.data(), kTileBytes, cudaMemcpyDefault);
  cudaMemcpy(tensor, in_tensor.data(), 2 * in_tensor.size(), cudaMemcpyDefault);
  copy<<<1, 128>>>(map, c.copy, tile, told);
  if (const cudaError_t error = cudaDeviceSynchronize())
    return printf(" %s\n", cudaGetErrorName(error)), false;
  const std::vector<uint16_t>& before = c.loads() ? in_tile : in_tensor;
  std::vector<uint16_t> after(before.size());
  uint32_t bytes = 0;
  cudaMemcpy(after.data(), c.loads() ? static_cast<void*>(tile) : tensor, 2 * after.size(),
             cudaMemcpyDefault);
  cudaMemcpy(&bytes, told, sizeof bytes, cudaMemcpyDefault);
  uint32_t hash = 0;
  for (const uint16_t value : after) hash = hash * 16777619 + value;
  printf(" told %u hash %08x\n", bytes, hash);
  for (size_t i = 0; dumps && i < after.size(); i += 8) {
    if (memcmp(&after[i], &before[i], 16) == 0) continue;
    printf("  %zx:", i * 2);
    for (size_t j = i; j < i + 8; ++j) printf(" %04x", after[j]);
    printf("\n");
  }
  return true;
}

int main(int count, char** words) {
  const std::string group = words[1];
  char* tensor = nullptr;
  cudaMalloc(&tensor, 4 * kTensorBytes);
  for (int number = atoi(words[2]); number < atoi(words[3]); ++number) {
    Case c = make(group, number);
    if (group == "encode") spoil(c);
    printf("%s %d", group.c_str(), number);
    if (count > 4) c.print();
    CUtensorMap map;
    const CUresult result = c.encode(&map, tensor);
    if (result != CUDA_SUCCESS || group == "encode") {
      printf(" result %d\n", result);
    } else if (!run(group, c, map, tensor, count > 4)) {
      return 0;
    }
  }
}
