#version 450
layout(binding = 0) uniform sampler2DArray bricks;
layout(location = 0) out vec4 colour;

void main() {
  ivec2 brick = ivec2(gl_FragCoord.xy) / 16;
  vec4 paint = texelFetch(bricks, ivec3(brick, 1), 0);
  colour = paint;
}
