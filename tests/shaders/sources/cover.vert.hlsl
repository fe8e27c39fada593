struct Corner { float4 position : SV_Position; float2 place : TEXCOORD0; };

Corner main(uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
  Corner made;
  float2 corner = float2(vertex & 1, vertex >> 1);
  corner *= 2;                                                    // @double
  made.place = corner;                                            // @place
  made.position = float4(corner * 2 - 1, 0.5 - 0.25 * instance, 1);
  return made;
}
