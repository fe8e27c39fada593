// Breadth-first search of a random graph, a launch for each level: uneven loops, scattered
// accesses, and atomics whose results decide what a thread does.
#include "../workloads/common.h"

constexpr int BLOCK = 256;
constexpr int SEARCHES = 4;

__global__ void expand(int count, const int *frontier, const int *first_edge, const int *target,
                       int level, int *depth, int *next, int *next_count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    int node = frontier[i];
    for (int e = first_edge[node]; e < first_edge[node + 1]; e++)
        if (atomicCAS(&depth[target[e]], -1, level) == -1)
            next[atomicAdd(next_count, 1)] = target[e];
}

static void search_host(int root, const std::vector<int> &first_edge, const std::vector<int> &target,
                        std::vector<int> &depth)
{
    std::vector<int> queue{root};
    depth.assign(depth.size(), -1);
    depth[root] = 0;
    for (size_t head = 0; head < queue.size(); head++) {
        int node = queue[head];
        for (int e = first_edge[node]; e < first_edge[node + 1]; e++)
            if (depth[target[e]] < 0) {
                depth[target[e]] = depth[node] + 1;
                queue.push_back(target[e]);
            }
    }
}

int main(int argc, char **argv)
{
    Options opt = parse_options(argc, argv, 64);
    const int nodes = 300000 * opt.scale;
    const size_t bytes = nodes * sizeof(int);

    Random rng;
    std::vector<int> first_edge{0}, target, result(nodes), depth(nodes);
    for (int node = 0; node < nodes; node++) {
        float u = rng.uniform();
        for (int e = 1 + (int)(24.0f * u * u); e > 0; e--)
            target.push_back(rng.bits() % nodes);
        first_edge.push_back((int)target.size());
    }

    int *d_first_edge, *d_target, *d_depth, *d_frontier[2], *d_count;
    CHECK(cudaMalloc(&d_first_edge, bytes + sizeof(int)));
    CHECK(cudaMalloc(&d_target, target.size() * sizeof(int)));
    CHECK(cudaMalloc(&d_count, sizeof(int)));
    for (int **buffer : {&d_depth, &d_frontier[0], &d_frontier[1]})
        CHECK(cudaMalloc(buffer, bytes));
    CHECK(cudaMemcpy(d_first_edge, first_edge.data(), bytes + sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_target, target.data(), target.size() * sizeof(int), cudaMemcpyHostToDevice));

    double start = now_ms();
    for (int root = 0; root < SEARCHES; root++) {
        CHECK(cudaMemset(d_depth, 0xff, bytes));
        CHECK(cudaMemset(d_depth + root, 0, sizeof(int)));
        CHECK(cudaMemcpy(d_frontier[0], &root, sizeof(int), cudaMemcpyHostToDevice));
        for (int level = 1, count = 1; count > 0; level++) {
            CHECK(cudaMemset(d_count, 0, sizeof(int)));
            expand<<<div_up(count, BLOCK), BLOCK>>>(count, d_frontier[1 - level % 2], d_first_edge,
                                                    d_target, level, d_depth, d_frontier[level % 2], d_count);
            CHECK(cudaMemcpy(&count, d_count, sizeof(int), cudaMemcpyDeviceToHost));
        }
    }
    double device_ms = now_ms() - start;

    CHECK(cudaMemcpy(result.data(), d_depth, bytes, cudaMemcpyDeviceToHost));
    for (int *buffer : {d_first_edge, d_target, d_depth, d_frontier[0], d_frontier[1], d_count})
        CHECK(cudaFree(buffer));
    if (!opt.check)
        return report_unchecked("search", device_ms);

    start = now_ms();
    for (int root = 0; root < SEARCHES; root++)
        search_host(root, first_edge, target, depth);
    return report("search", result == depth, device_ms, now_ms() - start);
}
