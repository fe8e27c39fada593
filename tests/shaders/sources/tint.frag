#version 450
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

void main() {
  float shade = place.x;
  shade += dFdy(place.y);                 // @add
  vec4 tint = vec4(shade, place.y, 0, 1); // @tint
  colour = tint;                          // @give
}
