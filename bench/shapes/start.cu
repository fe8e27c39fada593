// A Thrust program with much device code and little work. Built with -G, it shows how long a large
// program takes to start.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>

int main()
{
    thrust::device_vector<int> values(100);
    thrust::sequence(values.rbegin(), values.rend());
    thrust::sort(values.begin(), values.end());
    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    bool ok = thrust::reduce(values.begin(), values.end()) == 166650;
    printf("start %s\n", ok ? "PASS" : "FAIL");
    return !ok;
}
