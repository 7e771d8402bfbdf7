#include "core/base/numbers.h"
#include "core/formats/torch_export/call.h"

#include <cmath>
#include <ranges>

namespace netwright::torch_export_format {
namespace {

/// Either of the two may be None.
ValueId scaledAndShifted(Lowering& onnx, ValueId value, ValueId scale, ValueId shift) {
    value = scale ? onnx.add("Mul", {value, scale}) : value;
    return shift ? onnx.add("Add", {value, shift}) : value;
}

/// As its name says: "max_pool2d".
std::int64_t spatialAxesOf(const Call& call) {
    const std::size_t digit = call.op().find_first_of("123");
    const std::int64_t axes = digit == std::string::npos ? call.rank() - 2 : call.op()[digit] - '0';
    if (call.rank() != axes + 2 || axes < 1)
        refuse("Only an input with a batch axis is converted.");
    return axes;
}

Integers onBothSides(Integers margins) {
    margins.append_range(Integers(margins));
    return margins;
}

ValueId linear(Call& call) {
    const ValueId weight = call.required("weight");
    if (call.rank() == 2 && call.onnx.rankOf(weight) == 2)
        return call.onnx.add("Gemm", {call.self(), weight, call.tensor("bias")}, {{"transB", std::int64_t{1}}});
    const ValueId matrix = call.onnx.rankOf(weight) == 1 ? weight : transposed(call.onnx, weight, {1, 0});
    return scaledAndShifted(call.onnx, call.onnx.add("MatMul", {call.self(), matrix}), {}, call.tensor("bias"));
}

ValueId product(Call& call) {
    if (call.op() != "addmm" && call.op() != "baddbmm")
        return call.onnx.add("MatMul", {call.self(), call.required(call.has("mat2") ? "mat2" : "other")});
    const bool isBatched = call.op() == "baddbmm";
    const auto scaled = [&](ValueId value, const char* factor) {
        return call.has(factor) ? call.onnx.add("Mul", {value, call.operand(factor, call.result())}) : value;
    };
    const ValueId result = scaled(call.onnx.add("MatMul", {call.required(isBatched ? "batch1" : "mat1"),
                                                           call.required(isBatched ? "batch2" : "mat2")}),
                                  "alpha");
    return call.settings.real("beta", 1) == 0 ? result : call.onnx.add("Add", {result, scaled(call.self(), "beta")});
}

ValueId einsum(Call& call) {
    return call.onnx.add("Einsum", call.tensors("tensors"),
                         {{"equation", replaced(call.settings.string("equation"), " ", "")}});
}

ValueId convolve(Call& call) {
    const std::int64_t axes = spatialAxesOf(call);
    const bool isTransposed = call.op().contains("transpose") || call.settings.flag("transposed");
    const Integers dilations = call.perAxis("dilation", axes, 1);
    const std::string named = call.settings.string("padding");
    Integers pads =
        onBothSides(named == "same" || named == "valid" ? Integers(axes) : call.perAxis("padding", axes, 0));
    for (std::int64_t axis = 0; axis < axes && named == "same"; ++axis) {
        const std::int64_t total =
            cappedProduct(dilations[axis], call.onnx.sizeOf(call.required("weight"), 2 + axis).value_or(1) - 1);
        pads[axis] = total / 2;
        pads[axes + axis] = total - total / 2;
    }
    std::vector<Attribute> attributes{{"strides", call.perAxis("stride", axes, 1)},
                                      {"pads", pads},
                                      {"dilations", dilations},
                                      {"group", call.settings.integer("groups", 1)}};
    if (isTransposed)
        attributes.push_back({"output_padding", call.perAxis("output_padding", axes, 0)});
    Lowering::Values inputs{call.self(), call.required("weight")};
    if (call.tensor("bias"))
        inputs.push_back(call.tensor("bias"));
    return call.onnx.add(isTransposed ? "ConvTranspose" : "Conv", inputs, attributes);
}

ValueId pool(Call& call) {
    const std::int64_t axes = spatialAxesOf(call);
    const bool isMax = call.op().starts_with("max");
    const Integers kernel = call.perAxis("kernel_size", axes, 1);
    const Integers margins = call.perAxis("padding", axes, 0);
    const bool countsPadding = !isMax && call.settings.flag("count_include_pad", true) && std::ranges::max(margins) > 0;
    if (call.has("divisor_override") || (countsPadding && call.settings.flag("ceil_mode")))
        refuse("Its way of counting a window has no counterpart.");
    return call.onnx.add(
        isMax ? "MaxPool" : "AveragePool", {call.self()},
        {{"kernel_shape", kernel},
         {"strides", call.settings.integers("stride").empty() ? kernel : call.perAxis("stride", axes, 1)},
         {"pads", onBothSides(margins)},
         {"ceil_mode", call.settings.integer("ceil_mode")},
         isMax ? Attribute{"dilations", call.perAxis("dilation", axes, 1)}
               : Attribute{"count_include_pad", std::int64_t{countsPadding ? 1 : 0}}});
}

ValueId poolAdaptively(Call& call) {
    const std::string op = call.op().contains("max") ? "MaxPool" : "AveragePool";
    Integers kernel = call.perAxis("output_size", spatialAxesOf(call), 1);
    if (std::ranges::max(kernel) == 1)
        return call.onnx.add("Global" + op, {call.self()});
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        const std::int64_t size = call.onnx.sizeOf(call.self(), 2 + axis).value_or(0);
        if (size == 0 || kernel[axis] < 1 || size % kernel[axis] != 0)
            refuse("Its windows overlap or have no fixed size.");
        kernel[axis] = size / kernel[axis];
    }
    return call.onnx.add(op, {call.self()}, {{"kernel_shape", kernel}, {"strides", kernel}});
}

ValueId upsample(Call& call) {
    Lowering& onnx = call.onnx;
    const std::int64_t axes = spatialAxesOf(call);
    const bool isNearest = call.op().contains("nearest");
    const std::string places = isNearest                             ? "asymmetric"
                               : call.settings.flag("align_corners") ? "align_corners"
                                                                     : "half_pixel";
    Lowering::Values inputs{call.self(), {}, {}};
    if (call.has("output_size")) {
        inputs.push_back(asList(onnx, {sizesOf(onnx, call.self(), 0, 2), call.list("output_size")}));
    } else {
        std::vector<double> scales{1, 1};
        scales.append_range(call.settings.reals("scale_factors"));
        inputs.back() = onnx.constant(makeTensor(ElementType::Float32, {axes + 2}, scales));
    }
    return onnx.add("Resize", inputs,
                    {{"mode", std::string(isNearest                     ? "nearest"
                                          : call.op().contains("cubic") ? "cubic"
                                                                        : "linear")},
                     {"coordinate_transformation_mode", places},
                     {"nearest_mode", std::string("floor")}});
}

/// As a list for each channel, in the shape that meets the input.
ValueId byChannel(Call& call, const char* name) {
    Integers shape(std::max<std::int64_t>(call.rank() - 1, 1), 1);
    shape.front() = -1;
    return call.tensor(name) ? reshaped(call.onnx, call.tensor(name), shape) : ValueId{};
}

ValueId normalized(Lowering& onnx, ValueId value, const Integers& axes, double epsilon, bool centres) {
    const ValueId original = value;
    if (bitsOf(onnx.typeOf(value).element) == 16)
        value = castTo(onnx, value, ElementType::Float32);
    if (centres)
        value = onnx.add("Sub", {value, reduced(onnx, "ReduceMean", value, axes, true)});
    const ValueId variance = reduced(onnx, "ReduceMean", onnx.add("Mul", {value, value}), axes, true);
    return castLike(onnx, onnx.add("Div", {value, onnx.add("Sqrt", {withNumber(onnx, "Add", variance, epsilon)})}),
                    original);
}

ValueId normalizeLayer(Call& call) {
    const bool centres = call.op() != "rms_norm";
    const auto count = std::max(std::ssize(call.settings.integers("normalized_shape")),
                                std::ssize(call.settings.strings("normalized_shape")));
    // RMSNorm's default is the precision of the type that it computes in.
    const double usual = centres ? 1e-5 : call.result() == ElementType::Float64 ? 0x1p-52 : 0x1p-23;
    const ValueId result = normalized(call.onnx, call.self(), {std::from_range, std::views::iota(-count, 0L)},
                                      call.settings.real("eps", usual), centres);
    return scaledAndShifted(call.onnx, result, call.tensor("weight"), call.tensor("bias"));
}

ValueId normalizeChannels(Call& call) {
    Lowering& onnx = call.onnx;
    const double epsilon = call.settings.real("eps", 1e-5);
    const bool byGroup = call.op().ends_with("group_norm");
    if (byGroup || call.settings.flag("use_input_stats")) {
        const std::int64_t groups = byGroup ? call.settings.integer(call.has("group") ? "group" : "num_groups") : 0;
        const ValueId flat = normalized(onnx, reshaped(onnx, call.self(), {0, groups, -1}), {2}, epsilon, true);
        const ValueId result = onnx.add("Reshape", {flat, onnx.add("Shape", {call.self()})});
        const ValueId scale = byChannel(call, "weight");
        return scaledAndShifted(onnx, result, scale, byChannel(call, "bias"));
    }
    if (call.settings.flag("training"))
        refuse("It is in training mode. Export the model after eval().");
    const ValueId mean = call.required("running_mean");
    const auto orElse = [&](const char* name, double number) {
        return call.tensor(name) ? call.tensor(name)
                                 : onnx.add("Expand", {onnx.scalar(number, mean), onnx.add("Shape", {mean})});
    };
    return onnx.add("BatchNormalization",
                    {call.self(), orElse("weight", 1), orElse("bias", 0), mean, call.required("running_var")},
                    {{"epsilon", epsilon}});
}

ValueId attend(Call& call) {
    Lowering& onnx = call.onnx;
    const std::int64_t rank = call.rank();
    const std::optional<std::int64_t> width = onnx.sizeOf(call.self(), rank - 1);
    if (call.settings.real("dropout_p") > 0 || rank < 2 || (!call.has("scale") && !width))
        refuse("It drops scores out, or the width of its heads is not known.");
    const auto forEachHead = [&](ValueId grouped) {
        const std::int64_t heads = rank < 3 ? 0 : onnx.sizeOf(call.self(), rank - 3).value_or(0);
        const std::int64_t groups = rank < 3 ? 0 : onnx.sizeOf(grouped, rank - 3).value_or(heads);
        Integers picks;
        for (std::int64_t head = 0;
             call.settings.flag("enable_gqa") && groups != heads && head < std::min<std::int64_t>(heads, 65536); ++head)
            picks.push_back(cappedProduct(head, groups) / heads);
        if (picks.empty())
            return grouped;
        return onnx.add("Gather", {grouped, onnx.integers(picks)}, {{"axis", rank - 3}});
    };
    const ValueId keys = forEachHead(call.required("key"));
    ValueId scores = withNumber(onnx, "Mul", onnx.add("MatMul", {call.self(), withLastAxesSwapped(onnx, keys)}),
                                call.settings.real("scale", 1 / std::sqrt(width.value_or(1))));
    ValueId mask = call.tensor("attn_mask");
    if (call.settings.flag("is_causal")) {
        const ValueId rows = unsqueezed(onnx, positionsAlong(onnx, scores, rank - 2), {1});
        mask = onnx.add("GreaterOrEqual", {rows, positionsAlong(onnx, scores, rank - 1)});
    }
    if (mask)
        scores = onnx.typeOf(mask).element == ElementType::Bool
                     ? onnx.add("Where", {mask, scores, onnx.scalar(-HUGE_VAL, scores)})
                     : onnx.add("Add", {scores, mask});
    ValueId shares = onnx.add("Softmax", {scores});
    // A row that is masked whole attends to nothing.
    if (call.tensor("attn_mask")) {
        const ValueId isEmpty = withNumber(onnx, "Equal", reduced(onnx, "ReduceMax", scores, {-1}, true), -HUGE_VAL);
        shares = onnx.add("Where", {isEmpty, onnx.scalar(0, shares), shares});
    }
    return onnx.add("MatMul", {shares, forEachHead(call.required("value"))});
}

ValueId embed(Call& call) {
    return call.onnx.add("Gather", {call.required("weight"), call.required("indices")});
}

} // namespace

std::vector<Rule> layerRules() {
    using enum OperatorKind;
    return {
        {"linear", Layer, one<linear>},
        {"matmul mm bmm addmm baddbmm", Layer, one<product>},
        {"einsum", Layer, one<einsum>},
        {"conv1d conv2d conv3d convolution conv_transpose1d conv_transpose2d conv_transpose3d", Layer, one<convolve>},
        {"scaled_dot_product_attention", Layer, one<attend>},
        {"embedding", Layer, one<embed>},
        {"max_pool1d max_pool2d max_pool3d max_pool2d_with_indices avg_pool1d avg_pool2d avg_pool3d", Pooling,
         one<pool>},
        {"adaptive_avg_pool1d adaptive_avg_pool2d _adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d "
         "adaptive_max_pool2d",
         Pooling, one<poolAdaptively>},
        {"upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d upsample_bilinear2d "
         "upsample_trilinear3d upsample_bicubic2d",
         Pooling, one<upsample>},
        {"layer_norm native_layer_norm rms_norm", Normalization, one<normalizeLayer>},
        {"batch_norm _native_batch_norm_legit_no_training instance_norm group_norm native_group_norm", Normalization,
         one<normalizeChannels>}};
}

} // namespace netwright::torch_export_format
