// Writes past an array. With an argument it would use what Warpglass lacks.

__global__ void overrun(int* out) { out[threadIdx.x + 1] = 7; }

__global__ void video(unsigned* out) {
  asm("vadd.u32.u32.u32.sat %0, %1.b0, %1.b1;" : "=r"(out[0]) : "r"(out[1]));
}

int main(int argc, char**) {
  int* out;
  cudaMalloc(&out, 4 * sizeof(int));
  overrun<<<1, 4>>>(out);
  cudaDeviceSynchronize();
  cudaFree(out);
  if (argc > 1) cudaDestroyExternalMemory(nullptr);
}
