#pragma once

// Two scenarios from one body: `name` has the bug, and `name_fixed` does not.
#define TWINS(name)                             \
  static void twin_##name(bool is_fixed);       \
  SCENARIO(name) { twin_##name(false); }        \
  SCENARIO(name##_fixed) { twin_##name(true); } \
  static void twin_##name(bool is_fixed)
