#pragma once

#include "core/formats/lowering.h"

/// What several formats' operators come to in ONNX, and opset 13 has no one node for.
namespace netwright {

using Integers = std::vector<std::int64_t>;

/// Refuses if it is not known.
std::int64_t knownRank(const Lowering& onnx, ValueId value);
/// Counted from the front.
std::int64_t plainAxis(const Lowering& onnx, ValueId value, std::int64_t axis);
/// The elements of an operand that ONNX takes as an attribute. Refuses one that is computed.
Integers constantIntegers(const Lowering& onnx, ValueId value);

ValueId castTo(Lowering& onnx, ValueId value, ElementType element);
ValueId castLike(Lowering& onnx, ValueId value, ValueId like);
/// Tensors of any integer type, end to end as one list of int64.
ValueId asList(Lowering& onnx, const Lowering::Values& parts);
/// Some of a value's sizes, as a list.
ValueId sizesOf(Lowering& onnx, ValueId value, std::int64_t from, std::int64_t to = INT64_MAX);
ValueId reshaped(Lowering& onnx, ValueId value, const Integers& sizes);
ValueId transposed(Lowering& onnx, ValueId value, Integers order);
ValueId withLastAxesSwapped(Lowering& onnx, ValueId value);
/// With these axes of size 1 added or removed.
ValueId unsqueezed(Lowering& onnx, ValueId value, const Integers& axes);
ValueId squeezed(Lowering& onnx, ValueId value, const Integers& axes);
/// `op` is such as "ReduceSum". No axes stand for all.
ValueId reduced(Lowering& onnx, const std::string& op, ValueId value, const Integers& axes, bool keepAxes);

/// `op` is such as "Mul".
ValueId withNumber(Lowering& onnx, const std::string& op, ValueId value, double number);
ValueId flipped(Lowering& onnx, ValueId value, const Integers& axes);
ValueId clipped(Lowering& onnx, ValueId value, double lowest, double highest);
ValueId hardSwish(Lowering& onnx, ValueId value, double offset = 3, double threshold = 6, double scale = 6);
ValueId gelu(Lowering& onnx, ValueId value, bool withTanh = false);

/// Does `work` on pictures with their channels first, whichever way they come and go.
ValueId withChannelsFirst(Lowering& onnx, ValueId pictures, bool areChannelsLast,
                          const std::function<ValueId(ValueId)>& work);

} // namespace netwright
