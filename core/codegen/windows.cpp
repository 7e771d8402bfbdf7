// Convolutions, pools and resizing.

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace netwright::codegen {
namespace {

struct Window {
    Window(NodeContext& context, Integers sizes) : kernel(std::move(sizes)) {
        const std::size_t axes = kernel.size();
        strides = context.integers("strides", Integers(axes, 1));
        dilations = context.integers("dilations", Integers(axes, 1));
        mode = context.choice("auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER");
        const Integers pads = context.integers("pads", Integers(2 * axes));
        const auto isSane = [](std::int64_t number) { return number >= 0 && number <= INT32_MAX; };
        if (axes < 1 || axes > 3 || strides.size() != axes || dilations.size() != axes || pads.size() != 2 * axes ||
            !std::ranges::all_of(std::array{kernel, strides, dilations, pads} | std::views::join, isSane))
            refuse("It is written for 1 to 3 spatial axes, with a size, a stride and two pads for each.");
        before.assign(pads.begin(), pads.begin() + std::ssize(kernel));
        after.assign(pads.begin() + std::ssize(kernel), pads.end());
        if (mode != "NOTSET")
            before = after = Integers(axes);
        // With steps of one, the padding does not depend on the input's size.
        if (isSame() && strides == Integers(axes, 1) && context.op() != "ConvTranspose") {
            for (std::size_t axis = 0; axis < axes; ++axis)
                share(axis, span(axis) - 1);
            mode = "NOTSET";
        }
    }

    bool isSame() const { return mode.starts_with("SAME"); }
    bool isSymmetric() const { return !isSame() && before == after; }
    std::int64_t span(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

    void share(std::size_t axis, std::int64_t total) {
        before[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
        after[axis] = total - before[axis];
    }

    /// In PyTorch's order, from the last axis.
    std::string padsFor(const std::string& x, std::int64_t sign = 1) const {
        if (isSame())
            return call("onnx_same_pads", {x, listOf(kernel), listOf(strides), listOf(dilations),
                                           keyword("lower", boolLiteral(mode == "SAME_LOWER"), "False")});
        Integers sides;
        for (std::size_t axis = kernel.size(); axis-- > 0;)
            sides.insert(sides.end(), {sign * before[axis], sign * after[axis]});
        return listOf(sides);
    }

    Integers kernel;
    Integers strides;
    Integers dilations;
    Integers before;
    Integers after;
    std::string mode;
};

Integers kernelOf(NodeContext& context) {
    Integers sizes;
    for (std::int64_t axis = 2; axis < context.rank(1).value_or(0); ++axis)
        sizes.push_back(context.size(1, axis).value_or(-1));
    return context.integers("kernel_shape", sizes);
}

/// Works out the pads that an output shape or SAME stands for, and returns the output padding.
Integers settleTransposed(NodeContext& context, Window& window) {
    Integers extra = context.integers("output_padding", Integers(window.kernel.size()));
    const Integers shape = context.integers("output_shape");
    for (std::size_t axis = 0; axis < window.kernel.size(); ++axis) {
        const std::int64_t size = context.size(0, static_cast<std::int64_t>(axis) + 2).value_or(0);
        if (!shape.empty() && (size < 1 || size > INT32_MAX))
            refuse("An output shape needs an input of a fixed size.");
        const std::int64_t wanted =
            shape.empty()
                ? 0
                : std::clamp<std::int64_t>(shape.at(shape.size() - window.kernel.size() + axis), 0, INT32_MAX);
        const std::int64_t total = std::clamp<std::int64_t>(extra.at(axis), 0, INT32_MAX) + window.span(axis) +
                                   (shape.empty() ? -window.strides[axis] : window.strides[axis] * (size - 1) - wanted);
        if (!shape.empty() || window.isSame()) {
            window.share(axis, std::max<std::int64_t>(total, 0));
            extra[axis] -= std::min<std::int64_t>(total, 0);
        }
        if (extra[axis] < 0 || extra[axis] >= std::max(window.strides[axis], window.dilations[axis]))
            refuse("Its output padding is more than a stride.");
    }
    window.mode = "NOTSET";
    return extra;
}

void convolve(NodeContext& context) {
    const bool isTransposed = context.op() == "ConvTranspose";
    Window window(context, kernelOf(context));
    const Integers extra = isTransposed ? settleTransposed(context, window) : Integers{0};
    const std::int64_t groups = context.integer("group", 1);
    const Codes settings{keyword("stride", perAxis(window.strides), "1"),
                         window.isSymmetric() ? keyword("padding", perAxis(window.before), "0") : "",
                         keyword("output_padding", perAxis(extra), "0"),
                         keyword("dilation", perAxis(window.dilations), "1"),
                         keyword("groups", std::to_string(groups), "1")};
    std::string x = context.x();
    if (!window.isSymmetric() && !isTransposed)
        x = call("F.pad", {x, window.padsFor(x)});
    std::string result;
    const TensorPtr filters = context.stored(1);
    if (filters && (!context.has(2) || context.stored(2)) && groups > 0 && groups <= filters->sizes.at(0)) {
        const std::int64_t grouped = cappedProduct(filters->sizes.at(1), groups);
        Codes arguments{text("{}, {}, kernel_size={}", isTransposed ? filters->sizes[0] : grouped,
                             isTransposed ? grouped : filters->sizes[0], perAxis(window.kernel))};
        arguments.append_range(settings);
        arguments.emplace_back(context.has(2) ? "" : "bias=False");
        std::vector<Holding> holdings{context.holding("weight", 1)};
        if (context.has(2))
            holdings.push_back(context.holding("bias", 2));
        result = call(context.addModule(text("{}{}d", context.op(), window.kernel.size()), arguments, holdings), {x});
    } else {
        Codes arguments{x, context.x(1), context.has(2) ? context.x(2) : ""};
        arguments.append_range(settings);
        result = call(text("F.conv{}{}d", isTransposed ? "_transpose" : "", window.kernel.size()), arguments);
    }
    context.give(isTransposed && !window.isSymmetric() ? call("F.pad", {result, window.padsFor(x, -1)}) : result);
}

void pool(NodeContext& context) {
    const Window window(context, context.integers("kernel_shape"));
    const std::string x = context.x();
    const bool isMax = context.op() == "MaxPool";
    const bool roundsUp = context.flag("ceil_mode") && !window.isSame();
    const std::string rounding = keyword("ceil_mode", boolLiteral(roundsUp), "False");
    const bool countsPads = !isMax && context.flag("count_include_pad");
    context.attribute("storage_order");
    // Before opset 19, the runtime also counts what a last window overhangs.
    const bool countsOverhang = countsPads && roundsUp && context.opset() < 19;
    bool isPlain = window.isSymmetric() && context.op() != "LpPool" && !countsOverhang &&
                   isFloating(context.element()) && (isMax || perAxis(window.dilations) == "1");
    for (const auto& [pad, size] : std::views::zip(window.before, window.kernel))
        isPlain = isPlain && pad <= size / 2;
    if (isPlain) {
        const std::string padding = keyword("padding", perAxis(window.before), "0");
        return context.give(call(text("F.{}_pool{}d", isMax ? "max" : "avg", window.kernel.size()),
                                 {x, "kernel_size=" + perAxis(window.kernel), "stride=" + perAxis(window.strides),
                                  padding, keyword("dilation", perAxis(window.dilations), "1"), rounding,
                                  isMax || countsPads || padding.empty() ? "" : "count_include_pad=False"}));
    }
    Codes arguments{x,       listOf(window.kernel), listOf(window.strides), listOf(window.dilations), window.padsFor(x),
                    rounding};
    if (context.op() == "LpPool")
        return context.give(
            text("torch.linalg.vector_norm({}, {}, dim=-1)", call("onnx_windows", arguments), context.integer("p", 2)));
    if (countsOverhang)
        return context.give(call("onnx_windows", arguments) + ".mean(-1)");
    arguments.emplace_back(countsPads ? "count_pads=True" : "");
    context.give(call(isMax ? "onnx_max_pool" : "onnx_average_pool", arguments));
}

/// Empty tensors stand for inputs that are left out.
bool isGiven(const NodeContext& context, std::size_t slot) {
    return context.has(slot) && context.size(slot, 0) != 0;
}

std::string listOfReals(const std::vector<double>& numbers) {
    return listOf(Codes(std::from_range, numbers | std::views::transform([](double number) {
                                             return numberLiteral(number, ElementType::Float64);
                                         })));
}

std::string realsOf(NodeContext& context, std::size_t slot) {
    return context.numbers(slot) ? listOfReals(*context.numbers(slot)) : context.x(slot) + ".tolist()";
}

/// F.interpolate, where it is known to give the same.
std::optional<std::string> interpolate(NodeContext& context, const std::string& mode, const std::string& coordinates,
                                       const std::optional<std::vector<double>>& scales) {
    const std::int64_t rank = context.rank().value_or(0);
    if (rank < 3 || rank > 5 || !isFloating(context.element()) || context.hasAttribute("axes") || mode == "cubic" ||
        context.flag("antialias"))
        return std::nullopt;
    std::string target;
    if (scales && std::ssize(*scales) == rank && (*scales)[0] == 1 && (*scales)[1] == 1 &&
        std::ranges::all_of(*scales,
                            [](double scale) { return scale >= 1 && scale < 1e6 && scale == std::floor(scale); })) {
        target = "scale_factor=" + perAxis(Integers(scales->begin() + 2, scales->end()));
    } else if (const std::optional<NodeContext::List> sizes =
                   isGiven(context, 3) && mode == "linear" ? context.list(3) : std::nullopt;
               sizes && !sizes->isData) {
        const auto stays = [&](std::size_t axis) {
            const Int& size = sizes->items->at(axis);
            return size.code == text("{}.shape[{}]", context.term(0).code, axis) ||
                   (size.number && size.number == context.size(0, static_cast<std::int64_t>(axis)));
        };
        if (stays(0) && stays(1) &&
            context.choice("keep_aspect_ratio_policy", "stretch|not_larger|not_smaller") == "stretch")
            target = "size=" + listOf(Codes(std::from_range,
                                            *sizes->items | std::views::drop(2) | std::views::transform(&Int::code)));
    }
    const bool fits = mode == "nearest"
                          ? coordinates == "asymmetric floor" || coordinates.starts_with("half_pixel round")
                          : coordinates.starts_with("half_pixel ") || coordinates.starts_with("align_corners") ||
                                (coordinates.starts_with("pytorch") && scales);
    if (target.empty() || !fits)
        return std::nullopt;
    const std::string name = mode == "nearest" ? mode : std::array{"linear", "bilinear", "trilinear"}.at(rank - 3);
    return call("F.interpolate", {context.x(), target, "mode=" + stringLiteral(name),
                                  coordinates.starts_with("align_corners") ? "align_corners=True" : ""});
}

void resize(NodeContext& context) {
    const bool isOld = context.opset() < 11 || context.op() == "Upsample";
    const std::size_t scalesAt = isOld ? 1 : 2;
    const std::string mode = context.choice("mode", "nearest|linear|cubic");
    const std::string coordinates = isOld
                                        ? "asymmetric"
                                        : context.choice("coordinate_transformation_mode",
                                                         "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_"
                                                         "corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize");
    const std::string rounding =
        isOld ? "floor" : context.choice("nearest_mode", "round_prefer_floor|round_prefer_ceil|floor|ceil");
    const bool hasSizes = isGiven(context, 3);
    std::optional<std::vector<double>> scales = hasSizes ? std::nullopt : context.numbers(scalesAt);
    if (const AttributeValue* stated = context.attribute("scales"))
        scales.emplace(std::from_range, itemsOf<double>(*stated));
    if (context.op() == "Resize" && isOld && mode == "nearest" &&
        (!scales || std::ranges::any_of(*scales, [](double scale) { return scale < 1; })))
        refuse("In opset 10, the nearest element is only defined for enlarging.");
    const auto setting = [&](std::string_view name, std::string_view pattern, std::string_view fallback) {
        return keyword(name, context.fill(pattern), fallback);
    };
    const Codes settings{keyword("mode", stringLiteral(mode)),
                         keyword("coordinates", stringLiteral(coordinates), R"("half_pixel")"),
                         mode == "nearest" ? keyword("rounding", stringLiteral(rounding), R"("round_prefer_floor")")
                                           : "",
                         setting("cubic_a", "{cubic_coeff_a=-0.75}", "-0.75"),
                         setting("exclude_outside", "{exclude_outside=False}", "False"),
                         setting("antialias", "{antialias=False}", "False"),
                         setting("outside", "{extrapolation_value=0.0}", "0.0"),
                         setting("aspect", "{keep_aspect_ratio_policy=stretch|not_larger|not_smaller}", R"("stretch")"),
                         context.hasAttribute("axes") ? "axes=" + listOf(context.integers("axes")) : ""};
    if (const std::optional<std::string> plain = interpolate(context, mode, coordinates + " " + rounding, scales))
        return context.give(*plain);
    Codes arguments{context.x()};
    arguments.push_back(hasSizes ? "sizes=" + context.list(3)->code
                                 : "scales=" + (scales ? listOfReals(*scales) : realsOf(context, scalesAt)));
    arguments.push_back(coordinates == "tf_crop_and_resize" ? "roi=" + realsOf(context, 1) : "");
    arguments.append_range(settings);
    context.give(call("onnx_resize", arguments));
}

void sampleGrid(NodeContext& context) {
    const std::string mode = context.choice("mode", "linear|bilinear|nearest|cubic|bicubic");
    if (context.rank() != 4 && (context.rank() != 5 || mode.ends_with("cubic")))
        refuse("It is written for images and, unless it is cubic, volumes.");
    context.give(call(
        "F.grid_sample",
        {context.fill("{0}, {1}"),
         "mode=" + stringLiteral(mode == "nearest" || mode.starts_with("bi") ? mode : "bi" + mode),
         context.fill("padding_mode={padding_mode=zeros|border|reflection}, align_corners={align_corners=False}")}));
}

void makeGrid(NodeContext& context) {
    const std::string theta = context.x();
    context.give(call("F.affine_grid", {theta, context.list(1).value_or(NodeContext::List()).code,
                                        context.fill("align_corners={align_corners=False}")}));
}

} // namespace

bool writeWindow(NodeContext& context) {
    static const Rules rules{
        {"Conv", convolve},      {"ConvTranspose", convolve}, {"MaxPool", pool},    {"AveragePool", pool},
        {"LpPool", pool},        {"Resize", resize},          {"Upsample", resize}, {"GridSample", sampleGrid},
        {"AffineGrid", makeGrid}};
    return applyRule(context, rules);
}

} // namespace netwright::codegen
