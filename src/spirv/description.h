// What a debugger shows of a shader: its variables, their types and places, and its calls.
//
// Every call is inlined, so a shader is one function, and each variable has one place for good.
#pragma once

#include <string>
#include <vector>

#include "ir/instruction.h"

namespace wg::spirv {

// An index into Description::shapes.
using ShapeId = uint32_t;

// A type, as it lies in memory.
struct Shape {
  enum class Kind : uint8_t { Bool, Signed, Unsigned, Float, Struct, Array, Pointer };
  struct Field {
    std::string name;
    uint32_t offset = 0;
    ShapeId shape = 0;
  };

  Kind kind = Kind::Struct;
  std::string name;
  uint32_t size = 0;
  ShapeId element = 0;
  uint32_t count = 0;  // 0 for an array whose length only its buffer gives.
  uint32_t stride = 0;
  std::vector<Field> fields;
};

struct Symbol {
  enum class Home : uint8_t {
    Variable,  // `offset` bytes into the function's `variable`, which is Local or Shared.
    Resource,  // `offset` bytes past the address that the parameter `variable` starts with.
    Operands,  // In registers and immediates, side by side.
  };
  struct Piece {
    ir::Operand operand;
    uint32_t size = 0;
  };

  std::string name;
  ShapeId shape = 0;
  Home home = Home::Variable;
  uint32_t variable = 0;
  uint32_t offset = 0;
  std::vector<Piece> pieces;
  bool is_parameter = false;
};

struct Scope {
  std::string function;  // Empty for a block.
  ir::LocationId call = ir::kNoLocation;
  uint32_t begin = 0;  // Instructions.
  uint32_t end = 0;
  std::vector<Symbol> symbols;
  std::vector<Scope> inner;
};

struct Description {
  std::vector<std::string_view> files;  // Owned by the shader. The entry point's comes first.
  std::vector<Shape> shapes;
  std::vector<Symbol> globals;
  Scope entry;
};

}  // namespace wg::spirv
