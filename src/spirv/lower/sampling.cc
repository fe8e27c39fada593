// Filtered reads of images. An implicit level of detail comes from the quad's coarse derivatives.
#include "ir/image.h"
#include "spirv/lower/lowering.h"
#include "wire/shader_image.h"

namespace wg::spirv {

using Sources = ir::SampleSources;

bool Lowering::lower_sampling(const Statement& statement) {
  const spv::Op opcode = statement.opcode;
  const bool gathers = opcode == spv::OpImageGather || opcode == spv::OpImageDrefGather;
  const uint32_t variant = opcode - spv::OpImageSampleImplicitLod;
  if (!gathers && variant > spv::OpImageSampleProjDrefExplicitLod - spv::OpImageSampleImplicitLod) {
    return false;
  }
  // The eight opcodes count through these three in binary.
  const bool is_implicit = !gathers && (variant & 1) == 0;
  const bool compares = gathers ? opcode == spv::OpImageDrefGather : (variant & 2) != 0;
  const bool projects = !gathers && (variant & 4) != 0;

  const ImageTraits traits(binary_, declared_.type_of(statement[0]));
  const ImageOperands operands(statement, compares || gathers ? 3 : 2);
  const uint32_t axes = traits.is_cube ? 3 : traits.dimensions;
  const Value handles = value(statement[0]);
  const Value point = value(statement[1]);
  const auto projected = [&](const Num& one) { return projects ? one / point.at(axes) : one; };

  ir::ImageForm form{{static_cast<uint8_t>(traits.dimensions), traits.is_layered, traits.is_cube}};
  form.has_gradients = is_implicit || operands.gradients[0] != 0;
  form.has_least_level = operands.least_level != 0;
  form.compares = compares;
  form.gathers = gathers;
  if (opcode == spv::OpImageGather) form.channel = declared_.number(statement[2]) % 4;
  const ir::Type type = held_as(*traits.texel);
  ir::Instruction sample{.opcode = ir::Opcode::Sample,
                         .type = type == ir::Type::F32 ? type : ir::Type::B32,
                         .space = ir::Space::Global,
                         .offset = form.pack()};
  std::vector<ir::Operand>& sources = sample.sources;
  sources.resize(Sources::kCount);
  sources[Sources::kImage] = (handles.at(0) + sizeof(wire::ShaderImage)).operand;
  sources[Sources::kSampler] = handles.at(1).operand;
  for (uint32_t axis = 0; axis < axes; ++axis) {
    const Num along = projected(point.at(axis));
    sources[Sources::kPoint + axis] = along.operand;
    if (operands.offset != 0)
      sources[Sources::kOffset + axis] = value(operands.offset).at(axis).operand;
    for (uint32_t way = 0; form.has_gradients && way < 2; ++way) {
      const Num gradient = is_implicit ? derivative(along, way == 1, false)
                                       : value(operands.gradients[way]).at(axis);
      sources[(way == 0 ? Sources::kAlongX : Sources::kAlongY) + axis] = gradient.operand;
    }
  }
  if (traits.is_layered) {
    sources[Sources::kLayer] =
        round(point.at(axes), ir::Rounding::Nearest).to(ir::Type::U32).operand;
  }
  const Id level = operands.level != 0 ? operands.level : operands.bias;
  sources[Sources::kLevel] = level != 0 ? scalar(level).operand : ir::Operand::immediate(0);
  if (form.has_least_level) sources[Sources::kLeastLevel] = scalar(operands.least_level).operand;
  if (compares) sources[Sources::kReference] = projected(scalar(statement[2])).operand;

  const auto run = [&] {
    Value channels;
    sample.results.clear();
    for (int i = 0; i < 4; ++i) {
      sample.results.push_back(channels.emplace_back(code_.new_register(type)).operand);
    }
    code_.emit(sample);
    return channels;
  };
  Value result = operands.offsets == 0 ? run() : Value();
  // With four offsets, each result is the texel at the origin of a gather of its own.
  for (size_t i = 0; operands.offsets != 0 && i < 4; ++i) {
    sources[Sources::kOffset] = value(operands.offsets).at(2 * i).operand;
    sources[Sources::kOffset + 1] = value(operands.offsets).at(2 * i + 1).operand;
    result.push_back(run().back());
  }
  define_fitted(statement, std::move(result));
  return true;
}

}  // namespace wg::spirv
