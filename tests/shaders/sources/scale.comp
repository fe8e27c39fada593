#version 450
layout(local_size_x = 32) in;
layout(binding = 0) uniform Settings { mat2 turn; float weights[2]; } settings;
layout(binding = 1) buffer Numbers { float data[]; } numbers;
shared float tile[32];

float weigh(float value, inout int calls) {
  calls += 1;                                      // @weigh
  return value * settings.weights[1];
}

void main() {
  uint index = gl_GlobalInvocationID.x;
  tile[index % 32] = numbers.data[index];
  barrier();
  int calls = 0;
  float sum = tile[31 - index % 32];               // @read
  for (int i = 0; i < 2; ++i) {
    sum = weigh(sum, calls);                       // @call
  }
  vec2 pair = vec2(sum, calls);                    // @pair
  for (int i = 5; i < 6; ++i) {
    pair.x += i;                                   // @second
  }
  numbers.data[index] = pair.x;                    // @write
}
