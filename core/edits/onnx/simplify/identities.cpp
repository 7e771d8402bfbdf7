#include "core/edits/onnx/simplify/passes.h"
#include <ranges>

namespace netwright::simplification {
namespace {

/// Whether broadcasting `other` against a shape leaves that as it is.
bool fitsWithin(const Formulas& other, const Formulas& shape) {
    return other.size() <= shape.size() &&
           std::ranges::all_of(
               std::views::zip(other | std::views::reverse, shape | std::views::reverse),
               [](const auto& pair) { return std::get<0>(pair) == 1 || std::get<0>(pair) == std::get<1>(pair); });
}

bool leavesShapeOf(const Sweep& sweep, ValueId other, ValueId value) {
    const std::optional<Shape> own = sweep.typeOf(other).shape;
    const std::optional<Shape> shape = sweep.typeOf(value).shape;
    return own && (own->empty() || (shape && fitsWithin(sizesOf(*own), sizesOf(*shape))));
}

bool holdsOnly(const Sweep& sweep, ValueId value, double number) {
    constexpr std::int64_t mostRead = 1 << 16;
    const TensorPtr tensor = sweep.constantOf(value);
    const auto numbers = tensor ? tensor->numbers(mostRead) : std::nullopt;
    return numbers && std::ranges::all_of(*numbers, [number](double one) { return one == number; });
}

ValueId sourceOfArithmetic(const Sweep& sweep, const Node& node) {
    // Before opset 7, attributes said how to broadcast.
    if (node.inputs.size() != 2 || !node.attributes.empty())
        return {};
    const double neutral = isOneOf(node, {"Add", "Sub", "Or", "Xor"}) ? 0 : 1;
    for (const std::size_t slot : {1, 0})
        if ((slot == 1 || !isOneOf(node, {"Sub", "Div", "Pow"})) && holdsOnly(sweep, node.inputs[slot], neutral) &&
            leavesShapeOf(sweep, node.inputs[slot], node.inputs[1 - slot]))
            return node.inputs[1 - slot];
    return {};
}

ValueId sourceOfChoice(const Sweep& sweep, const Node& node) {
    for (const std::size_t slot : {1, 2})
        if (holdsOnly(sweep, node.inputs.at(0), slot == 1 ? 1 : 0) &&
            leavesShapeOf(sweep, node.inputs[0], node.inputs.at(slot)) &&
            leavesShapeOf(sweep, node.inputs.at(3 - slot), node.inputs[slot]))
            return node.inputs[slot];
    return {};
}

bool takesAll(const Sweep& sweep, const Node& slice) {
    const auto isOne = [](std::int64_t step) { return step == 1; };
    if (!std::ranges::all_of(sweep.listOf(slice, "steps", 4), isOne))
        return false;
    const std::optional<Shape> shape = sweep.typeOf(slice.inputs[0]).shape;
    if (shape && sizesOf(*shape) == sweep.shapeOf(slice.outputs[0]))
        return true;
    return std::ranges::all_of(sweep.listOf(slice, "starts", 1), [](std::int64_t start) { return start == 0; }) &&
           std::ranges::all_of(sweep.listOf(slice, "ends", 2), [](std::int64_t end) { return end >= INT32_MAX; });
}

bool changesNothing(const Sweep& sweep, const Node& node) {
    constexpr std::int64_t firstOpsetWithoutTestFlag = 7;
    const ValueId input = node.inputs.at(0);
    if (isOneOf(node, {"Identity", "Concat", "Sum", "Mean", "Max", "Min"}))
        return node.inputs.size() == 1;
    if (node.op.type == "Split")
        return node.outputs.size() == 1;
    if (node.op.type == "Dropout")
        return sweep.opsetOf(node) >= firstOpsetWithoutTestFlag
                   ? node.inputs.size() < 3 || !node.inputs[2] || holdsOnly(sweep, node.inputs[2], 0)
                   : integerOf(node, "is_test", 0) != 0;
    if (isOneOf(node, {"Cast", "CastLike"})) {
        // A cast among the floats of 8 bits and fewer may saturate.
        const ElementType element = sweep.typeOf(input).element;
        const auto to = node.op.type == "Cast" ? static_cast<ElementType>(integerOf(node, "to", 0))
                                               : sweep.typeOf(node.inputs.at(1)).element;
        return element != ElementType::Unknown && element <= ElementType::BFloat16 && element == to;
    }
    if (isOneOf(node, {"Reshape", "Flatten", "Squeeze"}))
        return sweep.shapeOf(input) == sweep.shapeOf(node.outputs[0]);
    if (node.op.type == "Expand")
        return fitsWithin(sweep.elementsOf(node.inputs.at(1)), sweep.shapeOf(input));
    if (node.op.type == "Tile")
        return node.inputs.size() == 2 && holdsOnly(sweep, node.inputs[1], 1);
    if (node.op.type == "Transpose")
        return findAttribute(node.attributes, "perm") ? std::ranges::is_sorted(sweep.listOf(node, "perm", 1))
                                                      : sweep.shapeOf(input).size() < 2;
    if (node.op.type == "Pad") {
        const Integers pads = sweep.listOf(node, "pads", 1);
        return !pads.empty() && std::ranges::count(pads, 0) == std::ssize(pads);
    }
    if (node.op.type == "Relu")
        return static_cast<bool>(sweep.producerOf(node, 0, {"Relu"}));
    return node.op.type == "Slice" && takesAll(sweep, node);
}

/// The value that a node only hands on, if there is one.
ValueId sourceOf(const Sweep& sweep, const Node& node) {
    if (isOneOf(node, {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor"}))
        return sourceOfArithmetic(sweep, node);
    if (node.op.type == "Where")
        return sourceOfChoice(sweep, node);
    if (const NodeId first = isOneOf(node, {"Neg", "Not"}) ? sweep.producerOf(node, 0, {node.op.type}) : NodeId{})
        return sweep.model().node(first).inputs[0];
    return !node.inputs.empty() && changesNothing(sweep, node) ? node.inputs[0] : ValueId{};
}

void dropEmptyParts(Sweep& sweep, NodeId id, const Node& concat) {
    const std::int64_t axis = integerOf(concat, "axis", 1);
    std::vector<ValueId> parts = concat.inputs;
    std::erase_if(parts, [&](ValueId part) {
        const Shape shape = sweep.typeOf(part).shape.value_or(Shape());
        const std::int64_t along = axis < 0 ? axis + std::ssize(shape) : axis;
        return along >= 0 && along < std::ssize(shape) && shape[along].size == 0;
    });
    if (!parts.empty() && parts.size() < concat.inputs.size())
        sweep.rewrite(id, "Concat", parts, concat.attributes);
}

} // namespace

void removeIdentities(Sweep& sweep) {
    sweep.forEach({}, [&](NodeId id, const Node& node) {
        if (node.op.type == "Concat")
            dropEmptyParts(sweep, id, node);
        const auto isRead = [&](ValueId value) { return value && sweep.model().value(value).isRead(); };
        if (std::ranges::any_of(node.outputs | std::views::drop(1), isRead))
            return;
        if (const ValueId source = sourceOf(sweep, sweep.model().node(id)); source && node.outputs[0])
            sweep.forward(node.outputs[0], source);
    });
}

} // namespace netwright::simplification
