// How PTX spells the fields of an ir::Instruction.
#pragma once

#include <cstdint>

#include "ir/instruction.h"
#include "ptx/spelling.h"

namespace wg::ptx {

inline constexpr Spelling<ir::Rounding> kRoundings[] = {{"rn", ir::Rounding::Nearest},
                                                        {"rz", ir::Rounding::Zero},
                                                        {"rm", ir::Rounding::Down},
                                                        {"rp", ir::Rounding::Up},
                                                        {"rna", ir::Rounding::NearestAway}};

inline constexpr Spelling<ir::Rounding> kIntegralRoundings[] = {{"rni", ir::Rounding::Nearest},
                                                                {"rzi", ir::Rounding::Zero},
                                                                {"rmi", ir::Rounding::Down},
                                                                {"rpi", ir::Rounding::Up}};

inline constexpr Spelling<ir::Flag> kArithmeticFlags[] = {
    {"ftz", ir::Flag::FlushSubnormals},      {"sat", ir::Flag::Saturate},
    {"satfinite", ir::Flag::SaturateFinite}, {"relu", ir::Flag::Relu},
    {"approx", ir::Flag::Approximate},       {"full", ir::Flag::FullRange},
    {"NaN", ir::Flag::PropagateNan},         {"xorsign", ir::Flag::XorSign},
    {"abs", ir::Flag::AbsoluteInputs},       {"clamp", ir::Flag::Clamp},
    {"shiftamt", ir::Flag::ShiftAmount},
};

inline constexpr Spelling<ir::Mode> kArithmeticModes[] = {
    {"lo", ir::Mode::Low},
    {"hi", ir::Mode::High},
    {"wide", ir::Mode::Wide},
    {"l", ir::Mode::Left},
    {"r", ir::Mode::Right},
    {"finite", ir::Mode::Finite},
    {"infinite", ir::Mode::Infinite},
    {"number", ir::Mode::Number},
    {"notanumber", ir::Mode::NotANumber},
    {"normal", ir::Mode::Normal},
    {"subnormal", ir::Mode::Subnormal},
    {"f4e", ir::Mode::Forward4},
    {"b4e", ir::Mode::Backward4},
    {"rc8", ir::Mode::Replicate8},
    {"ecl", ir::Mode::ClampLeft},
    {"ecr", ir::Mode::ClampRight},
    {"rc16", ir::Mode::Replicate16},
};

inline constexpr Spelling<ir::Comparison> kComparisons[] = {
    {"eq", ir::Comparison::Equal},         {"ne", ir::Comparison::NotEqual},
    {"lt", ir::Comparison::Less},          {"le", ir::Comparison::LessEqual},
    {"gt", ir::Comparison::Greater},       {"ge", ir::Comparison::GreaterEqual},
    {"equ", ir::Comparison::EqualOrNan},   {"neu", ir::Comparison::NotEqualOrNan},
    {"ltu", ir::Comparison::LessOrNan},    {"leu", ir::Comparison::LessEqualOrNan},
    {"gtu", ir::Comparison::GreaterOrNan}, {"geu", ir::Comparison::GreaterEqualOrNan},
    {"num", ir::Comparison::BothNumbers},  {"nan", ir::Comparison::EitherNan}};

inline constexpr Spelling<ir::Opcode> kBooleanOperations[] = {
    {"and", ir::Opcode::And}, {"or", ir::Opcode::Or}, {"xor", ir::Opcode::Xor}};

inline constexpr Spelling<ir::Combine> kCombines[] = {
    {"add", ir::Combine::Add},       {"min", ir::Combine::Minimum},
    {"max", ir::Combine::Maximum},   {"and", ir::Combine::And},
    {"or", ir::Combine::Or},         {"xor", ir::Combine::Xor},
    {"inc", ir::Combine::Increment}, {"dec", ir::Combine::Decrement},
    {"exch", ir::Combine::Exchange}, {"cas", ir::Combine::CompareSwap}};

// A shared address itself says which block of the cluster it is in. `param` depends on its operand.
inline constexpr Spelling<ir::Space> kMemorySpaces[] = {{"global", ir::Space::Global},
                                                        {"shared", ir::Space::Shared},
                                                        {"local", ir::Space::Local},
                                                        {"const", ir::Space::Constant},
                                                        {"shared::cta", ir::Space::Shared},
                                                        {"shared::cluster", ir::Space::Shared},
                                                        {"param::entry", ir::Space::Arguments},
                                                        {"param::func", ir::Space::Local}};

inline constexpr Spelling<ir::Order> kOrders[] = {
    {"weak", ir::Order::Plain},      {"volatile", ir::Order::Volatile},
    {"relaxed", ir::Order::Relaxed}, {"acquire", ir::Order::Acquire},
    {"release", ir::Order::Release}, {"acq_rel", ir::Order::AcquireRelease},
    {"sc", ir::Order::Sequential}};

inline constexpr Spelling<ir::Scope> kScopes[] = {{"cta", ir::Scope::Block},
                                                  {"cluster", ir::Scope::Cluster},
                                                  {"gpu", ir::Scope::Device},
                                                  {"sys", ir::Scope::System}};

inline constexpr Spelling<uint32_t> kVectorLengths[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}};

}  // namespace wg::ptx
