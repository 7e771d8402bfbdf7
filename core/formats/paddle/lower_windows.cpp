#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/paddle/lower.h"

#include <algorithm>
#include <array>

namespace netwright::paddle_format {
namespace {

Integers pairOf(const Operands& node, std::string_view name) {
    const Integers given = node.integers(name);
    return given.empty() ? Integers{1, 1} : Integers{given.at(0), given.at(1)};
}

/// Top, left, bottom and right. Paddle has top and bottom first.
Integers padsOf(const Operands& node) {
    const Integers pads = node.integers("paddings");
    if (pads.empty() || node.string("padding_algorithm", "EXPLICIT") != "EXPLICIT")
        return {0, 0, 0, 0};
    return pads.size() == 4 ? Integers{pads[0], pads[2], pads[1], pads[3]}
                            : Integers{pads.at(0), pads.at(1), pads[0], pads[1]};
}

bool padsToSame(const Operands& node) {
    return node.string("padding_algorithm") == "SAME";
}

std::vector<Attribute> windowOf(const Operands& node) {
    return {{"strides", pairOf(node, "strides")},
            padsToSame(node) ? Attribute{"auto_pad", std::string("SAME_UPPER")} : Attribute{"pads", padsOf(node)}};
}

/// What is added at the end of each axis so as to reach `output_size`.
Integers outputPaddingOf(Operands& node, ValueId input, ValueId filter) {
    const Integers wanted = node.constants({"output_size"}, "output_size");
    if (wanted.empty())
        return node.integers("output_padding");
    Integers padding;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto size = node.onnx().sizeOf(input, axis + 2);
        const auto kernel = node.onnx().sizeOf(filter, axis + 2);
        if (!size || !kernel)
            refuse("An output size is only converted for inputs of a fixed size.");
        const auto real = [](std::int64_t number) { return static_cast<double>(number); };
        const double plain = real(*size - 1) * real(pairOf(node, "strides")[axis]) +
                             real(*kernel - 1) * real(pairOf(node, "dilations")[axis]) + 1 - real(padsOf(node)[axis]) -
                             real(padsOf(node)[axis + 2]);
        padding.push_back(static_cast<std::int64_t>(std::clamp(real(wanted.at(axis)) - plain, -1e9, 1e9)));
    }
    return padding;
}

ValueId convolve(Operands& node, ValueId input) {
    const bool isTransposed = node.type().ends_with("transpose");
    Lowering::Values inputs{input, node.in("Filter")};
    if (const ValueId bias = node.find("Bias"))
        inputs.push_back(bias);
    std::vector<Attribute> attributes = windowOf(node);
    attributes.push_back({"group", node.integer("groups", 1)});
    // With SAME, Paddle drops the dilation.
    if (!padsToSame(node))
        attributes.push_back({"dilations", pairOf(node, "dilations")});
    if (isTransposed && padsToSame(node))
        refuse("SAME padding is not converted for it.");
    if (const Integers extra = isTransposed ? outputPaddingOf(node, input, inputs[1]) : Integers(); !extra.empty())
        attributes.push_back({"output_padding", extra});
    return node.onnx().add(isTransposed ? "ConvTranspose" : "Conv", inputs, std::move(attributes));
}

/// Cell i spans from floor(i × size / cells) to ceil((i + 1) × size / cells).
ValueId poolAlong(Lowering& onnx, ValueId input, std::int64_t axis, std::int64_t cells, bool isMax) {
    constexpr std::int64_t mostCells = 1024;
    if (cells < 1 || cells > mostCells)
        refuse("An adaptive pool is converted for 1 to {} cells.", grouped(mostCells));
    const ValueId size = sizesOf(onnx, input, axis, axis + 1);
    const auto bound = [&](std::int64_t cell, std::int64_t rounding) {
        const ValueId scaled =
            onnx.add("Add", {onnx.add("Mul", {size, onnx.integers({cell})}), onnx.integers({rounding})});
        return onnx.add("Div", {scaled, onnx.integers({cells})});
    };
    Lowering::Values parts;
    for (std::int64_t cell = 0; cell < cells; ++cell) {
        const ValueId span =
            onnx.add("Slice", {input, bound(cell, 0), bound(cell + 1, cells - 1), onnx.integers({axis})});
        parts.push_back(reduced(onnx, isMax ? "ReduceMax" : "ReduceMean", span, {axis}, true));
    }
    return onnx.add("Concat", parts, {{"axis", axis}});
}

/// Paddle cuts a window to fit an input that is smaller. Where the size is open and the file shows that this happens,
/// the input grows to fit instead, by elements that do not change the result.
ValueId grownToFit(Operands& node, ValueId input, std::size_t axis, std::int64_t window, bool isMax) {
    Lowering& onnx = node.onnx();
    const Shape stated = node.stated().shape.value_or(Shape());
    if (stated.size() != 4 || stated[node.isChannelsLast() ? axis - 1 : axis].size.value_or(window) >= window)
        return input;
    const auto at = static_cast<std::int64_t>(axis);
    const ValueId size = sizesOf(onnx, input, at, at + 1);
    const ValueId grown = onnx.add("Max", {size, onnx.integers({window})});
    Integers isEnd(8);
    isEnd[4 + axis] = 1;
    const ValueId pads = onnx.add("Mul", {onnx.add("Sub", {grown, size}), onnx.integers(isEnd)});
    if (isMax)
        return onnx.add("Pad", {input, pads}, {{"mode", std::string("edge")}});
    return onnx.add("Mul", {onnx.add("Pad", {input, pads}),
                            onnx.add("Div", {castLike(onnx, grown, input), castLike(onnx, size, input)})});
}

ValueId pool(Operands& node, ValueId input) {
    Lowering& onnx = node.onnx();
    const bool isMax = node.string("pooling_type") == "max";
    const std::string op = isMax ? "MaxPool" : "AveragePool";
    Integers kernel = node.constants({"ksize"}, "ksize");
    if (node.flag("global_pooling") || (node.flag("adaptive") && kernel == Integers{1, 1}))
        return onnx.add("Global" + op, {input});
    const std::array sizes{onnx.sizeOf(input, 2), onnx.sizeOf(input, 3)};
    if (node.flag("adaptive")) {
        const auto divides = [&](std::size_t axis) {
            return kernel.at(axis) > 0 && sizes.at(axis) && *sizes.at(axis) % kernel[axis] == 0;
        };
        if (!divides(0) || !divides(1))
            return poolAlong(onnx, poolAlong(onnx, input, 2, kernel.at(0), isMax), 3, kernel.at(1), isMax);
        const Integers cell{*sizes[0] / kernel[0], *sizes[1] / kernel[1]};
        return onnx.add(op, {input}, {{"kernel_shape", cell}, {"strides", cell}});
    }
    const Integers pads = padsOf(node);
    for (std::size_t axis = 0; axis < 2 && !padsToSame(node); ++axis)
        if (const auto size = sizes.at(axis); size && std::ranges::min(pads) >= 0)
            kernel.at(axis) = std::min(kernel.at(axis), cappedSum(*size, cappedSum(pads[axis], pads[axis + 2])));
        else if (pads[axis] == 0 && pads[axis + 2] == 0)
            input = grownToFit(node, input, axis + 2, kernel.at(axis), isMax);
    std::vector<Attribute> attributes = windowOf(node);
    // Paddle counts the padding, but not what a last window overhangs, which ONNX's runtime would count too.
    const bool padsFirst = !isMax && !node.flag("exclusive", true) && node.flag("ceil_mode") && !padsToSame(node);
    if (padsFirst && pads != Integers(4))
        input = onnx.add("Pad", {input, onnx.integers({0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]})});
    if (padsFirst)
        attributes.pop_back();
    attributes.push_back({"kernel_shape", kernel});
    if (node.flag("ceil_mode"))
        attributes.push_back({"ceil_mode", std::int64_t{1}});
    if (!isMax && !node.flag("exclusive", true) && !padsFirst)
        attributes.push_back({"count_include_pad", std::int64_t{1}});
    return onnx.add(op, {input}, std::move(attributes));
}

ValueId resize(Operands& node, ValueId input) {
    Lowering& onnx = node.onnx();
    const bool isNearest = node.type().starts_with("nearest");
    const bool aligns = node.flag("align_corners", true);
    std::vector<Attribute> attributes{{"mode", std::string(isNearest ? "nearest" : "linear")},
                                      {"coordinate_transformation_mode",
                                       std::string(aligns                                            ? "align_corners"
                                                   : isNearest || node.integer("align_mode", 1) == 1 ? "asymmetric"
                                                                                                     : "half_pixel")}};
    if (isNearest)
        attributes.push_back({"nearest_mode", std::string(aligns ? "round_prefer_ceil" : "floor")});
    const ValueId scaleTensor = node.find("Scale");
    const std::vector<double> scale = node.reals("scale");
    const bool hasSizes = !node.all("SizeTensor").empty() || node.find("OutSize");
    if (!hasSizes && (scaleTensor || (!scale.empty() && scale.front() > 0))) {
        const auto floats = [&](const std::vector<double>& items) {
            return onnx.constant(makeTensor(ElementType::Float32, {std::ssize(items)}, items));
        };
        // It may hold one factor for both axes.
        const ValueId both =
            scaleTensor ? onnx.add("Mul", {scaleTensor, floats({1, 1})}) : floats({scale.front(), scale.back()});
        // The first versions step by the ratio of the sizes, and the second by the factor.
        if (!node.type().ends_with("_v2") && !node.isPir()) {
            const ValueId scaled = onnx.add("Mul", {castTo(onnx, sizesOf(onnx, input, 2), ElementType::Float32), both});
            return onnx.add(
                "Resize",
                {input, {}, {}, asList(onnx, {sizesOf(onnx, input, 0, 2), castTo(onnx, scaled, ElementType::Int64)})},
                std::move(attributes));
        }
        if (!scaleTensor)
            return onnx.add("Resize", {input, {}, floats({1, 1, scale.front(), scale.back()})}, std::move(attributes));
        const ValueId scales = onnx.add("Concat", {floats({1, 1}), both}, {{"axis", std::int64_t{0}}});
        return onnx.add("Resize", {input, {}, scales}, std::move(attributes));
    }
    const ValueId sizes = hasSizes ? node.list({"SizeTensor", "OutSize"}, "")
                                   : onnx.integers({node.integer("out_h"), node.integer("out_w")});
    return onnx.add("Resize", {input, {}, {}, asList(onnx, {sizesOf(onnx, input, 0, 2), sizes})},
                    std::move(attributes));
}

ValueId normalize(Operands& node, ValueId input) {
    if (!node.flag("is_test") && !node.flag("use_global_stats"))
        refuse("It is in training mode. Keep only inference first.");
    node.find("MomentumTensor");
    return node.onnx().add("BatchNormalization",
                           {input, node.in("Scale"), node.in("Bias"), node.in("Mean"), node.in("Variance")},
                           {{"epsilon", node.real("epsilon", 1e-5)}});
}

} // namespace

std::optional<ValueId> lowerWindow(Operands& node) {
    const std::string& type = node.type();
    const auto rule = type.contains("conv2d")    ? convolve
                      : type == "pool2d"         ? pool
                      : type.contains("_interp") ? resize
                      : type == "batch_norm"     ? normalize
                                                 : nullptr;
    if (!rule)
        return std::nullopt;
    const ValueId input = node.in(rule == convolve ? "Input" : "X");
    return withChannelsFirst(node.onnx(), input, node.isChannelsLast() && node.onnx().rankOf(input) != 2,
                             [&](ValueId turned) { return rule(node, turned); });
}

} // namespace netwright::paddle_format
