// The kernels of our cuBLAS. They run like any of the program's, so they are ordered, captured,
// checked and profiled like them. None touches an element that BLAS says it does not, and none
// depends on the order in which threads run.
//
// They are shaped for the software GPU, where an instruction costs much the same whatever it does.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "job.h"

using namespace wg::client::blas;

__device__ __align__(kResultBytes)
char cublas_results[kResultSlots * kResultBytes];

namespace {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re, im;
  Complex() = default;
  __device__ Complex(R re, R im = 0) : re(re), im(im) {}
  template <class Other>
  __device__ Complex(Complex<Other> z) : re(z.re), im(z.im) {}
  __device__ Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  __device__ Complex operator*(Complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  __device__ Complex operator*(R r) const { return {re * r, im * r}; }
  __device__ bool operator==(Complex z) const { return re == z.re && im == z.im; }
};
using Wide = Complex<double>;

template <class T>
__device__ T conjugate_if(bool, T x) {
  return x;
}
template <class R>
__device__ Complex<R> conjugate_if(bool wanted, Complex<R> z) {
  return {z.re, wanted ? -z.im : z.im};
}

template <class T>
__device__ T value_of(const Scalar& scalar) {
  if (scalar.on_device != nullptr) return *static_cast<const T*>(scalar.on_device);
  T value;
  memcpy(&value, scalar.bits, sizeof value);
  return value;
}

template <class T>
__device__ T* at(const Operand& x, int64_t row, int64_t column = 0, int64_t batch = 0) {
  T* base = x.is_list ? ((T* const*)x.base)[batch] : (T*)x.base + batch * x.batch_step;
  return base + x.first + row * x.row_step + column * x.column_step;
}

template <class T>
__device__ T read(const Operand& x, int64_t row, int64_t column = 0) {
  return conjugate_if(x.is_conjugated, *at<T>(x, row, column));
}

// cuBLASLt's GELU is the approximation by tanh.
template <class Out, class Sum>
__device__ Sum apply(const Epilogue& epilogue, Sum x, int64_t row, int64_t column, int64_t batch) {
  const uint32_t steps = epilogue.steps;
  if (steps & kBias) x += Sum(*at<Out>(epilogue.bias, row, 0, batch));
  if (steps & kRelu) return x < 0 ? 0 : x;
  if (!(steps & (kGelu | kGeluSlope))) return x;
  Out* const aux = at<Out>(epilogue.aux, row, column, batch);
  if ((steps & kGelu) && (steps & kAux)) *aux = x;
  constexpr Sum kScale = 0.7978845608028654, kCubic = 0.044715;
  const Sum input = steps & kGelu ? x : Sum(*aux);
  const Sum t = tanh(kScale * input * (1 + kCubic * input * input));
  if (steps & kGelu) return x * (1 + t) / 2;
  return x * (1 + t + input * (1 - t * t) * kScale * (1 + 3 * kCubic * input * input)) / 2;
}

// c = alpha a b + beta c. A tile that hangs over the edge reads the last row or column again.
template <class In, class Out, class Factor, class Sum, int kRows, int kColumns,
          bool kHasEpilogue = false>
__device__ void gemm(const Job& job) {
  const unsigned down = (job.m - 1) / (blockDim.x * kRows) + 1;
  const unsigned across = (job.n - 1) / (blockDim.y * kColumns) + 1;
  const int64_t batch = blockIdx.x / down / across;
  const int64_t top = int64_t{blockIdx.x % down} * blockDim.x * kRows + threadIdx.x;
  const int64_t left = (int64_t{blockIdx.x / down % across} * blockDim.y + threadIdx.y) * kColumns;
  if (top >= job.m || left >= job.n) return;
  const Sum alpha = value_of<Factor>(job.alpha);
  const Sum beta = value_of<Factor>(job.beta);
  const bool has_product = job.k != 0 && alpha != Sum(0);
  if (!kHasEpilogue && !has_product && beta == Sum(1)) return;

  Sum sums[kRows][kColumns] = {};
  if (has_product) {
    const In* a[kRows];
    const In* b[kColumns];
    for (int i = 0; i < kRows; ++i)
      a[i] = at<In>(job.a, min(top + i * blockDim.x, job.m - 1), 0, batch);
    for (int j = 0; j < kColumns; ++j) b[j] = at<In>(job.b, 0, min(left + j, job.n - 1), batch);
#pragma unroll 1
    for (int64_t k = 0; k < job.k; ++k) {
      Sum column[kRows];
      for (int i = 0; i < kRows; ++i) {
        column[i] = conjugate_if(job.a.is_conjugated, Sum(*a[i]));
        a[i] += job.a.column_step;
      }
#pragma unroll
      for (int j = 0; j < kColumns; ++j) {
        const Sum factor = conjugate_if(job.b.is_conjugated, Sum(*b[j]));
        b[j] += job.b.row_step;
        for (int i = 0; i < kRows; ++i) sums[i][j] = sums[i][j] + column[i] * factor;
      }
    }
  }
  if constexpr (kHasEpilogue) {
    // A copy to index, so that the sums can stay in registers.
    Sum tile[kRows * kColumns];
#pragma unroll
    for (int i = 0; i < kRows * kColumns; ++i) tile[i] = sums[i % kRows][i / kRows];
#pragma unroll 1
    for (int i = 0; i < kRows * kColumns; ++i) {
      const int64_t row = top + i % kRows * blockDim.x, column = left + i / kRows;
      if (row >= job.m || column >= job.n) continue;
      Sum x = alpha * tile[i];
      if (beta != Sum(0)) x = x + beta * Sum(*at<Out>(job.epilogue.source, row, column, batch));
      if constexpr (std::is_floating_point_v<Sum>)
        x = apply<Out>(job.epilogue, x, row, column, batch);
      *at<Out>(job.c, row, column, batch) = x;
    }
    return;
  }
  Out* const corner = at<Out>(job.c, top, left, batch);
#pragma unroll
  for (int j = 0; j < kColumns; ++j) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (top + i * blockDim.x >= job.m || left + j >= job.n) continue;
      Out& c = corner[i * blockDim.x * job.c.row_step + j * job.c.column_step];
      c = beta == Sum(0) ? alpha * sums[i][j] : alpha * sums[i][j] + beta * Sum(c);
    }
  }
}

// Calls change(element of c, row, column), each in a thread of its own.
template <class T, class Change>
__device__ void each(const Job& job, Change change) {
  const int64_t index = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  const int64_t column = job.n == 1 ? 0 : index / job.m;
  const int64_t row = index - column * job.m;
  if (row < job.m && column < job.n) change(*at<T>(job.c, row, column), row, column);
}

template <class T>
__device__ void geam(const Job& job) {
  each<T>(job, [&](T& c, int64_t row, int64_t column) {
    const T alpha = value_of<T>(job.alpha);
    const T beta = value_of<T>(job.beta);
    const T first = alpha == T(0) ? T(0) : alpha * read<T>(job.a, row, column);
    c = beta == T(0) ? first : first + beta * read<T>(job.b, row, column);
  });
}

template <class T>
__device__ void axpy(const Job& job) {
  const T alpha = value_of<T>(job.alpha);
  if (alpha == T(0)) return;
  each<T>(job, [&](T& y, int64_t i, int64_t) { y = alpha * read<T>(job.a, i) + y; });
}

template <class T, class Factor>
__device__ void scal(const Job& job) {
  each<T>(job, [&](T& x, int64_t, int64_t) { x = x * value_of<Factor>(job.alpha); });
}

template <class T>
__device__ void copy(const Job& job) {
  each<T>(job, [&](T& y, int64_t i, int64_t) { y = *at<T>(job.a, i); });
}

template <class T>
__device__ void swap(const Job& job) {
  each<T>(job, [&](T& y, int64_t i, int64_t) {
    const T x = *at<T>(job.a, i);
    *at<T>(job.a, i) = y;
    y = x;
  });
}

// The cosine is alpha, and the sine beta.
template <class T, class Real, class Sine>
__device__ void rot(const Job& job) {
  each<T>(job, [&](T& y, int64_t i, int64_t) {
    const Real cosine = value_of<Real>(job.alpha);
    const Sine sine = value_of<Sine>(job.beta);
    const T x = *at<T>(job.a, i);
    *at<T>(job.a, i) = x * cosine + y * sine;
    y = y * cosine + x * (conjugate_if(true, sine) * Real(-1));
  });
}

// The rest run as one block, work in double precision, and leave their result in `c`.

template <class T, class Term, class Join>
__device__ T reduce(int64_t count, T none, Term term, Join join) {
  __shared__ T parts[kBlockThreads];
  T own = none;
#pragma unroll 1
  for (int64_t i = threadIdx.x; i < count; i += kBlockThreads) own = join(own, term(i));
  parts[threadIdx.x] = own;
  __syncthreads();
#pragma unroll 1
  for (int half = kBlockThreads / 2; half != 0; half /= 2) {
    if (threadIdx.x < half)
      parts[threadIdx.x] = join(parts[threadIdx.x], parts[threadIdx.x + half]);
    __syncthreads();
  }
  return parts[0];
}

template <class T, class Term>
__device__ T sum(int64_t count, Term term) {
  return reduce<T>(count, 0, term, [](T x, T y) { return x + y; });
}

template <class T>
__device__ void give(const Job& job, T result) {
  if (threadIdx.x == 0) *at<T>(job.c, 0) = result;
}

// BLAS's size of a complex number is not its modulus.
template <class T>
__device__ double size_at(const Job& job, int64_t i) {
  const Wide z = read<T>(job.a, i);
  return fabs(z.re) + fabs(z.im);
}

template <class T, class Sum>
__device__ void dot(const Job& job) {
  give<T>(job, sum<Sum>(job.m, [&](int64_t i) {
            return Sum(read<T>(job.a, i)) * Sum(read<T>(job.b, i));
          }));
}

template <class T, class Real>
__device__ void asum(const Job& job) {
  give<Real>(job, sum<double>(job.m, [&](int64_t i) { return size_at<T>(job, i); }));
}

// Scaled by a power of two, so that no square overflows or vanishes.
template <class T, class Real>
__device__ void nrm2(const Job& job) {
  const double most = reduce<double>(
      job.m, 0, [&](int64_t i) { return size_at<T>(job, i); },
      [](double x, double y) { return fmax(x, y); });
  const double scale = most > 0x1p400 ? 0x1p-600 : most < 0x1p-400 ? 0x1p600 : 1;
  const double squares = sum<double>(job.m, [&](int64_t i) {
    const Wide z = Wide(read<T>(job.a, i)) * scale;
    return z.re * z.re + z.im * z.im;
  });
  give<Real>(job, sqrt(squares) / scale);
}

// The first index, counted from 1, of the largest size times `sign`. It has k bytes.
template <class T, class Real>
__device__ void extreme(const Job& job, double sign) {
  struct Best {
    double key;
    int64_t index;
  };
  const Best best = reduce<Best>(
      job.m, {0, 0},
      [&](int64_t i) {
        return Best{sign * Real(size_at<T>(job, i)), i + 1};
      },
      [](Best x, Best y) {
        if (x.index == 0 || y.index == 0) return x.index == 0 ? y : x;
        return y.key > x.key || (!(x.key > y.key) && y.index < x.index) ? y : x;
      });
  job.k == sizeof(int32_t) ? give<int32_t>(job, best.index) : give<int64_t>(job, best.index);
}

}  // namespace

#define KERNEL(name, ...) \
  extern "C" __global__ void warpglass_cublas_##name(const Job job) { __VA_ARGS__; }

#define PRODUCTS(kind, In, Out, Factor, Sum)                                            \
  KERNEL(gemm_##kind, gemm<In, Out, Factor, Sum, kTileRows, kTileColumns>(job))         \
  KERNEL(matmul_##kind, gemm<In, Out, Factor, Sum, kTileRows, kTileColumns, true>(job)) \
  KERNEL(thin_gemm_##kind, gemm<In, Out, Factor, Sum, 1, 1>(job))

#define ALL(kind, T, Real, Sum)                    \
  PRODUCTS(kind, T, T, T, T)                       \
  KERNEL(geam_##kind, geam<T>(job))                \
  KERNEL(axpy_##kind, axpy<T>(job))                \
  KERNEL(scal_##kind, scal<T, T>(job))             \
  KERNEL(real_scal_##kind, scal<T, Real>(job))     \
  KERNEL(copy_##kind, copy<T>(job))                \
  KERNEL(swap_##kind, swap<T>(job))                \
  KERNEL(rot_##kind, rot<T, Real, T>(job))         \
  KERNEL(real_rot_##kind, rot<T, Real, Real>(job)) \
  KERNEL(dot_##kind, dot<T, Sum>(job))             \
  KERNEL(asum_##kind, asum<T, Real>(job))          \
  KERNEL(nrm2_##kind, nrm2<T, Real>(job))          \
  KERNEL(amax_##kind, extreme<T, Real>(job, 1))    \
  KERNEL(amin_##kind, extreme<T, Real>(job, -1))

ALL(f32, float, float, double)
ALL(f64, double, double, double)
ALL(c32, Complex<float>, float, Wide)
ALL(c64, Complex<double>, double, Wide)
PRODUCTS(f16, __half, __half, __half, float)
PRODUCTS(f16_by_f32, __half, __half, float, float)
PRODUCTS(f16_to_f32, __half, float, float, float)
PRODUCTS(bf16, __nv_bfloat16, __nv_bfloat16, float, float)
PRODUCTS(bf16_to_f32, __nv_bfloat16, float, float, float)
PRODUCTS(i8_to_f32, int8_t, float, float, float)
PRODUCTS(i8_to_i32, int8_t, int32_t, int32_t, int32_t)
