#include "core/formats/idioms.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace netwright {

std::int64_t knownRank(const Lowering& onnx, ValueId value) {
    const std::optional<std::int64_t> rank = onnx.rankOf(value);
    if (!rank)
        refuse("The rank of its input is not known.");
    return *rank;
}

std::int64_t plainAxis(const Lowering& onnx, ValueId value, std::int64_t axis) {
    const std::int64_t plain = axis < 0 ? axis + knownRank(onnx, value) : axis;
    if (plain < 0 || plain > onnx.rankOf(value).value_or(64))
        refuse("Its input has no axis {}.", axis);
    return plain;
}

Integers constantIntegers(const Lowering& onnx, ValueId value) {
    const std::optional<std::vector<double>> numbers = onnx.numbersIn(value);
    if (!numbers || !std::ranges::all_of(*numbers, [](double number) { return std::abs(number) < 0x1p62; }))
        refuse("An axis or size that is computed is not converted here.");
    return {numbers->begin(), numbers->end()};
}

ValueId castTo(Lowering& onnx, ValueId value, ElementType element) {
    if (element == ElementType::Unknown)
        refuse("Its element type has no counterpart.");
    if (onnx.typeOf(value).element == element)
        return value;
    return onnx.add("Cast", {value}, {{"to", std::int64_t{std::to_underlying(element)}}});
}

ValueId castLike(Lowering& onnx, ValueId value, ValueId like) {
    const ElementType element = onnx.typeOf(like).element;
    return castTo(onnx, value, element == ElementType::Unknown ? ElementType::Float32 : element);
}

ValueId asList(Lowering& onnx, const Lowering::Values& parts) {
    if (std::ranges::all_of(parts, [&](ValueId part) { return onnx.numbersIn(part).has_value(); }) &&
        (parts.size() != 1 || onnx.typeOf(parts[0]).element != ElementType::Int64 || onnx.rankOf(parts[0]) != 1)) {
        Integers all;
        for (const ValueId part : parts)
            all.append_range(constantIntegers(onnx, part));
        return onnx.integers(all);
    }
    Lowering::Values lists;
    for (const ValueId part : parts)
        lists.push_back(castTo(onnx, onnx.rankOf(part) == 1 ? part : reshaped(onnx, part, {-1}), ElementType::Int64));
    if (lists.size() == 1)
        return lists.front();
    return onnx.add("Concat", lists, {{"axis", std::int64_t{0}}});
}

ValueId sizesOf(Lowering& onnx, ValueId value, std::int64_t from, std::int64_t to) {
    return onnx.add("Slice", {onnx.add("Shape", {value}), onnx.integers({from}), onnx.integers({to})});
}

ValueId reshaped(Lowering& onnx, ValueId value, const Integers& sizes) {
    return onnx.add("Reshape", {value, onnx.integers(sizes)});
}

ValueId transposed(Lowering& onnx, ValueId value, Integers order) {
    return onnx.add("Transpose", {value}, {{"perm", std::move(order)}});
}

ValueId withLastAxesSwapped(Lowering& onnx, ValueId value) {
    Integers order(knownRank(onnx, value));
    if (order.size() < 2)
        return value;
    std::ranges::iota(order, 0);
    std::swap(order[order.size() - 2], order.back());
    return transposed(onnx, value, order);
}

ValueId unsqueezed(Lowering& onnx, ValueId value, const Integers& axes) {
    return axes.empty() ? value : onnx.add("Unsqueeze", {value, onnx.integers(axes)});
}

ValueId squeezed(Lowering& onnx, ValueId value, const Integers& axes) {
    return axes.empty() ? value : onnx.add("Squeeze", {value, onnx.integers(axes)});
}

ValueId reduced(Lowering& onnx, const std::string& op, ValueId value, const Integers& axes, bool keepAxes) {
    Lowering::Values inputs{value};
    std::vector<Attribute> attributes{{"keepdims", std::int64_t{keepAxes ? 1 : 0}}};
    if (!axes.empty())
        op == "ReduceSum" ? inputs.push_back(onnx.integers(axes)) : attributes.push_back({"axes", axes});
    return onnx.add(op, std::move(inputs), std::move(attributes));
}

ValueId withNumber(Lowering& onnx, const std::string& op, ValueId value, double number) {
    const bool changesNothing =
        op == "Add" || op == "Sub" ? number == 0 : number == 1 && (op == "Mul" || op == "Div" || op == "Pow");
    return changesNothing ? value : onnx.add(op, {value, onnx.scalar(number, value)});
}

ValueId flipped(Lowering& onnx, ValueId value, const Integers& axes) {
    const auto each = [&](std::int64_t number) { return onnx.integers(Integers(axes.size(), number)); };
    return onnx.add("Slice", {value, each(-1), each(INT64_MIN), onnx.integers(axes), each(-1)});
}

ValueId clipped(Lowering& onnx, ValueId value, double lowest, double highest) {
    return onnx.add("Clip", {value, onnx.scalar(lowest, value), onnx.scalar(highest, value)});
}

ValueId hardSwish(Lowering& onnx, ValueId value, double offset, double threshold, double scale) {
    if (threshold == scale)
        return onnx.add("Mul",
                        {value, onnx.add("HardSigmoid", {value}, {{"alpha", 1 / scale}, {"beta", offset / scale}})});
    const ValueId gate = clipped(onnx, withNumber(onnx, "Add", value, offset), 0, threshold);
    return withNumber(onnx, "Div", onnx.add("Mul", {value, gate}), scale);
}

ValueId gelu(Lowering& onnx, ValueId value, bool withTanh) {
    ValueId curve;
    if (withTanh) {
        const ValueId cubic = withNumber(onnx, "Mul", withNumber(onnx, "Pow", value, 3), 0.044715);
        curve = onnx.add("Tanh",
                         {withNumber(onnx, "Mul", onnx.add("Add", {value, cubic}), std::sqrt(2 / std::numbers::pi))});
    } else {
        curve = onnx.add("Erf", {withNumber(onnx, "Div", value, std::numbers::sqrt2)});
    }
    return withNumber(onnx, "Mul", onnx.add("Mul", {value, withNumber(onnx, "Add", curve, 1)}), 0.5);
}

ValueId withChannelsFirst(Lowering& onnx, ValueId pictures, bool areChannelsLast,
                          const std::function<ValueId(ValueId)>& work) {
    return areChannelsLast ? transposed(onnx, work(transposed(onnx, pictures, {0, 3, 1, 2})), {0, 2, 3, 1})
                           : work(pictures);
}

} // namespace netwright
