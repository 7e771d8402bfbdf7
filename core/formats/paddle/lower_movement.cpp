#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/paddle/lower.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::paddle_format {
namespace {

using Values = Lowering::Values;

std::int64_t axisOf(Operands& node) {
    const Integers axis = node.constants({"AxisTensor"}, "axis");
    return axis.empty() ? 0 : axis.front();
}

ValueId flatten(Operands& node) {
    Lowering& onnx = node.onnx();
    const ValueId x = node.in("X");
    if (onnx.rankOf(x) == 0)
        return reshaped(onnx, x, {1});
    const std::int64_t last = plainAxis(onnx, x, node.integer("stop_axis", 1));
    Integers front(plainAxis(onnx, x, node.integer("start_axis", 1)));
    front.push_back(-1);
    if (onnx.rankOf(x) == last + 1)
        return reshaped(onnx, x, front);
    return onnx.add("Reshape", {x, asList(onnx, {onnx.integers(front), sizesOf(onnx, x, last + 1)})});
}

ValueId squeeze(Operands& node) {
    Lowering& onnx = node.onnx();
    const ValueId x = node.in("X");
    Integers axes = node.constants({"AxesTensor", "AxesTensorList"}, "axes");
    if (node.type() == "unsqueeze2") {
        // Each counts in the result of the one before.
        ValueId result = x;
        for (const std::int64_t axis : axes)
            result = unsqueezed(onnx, result, {axis});
        return result;
    }
    if (axes.empty())
        return onnx.add("Squeeze", {x});
    std::erase_if(axes, [&](std::int64_t axis) { return onnx.sizeOf(x, plainAxis(onnx, x, axis)).value_or(1) != 1; });
    return squeezed(onnx, x, axes);
}

ValueId concatenate(Operands& node) {
    Lowering& onnx = node.onnx();
    const std::int64_t axis = axisOf(node);
    const bool stacks = node.type() == "stack";
    if (node.isPir() && !onnx.itemsIn(node.in("X")))
        return onnx.add("ConcatFromSequence", {node.in("X")},
                        {{"axis", axis}, {"new_axis", std::int64_t{stacks ? 1 : 0}}});
    Values parts = node.all("X");
    for (ValueId& part : parts)
        part = stacks ? unsqueezed(onnx, part, {axis}) : part;
    return onnx.add("Concat", parts, {{"axis", axis}});
}

Values splitUp(Operands& node, std::size_t outputs) {
    constexpr std::int64_t mostParts = 100'000;
    Lowering& onnx = node.onnx();
    Values inputs{node.in("X")};
    const std::int64_t axis = plainAxis(onnx, inputs[0], axisOf(node));
    const Integers sections = node.constants({"SectionsTensorList"}, "sections");
    if (!sections.empty() && node.integer("num") <= 0) {
        inputs.push_back(onnx.integers(sections));
        if (std::ranges::contains(sections, -1)) {
            Integers isRest;
            for (const std::int64_t section : sections)
                isRest.push_back(section == -1 ? 1 : 0);
            const ValueId missing = onnx.add(
                "Sub", {sizesOf(onnx, inputs[0], axis, axis + 1), reduced(onnx, "ReduceSum", inputs[1], {0}, true)});
            inputs[1] = onnx.add("Add", {inputs[1], onnx.add("Mul", {onnx.integers(isRest), missing})});
        }
    }
    if (!node.isPir())
        return onnx.addWithOutputs(outputs, "Split", inputs, {{"axis", axis}});
    const auto count =
        static_cast<std::size_t>(std::clamp<std::int64_t>(node.integer("num", std::ssize(sections)), 1, mostParts));
    return {onnx.add("SequenceConstruct", onnx.addWithOutputs(count, "Split", inputs, {{"axis", axis}}))};
}

Values unpack(Operands& node, std::size_t outputs) {
    Lowering& onnx = node.onnx();
    Values items = onnx.itemsIn(node.in("X")).value_or(Values());
    while (items.size() < outputs)
        items.push_back(
            onnx.add("SequenceAt", {node.in("X"), onnx.constant(makeTensor({}, std::array{std::ssize(items)}))}));
    return items;
}

ValueId slice(Operands& node, bool keepsOneAxis) {
    Lowering& onnx = node.onnx();
    const ValueId starts = node.list({"StartsTensor", "StartsTensorList"}, "starts");
    ValueId ends = node.list({"EndsTensor", "EndsTensorList"}, "ends");
    const Integers axes = node.integers("axes");
    Integers dropped = node.integers("decrease_axis");
    // x[i] is saved as i to i + 1, which for -1 is meant to reach the end.
    Integers reach;
    for (const auto& [axis, flag] : std::views::zip(axes, node.integers("infer_flags")))
        reach.push_back(flag == -1 && std::ranges::contains(dropped, axis) ? INT32_MAX : 0);
    if (reach.size() == axes.size() && std::ranges::contains(reach, INT32_MAX)) {
        const ValueId isLast = onnx.add(
            "And", {onnx.add("Equal", {starts, onnx.integers({-1})}), onnx.add("Equal", {ends, onnx.integers({0})})});
        ends = onnx.add("Where", {isLast, onnx.integers(reach), ends});
    }
    const ValueId part = onnx.add("Slice", {node.in("Input"), starts, ends, onnx.integers(axes)});
    if (keepsOneAxis && !dropped.empty() && std::ssize(dropped) == knownRank(onnx, part))
        dropped.pop_back();
    return squeezed(onnx, part, dropped);
}

ValueId fill(Operands& node) {
    Lowering& onnx = node.onnx();
    const bool isStored =
        std::ranges::all_of(node.inputSlots(), [&](const std::string& slot) { return node.inputsOf(slot).empty(); });
    if (const TensorPtr tensor = isStored ? constantIn(node) : nullptr)
        return onnx.constant(tensor);
    if (node.type() != "fill_constant")
        refuse("Its values do not fit its shape and type.");
    const ElementType element = node.element("dtype", ElementType::Float32);
    const ValueId shape = node.list({"ShapeTensor", "ShapeTensorList"}, "shape");
    if (const ValueId value = node.find("ValueTensor"))
        return onnx.add("Expand", {reshaped(onnx, castTo(onnx, value, element), {}), shape});
    const double number = parseNumber(node.string("str_value")).value_or(node.real("value"));
    return onnx.add("ConstantOfShape", {shape}, {{"value", makeTensor(element, {1}, std::array{number})}});
}

std::optional<ValueId> moveOne(Operands& node, bool keepsOneAxis) {
    Lowering& onnx = node.onnx();
    const std::string& type = node.type();
    if (type == "reshape2")
        return onnx.add("Reshape", {node.in("X"), node.list({"ShapeTensor", "Shape"}, "shape")});
    if (type == "transpose2") {
        Integers order = node.integers(node.isPir() ? "perm" : "axis");
        for (std::int64_t& axis : order)
            axis += axis < 0 ? std::ssize(order) : 0;
        return transposed(onnx, node.in("X"), order);
    }
    if (type == "flatten_contiguous_range")
        return flatten(node);
    if (type == "squeeze2" || type == "unsqueeze2")
        return squeeze(node);
    if (type == "concat" || type == "stack")
        return concatenate(node);
    if (type == "builtin.combine")
        return onnx.add("SequenceConstruct", node.all("X"));
    if (type == "slice")
        return slice(node, keepsOneAxis);
    if (type == "shape" || type == "shape64")
        return castTo(onnx, onnx.add("Shape", {node.in("Input")}),
                      type == "shape" ? ElementType::Int32 : ElementType::Int64);
    if (type == "cast")
        return castTo(onnx, node.in("X"), node.element(node.isPir() ? "dtype" : "out_dtype", ElementType::Unknown));
    if (type == "assign")
        return node.in("X");
    if (type == "fill_constant" || type == "assign_value" || type == "full_int_array")
        return fill(node);
    return std::nullopt;
}

} // namespace

std::optional<Values> lowerMovement(Operands& node, std::size_t outputs, bool keepsOneAxis) {
    if (node.type() == "split")
        return splitUp(node, outputs);
    if (node.type() == "builtin.split")
        return unpack(node, outputs);
    return moveOne(node, keepsOneAxis).transform([](ValueId result) { return Values{result}; });
}

} // namespace netwright::paddle_format
