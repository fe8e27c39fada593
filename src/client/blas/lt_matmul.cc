// cuBLASLt's product, D = epilogue(alpha A B + beta C), which has one algorithm here.
#include <algorithm>

#include "client/blas/lt_descriptors.h"
#include "client/blas/matrices.h"

using namespace wg;
using namespace wg::client;
using namespace wg::client::blas;

namespace {

constexpr int kPlain = 0;
constexpr int kConjugated = 2;

struct Problem {
  const Product* product;
  const Layout *a, *b, *c, *d;
};

// cublasLtMatmulHeuristicResult_t
struct Suggestion {
  uint64_t algorithm[8] = {};
  size_t workspace = 0;
  Status status = kSuccess;
  float waves = 1;
  int reserved[4] = {};
};

// `rows` and `columns` are those that it needs after its operation.
Operand operand(const char* name, const Layout& x, int operation, int64_t rows, int64_t columns,
                int32_t batches) {
  require(operation >= kPlain && operation <= kConjugated, "the operation on ", name, " is ",
          operation, "; it must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
  if (x.order != kColumnOrder && x.order != kRowOrder) blas::refuse("a matrix in a tiled order");
  if (x.plane_offset != 0) blas::refuse("a planar complex matrix");
  if (operation != kPlain) std::swap(rows, columns);
  require(x.rows == rows && x.columns == columns && rows >= 0 && columns >= 0, name, " is ", x.rows,
          " by ", x.columns, "; the product needs ", rows, " by ", columns);
  require(x.batches == batches, "the batch count of ", name, " is ", x.batches, "; that of D is ",
          batches);
  const bool is_by_columns = x.order == kColumnOrder;
  const int64_t least = is_by_columns ? rows : columns;
  require(x.leading >= least, "the leading dimension of ", name, " is ", x.leading,
          "; it must be at least ", least);
  const bool are_rows_packed = is_by_columns == (operation == kPlain);
  return {.row_step = are_rows_packed ? 1 : x.leading,
          .column_step = are_rows_packed ? x.leading : 1,
          .batch_step = x.batch_step,
          .is_list = x.is_list != 0,
          .is_conjugated = operation == kConjugated};
}

bool is_complex(int32_t type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

Kind kind_of(const Problem& problem) {
  const Product& product = *problem.product;
  const auto type = [](const Layout* x) { return static_cast<cudaDataType>(x->type); };
  for (const Layout* x : {problem.a, problem.b, problem.d}) {
    if (x->type >= CUDA_R_8F_E4M3) blas::refuse("a product of floats of 8 bits or fewer");
  }
  if (problem.d->type == CUDA_R_8I) blas::refuse("a product into CUDA_R_8I");
  const Kind kind =
      blas::kind_of({type(problem.a), type(problem.b), type(problem.d), product.compute});
  const int32_t scale_type =
      is_complex(problem.d->type) ? problem.d->type : precision_of(product.compute);
  require(problem.c->type == problem.d->type, cudaErrorNotSupported, "C and D differ in type");
  require(product.scale_type == scale_type, "the scale type is ", product.scale_type,
          "; these matrices and this compute type need ", scale_type);
  return kind;
}

Epilogue epilogue_of(const Product& product, const Layout& d) {
  constexpr uint32_t kKnown[] = {kPlainEpilogue,
                                 kRelu,
                                 kBias,
                                 kRelu | kBias,
                                 kGelu,
                                 kGelu | kBias,
                                 kGelu | kAux,
                                 kGelu | kAux | kBias,
                                 kGeluSlope | kAux};
  const uint32_t steps = product.epilogue;
  if (steps == kPlainEpilogue) return {};
  if (std::ranges::count(kKnown, steps) == 0 || is_complex(d.type) || d.type == CUDA_R_32I)
    blas::refuse("epilogue " + std::to_string(steps) + " of data type " + std::to_string(d.type));
  require(d.order == kColumnOrder, cudaErrorNotSupported, "an epilogue needs D by columns");
  for (const auto& [step, type] : {std::pair(kBias, product.bias_type), {kAux, product.aux_type}}) {
    if ((steps & step) != 0 && type != kNoType && type != d.type)
      blas::refuse("an epilogue whose type is not that of D");
  }
  if ((steps & kAux) != 0) check_at_least("the auxiliary ld", product.aux_leading, d.rows);
  return {.steps = steps,
          .bias = {.base = product.bias, .row_step = 1, .batch_step = product.bias_batch_step},
          .aux = {.base = product.aux,
                  .row_step = 1,
                  .column_step = product.aux_leading,
                  .batch_step = product.aux_batch_step}};
}

// All but the factors and the matrices' addresses.
Job job_of(const Problem& problem) {
  const Product& product = ready(problem.product);
  const Layout& a = ready(problem.a);
  const Layout& d = ready(problem.d);
  if (product.pointer_mode != 0 && product.pointer_mode != 1) blas::refuse("a vector of factors");
  require(product.c_operation == kPlain, cudaErrorNotSupported, "C cannot be transposed");
  check_at_least("the batch count", d.batches, 0);
  const int64_t k = product.a_operation == kPlain ? a.columns : a.rows;
  Job job{.a = operand("A", a, product.a_operation, d.rows, k, d.batches),
          .b = operand("B", ready(problem.b), product.b_operation, k, d.columns, d.batches),
          .c = operand("D", d, kPlain, d.rows, d.columns, d.batches),
          .m = d.rows,
          .n = d.columns,
          .k = k,
          .epilogue = epilogue_of(product, d)};
  job.epilogue.source = operand("C", ready(problem.c), kPlain, d.rows, d.columns, d.batches);
  return job;
}

}  // namespace

extern "C" {

Status cublasLtMatmul(Handle* handle, const Product* product, const void* alpha, const void* a,
                      const Layout* a_layout, const void* b, const Layout* b_layout,
                      const void* beta, const void* c, const Layout* c_layout, void* d,
                      const Layout* d_layout, const void* /*algorithm*/, void* /*workspace*/,
                      size_t /*workspace_bytes*/, cudaStream_t stream) {
  return call([&] {
    std::ignore = live(handle);
    const Problem problem{product, a_layout, b_layout, c_layout, d_layout};
    Job job = job_of(problem);
    const Kind kind = kind_of(problem);
    if (job.m == 0 || job.n == 0 || d_layout->batches == 0) return;
    const uint32_t steps = job.epilogue.steps;
    require(d != nullptr, "D is null");
    require((steps & kBias) == 0 || product->bias != nullptr, "the epilogue's bias is null");
    require((steps & kAux) == 0 || product->aux != nullptr, "the auxiliary matrix is null");
    const Handle settings{.stream = stream, .pointer_mode = product->pointer_mode};
    job.a.base = a;
    job.b.base = b;
    job.c.base = d;
    job.epilogue.source.base = c;
    job.alpha = scalar(settings, alpha, kind.factor_bytes);
    job.beta = scalar(settings, beta, kind.factor_bytes);
    launch_with_epilogue(settings, kind, job, d_layout->batches);
  });
}

Status cublasLtMatmulAlgoGetHeuristic(Handle* handle, const Product* product, const Layout* a,
                                      const Layout* b, const Layout* c, const Layout* d,
                                      const Preference* preference, int wanted, Suggestion* results,
                                      int* count) {
  return call([&] {
    std::ignore = live(handle);
    ready(preference);
    check_at_least("requestedAlgoCount", wanted, 1);
    require(results != nullptr && count != nullptr, "the pointer for the result is null");
    *count = 0;
    job_of({product, a, b, c, d});
    kind_of(Problem{product, a, b, c, d});
    *results = {};
    *count = 1;
  });
}

}  // extern "C"
