#include "core/base/error.h"
#include "core/formats/paddle/lower.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace netwright::paddle_format {
namespace {

Integers axesFrom(std::int64_t first, std::int64_t end) {
    Integers axes(std::max<std::int64_t>(end - first, 0));
    std::ranges::iota(axes, first);
    return axes;
}

ValueId elementwise(Operands& node) {
    Lowering& onnx = node.onnx();
    std::string op = node.type().substr(node.type().find('_') + 1);
    op.front() = static_cast<char>(op.front() - 'a' + 'A');
    Lowering::Values operands{node.in("X"), node.in("Y")};
    // The one of lower rank lines up with the other at the axis.
    if (const std::int64_t axis = node.integer("axis", -1); axis >= 0) {
        ValueId& lower =
            *std::ranges::min_element(operands, {}, [&](ValueId operand) { return knownRank(onnx, operand); });
        const std::int64_t highest = std::max(knownRank(onnx, operands[0]), knownRank(onnx, operands[1]));
        lower = unsqueezed(onnx, lower, axesFrom(knownRank(onnx, lower), highest - axis));
    }
    return onnx.add(op, operands);
}

ValueId multiplyFlattened(Operands& node) {
    Lowering& onnx = node.onnx();
    const ValueId x = node.in("X");
    const ValueId y = node.in("Y");
    const std::int64_t rows = node.integer("x_num_col_dims", 1);
    const std::int64_t inner = node.integer("y_num_col_dims", 1);
    const auto matrixOf = [&](ValueId value, std::int64_t axis) {
        if (axis == 1 && onnx.rankOf(value) == 2)
            return value;
        return onnx.add("Flatten", {value}, {{"axis", axis}});
    };
    const ValueId product = onnx.add("MatMul", {matrixOf(x, rows), matrixOf(y, inner)});
    if (rows == 1 && onnx.rankOf(y).transform([](std::int64_t rank) { return rank - 1; }) == inner)
        return product;
    return onnx.add("Reshape", {product, asList(onnx, {sizesOf(onnx, x, 0, rows), sizesOf(onnx, y, inner)})});
}

ValueId multiplyMatrices(Operands& node) {
    Lowering& onnx = node.onnx();
    const auto operand = [&](const std::string& slot) {
        return node.isTransposed(slot) ? withLastAxesSwapped(onnx, node.in(slot)) : node.in(slot);
    };
    return withNumber(onnx, "Mul", onnx.add("MatMul", {operand("X"), operand("Y")}), node.real("alpha", 1));
}

/// A scalar of the type of X, from a slot or else an attribute.
ValueId scalarFrom(Operands& node, const std::string& slot, std::string_view attribute, double otherwise) {
    Lowering& onnx = node.onnx();
    const ValueId given = node.find(slot);
    if (given && !onnx.numbersIn(given))
        return reshaped(onnx, castLike(onnx, given, node.in("X")), {});
    return onnx.scalar(given ? onnx.numbersIn(given)->at(0) : node.real(attribute, otherwise), node.in("X"));
}

ValueId scale(Operands& node) {
    Lowering& onnx = node.onnx();
    const bool addsLast = node.flag("bias_after_scale", true);
    const ValueId factor = scalarFrom(node, "ScaleTensor", "scale", 1);
    const ValueId shifted = withNumber(onnx, "Add", node.in("X"), addsLast ? 0 : node.real("bias"));
    const ValueId scaled = onnx.numbersIn(factor) == std::vector{1.0} ? shifted : onnx.add("Mul", {shifted, factor});
    return withNumber(onnx, "Add", scaled, addsLast ? node.real("bias") : 0);
}

ValueId dropOut(Operands& node) {
    if (!node.flag("is_test"))
        refuse("It is in training mode. Keep only inference first.");
    node.find("Seed");
    const ValueId rate = scalarFrom(node, "Rate", node.isPir() ? "p" : "dropout_prob", 0.5);
    if (node.string(node.isPir() ? "mode" : "dropout_implementation") == "upscale_in_train")
        return node.in("X");
    Lowering& onnx = node.onnx();
    return onnx.add("Mul", {node.in("X"), onnx.add("Sub", {onnx.scalar(1, rate), rate})});
}

ValueId normalizeLayer(Operands& node) {
    Lowering& onnx = node.onnx();
    const ValueId x = node.in("X");
    const std::int64_t first = plainAxis(onnx, x, node.integer("begin_norm_axis", 1));
    const Integers axes = axesFrom(first, knownRank(onnx, x));
    const ValueId centred = onnx.add("Sub", {x, reduced(onnx, "ReduceMean", x, axes, true)});
    const ValueId variance = reduced(onnx, "ReduceMean", onnx.add("Mul", {centred, centred}), axes, true);
    ValueId result =
        onnx.add("Div", {centred, onnx.add("Sqrt", {withNumber(onnx, "Add", variance, node.real("epsilon", 1e-5))})});
    for (const auto& [slot, op] : {std::pair("Scale", "Mul"), std::pair("Bias", "Add")})
        if (const ValueId flat = node.find(slot))
            result =
                onnx.add(op, {result, axes.size() == 1 ? flat : onnx.add("Reshape", {flat, sizesOf(onnx, x, first)})});
    return result;
}

ValueId reduce(Operands& node) {
    Lowering& onnx = node.onnx();
    const Integers axes = node.constants({"AxisTensor"}, node.isPir() ? "axis" : "dim");
    const Integers meant = node.flag("reduce_all") ? Integers() : node.isPir() || node.has("dim") ? axes : Integers{0};
    const ElementType given = onnx.typeOf(node.in("X")).element;
    const bool widens =
        node.type() == "reduce_sum" && (given == ElementType::Bool || (given == ElementType::Int32 && node.isPir()));
    ElementType wanted = node.element(node.isPir() ? "dtype" : "out_dtype", ElementType::Unknown);
    wanted = wanted == ElementType::Unknown && widens ? ElementType::Int64 : wanted;
    const ValueId x = wanted == ElementType::Unknown ? node.in("X") : castTo(onnx, node.in("X"), wanted);
    return reduced(onnx, node.type() == "reduce_sum" ? "ReduceSum" : "ReduceMean", x, meant,
                   node.flag("keep_dim") || node.flag("keepdim"));
}

ValueId findLargest(Operands& node) {
    Lowering& onnx = node.onnx();
    const Integers axis = node.constants({"AxisTensor"}, "axis");
    const bool flattens = node.flag("flatten");
    ValueId place =
        onnx.add("ArgMax", {flattens ? reshaped(onnx, node.in("X"), {-1}) : node.in("X")},
                 {{"axis", flattens ? 0 : axis.at(0)}, {"keepdims", std::int64_t{node.flag("keepdims") ? 1 : 0}}});
    if (flattens && node.flag("keepdims"))
        place = reshaped(onnx, place, Integers(knownRank(onnx, node.in("X")), 1));
    return castTo(onnx, place, node.element("dtype", ElementType::Int64));
}

ValueId lookUp(Operands& node) {
    Lowering& onnx = node.onnx();
    const ValueId ids = node.type() == "lookup_table" ? squeezed(onnx, node.in("Ids"), {-1}) : node.in("Ids");
    const ValueId rows = onnx.add("Gather", {node.in("W"), ids});
    if (node.integer("padding_idx", -1) < 0)
        return rows;
    const ValueId isPadding = onnx.add("Equal", {ids, onnx.scalar(node.real("padding_idx"), ids)});
    return onnx.add("Where", {unsqueezed(onnx, isPadding, {-1}), onnx.scalar(0, rows), rows});
}

std::optional<ValueId> activate(Operands& node) {
    static const std::map<std::string, std::string> namesakes{
        {"relu", "Relu"}, {"sigmoid", "Sigmoid"}, {"tanh", "Tanh"}, {"exp", "Exp"}, {"sqrt", "Sqrt"}};
    Lowering& onnx = node.onnx();
    const std::string& type = node.type();
    const ValueId x = node.in("X");
    if (namesakes.contains(type))
        return onnx.add(namesakes.at(type), {x});
    if (type == "relu6")
        return clipped(onnx, x, 0, node.real("threshold", 6));
    if (type == "leaky_relu")
        return onnx.add("LeakyRelu", {x}, {{"alpha", node.real("alpha", node.real("negative_slope", 0.02))}});
    if (type == "hard_sigmoid")
        return onnx.add("HardSigmoid", {x}, {{"alpha", node.real("slope", 0.2)}, {"beta", node.real("offset", 0.5)}});
    if (type == "hard_swish")
        return hardSwish(onnx, x, node.real("offset", 3), node.real("threshold", 6), node.real("scale", 6));
    if (type == "swish")
        return onnx.add("Mul", {x, onnx.add("Sigmoid", {withNumber(onnx, "Mul", x, node.real("beta", 1))})});
    if (type == "gelu")
        return gelu(onnx, x, node.flag("approximate"));
    if (type == "softmax")
        return onnx.add("Softmax", {x}, {{"axis", node.integer("axis", -1)}});
    if (type == "clip")
        return onnx.add("Clip", {x, scalarFrom(node, "Min", "min", 0), scalarFrom(node, "Max", "max", 0)});
    return std::nullopt;
}

} // namespace

std::optional<ValueId> lowerArithmetic(Operands& node, bool keepsOneAxis) {
    static const std::map<std::string, ValueId (*)(Operands&)> rules{
        {"mul", multiplyFlattened}, {"matmul", multiplyMatrices}, {"matmul_v2", multiplyMatrices},
        {"scale", scale},           {"dropout", dropOut},         {"layer_norm", normalizeLayer},
        {"reduce_mean", reduce},    {"reduce_sum", reduce},       {"arg_max", findLargest},
        {"lookup_table", lookUp},   {"lookup_table_v2", lookUp}};
    if (node.type().starts_with("elementwise_"))
        return elementwise(node);
    if (!rules.contains(node.type()))
        return activate(node);
    const ValueId result = rules.at(node.type())(node);
    const bool losesAxes =
        node.type().starts_with("reduce") || node.type() == "arg_max" || node.type().starts_with("matmul");
    return keepsOneAxis && losesAxes && node.onnx().rankOf(result) == 0 ? reshaped(node.onnx(), result, {1}) : result;
}

} // namespace netwright::paddle_format
