#include "core/base/error.h"

#include "core/formats/idioms.h"
#include "core/formats/megengine/operators.h"
#include "core/formats/node_settings.h"

#include <algorithm>

namespace netwright::megengine_format {
namespace {

using Values = Lowering::Values;

Integers pairOf(const NodeSettings& settings, const std::string& name) {
    return {settings.integer(name + "_h"), settings.integer(name + "_w")};
}

std::vector<Attribute> windowOf(const NodeSettings& settings) {
    const Integers pads = pairOf(settings, "pad");
    return {{"strides", pairOf(settings, "stride")}, {"pads", Integers{pads[0], pads[1], pads[0], pads[1]}}};
}

std::int64_t fixedSize(const Lowering& onnx, ValueId value, std::size_t axis) {
    const std::optional<std::int64_t> size = onnx.sizeOf(value, axis);
    if (!size || *size > INT32_MAX)
        refuse("It is only converted for inputs of a fixed size.");
    return *size;
}

ValueId convolve(Lowering& onnx, const Node& node, const Values& inputs) {
    const NodeSettings settings(node);
    const bool isTransposed = node.op.type == "ConvolutionBackwardData";
    const ValueId x = inputs.at(isTransposed ? 1 : 0);
    ValueId filter = inputs.at(isTransposed ? 0 : 1);
    std::vector<Attribute> attributes = windowOf(settings);
    attributes.push_back({"dilations", pairOf(settings, "dilate")});
    // A filter in groups has an axis for them in front.
    if (settings.string("sparse") == "GROUP") {
        attributes.push_back({"group", fixedSize(onnx, filter, 0)});
        filter = reshaped(onnx, filter,
                          {-1, fixedSize(onnx, filter, 2), fixedSize(onnx, filter, 3), fixedSize(onnx, filter, 4)});
    }
    if (settings.string("mode") == "CONVOLUTION")
        filter = flipped(onnx, filter, {2, 3});
    if (isTransposed && inputs.size() > 2) {
        Integers extra;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const auto span = [&](ValueId value, const char* step) {
                return (fixedSize(onnx, value, axis + 2) - 1) *
                       std::clamp<std::int64_t>(pairOf(settings, step)[axis], 0, INT32_MAX);
            };
            extra.push_back(fixedSize(onnx, inputs[2], axis + 2) - span(x, "stride") - span(filter, "dilate") - 1 +
                            2 * std::clamp<std::int64_t>(pairOf(settings, "pad")[axis], 0, INT32_MAX));
        }
        attributes.push_back({"output_padding", extra});
    }
    ValueId result = onnx.add(isTransposed ? "ConvTranspose" : "Conv", {x, filter}, std::move(attributes));
    if (node.op.type != "ConvBiasForward")
        return result;
    for (const ValueId added : std::span(inputs).subspan(2))
        result = onnx.add("Add", {result, added});
    return lowerElemwise(onnx, settings.string("nonlineMode"), {result});
}

ValueId pool(Lowering& onnx, const Node& node, ValueId x, const Values& inputs) {
    const NodeSettings settings(node);
    const std::string op = settings.string("mode") == "MAX" ? "MaxPool" : "AveragePool";
    if (node.op.type == "Pooling") {
        std::vector<Attribute> attributes = windowOf(settings);
        attributes.push_back({"kernel_shape", pairOf(settings, "window")});
        if (settings.string("mode") == "AVERAGE")
            attributes.push_back({"count_include_pad", std::int64_t{1}});
        return onnx.add(op, {x}, std::move(attributes));
    }
    const Integers cells = constantIntegers(onnx, inputs.at(1));
    if (cells == Integers{1, 1})
        return onnx.add("Global" + op, {x});
    // Unlike other frameworks' adaptive pools, it has one stride and one window throughout.
    Integers strides;
    Integers window;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::int64_t size = fixedSize(onnx, x, axis + 2);
        if (cells.at(axis) < 1 || cells[axis] > size)
            refuse("It has more cells than its input has rows or columns.");
        window.push_back(size - (cells[axis] - 1) * strides.emplace_back(size / cells[axis]));
    }
    return onnx.add(op, {x}, {{"kernel_shape", window}, {"strides", strides}});
}

ValueId resize(Lowering& onnx, const NodeSettings& settings, ValueId x, ValueId size) {
    const std::string mode = settings.string("imode");
    if (mode != "NEAREST" && mode != "LINEAR")
        refuse("Its mode {} has no counterpart.", mode);
    return onnx.add("Resize", {x, {}, {}, asList(onnx, {sizesOf(onnx, x, 0, 2), size})},
                    {{"mode", lowercase(mode)},
                     {"coordinate_transformation_mode", std::string(mode == "LINEAR" ? "half_pixel" : "asymmetric")},
                     {"nearest_mode", std::string("floor")}});
}

ValueId normalize(Lowering& onnx, const NodeSettings& settings, const Values& inputs) {
    if (settings.string("fwd_mode") != "INFERENCE" || inputs.size() != 5)
        refuse("It is in training mode. Keep only inference first.");
    const std::string statistics = settings.string("param_dim");
    if (statistics != "DIM_1C11" && statistics != "DIM_111C")
        refuse("Only statistics for each channel are converted.");
    return withChannelsFirst(onnx, inputs[0], statistics == "DIM_111C", [&](ValueId x) {
        Values operands{x};
        for (const ValueId operand : std::span(inputs).subspan(1))
            operands.push_back(reshaped(onnx, operand, {-1}));
        return onnx.add("BatchNormalization", operands, {{"epsilon", settings.real("epsilon")}});
    });
}

} // namespace

std::optional<ValueId> lowerWindow(Lowering& onnx, const Node& node, const Values& inputs) {
    const NodeSettings settings(node);
    const std::string& type = node.op.type;
    if (type == "BatchNorm")
        return normalize(onnx, settings, inputs);
    if (type == "LRN")
        return onnx.add("LRN", {inputs.at(0)},
                        {{"size", settings.integer("n")},
                         {"alpha", settings.real("alpha") * settings.real("n")},
                         {"beta", settings.real("beta")},
                         {"bias", settings.real("k")}});
    const bool convolves = type == "Convolution" || type == "ConvBiasForward" || type == "ConvolutionBackwardData";
    if (!convolves && !type.ends_with("Pooling") && type != "Resize")
        return std::nullopt;
    const std::string format = settings.string("format");
    if (format != "NCHW" && (format != "NHWC" || convolves))
        refuse("Its format {} is not converted.", format);
    if (convolves)
        return convolve(onnx, node, inputs);
    return withChannelsFirst(onnx, inputs.at(0), format == "NHWC", [&](ValueId x) {
        return type == "Resize" ? resize(onnx, settings, x, inputs.at(1)) : pool(onnx, node, x, inputs);
    });
}

} // namespace netwright::megengine_format
