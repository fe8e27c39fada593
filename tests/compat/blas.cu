// Calls of cuBLAS, against plain loops. The numbers are small integers, so every result is exact.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <dlfcn.h>

#include <cmath>
#include <complex>

#include "../harness/scenarios.h"
#include "blas_declarations.h"

#define EXPECT(...) ((__VA_ARGS__) ? 0 : (printf("line %d fails\n", __LINE__), exit(4), 0))
#define OK(...) EXPECT((__VA_ARGS__) == kSuccess)

using C = std::complex<float>;
using Z = std::complex<double>;
using Floats = std::vector<float>;

const float kZero = 0, kOne = 1, kTwo = 2;

Handle handle() {
  static Handle made = nullptr;
  if (made == nullptr) OK(cublasCreate_v2(&made));
  return made;
}

template <class T>
constexpr bool kIsComplex = std::is_same_v<T, C> || std::is_same_v<T, Z>;

template <class T>
Z wide(T x) {
  if constexpr (kIsComplex<T>)
    return Z(x);
  else
    return static_cast<double>(x);
}

template <class T>
T number(int real, int imaginary) {
  if constexpr (kIsComplex<T>)
    return T(real, imaginary);
  else
    return T(real);
}

template <class T>
std::vector<T> numbers(size_t count) {
  std::vector<T> all(count);
  for (T& x : all) x = number<T>(rand() % 5 - 2, rand() % 5 - 2);
  return all;
}

template <class T>
Z element(const std::vector<T>& x, int leading, int operation, int row, int column) {
  const Z z = wide(operation == kN ? x[row + column * leading] : x[column + row * leading]);
  return operation == kC ? conj(z) : z;
}

// Each matrix has padding, and ends with its last element.
template <class A, class Out = A, class Factor = Out, class Call>
void try_gemm(Call gemm) {
  const Factor alpha = number<Factor>(2, 1), beta = number<Factor>(-1, 2);
  const int shapes[][5] = {{3, 2, 5, kN, kN},
                           {33, 9, 4, kT, kC},
                           {131, 67, 3, kN, kT},
                           {64, 8, 7, kC, kN},
                           {70, 1, 2, kT, kT}};
  for (const auto& [m, n, k, ta, tb] : shapes) {
    const int lda = (ta == kN ? m : k) + 1, ldb = (tb == kN ? k : n) + 2, ldc = m + 3;
    const auto a = numbers<A>(lda * (ta == kN ? k : m) - 1),
               b = numbers<A>(ldb * (tb == kN ? n : k) - 2);
    const auto before = numbers<Out>(ldc * n - 3);
    Out* c = upload(before);
    OK(gemm(handle(), ta, tb, m, n, k, &alpha, upload(a), lda, upload(b), ldb, &beta, c, ldc));
    const auto after = download(c, before.size());
    for (int at = 0; at < before.size(); ++at) {
      Z sum = 0;
      for (int i = 0; i < k && at % ldc < m; ++i)
        sum += element(a, lda, ta, at % ldc, i) * element(b, ldb, tb, i, at / ldc);
      EXPECT(wide(after[at]) ==
             (at % ldc < m ? wide(alpha) * sum + wide(beta) * wide(before[at]) : wide(before[at])));
    }
  }
}

SCENARIO(gemm) {
  try_gemm<float>(cublasSgemm_v2);
  try_gemm<double>(cublasDgemm_v2);
  try_gemm<C>(cublasCgemm_v2);
  try_gemm<Z>(cublasZgemm_v2);
  try_gemm<__half>(cublasHgemm);
}

auto typed(cudaDataType in, cudaDataType out, Compute compute) {
  return [=](Handle h, int ta, int tb, int m, int n, int k, In alpha, In a, int lda, In b, int ldb,
             In beta, void* c, int ldc) {
    return cublasGemmEx(h, ta, tb, m, n, k, alpha, a, in, lda, b, in, ldb, beta, c, out, ldc,
                        compute, -1);
  };
}

SCENARIO(gemm_ex) {
  try_gemm<float>(typed(CUDA_R_32F, CUDA_R_32F, kFastTf32));
  try_gemm<Z>(typed(CUDA_C_64F, CUDA_C_64F, k64F));
  try_gemm<__half>(typed(CUDA_R_16F, CUDA_R_16F, k16F));
  try_gemm<__half, __half, float>(typed(CUDA_R_16F, CUDA_R_16F, k32F));
  try_gemm<__half, float>(typed(CUDA_R_16F, CUDA_R_32F, k32F));
  try_gemm<__nv_bfloat16, __nv_bfloat16, float>(typed(CUDA_R_16BF, CUDA_R_16BF, k32F));
  try_gemm<__nv_bfloat16, float>(typed(CUDA_R_16BF, CUDA_R_32F, k32F));
  try_gemm<int8_t, float>(typed(CUDA_R_8I, CUDA_R_32F, k32F));
  try_gemm<int8_t, int>(typed(CUDA_R_8I, CUDA_R_32I, k32I));
}

SCENARIO(batches) {
  float *a = upload(Floats{1, 2, 3, 4, 0, 5, 6, 7, 8}), *b = upload(Floats{1, 10}),
        *c = unwritten<float>(4);
  OK(cublasSgemmStridedBatched(handle(), kN, kN, 2, 1, 2, &kOne, a, 2, 5, b, 2, 0, &kZero, c, 2, 2,
                               2));
  EXPECT(download(c, 4) == Floats{31, 42, 75, 86});
  using List = std::vector<float*>;
  OK(cublasSgemmBatched(handle(), kT, kN, 2, 1, 2, &kOne, upload(List{a + 5, a}), 2,
                        upload(List{b, b}), 2, &kZero, upload(List{c, c + 2}), 2, 2));
  EXPECT(download(c, 4) == Floats{65, 87, 21, 43});
}

SCENARIO(a_factor_of_zero_reads_nothing) {
  float* c = filled<float>(4, NAN);
  OK(cublasSgemm_v2(handle(), kN, kN, 2, 2, 2, &kZero, nullptr, 2, nullptr, 2, &kZero, c, 2));
  EXPECT(download(c, 4) == Floats(4, 0));
  c = upload(Floats{1, 2});
  OK(cublasSgemm_v2(handle(), kN, kN, 2, 1, 0, &kOne, nullptr, 2, nullptr, 1, &kTwo, c, 2));
  EXPECT(download(c, 2) == Floats{2, 4});
}

template <class T>
void try_gemv(Gemv* gemv) {
  const T alpha = number<T>(2, 1), beta = number<T>(-1, 2);
  for (const int operation : {kN, kT, kC}) {
    const int m = 300, n = 5, rows = operation == kN ? m : n, columns = m + n - rows;
    const auto a = numbers<T>(m * n), x = numbers<T>(2 * columns - 1), before = numbers<T>(rows);
    T* y = upload(before);
    OK(gemv(handle(), operation, m, n, &alpha, upload(a), m, upload(x), 2, &beta, y, -1));
    const auto after = download(y, rows);
    for (int i = 0; i < rows; ++i) {
      Z sum = 0;
      for (int j = 0; j < columns; ++j) sum += element(a, m, operation, i, j) * wide(x[2 * j]);
      EXPECT(wide(after[rows - 1 - i]) ==
             wide(alpha) * sum + wide(beta) * wide(before[rows - 1 - i]));
    }
  }
}

SCENARIO(gemv_ger_and_geam) {
  try_gemv<float>(cublasSgemv_v2);
  try_gemv<double>(cublasDgemv_v2);
  try_gemv<C>(cublasCgemv_v2);
  try_gemv<Z>(cublasZgemv_v2);

  using Doubles = std::vector<double>;
  const double two = 2;
  double* a = filled<double>(4, 1);
  OK(cublasDger_v2(handle(), 2, 2, &two, upload(Doubles{1, 2}), 1, upload(Doubles{10, 100}), -1, a,
                   2));
  EXPECT(download(a, 4) == Doubles{201, 401, 21, 41});
  const C one = 1;
  C *i = filled(1, C(0, 1)), *z = filled(1, C(5, 0));
  OK(cublasCgerc_v2(handle(), 1, 1, &one, i, 1, i, 1, z, 1));
  EXPECT(download(z, 1)[0] == C(6, 0));

  float* sum = filled<float>(6, 10);
  OK(cublasSgeam(handle(), kT, kN, 3, 2, &kOne, upload(Floats{1, 2, 3, 4, 5, 6}), 2, &kTwo, sum, 3,
                 sum, 3));
  EXPECT(download(sum, 6) == Floats{21, 23, 25, 22, 24, 26});
}

SCENARIO(changes_of_vectors) {
  float *x = upload(Floats{1, 2, 3}), *y = filled<float>(3, 10);
  OK(cublasSaxpy_v2(handle(), 3, &kTwo, x, -1, y, 1));
  OK(cublasSscal_v2(handle(), 2, &kTwo, y, 2));
  OK(cublasSscal_v2(handle(), 2, &kTwo, y, -1));
  EXPECT(download(y, 3) == Floats{32, 14, 24});
  OK(cublasSswap_v2(handle(), 2, x, 1, y, 2));
  OK(cublasScopy_v2(handle(), 1, x, 1, y + 1, 1));
  EXPECT(download(x, 3) == Floats{32, 24, 3} && download(y, 3) == Floats{1, 32, 2});
  OK(cublasSrot_v2(handle(), 1, x, 1, y, 1, &kTwo, &kOne));
  EXPECT(download(x, 1)[0] == 65 && download(y, 1)[0] == -30);

  const C i(0, 1);
  C *u = filled(1, C(1, 2)), *v = filled(1, C(3, 0));
  OK(cublasCsscal_v2(handle(), 1, &kTwo, u, 1));
  OK(cublasCrot_v2(handle(), 1, u, 1, v, 1, &kOne, &i));
  EXPECT(download(u, 1)[0] == C(2, 7) && download(v, 1)[0] == C(-1, 2));
  const Z j(0, 1);
  Z* w = filled(700, Z(1, 1));
  OK(cublasZaxpy_v2(handle(), 700, &j, filled(700, Z(2, 3)), 1, w, 1));
  EXPECT(download(w, 700) == std::vector(700, Z(-2, 3)));
}

SCENARIO(measures_of_vectors) {
  Floats values(1000, 2);
  values[300] = -7, values[700] = 7, values[41] = values[999] = 1;
  float *x = upload(values), result = 0;
  int index = 0;
  int64_t long_index = -1;
  EXPECT(!cublasSdot_v2(handle(), 1000, x, 1, x, 1, &result) && result == 996 * 4 + 100);
  EXPECT(!cublasSasum_v2(handle(), 500, x, 2, &result) && result == 498 * 2 + 14);
  EXPECT(!cublasSnrm2_v2(handle(), 25, x, 1, &result) && result == 10);
  EXPECT(!cublasSnrm2_v2(handle(), 0, x, 1, &result) && result == 0);
  EXPECT(!cublasIsamax_v2(handle(), 1000, x, 1, &index) && index == 301);
  EXPECT(!cublasIsamin_v2(handle(), 1000, x, 1, &index) && index == 42);
  EXPECT(!cublasIsamax_v2(handle(), 1000, x, -1, &index) && index == 0);
  EXPECT(!cublasIsamax_v2_64(handle(), 1000, x, 1, &long_index) && long_index == 301);
  for (const double huge_or_tiny : {0x1p900, 0x1p-900}) {
    double norm = 0;
    EXPECT(!cublasDnrm2_v2(handle(), 4, filled(4, huge_or_tiny), 1, &norm) &&
           norm == 2 * huge_or_tiny);
  }
  C *c = filled(2, C(3, -4)), plain;
  Z *z = filled(2, Z(3, -4)), conjugated;
  EXPECT(!cublasScasum_v2(handle(), 2, c, 1, &result) && result == 14);
  EXPECT(!cublasCdotu_v2(handle(), 2, c, 1, c, 1, &plain) && plain == C(-14, -48));
  EXPECT(!cublasZdotc_v2(handle(), 2, z, 1, filled(2, Z(0, 1)), 1, &conjugated) &&
         conjugated == Z(-8, 6));
}

__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) {
  }
}

// None of the calls waits, and each reads its factor when its turn comes.
SCENARIO(scalars_on_the_device) {
  cudaStream_t stream, read_back;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  float *x = upload(Floats{1, 2}), *factor = unwritten<float>(1);
  volatile int* flag = managed<int>(1);
  *flag = 0;
  cudaDeviceSynchronize();
  OK(cublasSetStream_v2(handle(), stream));
  EXPECT(!cublasGetStream_v2(handle(), &read_back) && read_back == stream);
  OK(cublasSetPointerMode_v2(handle(), 1));
  wait_for<<<1, 1, 0, stream>>>(flag);
  OK(cublasSdot_v2(handle(), 2, x, 1, x, 1, factor));
  OK(cublasSscal_v2(handle(), 2, factor, x, 1));
  *flag = 1;
  cudaStreamSynchronize(stream);
  EXPECT(download(x, 2) == Floats{5, 10});
}

SCENARIO(captured) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  float* x = filled<float>(1, 3);
  cudaStreamCreate(&stream);
  OK(cublasSetStream_v2(handle(), stream));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  OK(cublasSscal_v2(handle(), 1, &kTwo, x, 1));
  EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&exec, graph));
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(exec, stream);
  EXPECT(download(x, 1)[0] == 24);
}

SCENARIO(copies) {
  Floats host{1, 2, 3, 4, 5, 6}, back(4);
  float* device = filled<float>(6, 0);
  OK(cublasSetVector(3, 4, host.data(), 2, device, 1));
  OK(cublasGetVector(2, 4, device + 1, 1, back.data(), 3));
  EXPECT(back == Floats{3, 0, 0, 5});
  OK(cublasSetMatrix(3, 2, 4, host.data(), 3, device, 3));
  OK(cublasGetMatrixAsync(2, 2, 4, device, 3, back.data(), 2, nullptr));
  cudaDeviceSynchronize();
  EXPECT(back == Floats{1, 2, 4, 5});
}

SCENARIO(bad_arguments) {
  float *x = filled<float>(4, 1), host[9] = {};
  const auto gemm = [&](Handle h, int ta, int m, int lda, int ldc) {
    return cublasSgemm_v2(h, ta, kN, m, 1, 3, &kOne, x, lda, x, 3, &kZero, x, ldc);
  };
  EXPECT(gemm(nullptr, kN, 2, 2, 2) == kNotInitialized);
  EXPECT(gemm(handle(), kN, -1, 2, 2) == kInvalidValue);
  EXPECT(gemm(handle(), kT, 2, 2, 2) == kInvalidValue);
  EXPECT(gemm(handle(), kN, 2, 2, 1) == kInvalidValue);
  EXPECT(gemm(handle(), 7, 2, 3, 2) == kInvalidValue);
  OK(gemm(handle(), kN, 0, 1, 1));
  EXPECT(cublasSgemv_v2(handle(), kN, 1, 1, &kOne, x, 1, x, 0, &kOne, x, 1) == kInvalidValue);
  EXPECT(cublasSgeam(handle(), kT, kN, 2, 2, &kOne, x, 2, &kOne, x, 2, x, 2) == kInvalidValue);
  EXPECT(typed(CUDA_R_64F, CUDA_R_32F, k32F)(handle(), kN, kN, 1, 1, 1, x, x, 1, x, 1, x, x, 1) ==
         kNotSupported);
  EXPECT(cublasSetVector(1, 4, host, 0, x, 1) == kInvalidValue);
  EXPECT(cublasSetVector(9, 4, host, 1, x, 1) == kMappingError);
  EXPECT(cublasSetPointerMode_v2(handle(), 2) == kInvalidValue);
  int mode = 0;
  EXPECT(!cublasSetMathMode(handle(), 3) && !cublasGetMathMode(handle(), &mode) && mode == 3);
  EXPECT(cublasGetStatusName(kInvalidValue) == std::string("CUBLAS_STATUS_INVALID_VALUE"));
  OK(cublasDestroy_v2(handle()));
  EXPECT(gemm(handle(), kN, 0, 1, 1) == kNotInitialized);
  EXPECT(cudaGetLastError() == cudaSuccess);
}

// ---- cuBLASLt

enum Epilogue { kNone = 1, kRelu = 2, kBias = 4, kGelu = 32, kSlope = 64, kAux = 128 };

template <class T>
void describe(void* product, int attribute, T value) {
  OK(cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value));
}

// Two matrices, with padding.
struct Pairs {
  Pairs(int type, int rows, int columns, bool by_rows)
      : leading((by_rows ? columns : rows) + 8),
        step(leading * (by_rows ? rows : columns)),
        by_rows(by_rows) {
    const int order = by_rows, count = 2;
    OK(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, leading));
    OK(cublasLtMatrixLayoutSetAttribute(layout, 1, &order, sizeof order));
    OK(cublasLtMatrixLayoutSetAttribute(layout, 5, &count, sizeof count));
    OK(cublasLtMatrixLayoutSetAttribute(layout, 6, &step, sizeof step));
  }
  ~Pairs() { OK(cublasLtMatrixLayoutDestroy(layout)); }
  int64_t at(int batch, int row, int column) const {
    return batch * step + (by_rows ? row * leading + column : row + column * leading);
  }

  Handle layout;
  int64_t leading, step;
  bool by_rows;
};

double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }

// D = epilogue(A' B / 4 + 2 C)
template <class T>
void try_matmul(int type, int epilogue, bool by_rows, double tolerance) {
  const int m = 136, n = 24, k = 8;
  const Pairs a(type, k, m, by_rows), b(type, k, n, by_rows), c(type, m, n, by_rows);
  const auto as = numbers<T>(2 * a.step), bs = numbers<T>(2 * b.step), cs = numbers<T>(2 * c.step),
             bias = numbers<T>(m), inputs = numbers<T>(2 * c.step);
  T *d = upload(cs), *aux = upload(inputs);
  Handle product, preference;
  OK(cublasLtMatmulDescCreate(&product, k32F, CUDA_R_32F));
  describe(product, 3, int{kT});
  describe(product, 7, epilogue);
  if (epilogue & kBias) describe(product, 8, upload(bias));
  if (epilogue & kAux) {
    describe(product, 11, aux);
    describe(product, 12, c.leading);
    describe(product, 13, c.step);
  }
  uint64_t suggestion[12];
  int count = 0;
  const float quarter = 0.25;
  OK(cublasLtMatmulPreferenceCreate(&preference));
  OK(cublasLtMatmulAlgoGetHeuristic(handle(), product, a.layout, b.layout, c.layout, c.layout,
                                    preference, 1, suggestion, &count));
  EXPECT(count == 1);
  OK(cublasLtMatmul(handle(), product, &quarter, upload(as), a.layout, upload(bs), b.layout, &kTwo,
                    upload(cs), c.layout, d, c.layout, suggestion, nullptr, 0, nullptr));
  OK(cublasLtMatmulPreferenceDestroy(preference));
  OK(cublasLtMatmulDescDestroy(product));

  const auto ds = download(d, cs.size()), kept = download(aux, cs.size());
  for (int i = 0; i < 2 * m * n; ++i) {
    const int batch = i / (m * n), row = i % m, column = i / m % n, at = c.at(batch, row, column);
    double x = 2 * double(cs[at]) + (epilogue & kBias ? double(bias[row]) : 0);
    for (int j = 0; j < k; ++j)
      x += double(as[a.at(batch, j, row)]) * double(bs[b.at(batch, j, column)]) / 4;
    const double input = inputs[at];
    EXPECT(double(kept[at]) == (epilogue & kGelu && epilogue & kAux ? x : input));
    if (epilogue & kRelu) x = fmax(x, 0);
    if (epilogue & kGelu) x = gelu(x);
    if (epilogue & kSlope) x *= (gelu(input + 1e-5) - gelu(input - 1e-5)) / 2e-5;
    EXPECT(fabs(double(ds[at]) - x) <= tolerance * (1 + fabs(x)));
  }
}

SCENARIO(matmul) {
  try_matmul<float>(CUDA_R_32F, kNone, true, 0);
  for (const int epilogue : {+kNone, +kBias, kRelu | kBias})
    try_matmul<float>(CUDA_R_32F, epilogue, false, 0);
  for (const int epilogue : {+kGelu, kGelu | kBias | kAux, kSlope | kAux}) {
    try_matmul<float>(CUDA_R_32F, epilogue, false, 1e-4);
    try_matmul<__nv_bfloat16>(CUDA_R_16BF, epilogue, false, 1e-2);
  }
}

SCENARIO(bad_matmul) {
  uint64_t room[32];
  const Handle product = reinterpret_cast<Handle>(room);
  OK(cublasLtMatmulDescInit_internal(room, sizeof room, k32F, CUDA_R_32F));
  int64_t value = 0;
  size_t size = 0;
  OK(cublasLtMatmulDescGetAttribute(room, 7, nullptr, 0, &size));
  EXPECT(size == 4 && !cublasLtMatmulDescGetAttribute(room, 7, &value, 4, nullptr));
  EXPECT(value == kNone);
  EXPECT(cublasLtMatmulDescSetAttribute(room, 7, &value, 8) == kInvalidValue);
  const Pairs square(CUDA_R_32F, 8, 8, false), wide(CUDA_R_32F, 8, 16, false);
  float* x = filled<float>(4096, 0);
  const auto multiply = [&](const Pairs& a) {
    return cublasLtMatmul(handle(), product, &kOne, x, a.layout, x, square.layout, &kZero, x + 2048,
                          square.layout, x + 2048, square.layout, nullptr, nullptr, 0, nullptr);
  };
  OK(multiply(square));
  EXPECT(multiply(wide) == kInvalidValue);
  describe(room, 1, int{CUDA_R_64F});
  EXPECT(multiply(square) == kInvalidValue);
}

SCENARIO(through_dlsym) {
  void* library = dlopen("libcublas.so.12", RTLD_NOW);
  try_gemm<float>(reinterpret_cast<Gemm*>(dlsym(library, "cublasSgemm_v2")));
}

SCENARIO(calls_that_we_lack) {
  Handle light;
  OK(cublasLtCreate(&light));
  EXPECT(cublasStrsm_v2() == kNotSupported && cublasStrsm_v2() == kNotSupported);
  EXPECT(cublasLtMatrixTransform() == kNotSupported);
  Handle product;
  OK(cublasLtMatmulDescCreate(&product, k32F, CUDA_R_32F));
  EXPECT(cublasLtMatmulDescSetAttribute(product, 17, &light, sizeof light) == kNotSupported);
  OK(cublasLtDestroy(light));
}

void square(const float* a, float* c, const float& beta) {
  cublasSgemm_v2(handle(), kN, kN, 64, 64, 64, &kOne, a, 64, a, 64, &beta, c, 64);  // gemm
}

SCENARIO(short_matrix) { square(filled<float>(64 * 63, 1), unwritten<float>(64 * 64), kZero); }

SCENARIO(unwritten_matrix) {
  float* c = unwritten<float>(64 * 64);
  square(filled<float>(64 * 64, 1), c, kOne);
  download(c, 1);
}

SCENARIO(two_streams) {
  float *a = filled<float>(64 * 64, 1), *c = unwritten<float>(64 * 64);
  for (int i = 0; i < 2; ++i) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cublasSetStream_v2(handle(), stream);
    square(a, c, kZero);
  }
}
