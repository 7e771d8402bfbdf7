#include "core/edits/onnx/decompose/rewriter.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::decomposition {
namespace {

/// Before opset 13, these mean the same only along the last axis.
void alongLastAxis(Rewriter& r) {
    Integers axes(std::from_range, std::views::iota(std::int64_t{0}, r.rank()));
    std::swap(axes[onnx_format::axisIn(axes.size(), r.integer("axis"))], axes.back());
    r.give(r.transposed(r.add(r.op(), {r.transposed(r.x(), axes)}, {{"axis", -1}}), axes));
}

void partOfShape(Rewriter& r) {
    r.give(r.sliced(r.add("Shape", {r.x()}), 0, r.integer("start"), r.integer("end", INT64_MAX)));
}

/// With num_outputs, the last part takes what is left.
void unevenSplit(Rewriter& r) {
    const std::int64_t axis = r.integer("axis");
    const std::int64_t parts = std::ssize(r.node().outputs);
    if (r.has(1))
        r.fail("the sizes of Split are computed, and were an attribute before opset 13");
    const ValueId step = r.unsqueezed(r.add("Div", {r.add("Add", {r.sizeOf(r.x(), axis), parts - 1}), parts}), {0});
    for (std::int64_t part = 0; part < parts; ++part)
        r.give(r.add("Slice", {r.x(), r.add("Mul", {step, part}), r.add("Mul", {step, part + 1}), Integers{axis}}),
               part);
}

/// Without allowzero, a 0 copies the input's size. So the input is first given a 0 wherever the target has one.
void reshapeWithZeros(Rewriter& r) {
    const Formulas target = r.operands().wholes(1);
    if (std::ranges::count_if(target, [](const Formula& size) { return size.number() <= 0; }) == 1) {
        Integers fixed;
        for (const Formula& size : target)
            fixed.push_back(size.number() > 0 ? size.number().value() : -1);
        return r.give(r.add("Reshape", {r.x(), fixed}));
    }
    Integers column(target.size(), 1);
    column.at(0) = -1;
    const ValueId zeros = r.castTo(r.add("Not", {r.add("Equal", {r.x(1), 0})}), ElementType::Int64);
    r.give(r.add("Reshape", {r.add("Expand", {r.add("Reshape", {r.x(), column}), zeros}), r.x(1)}));
}

/// An input that may have to become an attribute.
Operand constantIfKnown(Rewriter& r, std::size_t slot) {
    if (!r.has(slot) || !r.operands().fact(slot).data)
        return r.x(slot);
    return makeTensor(r.element(slot), onnx_format::numbersOf(r.operands().shape(slot)), r.operands().numbers(slot));
}

void padOnAllAxes(Rewriter& r) {
    if (!r.has(3))
        r.fail("it has no other form");
    const Integers axes = r.list("axes", 3);
    const Integers given = r.list("pads", 1);
    Integers pads(2 * r.rank(), 0);
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const std::size_t axis = onnx_format::axisIn(r.rank(), axes[at]);
        pads[axis] = given.at(at);
        pads[axis + r.rank()] = given.at(at + axes.size());
    }
    r.give(r.add("Pad", {r.x(), pads, constantIfKnown(r, 2)}, r.attributesBut({})));
}

void resizeOnAllAxes(Rewriter& r) {
    const Integers axes = r.list("axes");
    if (axes.empty() || r.word("coordinate_transformation_mode") == "tf_crop_and_resize" ||
        r.word("keep_aspect_ratio_policy") != "stretch")
        r.fail("it has no other form");
    // Each axis takes its own number, which comes after those of the axes that stay.
    Integers picks(std::from_range, std::views::iota(std::int64_t{0}, r.rank()));
    for (const auto [at, axis] : std::views::enumerate(axes))
        picks[onnx_format::axisIn(picks.size(), axis)] = r.rank() + at;
    const auto spread = [&](const Operand& others, ValueId own) {
        return r.add("Gather", {r.add("Concat", {others, own}, {{"axis", 0}}), picks});
    };
    Inputs inputs{r.x(), ValueId{}, ValueId{}};
    if (r.has(3))
        inputs.emplace_back(spread(r.add("Shape", {r.x()}), r.x(3)));
    else
        inputs.back() = spread(std::vector<double>(picks.size(), 1), r.x(2));
    r.give(r.add("Resize", inputs, r.attributesBut({"axes"})));
}

void powerOfOneType(Rewriter& r) {
    if (!isFloating(r.element()) || r.element(0) == r.element(1))
        r.fail("it has no other form");
    r.give(r.add("Pow", {r.x(), r.castTo(r.x(1), r.element())}));
}

void reductionOfNoAxes(Rewriter& r) {
    if (r.integer("noop_with_empty_axes") == 0 || !r.list("axes", 1).empty())
        r.fail("it has no other form");
    r.give(r.x());
}

/// The last of several equal elements is the first from the other end.
void lastIndex(Rewriter& r) {
    r.expect("select_last_index", 1);
    const std::int64_t axis = r.integer("axis");
    const ValueId reversed = r.add("Slice", {r.x(), Integers{-1}, Integers{INT64_MIN}, Integers{axis}, Integers{-1}});
    const ValueId index = r.add(r.op(), {reversed}, r.attributesBut({"select_last_index"}));
    r.give(r.add("Sub", {r.add("Sub", {r.sizeOf(r.x(), axis), 1}), index}));
}

} // namespace

Rules olderFormRules() {
    return {{"Softmax", alongLastAxis},
            {"LogSoftmax", alongLastAxis},
            {"Hardmax", alongLastAxis},
            {"Shape", partOfShape},
            {"Split", unevenSplit},
            {"Reshape", reshapeWithZeros},
            {"Pad", padOnAllAxes},
            {"Resize", resizeOnAllAxes},
            {"Pow", powerOfOneType},
            {"ArgMax", lastIndex},
            {"ArgMin", lastIndex},
            {"ReduceSum", reductionOfNoAxes},
            {"ReduceMean", reductionOfNoAxes},
            {"ReduceMax", reductionOfNoAxes},
            {"ReduceMin", reductionOfNoAxes},
            {"ReduceProd", reductionOfNoAxes}};
}

} // namespace netwright::decomposition
