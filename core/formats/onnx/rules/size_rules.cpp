// The shapes of operators' results as formulas, where onnx knows only numbers and names that pass through unchanged.

#include "core/base/text.h"
#include "core/formats/onnx/rules/rules.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace netwright::onnx_format {
namespace {

/// A shape for each output that the rule speaks of.
using Shapes = std::vector<Formulas>;

/// A size that was computed in floats.
Formula wholeOf(double size) {
    return size < 0x1p53 ? Formula(static_cast<std::int64_t>(std::max(size, 0.0))) : Formula();
}

Shapes elementwise(const Operands& node) {
    Formulas shape;
    for (std::size_t slot = 0; slot < node.count(); ++slot)
        shape = broadcast(std::move(shape), node.shape(slot));
    // Before opset 7, the second input was fitted to the first at a given axis.
    return {node.attribute("broadcast") ? node.shape(0) : shape};
}

Shapes matMul(const Operands& node) {
    return {shapeOfProduct(node.shape(0), node.shape(node.op() == "QLinearMatMul" ? 3 : 1))};
}

Shapes einsum(const Operands& node) {
    const std::vector<std::vector<int>> labels = einsumLabelsOf(node);
    std::map<int, Formula> sizes;
    for (std::size_t slot = 0; slot + 1 < labels.size(); ++slot)
        for (const auto& [label, size] : std::views::zip(labels[slot], node.shape(slot)))
            sizes[label] = sizes.contains(label) ? broadcast(sizes[label], size) : size;
    Formulas shape;
    for (const int label : labels.back())
        shape.push_back(sizes.at(label));
    return {shape};
}

Shapes reshape(const Operands& node) {
    Formulas target = node.list("shape", 1);
    const bool ranked = node.fact(0).type.shape.has_value();
    Formulas source = ranked ? node.shape(0) : Formulas(target.size());
    Formulas divisors;
    // Sizes that are copied cancel out, even if they are unknown.
    std::vector<bool> copied(source.size());
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis] == 0 && node.integer("allowzero", 0) == 0) {
            target[axis] = source.at(axis);
            copied[axis] = true;
        } else if (target[axis] != -1) {
            divisors.push_back(target[axis]);
        }
    }
    for (auto&& [size, isCopied] : std::views::zip(source, copied))
        size = isCopied ? 1 : size;
    for (Formula& size : target)
        if (size == -1)
            size = ranked ? productOf(source) / productOf(divisors) : Formula();
    return {target};
}

Shapes flatten(const Operands& node) {
    const Formulas shape = node.shape(0);
    const std::int64_t given = node.integer("axis", 1);
    const std::size_t axis = given == std::ssize(shape) ? shape.size() : axisIn(shape.size(), given);
    return {{productOf(std::span(shape).first(axis)), productOf(std::span(shape).subspan(axis))}};
}

Shapes concat(const Operands& node) {
    Formulas shape = node.shape(0);
    const std::size_t along = axisIn(shape.size(), node.integer("axis", 1));
    const auto length = [](const Formula& size) { return size.known() ? size.dim().name.size() : SIZE_MAX; };
    for (std::size_t slot = 1; slot < node.count(); ++slot) {
        const Formulas next = node.shape(slot);
        // The other sizes must agree, so the plainest spelling will do.
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] =
                axis == along ? shape[axis] + next.at(axis) : std::ranges::min(shape[axis], next.at(axis), {}, length);
    }
    return {shape};
}

Shapes split(const Operands& node) {
    const Formulas whole = node.shape(0);
    const std::size_t axis = axisIn(whole.size(), node.integer("axis", 0));
    const auto count = static_cast<std::int64_t>(node.outputCount());
    Formulas even(count, node.attribute("num_outputs") ? (whole[axis] + (count - 1)) / count : whole[axis] / count);
    if (node.attribute("num_outputs"))
        even.back() = whole[axis] - even.front() * (count - 1);
    Shapes parts;
    for (const Formula& size : node.list("split", 1, even))
        parts.emplace_back(whole)[axis] = size;
    return parts;
}

Shapes pad(const Operands& node) {
    Formulas shape = node.shape(0);
    const Formulas pads = node.list("pads", 1);
    const Formulas axes = node.list("axes", 3, firstNumbers(shape.size()));
    for (std::size_t at = 0; at < axes.size(); ++at) {
        Formula& size = shape[axisIn(shape.size(), axes[at])];
        size = size + pads.at(at) + pads.at(at + axes.size());
    }
    return {shape};
}

Shapes tile(const Operands& node) {
    return {Formulas(std::from_range, std::views::zip_transform(std::multiplies(), node.shape(0), node.wholes(1)))};
}

Shapes range(const Operands& node) {
    if (node.fact(0).type.element == ElementType::Float32 && node.fact(0).data && node.fact(1).data &&
        node.fact(2).data) {
        // The runtime subtracts in float32, and divides in float64.
        const float span = static_cast<float>(node.numbers(1).at(0)) - static_cast<float>(node.numbers(0).at(0));
        return {{wholeOf(std::ceil(span / node.numbers(2).at(0)))}};
    }
    return {{maximum(0 - (node.wholes(0).at(0) - node.wholes(1).at(0)) / node.wholes(2).at(0), 0)}};
}

/// Convolutions and pools.
Shapes slideWindow(const Operands& node) {
    const Formulas weights = node.op().contains("Conv") ? node.shape(node.op() == "QLinearConv" ? 3 : 1) : Formulas();
    const Formulas shape = shapeAfterWindows(node, node.shape(0), weights);
    // MaxPool may give its indices too.
    return {shape, shape};
}

Shapes resize(const Operands& node) {
    Formulas shape = node.shape(0);
    const std::string policy = node.word("keep_aspect_ratio_policy");
    if ((!policy.empty() && policy != "stretch") || node.word("coordinate_transformation_mode") == "tf_crop_and_resize")
        return {};
    const std::size_t slot = node.count() == 2 ? 1 : 2;
    std::vector<double> constants;
    std::vector<Element> scales;
    if (const Attribute* given = node.attribute("scales")) {
        constants.assign_range(itemsOf<double>(given->value));
        scales.assign_range(constants | std::views::transform(elementOf));
    } else if (node.has(slot)) {
        constants = node.fact(slot).data ? node.numbers(slot) : constants;
        scales = node.elements(slot);
    }
    for (std::size_t at = 0; const Formula& axis : node.list("axes", SIZE_MAX, firstNumbers(shape.size()))) {
        Formula& size = shape[axisIn(shape.size(), axis)];
        if (scales.empty())
            size = node.wholes(3).at(at);
        else if (size.number() && !constants.empty()) // In float32, 10 times 0.7 is 7. Exactly, it is less.
            size = wholeOf(static_cast<float>(*size.number()) * static_cast<float>(constants.at(at)));
        else
            size = size * scales.at(at).numerator / scales[at].denominator;
        ++at;
    }
    return {shape};
}

Shapes moveDepth(const Operands& node) {
    const Formulas shape = node.shape(0);
    const Formula block = node.integer("blocksize", 1);
    if (node.op() == "DepthToSpace")
        return {{shape.at(0), shape.at(1) / (block * block), shape.at(2) * block, shape.at(3) * block}};
    return {{shape.at(0), shape.at(1) * block * block, shape.at(2) / block, shape.at(3) / block}};
}

Shapes topK(const Operands& node) {
    Formulas shape = node.shape(0);
    shape[axisIn(shape.size(), node.integer("axis", -1))] = node.list("k", 1).at(0);
    return {shape, shape};
}

Shapes oneHot(const Operands& node) {
    Formulas shape = node.shape(0);
    const auto axis = static_cast<std::ptrdiff_t>(axisIn(shape.size() + 1, node.integer("axis", -1)));
    shape.insert(shape.begin() + axis, node.wholes(1).at(0));
    return {shape};
}

Shapes attention(const Operands& node) {
    // Three axes hold the heads side by side in the last.
    const auto byHead = [&](std::size_t slot, const char* heads) {
        const Formulas shape = node.shape(slot);
        const Formula count = node.integer(heads, 0);
        return shape.size() == 3 ? Formulas{shape[0], count, shape[1], shape[2] / count} : shape;
    };
    const Formulas query = byHead(0, "q_num_heads");
    Formulas key = byHead(1, "kv_num_heads");
    Formulas value = byHead(2, "kv_num_heads");
    key.at(2) = value.at(2) = key.at(2) + (node.has(4) ? node.shape(4).at(2) : 0);
    const Formulas result = node.shape(0).size() == 3 ? Formulas{query[0], query[2], query[1] * value.at(3)}
                                                      : Formulas{query.at(0), query.at(1), query.at(2), value.at(3)};
    return {result, key, value, {query[0], query[1], query[2], key[2]}};
}

using SizeRule = Shapes (*)(const Operands&);

const std::unordered_map<std::string, SizeRule>& sizeRules() {
    static const auto table = [] {
        std::unordered_map<std::string, SizeRule> all;
        const auto add = [&](std::string_view operators, SizeRule rule) {
            for (const std::string& op : netwright::split(operators, ' '))
                all.emplace(op, rule);
        };
        add("Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Max "
            "Mean Min Mod Mul Or Pow Sub Sum Where Xor",
            elementwise);
        add("AveragePool Conv ConvInteger ConvTranspose LpPool MaxPool QLinearConv", slideWindow);
        add("MatMul MatMulInteger QLinearMatMul", matMul);
        add("Resize Upsample", resize);
        add("DepthToSpace SpaceToDepth", moveDepth);
        add("Attention", attention);
        add("Concat", concat);
        add("GroupNormalization", [](const Operands& node) { return Shapes{node.shape(0)}; });
        add("Einsum", einsum);
        add("Flatten", flatten);
        add("OneHot", oneHot);
        add("Pad", pad);
        add("Range", range);
        add("Reshape", reshape);
        add("Split", split);
        add("Tile", tile);
        add("TopK", topK);
        add("ConstantOfShape", [](const Operands& node) { return Shapes{node.wholes(0)}; });
        add("Expand", [](const Operands& node) { return Shapes{broadcast(node.shape(0), node.wholes(1))}; });
        add("Slice", [](const Operands& node) {
            return Shapes{Formulas(std::from_range, stridesOf(node) | std::views::transform(&Stride::count))};
        });
        return all;
    }();
    return table;
}

/// The rules that were written after the runtime's kernels, where those depart from onnx.
bool followsRuntime(const Operands& node) {
    const std::string& op = node.op();
    return op.ends_with("Pool") ? node.integer("ceil_mode", 0) != 0 || node.word("auto_pad").starts_with("SAME")
                                : op == "Resize" || op == "Upsample" || op == "Range" || op == "Slice";
}

} // namespace

Formula broadcast(const Formula& a, const Formula& b) {
    if (a == 1 || b == 1)
        return a == 1 ? b : a;
    if (a.number() || b.number())
        return a.number() ? a : b;
    // In a model that runs, a size that was cut off at a table's length was either not cut or is broadcast.
    if (b.unclamped() == a || a.unclamped() == b)
        return b.unclamped() == a ? a : b;
    // 0 and 1 give 0, so the result must not seem to be at least 1.
    const bool hidesZero = (a.hasMarkedName() || b.hasMarkedName()) && a.isAtLeast(1) != b.isAtLeast(1);
    return hidesZero ? Formula() : maximum(a, b);
}

Formulas broadcast(Formulas a, Formulas b) {
    if (a.size() < b.size())
        std::swap(a, b);
    for (auto&& [one, other] : std::views::zip(a | std::views::reverse, b | std::views::reverse))
        one = broadcast(one, other);
    return a;
}

Formulas shapeOfProduct(Formulas a, Formulas b) {
    Formulas matrix;
    if (a.size() >= 2)
        matrix.push_back(a[a.size() - 2]);
    if (b.size() >= 2)
        matrix.push_back(b.back());
    for (Formulas* side : {&a, &b})
        side->resize(side->size() - std::min<std::size_t>(side->size(), 2));
    Formulas shape = broadcast(a, b);
    shape.append_range(matrix);
    return shape;
}

Formulas shapeAfterWindows(const Operands& node, Formulas input, const Formulas& weights) {
    const std::size_t count = input.size() - std::min<std::size_t>(input.size(), 2);
    const bool transposed = node.op() == "ConvTranspose";
    Formulas kernel = node.list("kernel_shape", SIZE_MAX);
    if (!weights.empty()) {
        input.at(1) = transposed ? weights.at(1) * node.integer("group", 1) : weights.at(0);
        kernel.assign_range(weights | std::views::drop(2));
    }
    const Formulas strides = node.list("strides", SIZE_MAX, Formulas(count, 1));
    const Formulas dilations = node.list("dilations", SIZE_MAX, Formulas(count, 1));
    const Formulas pads = node.list("pads", SIZE_MAX, Formulas(2 * count, 0));
    const bool same = node.word("auto_pad").starts_with("SAME");
    for (std::size_t at = 0; at < count; ++at) {
        Formula& size = input[at + 2];
        const Formula& stride = strides.at(at);
        const Formula span = (kernel.at(at) - 1) * dilations.at(at) + 1;
        const Formula overlap = span - pads.at(at) - pads.at(at + count);
        if (node.attribute("output_shape") || (same && weights.empty() && span != kernel[at]))
            size = {}; // The runtime pads a dilated pool as if it were not.
        else if (transposed)
            size =
                same ? size * stride
                     : (size - 1) * stride + overlap + node.list("output_padding", SIZE_MAX, Formulas(count, 0)).at(at);
        else if (same)
            size = (size + stride - 1) / stride;
        else if (node.integer("ceil_mode", 0) != 0) // A window that would start in the padding is dropped.
            size = minimum(size - overlap + stride - 1, size + pads[at] - 1) / stride + 1;
        else
            size = (size - overlap) / stride + 1;
    }
    return input;
}

std::string inferSizes(const Operands& node, std::vector<Fact>& outputs) {
    const auto rule = sizeRules().find(node.op());
    if (rule == sizeRules().end())
        return "";
    // onnx 1.22 takes a size that is a name for 0 here.
    if (node.op() == "Attention")
        for (Fact& output : outputs)
            output.type = withoutSizes(output.type);
    std::string dispute;
    attempt([&] {
        for (auto&& [output, sizes] : std::views::zip(outputs, rule->second(node))) {
            if (output.type.kind != Type::Kind::Tensor ||
                (output.type.shape && output.type.shape->size() != sizes.size()))
                continue;
            Type own{Type::Kind::Tensor, output.type.element, shapeOf(sizes)};
            for (Dim& dim : *own.shape)
                dim = dim.size.value_or(0) < 0 ? Dim{} : dim;
            const bool isDisputed = followsRuntime(node) && conflicts(own, output.type);
            if (isDisputed)
                dispute = text("ONNX Runtime makes {} here, where onnx expects {}. Other runtimes may do either.",
                               describe(*own.shape), describe(*output.type.shape));
            const bool overrules = isDisputed || (node.op().ends_with("Pool") && followsRuntime(node));
            output.type = overrules ? own : merged(own, output.type);
        }
    });
    return dispute;
}

} // namespace netwright::onnx_format
