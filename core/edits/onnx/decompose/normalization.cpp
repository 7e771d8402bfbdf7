#include "core/edits/onnx/decompose/rewriter.h"

#include <ranges>

/// onnx's own bodies for these flatten their input and take the variance as a difference of squares. That needs many
/// more kinds of operator, and loses digits.
namespace netwright::decomposition {
namespace {

struct Normalized {
    ValueId result;
    ValueId mean;
    ValueId deviation;
};

/// The statistics of 16-bit floats are taken in float32.
Normalized normalize(Rewriter& r, ValueId value, const Integers& axes, bool centres) {
    const ElementType element = r.typeOf(value).element;
    const bool isHalf = bitsOf(element) == 16;
    if (isHalf)
        value = r.castTo(value, ElementType::Float32);
    const ValueId mean = centres ? r.add("ReduceMean", {value, axes}) : ValueId{};
    if (centres)
        value = r.add("Sub", {value, mean});
    const ValueId variance = r.add("ReduceMean", {r.times(value, value), axes});
    const ValueId deviation = r.add("Sqrt", {r.add("Add", {variance, r.real("epsilon", 1e-5)})});
    value = r.add("Div", {value, deviation});
    return {isHalf ? r.castTo(value, element) : value, mean, deviation};
}

Integers axesBetween(std::int64_t first, std::int64_t end) {
    return {std::from_range, std::views::iota(first, std::max(first, end))};
}

void layerNormalization(Rewriter& r) {
    const bool centres = r.op() == "LayerNormalization";
    const std::int64_t axis = r.integer("axis", -1);
    const Normalized made = normalize(r, r.x(), axesBetween(axis, axis < 0 ? 0 : r.rank()), centres);
    const ValueId result = r.op() == "RMSNormalization" ? r.castTo(made.result, r.element(1)) : made.result;
    r.give(r.plus(r.times(result, r.x(1)), r.x(2)));
    if (centres && r.wants(1))
        r.give(r.castTo(made.mean, ElementType::Float32), 1);
    if (const std::size_t slot = centres ? 2 : 1; r.wants(slot))
        r.give(r.castTo(r.add("Div", {1.0, made.deviation}), ElementType::Float32), slot);
}

void skipNormalization(Rewriter& r) {
    const bool centres = r.op() == "SkipLayerNormalization";
    const ValueId sum = r.plus(r.plus(r.x(0), r.x(1)), r.x(centres ? 4 : 3));
    const ValueId result = r.times(normalize(r, sum, {-1}, centres).result, r.x(2));
    r.give(centres ? r.plus(result, r.x(3)) : result);
    r.give(sum, 3);
}

void embeddingNormalization(Rewriter& r) {
    const ValueId positions = r.has(8) ? r.x(8) : r.countTo(r.sizeOf(r.x(), 1));
    const ValueId words = r.add("Gather", {r.x(2), r.x(0)});
    ValueId sum = r.plus(words, r.add("Gather", {r.x(3), positions}));
    if (r.has(1) && r.has(4))
        sum = r.plus(sum, r.add("Gather", {r.x(4), r.x(1)}));
    r.give(r.plus(r.times(normalize(r, sum, {-1}, true).result, r.x(5)), r.x(6)));
    r.give(sum, 2);
    if (!r.wants(1))
        return;
    // The second output counts the ones in each row of the mask.
    const ValueId ones =
        r.has(7) ? r.castTo(r.add("Equal", {r.x(7), 1}), ElementType::Int32) : r.add("Mul", {r.x(), 0});
    r.give(r.add("ReduceSum", {ones, Integers{1}}, {{"keepdims", 0}}), 1);
}

/// An input with a number for each channel, in the shape and type that meet the data's.
ValueId byChannel(Rewriter& r, ValueId value) {
    return r.unsqueezed(r.castTo(value, r.element()), axesBetween(1, r.rank() - 1));
}

void instanceNormalization(Rewriter& r) {
    const ValueId result = normalize(r, r.x(), axesBetween(2, r.rank()), true).result;
    const ValueId scaled = r.times(result, byChannel(r, r.x(1)));
    r.give(r.plus(scaled, byChannel(r, r.x(2))));
}

void batchNormalization(Rewriter& r) {
    r.expect("training_mode", 0);
    r.expect("spatial", 1);
    const auto wide = [&](std::size_t slot) {
        return r.castTo(r.x(slot), r.element() == ElementType::Float64 ? r.element() : ElementType::Float32);
    };
    const ValueId deviation = r.add("Sqrt", {r.add("Add", {wide(4), r.real("epsilon")})});
    const ValueId factor = r.add("Div", {wide(1), deviation});
    const ValueId shift = r.add("Sub", {wide(2), r.times(wide(3), factor)});
    const ValueId scaled = r.times(r.x(), byChannel(r, factor));
    r.give(r.plus(scaled, byChannel(r, shift)));
}

void groupNormalization(Rewriter& r) {
    const bool isFused = r.op() == "GroupNorm";
    const bool isLast = isFused && r.integer("channels_last") != 0;
    const std::int64_t groups = r.integer(isFused ? "groups" : "num_groups");
    const ValueId data = isLast ? r.transposed(r.x(), {0, 3, 1, 2}) : r.x();
    ValueId result = normalize(r, r.add("Reshape", {data, Integers{0, groups, -1}}), {2}, true).result;
    // Before opset 21, there is one scale and one bias for each group.
    const bool isByGroup = !isFused && r.operands().opset() < 21;
    if (isByGroup) {
        result = r.times(result, r.unsqueezed(r.x(1), {1}));
        result = r.plus(result, r.unsqueezed(r.x(2), {1}));
    }
    result = r.add("Reshape", {result, r.add("Shape", {data})});
    if (!isByGroup) {
        result = r.times(result, byChannel(r, r.x(1)));
        result = r.plus(result, byChannel(r, r.x(2)));
    }
    if (isFused && r.integer("activation") != 0)
        result = r.times(result, r.add("Sigmoid", {result}));
    r.give(isLast ? r.transposed(result, {0, 2, 3, 1}) : result);
}

void softmax(Rewriter& r) {
    const std::int64_t axis = r.integer("axis");
    // Before opset 13, it takes all axes from that one on together.
    const Integers axes = r.operands().opset() >= 13 ? Integers{axis} : axesBetween(axis, axis < 0 ? 0 : r.rank());
    const ValueId shifted = r.add("Sub", {r.x(), r.add("ReduceMax", {r.x(), axes})});
    const ValueId powers = r.add("Exp", {shifted});
    const ValueId sum = r.add("ReduceSum", {powers, axes});
    r.give(r.op() == "Softmax" ? r.add("Div", {powers, sum}) : r.add("Sub", {shifted, r.add("Log", {sum})}));
}

} // namespace

Rules normalizationRules() {
    return {{"LayerNormalization", layerNormalization},
            {"RMSNormalization", layerNormalization},
            {"SimplifiedLayerNormalization", layerNormalization},
            {"com.microsoft.SkipLayerNormalization", skipNormalization},
            {"com.microsoft.SkipSimplifiedLayerNormalization", skipNormalization},
            {"com.microsoft.EmbedLayerNormalization", embeddingNormalization},
            {"InstanceNormalization", instanceNormalization},
            {"BatchNormalization", batchNormalization},
            {"GroupNormalization", groupNormalization},
            {"com.microsoft.GroupNorm", groupNormalization},
            {"Softmax", softmax},
            {"LogSoftmax", softmax}};
}

} // namespace netwright::decomposition
