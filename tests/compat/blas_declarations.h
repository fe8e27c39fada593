// What the tests call of cuBLAS, whose own headers need not be installed.
#pragma once

#include <cstdint>

using Handle = struct Opaque*;
using In = const void*;

enum Status {
  kSuccess = 0,
  kNotInitialized = 1,
  kInvalidValue = 7,
  kMappingError = 11,
  kNotSupported = 15
};
enum Operation { kN, kT, kC };
enum Compute { k16F = 64, k32F = 68, k64F = 70, k32I = 72, kFastTf32 = 77 };

using Gemm = Status(Handle, int, int, int, int, int, In, In, int, In, int, In, void*, int);
using Gemv = Status(Handle, int, int, int, In, In, int, In, int, In, void*, int);
using Ger = Status(Handle, int, int, In, In, int, In, int, void*, int);
using Geam = Status(Handle, int, int, int, int, In, In, int, In, In, int, void*, int);
using Axpy = Status(Handle, int, In, In, int, void*, int);
using Scal = Status(Handle, int, In, void*, int);
using Pair = Status(Handle, int, void*, int, void*, int);
using Rot = Status(Handle, int, void*, int, void*, int, In, In);
using Dot = Status(Handle, int, In, int, In, int, void*);
using Measure = Status(Handle, int, In, int, void*);

extern "C" {
Status cublasCreate_v2(Handle*), cublasDestroy_v2(Handle), cublasLtCreate(Handle*),
    cublasLtDestroy(Handle);
Status cublasSetStream_v2(Handle, cudaStream_t), cublasGetStream_v2(Handle, cudaStream_t*);
Status cublasSetPointerMode_v2(Handle, int), cublasSetMathMode(Handle, int),
    cublasGetMathMode(Handle, int*);
Status cublasSetVector(int, int, In, int, void*, int),
    cublasGetVector(int, int, In, int, void*, int);
Status cublasSetMatrix(int, int, int, In, int, void*, int);
Status cublasGetMatrixAsync(int, int, int, In, int, void*, int, cudaStream_t);
const char* cublasGetStatusName(int);
Gemm cublasSgemm_v2, cublasDgemm_v2, cublasCgemm_v2, cublasZgemm_v2, cublasHgemm;
Gemv cublasSgemv_v2, cublasDgemv_v2, cublasCgemv_v2, cublasZgemv_v2;
Ger cublasDger_v2, cublasCgerc_v2;
Geam cublasSgeam;
Axpy cublasSaxpy_v2, cublasZaxpy_v2;
Scal cublasSscal_v2, cublasCsscal_v2;
Pair cublasScopy_v2, cublasSswap_v2;
Rot cublasSrot_v2, cublasCrot_v2;
Dot cublasSdot_v2, cublasCdotu_v2, cublasZdotc_v2;
Measure cublasSasum_v2, cublasScasum_v2, cublasSnrm2_v2, cublasDnrm2_v2, cublasIsamax_v2,
    cublasIsamin_v2;
Status cublasIsamax_v2_64(Handle, int64_t, In, int64_t, int64_t*);
Status cublasSgemmBatched(Handle, int, int, int, int, int, In, In, int, In, int, In, In, int, int);
Status cublasSgemmStridedBatched(Handle, int, int, int, int, int, In, In, int, long long, In, int,
                                 long long, In, void*, int, long long, int);
Status cublasGemmEx(Handle, int, int, int, int, int, In, In, cudaDataType, int, In, cudaDataType,
                    int, In, void*, cudaDataType, int, int, int);
Status cublasLtMatrixLayoutCreate(Handle*, int, uint64_t, uint64_t, int64_t),
    cublasLtMatmulDescCreate(Handle*, int, int), cublasLtMatmulPreferenceCreate(Handle*),
    cublasLtMatmulDescInit_internal(void*, size_t, int, int), cublasLtMatrixLayoutDestroy(Handle),
    cublasLtMatmulDescDestroy(Handle), cublasLtMatmulPreferenceDestroy(Handle);
Status cublasLtMatrixLayoutSetAttribute(Handle, int, In, size_t),
    cublasLtMatmulDescSetAttribute(void*, int, In, size_t),
    cublasLtMatmulDescGetAttribute(void*, int, void*, size_t, size_t*);
Status cublasLtMatmulAlgoGetHeuristic(Handle, Handle, Handle, Handle, Handle, Handle, Handle, int,
                                      void*, int*);
Status cublasLtMatmul(Handle, Handle, In, In, Handle, In, Handle, In, In, Handle, void*, Handle, In,
                      void*, size_t, cudaStream_t);
Status cublasStrsm_v2(), cublasLtMatrixTransform();
}
