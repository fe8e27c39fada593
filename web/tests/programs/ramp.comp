#version 450
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0, r32ui) writeonly uniform uimage2D ramp;
layout(binding = 1) buffer Counts { uint each[]; } counts;

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  imageStore(ramp, ivec2(at), uvec4(at.x + 100 * at.y));
  counts.each[at.y * 8 + at.x + 1] = 1;
}
