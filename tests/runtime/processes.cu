// What happens around the program: its output, its children, its signals and its end.
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdlib>

#include "checks.h"

__global__ void store(int* to, int value) { *to = value; }
__global__ void say(int number) { printf("device %d\n", number); }
__global__ void require(bool condition) { assert(condition); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

SCENARIO(store_a_number) {
  int* number = device_array<int>(1);
  store<<<1, 1>>>(number, 42);
  EQUAL(fetch(number), 42);
}

SCENARIO(fork_before_cuda) {
  const pid_t child = fork();
  store_a_number();
  if (child == 0) exit(failures);
  EQUAL(status_of(child), 0);
}

SCENARIO(fork_after_cuda) {
  store_a_number();
  const pid_t child = fork();
  void* memory = nullptr;
  if (child == 0) exit(cudaMalloc(&memory, 4));
  EQUAL(WEXITSTATUS(status_of(child)), cudaErrorInitializationError);
  store_a_number();
}

SCENARIO(fork_leaves_neighbours_of_registered_memory_alone) {
  alignas(64) static volatile int words[16];
  OK(cudaHostRegister(const_cast<int*>(words), 4, 0));
  words[8] = 1;
  const pid_t child = fork();
  if (child == 0) {
    words[8] = words[8] + 1;
    _exit(words[8]);
  }
  EQUAL(WEXITSTATUS(status_of(child)), 2);
  EQUAL(words[8], 1);
}

SCENARIO(exec_child) {
  store_a_number();
  const std::string command = "/proc/" + std::to_string(getpid()) + "/exe store_a_number >&2";
  EQUAL(system(command.c_str()), 0);
  store_a_number();
}

SCENARIO(exec_self) {
  store_a_number();
  if (failures == 0) execl("/proc/self/exe", "processes", "store_a_number", nullptr);
}

SCENARIO(own_fault_handler) {
  static sigjmp_buf back;
  signal(SIGSEGV, [](int) { siglongjmp(back, 1); });
  volatile int* number = device_array<int>(1);
  if (sigsetjmp(back, 1) == 0) {
    *number = 1;
    ++failures;
  }
}

SCENARIO(exit_while_a_kernel_spins) { spin<<<1, 1>>>(device_array<int>(1)); }

SCENARIO(prints_in_order) {
  puts("host 1");
  say<<<1, 1>>>(2);
  OK(cudaDeviceSynchronize());
  puts("host 3");
  int* number = device_array<int>(1);
  say<<<1, 1>>>(5);
  puts("host 4");
  fetch(number);
  say<<<1, 1>>>(6);
  OK(cudaLaunchHostFunc(
      0, [](void*) { puts("host 7"); }, nullptr));
  OK(cudaStreamSynchronize(0));
}

SCENARIO(fails_an_assertion) {
  require<<<1, 1>>>(false);
  EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
  OK(cudaDeviceReset());
  void* memory = nullptr;
  EQUAL(cudaMalloc(&memory, 4), cudaErrorDevicesUnavailable);
}

SCENARIO(touches_device_memory) { printf("%d\n", device_array<int>(10)[3]); }

SCENARIO(warpglass_prints_at_exit) { say<<<1, 1>>>(1); }

SCENARIO(warpglass_calls_missing_function) {
  FAILS(cudaDestroyExternalMemory(nullptr), cudaErrorNotSupported);
  FAILS(cudaDestroyExternalMemory(nullptr), cudaErrorNotSupported);
}

__global__ void sample(int* to, cudaTextureObject_t texture) {
  *to = 5;
  if (texture != 0)
    asm("tex.2dms.v4.s32.s32 {%0, _, _, _}, [%1, {0, 0, 0, 0}];" : "=r"(*to) : "l"(texture));
}

SCENARIO(warpglass_reaches_missing_instruction) {
  int* number = device_array<int>(1);
  sample<<<1, 1>>>(number, 1);
  FAILS(cudaDeviceSynchronize(), cudaErrorNotSupported);
  sample<<<1, 1>>>(number, 0);
  EQUAL(fetch(number), 5);
}

SCENARIO(warpglass_describes_device) {
  cudaDeviceProp p;
  OK(cudaGetDeviceProperties(&p, 0));
  printf("%s: %d.%d, %zu\n", p.name, p.major, p.minor, p.sharedMemPerBlockOptin);
}

SCENARIO(warpglass_waits_for_ever) {
  spin<<<1, 1>>>(device_array<int>(1));
  puts("waiting");
  fflush(stdout);
  cudaDeviceSynchronize();
}

__global__ void count_for_ever(volatile int* rounds) {
  for (unsigned round = 0;; ++round) *rounds = round | 1;
}

SCENARIO(warpglass_child_dies_in_a_kernel) {
  const pid_t child = fork();
  if (child == 0) {
    int* rounds = nullptr;
    OK(cudaMallocHost(&rounds, sizeof *rounds));
    count_for_ever<<<1, 1>>>(rounds);
    while (*static_cast<volatile int*>(rounds) == 0) usleep(100);
    raise(SIGKILL);
  }
  EQUAL(WTERMSIG(status_of(child)), SIGKILL);
  store_a_number();
}

SCENARIO(exit_while_a_kernel_works) { store<<<dim3(1 << 30, 65535), 1>>>(device_array<int>(1), 1); }
