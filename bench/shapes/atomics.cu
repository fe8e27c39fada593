// Deals keys into buckets, as a counting sort does: every thread takes a ticket from a global
// counter, and adds to a global sum.
#include "../workloads/common.h"

constexpr int BLOCK = 256;
constexpr int BUCKETS = 1 << 16;
constexpr int PASSES = 4;

__global__ void deal(int n, const unsigned *keys, unsigned *counts, unsigned *sums, unsigned *tickets)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    unsigned bucket = keys[i] >> 16;
    tickets[i] = atomicAdd(&counts[bucket], 1u);
    atomicAdd(&sums[bucket], keys[i]);
}

__attribute__((noinline)) static void deal_host(int n, const unsigned *keys, unsigned *counts,
                                                unsigned *sums, unsigned *tickets)
{
    for (int i = 0; i < n; i++) {
        unsigned bucket = keys[i] >> 16;
        tickets[i] = counts[bucket]++;
        sums[bucket] += keys[i];
    }
}

// Which thread gets which ticket is open, but their total is not.
static uint64_t total(const std::vector<unsigned> &values)
{
    uint64_t sum = 0;
    for (unsigned value : values) sum += value;
    return sum;
}

int main(int argc, char **argv)
{
    Options opt = parse_options(argc, argv, 128);
    const int n = 2000000 * opt.scale;
    const size_t bytes = n * sizeof(unsigned), table_bytes = 2 * BUCKETS * sizeof(unsigned);

    Random rng;
    std::vector<unsigned> keys(n), got_tickets(n), tickets(n), got_table(2 * BUCKETS), table(2 * BUCKETS);
    for (unsigned &key : keys) key = rng.bits();

    unsigned *d_keys, *d_table, *d_tickets;
    CHECK(cudaMalloc(&d_keys, bytes));
    CHECK(cudaMalloc(&d_tickets, bytes));
    CHECK(cudaMalloc(&d_table, table_bytes));
    CHECK(cudaMemcpy(d_keys, keys.data(), bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(d_tickets, 0, bytes));
    CHECK(cudaMemset(d_table, 0, table_bytes));
    CHECK(cudaDeviceSynchronize());

    double start = now_ms();
    for (int pass = 0; pass < PASSES; pass++)
        deal<<<div_up(n, BLOCK), BLOCK>>>(n, d_keys, d_table, d_table + BUCKETS, d_tickets);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    double device_ms = now_ms() - start;

    CHECK(cudaMemcpy(got_tickets.data(), d_tickets, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(got_table.data(), d_table, table_bytes, cudaMemcpyDeviceToHost));
    for (unsigned *buffer : {d_keys, d_table, d_tickets})
        CHECK(cudaFree(buffer));
    if (!opt.check)
        return report_unchecked("atomics", device_ms);

    start = now_ms();
    for (int pass = 0; pass < PASSES; pass++)
        deal_host(n, keys.data(), table.data(), table.data() + BUCKETS, tickets.data());
    double host_ms = now_ms() - start;
    return report("atomics", got_table == table && total(got_tickets) == total(tickets), device_ms, host_ms);
}
