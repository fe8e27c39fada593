float4 main(float4 position : SV_Position, float2 place : TEXCOORD0) : SV_Target {
  float shade = place.x;
  shade += ddy(place.y);                      // @add
  float4 tint = float4(shade, place.y, 0, 1); // @tint
  return tint;                                // @give
}
