#include "client/blas/matrices.h"

#include <algorithm>
#include <bit>

namespace wg::client::blas {
namespace {

constexpr int kPlain = 0;
constexpr int kConjugated = 2;
constexpr unsigned kLanes = 32;

// `rows` and `columns` are those that it has after its operation.
Operand operand(const char* leading_name, const Matrix& x, int64_t rows, int64_t columns,
                bool is_list = false) {
  require(x.operation >= kPlain && x.operation <= kConjugated, "the operation is ", x.operation,
          "; it must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
  const bool is_plain = x.operation == kPlain;
  check_at_least(leading_name, x.leading, std::max<int64_t>(1, is_plain ? rows : columns));
  return {.base = x.base,
          .row_step = is_plain ? 1 : x.leading,
          .column_step = is_plain ? x.leading : 1,
          .batch_step = x.stride,
          .is_list = is_list,
          .is_conjugated = x.operation == kConjugated};
}

Operand column(const char* step_name, const Matrix& x, int64_t count, bool is_list = false) {
  require(x.leading != 0, step_name, " is 0");
  Operand operand = vector(x.base, count, x.leading);
  operand.batch_step = x.stride;
  operand.is_list = is_list;
  return operand;
}

void check_sizes(const Arguments& given) {
  check_at_least("m", given.m, 0);
  check_at_least("n", given.n, 0);
  check_at_least("k", given.k, 0);
  check_at_least("batchCount", given.batches, 0);
}

void read_factors(const Handle& handle, Kind kind, const Arguments& given, Job& job) {
  job.alpha = scalar(handle, given.alpha, kind.factor_bytes);
  job.beta = scalar(handle, given.beta, kind.factor_bytes);
}

void launch_tiles(const Handle& handle, std::string_view routine, Kind kind, const Job& job,
                  int64_t batches, bool is_tiled) {
  const dim3 block = job.n == 1 ? dim3(kBlockThreads) : dim3(kLanes, kBlockThreads / kLanes);
  const uint64_t down = (job.m - 1) / (int64_t{block.x} * (is_tiled ? kTileRows : 1)) + 1;
  const uint64_t across = (job.n - 1) / (int64_t{block.y} * (is_tiled ? kTileColumns : 1)) + 1;
  uint64_t blocks = 0;
  if (__builtin_mul_overflow(down, across, &blocks) ||
      __builtin_mul_overflow(blocks, batches, &blocks))
    blocks = UINT64_MAX;
  launch(handle, routine, kind, job, blocks, block);
}

void launch_product(const Handle& handle, Kind kind, const Job& job, int64_t batches) {
  const bool is_tiled = job.m >= int64_t{kLanes} * kTileRows / 2 && job.n >= kTileColumns;
  launch_tiles(handle, is_tiled ? "gemm" : "thin_gemm", kind, job, batches, is_tiled);
}

void multiply(const Handle& handle, Kind kind, const Arguments& given) {
  check_sizes(given);
  Job job{.a = operand("lda", given.a, given.m, given.k, given.are_lists),
          .b = operand("ldb", given.b, given.k, given.n, given.are_lists),
          .c = operand("ldc", given.c, given.m, given.n, given.are_lists),
          .m = given.m,
          .n = given.n,
          .k = given.k};
  if (given.m == 0 || given.n == 0 || given.batches == 0) return;
  read_factors(handle, kind, given, job);
  launch_product(handle, kind, job, given.batches);
}

}  // namespace

// The pedantic, fast and emulated compute types differ only in the short cuts that they allow.
cudaDataType precision_of(int compute) {
  switch (compute) {
    case 64:
    case 65:
      return CUDA_R_16F;
    case 68:
    case 69:
    case 74:
    case 75:
    case 77:
    case 78:
      return CUDA_R_32F;
    case 70:
    case 71:
    case 79:
      return CUDA_R_64F;
    case 72:
    case 73:
      return CUDA_R_32I;
    default:
      wire::reject(cudaErrorNotSupported, "there is no compute type ", compute);
  }
}

Kind kind_of(Types types) {
  constexpr struct {
    cudaDataType precision, in, out;
    Kind kind;
  } kKinds[] = {
      {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, kH},
      {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, kS},
      {CUDA_R_32F, CUDA_C_32F, CUDA_C_32F, kC},
      {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, kD},
      {CUDA_R_64F, CUDA_C_64F, CUDA_C_64F, kZ},
      {CUDA_R_32F, CUDA_R_16F, CUDA_R_16F, {"f16_by_f32", 4}},
      {CUDA_R_32F, CUDA_R_16F, CUDA_R_32F, {"f16_to_f32", 4}},
      {CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF, {"bf16", 4}},
      {CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F, {"bf16_to_f32", 4}},
      {CUDA_R_32F, CUDA_R_8I, CUDA_R_32F, {"i8_to_f32", 4}},
      {CUDA_R_32I, CUDA_R_8I, CUDA_R_32I, {"i8_to_i32", 4}},
  };
  if (types.a == CUDA_C_8I) refuse("a product of CUDA_C_8I matrices");
  const cudaDataType precision = precision_of(types.compute);
  for (const auto& each : kKinds) {
    if (each.precision == precision && each.in == types.a && each.in == types.b &&
        each.out == types.c)
      return each.kind;
  }
  wire::reject(cudaErrorNotSupported, "cuBLAS has no product of the data types ",
               static_cast<int>(types.a), " and ", static_cast<int>(types.b), " into ",
               static_cast<int>(types.c), " with the compute type ", types.compute);
}

void launch_with_epilogue(const Handle& handle, Kind kind, const Job& job, int64_t batches) {
  launch_tiles(handle, "matmul", kind, job, batches, true);
}

Status gemm(Handle* handle, Kind kind, const Arguments& given) {
  return call([&] { multiply(live(handle), kind, given); });
}

Status gemm(Handle* handle, Types types, const Arguments& given) {
  return call([&] {
    const Handle& own = live(handle);
    multiply(own, kind_of(types), given);
  });
}

Status gemv(Handle* handle, Kind kind, const Arguments& given) {
  return call([&] {
    const Handle& own = live(handle);
    check_sizes(given);
    const bool is_plain = given.a.operation == kPlain;
    const int64_t rows = is_plain ? given.m : given.n;
    const int64_t columns = is_plain ? given.n : given.m;
    Job job{.a = operand("lda", given.a, rows, columns, given.are_lists),
            .b = column("incx", given.b, columns, given.are_lists),
            .c = column("incy", given.c, rows, given.are_lists),
            .m = rows,
            .k = columns};
    if (rows == 0 || columns == 0 || given.batches == 0) return;
    read_factors(own, kind, given, job);
    launch_product(own, kind, job, given.batches);
  });
}

Status ger(Handle* handle, Kind kind, const Arguments& given) {
  return call([&] {
    const Handle& own = live(handle);
    check_sizes(given);
    Job job{.a = column("incx", given.a, given.m),
            .b = column("incy", given.b, given.n),
            .c = operand("lda", given.c, given.m, given.n),
            .m = given.m,
            .n = given.n,
            .k = 1};
    if (given.m == 0 || given.n == 0) return;
    std::swap(job.b.row_step, job.b.column_step);
    job.b.is_conjugated = given.b.operation != kPlain;
    job.alpha = scalar(own, given.alpha, kind.factor_bytes);
    job.beta.bits[0] = kind.real_bytes == sizeof(float) ? std::bit_cast<uint32_t>(1.0F)
                                                        : std::bit_cast<uint64_t>(1.0);
    launch_product(own, kind, job, 1);
  });
}

Status geam(Handle* handle, Kind kind, const Arguments& given) {
  return call([&] {
    const Handle& own = live(handle);
    check_sizes(given);
    Job job{.a = operand("lda", given.a, given.m, given.n),
            .b = operand("ldb", given.b, given.m, given.n),
            .c = operand("ldc", given.c, given.m, given.n),
            .m = given.m,
            .n = given.n};
    if (given.m == 0 || given.n == 0) return;
    for (const Matrix& source : {given.a, given.b}) {
      require(source.base != given.c.base ||
                  (source.operation == kPlain && source.leading == given.c.leading),
              "C is also a source, which then needs CUBLAS_OP_N and the same leading dimension");
    }
    read_factors(own, kind, given, job);
    launch_for_each(own, "geam", kind, job);
  });
}

}  // namespace wg::client::blas
