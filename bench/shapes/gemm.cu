// C = A * B in half precision on tensor cores: each warp makes 32 x 32 of C with WMMA.
#include <cuda_fp16.h>
#include <mma.h>

#include "../workloads/common.h"

using namespace nvcuda::wmma;

// A is m x k and B is k x n, both row-major. A block of 2 x 2 warps makes 64 x 64.
__global__ void gemm(int n, int k, const half *a, const half *b, float *c)
{
    int row = blockIdx.y * 64 + threadIdx.y / 2 * 32, col = blockIdx.x * 64 + threadIdx.y % 2 * 32;
    fragment<matrix_a, 16, 16, 16, half, row_major> rows[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> cols[2];
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (auto &sum : sums) fill_fragment(sum, 0.0f);
    for (int p = 0; p < k; p += 16) {
        for (int i = 0; i < 2; i++) {
            load_matrix_sync(rows[i], a + (row + 16 * i) * k + p, k);
            load_matrix_sync(cols[i], b + p * n + col + 16 * i, n);
        }
        for (int i = 0; i < 4; i++)
            mma_sync(sums[i], rows[i / 2], cols[i % 2], sums[i]);
    }
    for (int i = 0; i < 4; i++)
        store_matrix_sync(c + (row + i / 2 * 16) * n + col + i % 2 * 16, sums[i], n, mem_row_major);
}

static void gemm_host(int m, int n, int k, const float *a, const float *b, float *c)
{
    for (int row = 0; row < m; row++)
        for (int p = 0; p < k; p++) {
            float factor = a[row * k + p];
            for (int col = 0; col < n; col++)
                c[row * n + col] += factor * b[p * n + col];
        }
}

// Rounds the values to half precision, and puts those on the device.
static half *upload(std::vector<float> &values)
{
    std::vector<half> halves(values.begin(), values.end());
    values.assign(halves.begin(), halves.end());
    half *device;
    CHECK(cudaMalloc(&device, halves.size() * sizeof(half)));
    CHECK(cudaMemcpy(device, halves.data(), halves.size() * sizeof(half), cudaMemcpyHostToDevice));
    return device;
}

int main(int argc, char **argv)
{
    Options opt = parse_options(argc, argv, 1024);
    const int m = 512 * opt.scale, n = 512, k = 512;

    Random rng;
    std::vector<float> a(m * k), b(k * n), result(m * n), c(m * n, 0.0f);
    for (float &v : a) v = rng.uniform(-1.0f, 1.0f);
    for (float &v : b) v = rng.uniform(-1.0f, 1.0f);
    half *d_a = upload(a), *d_b = upload(b);
    float *d_c;
    CHECK(cudaMalloc(&d_c, c.size() * sizeof(float)));

    double start = now_ms();
    gemm<<<dim3(n / 64, m / 64), dim3(32, 4)>>>(n, k, d_a, d_b, d_c);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    double device_ms = now_ms() - start;

    CHECK(cudaMemcpy(result.data(), d_c, c.size() * sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(d_a));
    CHECK(cudaFree(d_b));
    CHECK(cudaFree(d_c));
    if (!opt.check)
        return report_unchecked("gemm", device_ms);

    start = now_ms();
    gemm_host(m, n, k, a.data(), b.data(), c.data());
    double host_ms = now_ms() - start;
    return report("gemm", all_close(result, c, 1e-3f, 1e-4f), device_ms, host_ms);
}
