#pragma once

#include "core/graph/type.h"

#include <paddle_program.pb.h>

/// Paddle's spellings of types.
namespace netwright::paddle_format {

/// Unknown for what has no counterpart.
ElementType elementOf(std::int64_t kind);
/// From PIR's "float32", or its "0.t_f32".
ElementType elementNamed(std::string_view name);
/// These refuse a type that Paddle does not have.
Kind kindFor(ElementType element);
std::string pirTypeFor(ElementType element);

Type typeOf(ElementType element, std::span<const std::int64_t> dims);
/// A size that is not a number is -1. With no shape, the rank stays that of `earlier`.
std::vector<std::int64_t> dimsFor(const Type& type, std::span<const std::int64_t> earlier);

bool isTensor(const Variable& variable);
/// Unknown for anything but a tensor.
Type typeOf(const Variable& variable);
/// Makes a variable, new or a tensor, say what is known of it.
void restate(Variable& variable, const Type& type);

} // namespace netwright::paddle_format
