#include "core/base/error.h"
#include "core/formats/caffe2/operators.h"

#include "core/formats/idioms.h"
#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

namespace netwright::caffe2_format {
namespace {

enum LegacyPad { Explicit, Valid, Same, Caffe };

/// "stride", or "stride_h" and "stride_w", or "strides".
Integers perAxis(const Settings& settings, const std::string& name, std::size_t axes, std::int64_t otherwise) {
    if (settings.has(name + "s"))
        return settings.integers(name + "s");
    const std::int64_t both = settings.integer(name, otherwise);
    return settings.has(name + "_h") ? Integers{settings.integer(name + "_h"), settings.integer(name + "_w", both)}
                                     : Integers(axes, both);
}

Integers padsOf(const Settings& settings, std::size_t axes) {
    if (settings.has("pads") || axes != 2)
        return settings.has("pads") ? settings.integers("pads") : Integers(2 * axes, settings.integer("pad"));
    Integers pads;
    for (const char* side : {"pad_t", "pad_l", "pad_b", "pad_r"})
        pads.push_back(settings.integer(side, settings.integer("pad")));
    return pads;
}

std::vector<Attribute> windowOf(const Settings& settings, std::size_t axes) {
    std::vector<Attribute> attributes{{"strides", perAxis(settings, "stride", axes, 1)}};
    if (const Integers kernel = perAxis(settings, "kernel", axes, 0); !std::ranges::contains(kernel, 0))
        attributes.push_back({"kernel_shape", kernel});
    if (const Integers dilations = perAxis(settings, "dilation", axes, 1); dilations != Integers(axes, 1))
        attributes.push_back({"dilations", dilations});
    const std::int64_t legacy = settings.integer("legacy_pad");
    attributes.push_back(legacy == Same || legacy == Valid
                             ? Attribute{"auto_pad", std::string(legacy == Same ? "SAME_UPPER" : "VALID")}
                             : Attribute{"pads", padsOf(settings, axes)});
    return attributes;
}

/// Where a kernel is smaller than its stride, SAME may need less than the input, and Caffe2 then takes the middle.
ValueId croppedForSame(Lowering& onnx, const Settings& settings, ValueId input, std::size_t axes) {
    const Integers kernel = perAxis(settings, "kernel", axes, 0);
    const Integers strides = perAxis(settings, "stride", axes, 1);
    if (settings.integer("legacy_pad") != Same || kernel.size() != strides.size() || std::ranges::contains(kernel, 0) ||
        std::ranges::equal(kernel, strides, std::greater_equal()))
        return input;
    const ValueId sizes = sizesOf(onnx, input, 2);
    const ValueId one = onnx.integers({1});
    // What lies after the start of the last window, less that window.
    const ValueId rest =
        onnx.add("Add", {onnx.add("Mod", {onnx.add("Sub", {sizes, one}), onnx.integers(strides)}), one});
    const ValueId spare = onnx.add("Max", {onnx.add("Sub", {rest, onnx.integers(kernel)}), onnx.integers({0})});
    const ValueId starts = onnx.add("Div", {spare, onnx.integers({2})});
    const ValueId ends = onnx.add("Add", {starts, onnx.add("Sub", {sizes, spare})});
    Integers spatial(kernel.size());
    std::ranges::iota(spatial, 2);
    return onnx.add("Slice", {input, starts, ends, onnx.integers(spatial)});
}

ValueId pool(Lowering& onnx, const Node& node, ValueId input, std::size_t axes) {
    const Settings settings(node);
    if (settings.integer("global_pooling") != 0)
        return onnx.add("Global" + node.op.type, {input});
    std::vector<Attribute> attributes = windowOf(settings, axes);
    // Caffe's rule drops a last window that would start in the padding, as ONNX's ceil_mode does.
    if (settings.integer("legacy_pad") == Caffe) {
        const Integers pads = padsOf(settings, axes);
        for (const auto [kernel, stride, before] :
             std::views::zip(perAxis(settings, "kernel", axes, 0), perAxis(settings, "stride", axes, 1), pads))
            if (kernel < stride && before == 0)
                refuse(
                    "Its kernel is smaller than its stride, so Caffe's padding may add a window with nothing in it.");
        attributes.push_back({"ceil_mode", std::int64_t{1}});
    }
    if (node.op.type == "AveragePool" && settings.integer("count_include_pad") != 0)
        attributes.push_back({"count_include_pad", std::int64_t{1}});
    return onnx.add(node.op.type, {croppedForSame(onnx, settings, input, axes)}, std::move(attributes));
}

ValueId pad(Lowering& onnx, const Settings& settings, ValueId input) {
    const Integers pads = padsOf(settings, 2);
    if (pads.size() != 4 || settings.integer("legacy_pad") != Explicit)
        refuse("Only four explicit pads are converted.");
    return onnx.add("Pad",
                    {input, onnx.integers({0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]}),
                     onnx.scalar(settings.real("value"), input)},
                    {{"mode", settings.string("mode", "constant")}});
}

ValueId lowerChannelsFirst(Lowering& onnx, const Node& node, const Lowering::Values& inputs, std::size_t axes) {
    const Settings settings(node);
    const std::string& type = node.op.type;
    if (type.ends_with("Pool"))
        return pool(onnx, node, inputs[0], axes);
    if (type == "PadImage")
        return pad(onnx, settings, inputs[0]);
    if (type == "ResizeNearest") {
        const std::array scales{1.0, 1.0, settings.real("height_scale", 1), settings.real("width_scale", 1)};
        if (inputs.size() > 1)
            refuse("Scales from an input are not converted.");
        return onnx.add(
            "Resize", {inputs[0], {}, onnx.constant(makeTensor(ElementType::Float32, {4}, scales))},
            {{"coordinate_transformation_mode", std::string("asymmetric")}, {"nearest_mode", std::string("floor")}});
    }
    if (type == "LRN")
        return onnx.add(type, {inputs[0]},
                        {{"size", settings.integer("size")},
                         {"alpha", settings.real("alpha")},
                         {"beta", settings.real("beta")},
                         {"bias", settings.real("bias", 1)}});
    if (type == "SpatialBN" && settings.integer("is_test") == 0)
        refuse("It is in training mode. Keep only inference first.");
    if (type == "SpatialBN" || type == "InstanceNorm")
        return onnx.add(type == "SpatialBN" ? "BatchNormalization" : "InstanceNormalization", inputs,
                        {{"epsilon", settings.real("epsilon", 1e-5)}});
    std::vector<Attribute> attributes = windowOf(settings, axes);
    attributes.push_back({"group", settings.integer("group", 1)});
    if (type == "ConvTranspose" && settings.integer("legacy_pad") != Explicit)
        refuse("Only explicit pads are converted.");
    if (type == "ConvTranspose")
        attributes.push_back({"output_padding", perAxis(settings, "adj", axes, 0)});
    Lowering::Values operands = inputs;
    operands[0] = croppedForSame(onnx, settings, inputs[0], axes);
    return onnx.add(type, operands, std::move(attributes));
}

} // namespace

std::optional<ValueId> lowerWindow(Lowering& onnx, const Node& node, const Lowering::Values& inputs) {
    constexpr std::array types{"Conv",          "ConvTranspose", "MaxPool",   "AveragePool", "PadImage",
                               "ResizeNearest", "LRN",           "SpatialBN", "InstanceNorm"};
    if (!std::ranges::contains(types, node.op.type))
        return std::nullopt;
    const Settings settings(node);
    const std::size_t axes = settings.has("kernels") ? settings.integers("kernels").size() : 2;
    if (!settings.isChannelsLast())
        return lowerChannelsFirst(onnx, node, inputs, axes);
    if (axes != 2)
        refuse("Channels last are only converted for images.");
    Lowering::Values turned = inputs;
    for (std::size_t slot = 0; slot < (node.op.type.starts_with("Conv") ? 2U : 1U); ++slot)
        turned[slot] = onnx.add("Transpose", {inputs[slot]}, {{"perm", Integers{0, 3, 1, 2}}});
    return onnx.add("Transpose", {lowerChannelsFirst(onnx, node, turned, axes)}, {{"perm", Integers{0, 2, 3, 1}}});
}

} // namespace netwright::caffe2_format
