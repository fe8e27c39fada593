cbuffer Settings : register(b0) { float2x2 turn; float weights[2]; };
RWStructuredBuffer<float> data : register(u1);
groupshared float tile[32];

float weigh(float value, inout int calls) {
  calls += 1;                                      // @weigh
  return value * weights[1];
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  uint index = id.x;
  tile[index % 32] = data[index];
  GroupMemoryBarrierWithGroupSync();
  int calls = 0;
  float sum = tile[31 - index % 32];               // @read
  for (int i = 0; i < 2; ++i) {
    sum = weigh(sum, calls);                       // @call
  }
  float2 pair = float2(sum, calls);                // @pair
  for (int i = 5; i < 6; ++i) {
    pair.x += i;                                   // @second
  }
  data[index] = pair.x;                            // @write
}
