#pragma once

#include "core/graph/tensor.h"

/// Pieces of Python. All text from a model goes through identifierFrom() or stringLiteral().
namespace netwright::codegen {

using Codes = std::vector<std::string>;
using Integers = std::vector<std::int64_t>;

/// ASCII letters, digits and single underscores, starting with a letter. Empty if there is nothing to make one of.
std::string identifierFrom(std::string_view name);
/// "self_attn" is "SelfAttn", and "ReduceMean" is "reduce_mean".
std::string camelCase(std::string_view name);
std::string snakeCase(std::string_view name);
/// Whether the script or Python needs a name for itself or, for an attribute, nn.Module does.
bool isReserved(const std::string& name, bool asAttribute);

std::string stringLiteral(std::string_view content);
/// The shortest that gives the same number in this type.
std::string numberLiteral(double number, ElementType element = ElementType::Float32);
std::string boolLiteral(bool value);
/// "torch.float32". Refuses a type that PyTorch cannot compute with.
std::string dtypeLiteral(ElementType element);

std::string listOf(const Codes& items);
std::string listOf(const Integers& items);
/// One number if all are the same, else a tuple.
std::string perAxis(const Integers& items);
/// "f(a, b)", without the arguments that are empty.
std::string call(std::string_view function, const Codes& arguments);
/// "name=value", or nothing if that is the default.
std::string keyword(std::string_view name, const std::string& value, std::string_view fallback = {});

/// In parentheses if an attribute or an index could not follow it.
std::string atom(const std::string& code);
/// With no more parentheses than it needs.
std::string binary(const std::string& left, std::string_view op, const std::string& right);

/// Breaks a line that is too long after its first open bracket, and at commas.
Codes wrapped(const std::string& line, std::size_t indent);

} // namespace netwright::codegen
