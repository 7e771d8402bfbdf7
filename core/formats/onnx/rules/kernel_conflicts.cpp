// The conflicts of sizes that onnx's inference does not look for, in any opset or only in the old ones.

#include "core/base/text.h"
#include "core/formats/onnx/rules/rules.h"

#include <algorithm>
#include <ranges>

namespace netwright::onnx_format {
namespace {

/// Whether no numbers for the names make two sizes equal: they are other numbers, or other multiples of the same.
bool neverEqual(const Formula& a, const Formula& b) {
    const std::optional<std::int64_t> ours = a.with({}, 1).number();
    const std::optional<std::int64_t> theirs = b.with({}, 1).number();
    return ours && theirs && ours != theirs && a.names() == b.names() && a * *theirs == b * *ours;
}

std::string spelt(const Formula& size) {
    return describe(Shape{size.dim()});
}

/// Nothing of an input that is not there, or whose rank is not known.
std::optional<Formulas> shapeIfKnown(const Operands& node, std::size_t slot) {
    return node.has(slot) && node.fact(slot).type.shape ? std::optional(node.shape(slot)) : std::nullopt;
}

std::string reshapeConflict(const Operands& node) {
    const Formulas input = node.shape(0);
    Formulas target = node.list("shape", 1);
    if (node.opset() < 5 && target.empty())
        return "";
    for (auto&& [axis, size] : std::views::enumerate(target))
        if (size == 0 && node.integer("allowzero", 0) == 0)
            size = input.at(axis);
    const bool hasOpenSize = std::erase(target, Formula(-1)) > 0;
    const Formula elements = productOf(input);
    const Formula places = productOf(target);
    if (!hasOpenSize && neverEqual(elements, places))
        return text("Its input has {} elements, and its target has room for {}", spelt(elements), spelt(places));
    if (hasOpenSize && elements.number() && places.number() > 0 && *elements.number() % *places.number() != 0)
        return text("Its input has {} elements, which is no multiple of the {} in its target", spelt(elements),
                    spelt(places));
    return "";
}

std::string lengthConflict(const Operands& node, std::size_t slot, std::string_view what, const Formula& channels) {
    const std::optional<Formulas> shape = shapeIfKnown(node, slot);
    return shape && !shape->empty() && neverEqual(shape->front(), channels)
               ? text("Its {} is for {} channels, and there are {}", what, spelt(shape->front()), spelt(channels))
               : "";
}

/// An axis along which the window is larger than the padded input.
std::string windowConflict(const Operands& node, const Formulas& input, const Formulas& kernel) {
    const Formulas pads = node.list("pads", SIZE_MAX, Formulas(2 * kernel.size(), 0));
    const Formulas dilations = node.list("dilations", SIZE_MAX, Formulas(kernel.size(), 1));
    for (std::size_t axis = 0; axis < kernel.size() && !node.word("auto_pad").starts_with("SAME"); ++axis) {
        const auto room = (input.at(axis + 2) + pads.at(axis) + pads.at(axis + kernel.size())).number();
        const auto window = ((kernel[axis] - 1) * dilations.at(axis) + 1).number();
        if (room && window && *room < *window)
            return text("Its kernel spans {} along axis {}, and the padded input only {}", *window, axis + 2, *room);
    }
    return "";
}

std::string convolutionConflict(const Operands& node, std::size_t weightSlot, std::size_t biasSlot) {
    const bool isTransposed = node.op() == "ConvTranspose";
    const Formulas weights = node.shape(weightSlot);
    const Formulas kernel(std::from_range, weights | std::views::drop(2));
    const Formula group = node.integer("group", 1);
    const Formula made = isTransposed ? weights.at(1) * group : weights.at(0);
    // The kernel ignores the end of a bias that is too long, and reads past that of one that is too short.
    if (const Formulas bias = shapeIfKnown(node, biasSlot).value_or(Formulas());
        bias.size() == 1 && bias[0].number() && bias[0].number() < made.number())
        return lengthConflict(node, biasSlot, "bias", made);
    if (const auto filters = weights.at(0).number(); filters && group.number() > 0 && *filters % *group.number() != 0)
        return text("Its {} filters cannot be split into {} groups", *filters, spelt(group));
    const Formulas stated = node.list("kernel_shape", SIZE_MAX, kernel);
    if (stated.size() != kernel.size() || !std::ranges::equal(stated, kernel, std::not_fn(neverEqual)))
        return text("Its kernel_shape is {}, and its weights have {}", describe(shapeOf(stated)),
                    describe(shapeOf(kernel)));
    const Formulas input = node.shape(0);
    if (input.size() != weights.size())
        return text("Its input has {} axes, and its weights have {}", input.size(), weights.size());
    if (const Formula taken = isTransposed ? weights.at(0) : weights.at(1) * group; neverEqual(input.at(1), taken))
        return text("Its input has {} channels, and its weights are for {}", spelt(input.at(1)), spelt(taken));
    return isTransposed ? "" : windowConflict(node, input, kernel);
}

std::string normalizationConflict(const Operands& node) {
    const Formulas input = node.shape(0);
    const Formula channels = input.size() > 1 ? input[1] : Formula(1);
    for (const auto& [index, what] : std::views::enumerate(std::array{"scale", "bias", "mean", "variance"}))
        if (std::string conflict = lengthConflict(node, index + 1, what, channels); !conflict.empty())
            return conflict;
    return "";
}

std::string innerConflict(const Formula& columns, const Formula& rows) {
    return neverEqual(columns, rows)
               ? text("Its first matrix has {} columns, and its second has {} rows", spelt(columns), spelt(rows))
               : "";
}

std::string matMulConflict(const Operands& node, std::size_t secondSlot) {
    const Formulas first = node.shape(0);
    const Formulas second = node.shape(secondSlot);
    return innerConflict(first.at(first.size() - 1), second.at(second.size() == 1 ? 0 : second.size() - 2));
}

std::string gemmConflict(const Operands& node) {
    Formulas first = node.shape(0);
    Formulas second = node.shape(1);
    // Caffe2's exporter relied on further axes being flattened.
    if (first.size() != 2 || second.size() != 2)
        return "";
    if (node.integer("transA", 0) != 0)
        std::ranges::reverse(first);
    if (node.integer("transB", 0) != 0)
        std::ranges::reverse(second);
    const Formulas product{first[0], second[1]};
    const Formulas added = shapeIfKnown(node, 2).value_or(Formulas());
    for (const auto& [size, wanted] : std::views::zip(added | std::views::reverse, product | std::views::reverse))
        if (size.number() > 1 && neverEqual(size, wanted))
            return text("It adds {} to a product of {}", describe(shapeOf(added)), describe(shapeOf(product)));
    return innerConflict(first[1], second[0]);
}

std::string gatherConflict(const Operands& node) {
    const Formulas data = node.shape(0);
    const std::int64_t length = data[axisIn(data.size(), node.integer("axis", 0))].number().value();
    for (const std::int64_t index : numbersOf(node.wholes(1)))
        if (index < -length || index >= length)
            return text("It takes position {} of an axis of {}", index, length);
    return "";
}

std::string conflictOf(const Operands& node) {
    const std::string& op = node.op();
    if (!shapeIfKnown(node, 0))
        return "";
    if (op == "Reshape")
        return reshapeConflict(node);
    if (op == "Conv" || op == "ConvTranspose")
        return convolutionConflict(node, 1, 2);
    if (op == "ConvInteger")
        return convolutionConflict(node, 1, SIZE_MAX);
    if (op == "QLinearConv")
        return convolutionConflict(node, 3, 8);
    if (op == "BatchNormalization" || op == "InstanceNormalization")
        return normalizationConflict(node);
    if (op == "MatMul" || op == "MatMulInteger" || op == "QLinearMatMul")
        return matMulConflict(node, op == "QLinearMatMul" ? 3 : 1);
    if (op == "Gather")
        return gatherConflict(node);
    return op == "Gemm" ? gemmConflict(node) : "";
}

} // namespace

std::string findBakedSize(const Operands& node) {
    std::string finding;
    attempt([&] {
        if (node.op() != "Reshape")
            return;
        const Formulas target = node.list("shape", 1);
        const Formula elements = productOf(node.shape(0));
        const auto isFixed = [](const Formula& size) { return size.number() > 0; };
        if (elements.known() && !elements.number() && !elements.dim().name.contains("min(") &&
            std::ranges::all_of(target, isFixed))
            finding = text("Its target has a size baked in, so it only runs if {} is {}", spelt(elements),
                           spelt(productOf(target)));
    });
    return finding;
}

std::string findKernelConflict(const Operands& node) {
    std::string conflict;
    attempt([&] { conflict = conflictOf(node); });
    return conflict;
}

} // namespace netwright::onnx_format
