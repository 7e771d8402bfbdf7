#pragma once

#include "core/formats/flat/flat.h"
#include "core/graph/type.h"

namespace netwright::tflite_format {

/// An operator has its options in one of two unions, each with the field of that name.
constexpr std::array optionFields{"options", "further_options"};

const flat::Layouts& layouts();

/// By their codes.
std::span<const std::string> builtinNames();
constexpr int customCode = 32;

/// Of no shape.
Type typeOfCode(int code);
std::optional<int> codeOf(ElementType element);

} // namespace netwright::tflite_format
