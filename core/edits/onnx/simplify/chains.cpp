#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include <numeric>
#include <ranges>

namespace netwright::simplification {
namespace {

Integers permutationOf(const Sweep& sweep, const Node& transpose) {
    if (findAttribute(transpose.attributes, "perm"))
        return sweep.listOf(transpose, "perm", 1);
    Integers reversed(sweep.shapeOf(transpose.inputs.at(0)).size());
    std::ranges::iota(reversed | std::views::reverse, 0);
    return reversed;
}

/// Two Transposes become one, also across operators that treat each element alone.
void mergeTransposes(Sweep& sweep, NodeId id, const Node& node) {
    const Model& model = sweep.model();
    std::vector<NodeId> between;
    const Node* reader = &node;
    while (const NodeId unary = sweep.producerOf(
               *reader, 0, {"Abs",  "Cast",  "Ceil",       "Clip",        "Cos",       "Elu",       "Erf",
                            "Exp",  "Floor", "Gelu",       "HardSigmoid", "HardSwish", "LeakyRelu", "Log",
                            "Neg",  "Not",   "Reciprocal", "Relu",        "Round",     "Selu",      "Sigmoid",
                            "Sign", "Sin",   "Softplus",   "Softsign",    "Sqrt",      "Tanh"})) {
        if (!sweep.hasOneReader(reader->inputs[0]))
            return;
        between.push_back(unary);
        reader = &model.node(unary);
    }
    const NodeId first = sweep.producerOf(*reader, 0, {"Transpose"});
    if (!first || (!between.empty() && !sweep.hasOneReader(reader->inputs[0])))
        return;
    const Integers before = permutationOf(sweep, model.node(first));
    Integers both = permutationOf(sweep, node);
    for (std::int64_t& axis : both)
        axis = before.at(axis);
    ValueId source = model.node(first).inputs[0];
    for (const NodeId unary : std::views::reverse(between)) {
        sweep.setInput(unary, 0, source);
        source = sweep.renewOutput(unary);
    }
    sweep.rewrite(id, "Transpose", {source}, {{"perm", both}});
}

/// A Transpose that moves only axes of size 1 leaves the elements where they are.
bool onlyReshapes(const Sweep& sweep, const Node& node) {
    if (node.op.type != "Transpose")
        return true;
    const Formulas shape = sweep.shapeOf(node.inputs.at(0));
    Integers moved = permutationOf(sweep, node);
    std::erase_if(moved, [&](std::int64_t axis) { return shape.at(axis) == 1; });
    return std::ranges::is_sorted(moved);
}

/// The axes of an Unsqueeze that does the work of two.
Integers axesOfBoth(const Sweep& sweep, const Node& first, const Node& second) {
    std::vector<bool> isNew(sweep.shapeOf(first.inputs[0]).size());
    for (const Node* unsqueeze : {&first, &second}) {
        Integers axes = sweep.listOf(*unsqueeze, "axes", 1);
        const std::size_t rank = isNew.size() + axes.size();
        for (std::int64_t& axis : axes)
            axis = static_cast<std::int64_t>(onnx_format::axisIn(rank, axis));
        std::ranges::sort(axes);
        for (const std::int64_t axis : axes)
            isNew.insert(isNew.begin() + std::min<std::int64_t>(axis, std::ssize(isNew)), true);
    }
    Integers axes;
    for (std::int64_t axis = 0; axis < std::ssize(isNew); ++axis)
        if (isNew[axis])
            axes.push_back(axis);
    return axes;
}

void mergeReshapes(Sweep& sweep, NodeId id, const Node& node) {
    constexpr std::int64_t firstOpsetWithShapeInput = 5;
    const NodeId found = sweep.producerOf(node, 0, {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"});
    if (!found || sweep.opsetOf(node) < firstOpsetWithShapeInput)
        return;
    const Node first = sweep.model().node(found);
    if (!onlyReshapes(sweep, first) || !onlyReshapes(sweep, node))
        return;
    const ValueId source = first.inputs[0];
    const std::optional<Shape> from = sweep.typeOf(source).shape;
    const std::optional<Shape> to = sweep.typeOf(node.outputs[0]).shape;
    if (from && to && sizesOf(*from) == sizesOf(*to))
        return sweep.forward(node.outputs[0], source);
    if (!sweep.hasOneReader(node.inputs[0]))
        return;
    if (first.op.type == "Unsqueeze" && node.op.type == "Unsqueeze") {
        const Integers axes = axesOfBoth(sweep, first, node);
        if (node.inputs.size() > 1)
            return sweep.rewrite(id, "Unsqueeze", {source, sweep.addList(node, "axes", axes)}, {});
        return sweep.rewrite(id, "Unsqueeze", {source}, {{"axes", axes}});
    }
    if (const auto target = from && to ? reshapeTargetFor(sizesOf(*from), sizesOf(*to)) : std::nullopt)
        return sweep.rewrite(id, "Reshape", {source, sweep.addList(node, "shape", *target)}, {});
    // A 0 in the target would copy a size from the value that is skipped.
    if (node.op.type == "Reshape" &&
        (integerOf(node, "allowzero", 0) != 0 || !std::ranges::contains(sweep.listOf(node, "shape", 1), 0)))
        sweep.setInput(id, 0, source);
}

/// Exporters flatten a tensor to multiply it by a matrix, and then give it its axes back. MatMul needs neither.
void unwrapProduct(Sweep& sweep, NodeId id, const Node& node) {
    const NodeId found = sweep.producerOf(node, 0, {"MatMul", "Gemm"});
    if (!found || !sweep.hasOneReader(node.inputs[0]))
        return;
    const Node product = sweep.model().node(found);
    const NodeId flatten = sweep.producerOf(product, 0, {"Reshape", "Flatten"});
    if (!flatten || integerOf(product, "transA", 0) != 0 || integerOf(product, "transB", 0) != 0 ||
        realOf(product, "alpha", 1) != 1 || realOf(product, "beta", 1) != 1 ||
        findAttribute(product.attributes, "broadcast"))
        return;
    const ValueId source = sweep.model().node(flatten).inputs[0];
    const ValueId bias = product.inputs.size() > 2 ? product.inputs[2] : ValueId{};
    const Formulas matrix = sweep.shapeOf(product.inputs.at(1));
    Formulas shape = sweep.shapeOf(source);
    if (matrix.size() != 2 || shape.size() < 3 || shape.back() != matrix[0] || (bias && sweep.shapeOf(bias).size() > 1))
        return;
    shape.back() = matrix[1];
    if (shape != sweep.shapeOf(node.outputs[0]))
        return;
    sweep.rewrite(found, "MatMul", {source, product.inputs[1]}, {});
    if (!bias)
        return sweep.takeOver(found, node.outputs[0]);
    sweep.rewrite(id, "Add", {sweep.renewOutput(found), bias}, {});
}

/// Whether the second type holds each number of the first, and is of its kind.
bool widens(ElementType from, ElementType to) {
    using enum ElementType;
    const auto isAmong = [](ElementType element, std::initializer_list<ElementType> types) {
        return std::ranges::contains(types, element);
    };
    if (isAmong(from, {Float16, BFloat16, Float32}))
        return isAmong(to, {Float32, Float64});
    const bool isUnsigned = isAmong(from, {Bool, UInt8, UInt16, UInt32});
    return (isUnsigned || isAmong(from, {Int8, Int16, Int32})) && bitsOf(to) > bitsOf(from) &&
           (isAmong(to, {Int16, Int32, Int64}) || (isUnsigned && isAmong(to, {UInt16, UInt32, UInt64})));
}

void mergeCasts(Sweep& sweep, NodeId id, const Node& node) {
    const NodeId first = sweep.producerOf(node, 0, {"Cast"});
    const auto to = static_cast<ElementType>(integerOf(node, "to", 0));
    if (!first || to == ElementType::String || to > ElementType::BFloat16)
        return;
    const ValueId source = sweep.model().node(first).inputs[0];
    if (widens(sweep.typeOf(source).element, sweep.typeOf(node.inputs[0]).element))
        sweep.setInput(id, 0, source);
}

void mergeConcats(Sweep& sweep, NodeId id, const Node& node) {
    std::vector<ValueId> parts;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (const NodeId inner = sweep.producerOf(node, slot, {"Concat"});
            inner && sweep.hasOneReader(node.inputs[slot]) &&
            integerOf(sweep.model().node(inner), "axis", 1) == integerOf(node, "axis", 1))
            parts.append_range(sweep.model().node(inner).inputs);
        else
            parts.push_back(node.inputs[slot]);
    if (parts != node.inputs)
        sweep.rewrite(id, "Concat", parts, node.attributes);
}

} // namespace

void shortenChains(Sweep& sweep) {
    // First, since merging Reshapes with their neighbours would hide these.
    sweep.forEach({"Reshape"}, std::bind_front(unwrapProduct, std::ref(sweep)));
    sweep.forEach({"Transpose"}, std::bind_front(mergeTransposes, std::ref(sweep)));
    sweep.forEach({"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"},
                  std::bind_front(mergeReshapes, std::ref(sweep)));
    sweep.forEach({"Cast"}, std::bind_front(mergeCasts, std::ref(sweep)));
    sweep.forEach({"Concat"}, std::bind_front(mergeConcats, std::ref(sweep)));
}

} // namespace netwright::simplification
