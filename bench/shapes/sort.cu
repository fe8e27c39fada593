// thrust::sort against std::sort: a library's long, unrolled kernels.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>

#include "../workloads/common.h"

int main(int argc, char **argv)
{
    Options opt = parse_options(argc, argv, 128);
    Random rng;
    std::vector<unsigned> keys(2000000 * opt.scale), result(keys.size());
    for (unsigned &key : keys) key = rng.bits();
    thrust::device_vector<unsigned> d_keys(keys.begin(), keys.end());

    double start = now_ms();
    thrust::sort(d_keys.begin(), d_keys.end());
    CHECK(cudaDeviceSynchronize());
    double device_ms = now_ms() - start;

    thrust::copy(d_keys.begin(), d_keys.end(), result.begin());
    if (!opt.check)
        return report_unchecked("sort", device_ms);

    start = now_ms();
    std::sort(keys.begin(), keys.end());
    return report("sort", result == keys, device_ms, now_ms() - start);
}
