#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/tflite/operators.h"

namespace netwright::tflite_format {
namespace {

std::int64_t knownSize(const Lowering& onnx, ValueId value, std::size_t axis) {
    const std::optional<std::int64_t> size = onnx.sizeOf(value, axis);
    if (size.value_or(0) < 1)
        refuse("A size of its input is not known.");
    return size.value_or(0);
}

/// The height's and the width's, which must be at least 1.
Integers pairOf(const Node& node, const char* height, const char* width) {
    const Integers pair{NodeSettings(node).integer(height, 1), NodeSettings(node).integer(width, 1)};
    if (std::ranges::min(pair) < 1)
        refuse("Its '{}' and '{}' must be at least 1.", height, width);
    return pair;
}

/// For images whose channels come first. SAME puts the odd pixel of padding at the end.
std::vector<Attribute> windowOf(const Lowering& onnx, const Node& node, ValueId images, const Integers& kernel) {
    const Integers strides = pairOf(node, "stride_h", "stride_w");
    const Integers dilations = pairOf(node, "dilation_h_factor", "dilation_w_factor");
    std::vector<Attribute> attributes{{"kernel_shape", kernel}, {"strides", strides}};
    if (std::ranges::max(dilations) > 1)
        attributes.push_back({"dilations", dilations});
    if (NodeSettings(node).string("padding", "SAME") != "SAME")
        return attributes;
    Integers pads(4);
    for (const std::size_t axis : {0, 1}) {
        const std::optional<std::int64_t> size = strides[axis] == 1 ? 1 : onnx.sizeOf(images, 2 + axis);
        if (!size) {
            attributes.push_back({"auto_pad", std::string("SAME_UPPER")});
            return attributes;
        }
        const std::int64_t covered =
            (*size - 1) / strides[axis] * strides[axis] + (kernel[axis] - 1) * dilations[axis] + 1;
        pads[axis] = std::max<std::int64_t>(covered - *size, 0) / 2;
        pads[2 + axis] = std::max<std::int64_t>(covered - *size, 0) - pads[axis];
    }
    attributes.push_back({"pads", pads});
    return attributes;
}

Values withBias(Values operands, const Values& inputs, std::size_t slot) {
    if (slot < inputs.size() && inputs[slot])
        operands.push_back(inputs[slot]);
    return operands;
}

ValueId convolve(Lowering& onnx, const Node& node, const Values& in) {
    const bool isDepthwise = node.op.type == "DEPTHWISE_CONV_2D";
    const ValueId filter = transposed(onnx, in.at(1), isDepthwise ? Integers{3, 0, 1, 2} : Integers{0, 3, 1, 2});
    const Integers kernel{knownSize(onnx, in[1], 1), knownSize(onnx, in[1], 2)};
    const std::int64_t each = knownSize(onnx, filter, 1);
    const std::int64_t channels = onnx.sizeOf(in[0], 3).value_or(
        isDepthwise
            ? knownSize(onnx, filter, 0) / std::max<std::int64_t>(NodeSettings(node).integer("depth_multiplier"), 1)
            : each);
    return withChannelsFirst(onnx, in[0], true, [&](ValueId images) {
        std::vector<Attribute> attributes = windowOf(onnx, node, images, kernel);
        attributes.push_back({"group", std::max<std::int64_t>(channels / each, 1)});
        return onnx.add("Conv", withBias({images, filter}, in, 2), attributes);
    });
}

ValueId deconvolve(Lowering& onnx, const Node& node, const Values& in) {
    const Integers wanted = constantIntegers(onnx, in.at(0));
    const Integers strides = pairOf(node, "stride_h", "stride_w");
    Integers pads(4);
    Integers added(2);
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t spare = (knownSize(onnx, in.at(2), 1 + axis) - 1) * strides[axis] +
                                   knownSize(onnx, in[1], 1 + axis) - wanted.at(1 + axis);
        pads[axis] = NodeSettings(node).string("padding", "SAME") == "SAME" ? std::max<std::int64_t>(spare, 0) / 2 : 0;
        pads[2 + axis] = std::max<std::int64_t>(spare, 0) - pads[axis];
        added[axis] = std::max<std::int64_t>(-spare, 0);
    }
    const ValueId filter = transposed(onnx, in[1], {3, 0, 1, 2});
    return withChannelsFirst(onnx, in[2], true, [&](ValueId images) {
        return onnx.add("ConvTranspose", withBias({images, filter}, in, 3),
                        {{"strides", strides}, {"pads", pads}, {"output_padding", added}});
    });
}

ValueId pool(Lowering& onnx, const Node& node, const Values& in) {
    return withChannelsFirst(onnx, in.at(0), true, [&](ValueId images) {
        const std::vector<Attribute> window =
            windowOf(onnx, node, images, pairOf(node, "filter_height", "filter_width"));
        if (node.op.type == "L2_POOL_2D")
            return onnx.add("Sqrt", {onnx.add("AveragePool", {onnx.add("Mul", {images, images})}, window)});
        return onnx.add(node.op.type == "MAX_POOL_2D" ? "MaxPool" : "AveragePool", {images}, window);
    });
}

ValueId resize(Lowering& onnx, const Node& node, const Values& in) {
    const bool isLinear = node.op.type == "RESIZE_BILINEAR";
    const bool isAligned = NodeSettings(node).flag("align_corners");
    const bool isCentred = NodeSettings(node).flag("half_pixel_centers");
    const std::string places = isAligned ? "align_corners" : isCentred ? "half_pixel" : "asymmetric";
    return withChannelsFirst(onnx, in.at(0), true, [&](ValueId images) {
        return onnx.add("Resize", {images, {}, {}, asList(onnx, {sizesOf(onnx, images, 0, 2), in.at(1)})},
                        {{"mode", std::string(isLinear ? "linear" : "nearest")},
                         {"coordinate_transformation_mode", places},
                         {"nearest_mode", std::string(isAligned || isCentred ? "round_prefer_ceil" : "floor")}});
    });
}

ValueId connectFully(Lowering& onnx, const Node& node, const Values& in) {
    if (NodeSettings(node).flag("weights_format"))
        refuse("Shuffled weights are not converted.");
    const std::int64_t width = knownSize(onnx, in.at(1), 1);
    const bool keepsAxes = NodeSettings(node).flag("keep_num_dims") && onnx.rankOf(in[0]) != 2;
    if (!keepsAxes) {
        const ValueId rows =
            onnx.rankOf(in[0]) == 2 && onnx.sizeOf(in[0], 1) == width ? in[0] : reshaped(onnx, in[0], {-1, width});
        return onnx.add("Gemm", withBias({rows, in[1]}, in, 2), {{"transB", std::int64_t{1}}});
    }
    const Values terms = withBias({onnx.add("MatMul", {in[0], transposed(onnx, in[1], {1, 0})})}, in, 2);
    return terms.size() == 1 ? terms.front() : onnx.add("Add", terms);
}

/// Each run starts from zeros, as the first does in TensorFlow Lite.
ValueId recur(Lowering& onnx, const Node& node, const Values& in) {
    const NodeSettings options(node);
    const auto isGiven = [&](std::size_t slot) { return slot < in.size() && in[slot]; };
    if (!isGiven(1) || std::ranges::any_of(std::array<std::size_t, 6>{9, 10, 11, 16, 20, 21}, isGiven) ||
        options.string("fused_activation_function") != "TANH" || options.flag("diagonal_recurrent_tensors"))
        refuse("Only an LSTM with four plain gates and tanh is converted.");
    const auto along = [](std::int64_t axis) { return std::vector<Attribute>{{"axis", axis}}; };
    const std::int64_t units = knownSize(onnx, in.at(2), 0);
    const ValueId steps = options.flag("time_major") ? in[0] : transposed(onnx, in[0], {1, 0, 2});
    const auto gates = [&](std::size_t first) {
        return onnx.add("Concat", {in.at(first), in.at(first + 1), in.at(first + 2), in.at(first + 3)}, along(0));
    };
    const ValueId driven =
        onnx.add("Add", {onnx.add("MatMul", {steps, transposed(onnx, gates(1), {1, 0})}), gates(12)});
    const ValueId recurrent = transposed(onnx, gates(5), {1, 0});
    const ValueId zeros = onnx.add(
        "Expand", {onnx.scalar(0, driven), asList(onnx, {sizesOf(onnx, steps, 1, 2), onnx.integers({units})})});
    Type state{Type::Kind::Tensor, ElementType::Float32, Shape{{onnx.sizeOf(steps, 1)}, {units}}};
    const std::vector types{
        state, state, Type{Type::Kind::Tensor, ElementType::Float32, Shape{{onnx.sizeOf(steps, 1)}, {4 * units}}}};
    // ONNX's own LSTM clips what enters the gates, and this one the cell.
    const GraphId body = onnx.body(types, [&](const Values& carried) {
        const ValueId sums = onnx.add("Add", {carried[2], onnx.add("MatMul", {carried[0], recurrent})});
        const Values gate = onnx.addWithOutputs(4, "Split", {sums}, along(1));
        const ValueId kept = onnx.add("Mul", {onnx.add("Sigmoid", {gate[1]}), carried[1]});
        const ValueId admitted = onnx.add("Sigmoid", {gate[0]});
        ValueId cell = onnx.add("Add", {kept, onnx.add("Mul", {admitted, onnx.add("Tanh", {gate[2]})})});
        if (const double limit = options.real("cell_clip"); limit > 0)
            cell = clipped(onnx, cell, -limit, limit);
        const ValueId shown = onnx.add("Sigmoid", {gate[3]});
        const ValueId output = onnx.add("Mul", {shown, onnx.add("Tanh", {cell})});
        return Values{output, cell, output};
    });
    const ValueId outputs =
        onnx.addWithOutputs(3, "Scan", {zeros, zeros, driven}, {{"body", body}, {"num_scan_inputs", std::int64_t{1}}})
            .back();
    return options.flag("time_major") ? outputs : transposed(onnx, outputs, {1, 0, 2});
}

} // namespace

Values lowerLayer(Lowering& onnx, const Node& node, const Values& inputs) {
    static const std::map<std::string, ValueId (*)(Lowering&, const Node&, const Values&)> rules{
        {"CONV_2D", convolve},
        {"DEPTHWISE_CONV_2D", convolve},
        {"TRANSPOSE_CONV", deconvolve},
        {"AVERAGE_POOL_2D", pool},
        {"MAX_POOL_2D", pool},
        {"L2_POOL_2D", pool},
        {"RESIZE_BILINEAR", resize},
        {"RESIZE_NEAREST_NEIGHBOR", resize},
        {"FULLY_CONNECTED", connectFully},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", recur}};
    if (node.op.type == "BATCH_MATMUL") {
        const auto operand = [&](std::size_t slot, const char* flag) {
            return NodeSettings(node).flag(flag) ? withLastAxesSwapped(onnx, inputs.at(slot)) : inputs.at(slot);
        };
        return {onnx.add("MatMul", {operand(0, "adj_x"), operand(1, "adj_y")})};
    }
    const auto rule = rules.find(node.op.type);
    return rule == rules.end() ? Values() : Values{rule->second(onnx, node, inputs)};
}

} // namespace netwright::tflite_format
