// What N plain threads gain on this machine just now: for arithmetic, and for streaming memory.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

constexpr size_t kFloats = 20'000'000;
constexpr int kPasses = 8;
constexpr uint64_t kRounds = 160'000'000;

// Each thread calls work(its number, how many there are).
template <typename Work>
double seconds_for(size_t count, Work work) {
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads;
    for (size_t own = 0; own < count; ++own) threads.emplace_back(work, own, count);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// It keeps a core's adders busy, so two threads on one core gain little.
void add(size_t /*own*/, size_t count) {
  uint64_t a = 0, b = 0, c = 0, d = 0;
  for (uint64_t left = kRounds / count; left != 0; --left) {
    asm volatile(".rept 3\n add %0,%0\n add %1,%1\n add %2,%2\n add %3,%3\n .endr"
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const size_t count = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  std::vector<float> x(kFloats, 1), y(kFloats, 1);
  const auto saxpy = [&](size_t own, size_t all) {
    for (int pass = 0; pass < kPasses; ++pass) {
      for (size_t i = kFloats * own / all; i < kFloats * (own + 1) / all; ++i) y[i] += 0.3F * x[i];
      asm volatile("" ::: "memory");
    }
  };
  const double gain = seconds_for(1, add) / seconds_for(count, add);
  const double gigabytes = 3e-9 * sizeof(float) * kFloats * kPasses;
  std::printf("threads DONE gain=%.2f gigabytes=%.1f\n", gain,
              gigabytes / seconds_for(count, saxpy));
}
