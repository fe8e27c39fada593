#version 450
layout(location = 0) out vec2 place;

void main() {
  vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
  corner *= 2;                                                    // @double
  place = corner;                                                 // @place
  gl_Position = vec4(corner * 2 - 1, 0.5 - 0.25 * gl_InstanceIndex, 1);
}
