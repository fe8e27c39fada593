// What a launch costs by itself: 100,000 tiny ones in a row, then 20,000 with a wait after each.
// Then how much two streams overlap: one-block kernels in two streams, over the same in one.
#include "../workloads/common.h"

constexpr int QUEUED = 100000;
constexpr int AWAITED = 20000;
constexpr int ROUNDS = 200000;

__global__ void count(int *counts) { counts[threadIdx.x]++; }

__global__ void churn(unsigned *out)
{
    unsigned x = threadIdx.x;
    for (int i = 0; i < ROUNDS; i++)
        x = (x ^ x >> 13) * 2654435761u + i;
    out[threadIdx.x] = x;
}

static double time_churns(cudaStream_t first, cudaStream_t second, unsigned *out)
{
    double start = now_ms();
    for (int i = 0; i < 2; i++) {
        churn<<<1, 256, 0, first>>>(out);
        churn<<<1, 256, 0, second>>>(out + 256);
    }
    CHECK(cudaDeviceSynchronize());
    return now_ms() - start;
}

int main()
{
    int *counts, got;
    unsigned *out;
    cudaStream_t streams[2];
    CHECK(cudaMalloc(&counts, 32 * sizeof(int)));
    CHECK(cudaMalloc(&out, 512 * sizeof(unsigned)));
    CHECK(cudaMemset(counts, 0, 32 * sizeof(int)));
    for (cudaStream_t &stream : streams) CHECK(cudaStreamCreate(&stream));

    double start = now_ms();
    for (int i = 0; i < QUEUED; i++)
        count<<<1, 32>>>(counts);
    CHECK(cudaDeviceSynchronize());
    double queued_us = (now_ms() - start) * 1000 / QUEUED;

    start = now_ms();
    for (int i = 0; i < AWAITED; i++) {
        count<<<1, 32>>>(counts);
        CHECK(cudaDeviceSynchronize());
    }
    double awaited_us = (now_ms() - start) * 1000 / AWAITED;

    double in_one = time_churns(streams[0], streams[0], out);
    double in_two = time_churns(streams[0], streams[1], out);

    CHECK(cudaMemcpy(&got, counts, sizeof(int), cudaMemcpyDeviceToHost));
    for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(counts));
    CHECK(cudaFree(out));
    bool ok = got == QUEUED + AWAITED;
    printf("launches %s queued_us=%.2f awaited_us=%.2f two_streams=%.2f\n", ok ? "PASS" : "FAIL",
           queued_us, awaited_us, in_two / in_one);
    return !ok;
}
