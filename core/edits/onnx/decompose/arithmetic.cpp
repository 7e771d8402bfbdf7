#include "core/edits/onnx/decompose/rewriter.h"
#include "core/graph/tensor_data.h"

#include <cmath>
#include <numbers>
#include <ranges>

namespace netwright::decomposition {
namespace {

ValueId geluOf(Rewriter& r, ValueId value, bool byTanh) {
    ValueId curve;
    if (byTanh) {
        const ValueId cube = r.times(r.times(value, value), value);
        curve = r.add("Tanh", {r.scaled(r.plus(value, r.scaled(cube, 0.044715)), std::sqrt(2 / std::numbers::pi))});
    } else {
        curve = r.add("Erf", {r.add("Div", {value, std::numbers::sqrt2})});
    }
    return r.scaled(r.times(value, r.add("Add", {curve, 1.0})), 0.5);
}

void clip(Rewriter& r) {
    ValueId value = r.x();
    for (const auto& [op, name, slot] : {std::tuple("Max", "min", 1UZ), std::tuple("Min", "max", 2UZ)})
        if (r.has(slot))
            value = r.add(op, {value, r.x(slot)});
        else if (r.operands().attribute(name))
            value = r.add(op, {value, r.real(name)});
    r.give(value);
}

void extremeOfIntegers(Rewriter& r) {
    if (isFloating(r.element()))
        r.fail(text("a comparison would lose the NaNs that {} hands on", r.op()));
    ValueId best = r.x();
    for (std::size_t slot = 1; r.has(slot); ++slot)
        best = r.add("Where", {r.add(r.op() == "Max" ? "Greater" : "Less", {best, r.x(slot)}), best, r.x(slot)});
    r.give(best);
}

void sumOrMean(Rewriter& r) {
    ValueId sum = r.x();
    for (std::size_t slot = 1; r.has(slot); ++slot)
        sum = r.plus(sum, r.x(slot));
    r.give(r.op() == "Sum" ? sum : r.add("Div", {sum, static_cast<double>(r.operands().count())}));
}

void power(Rewriter& r) {
    const bool isNumber = r.operands().fact(1).data && productOf(r.operands().shape(1)) == 1 &&
                          (r.rank(1) == 0 || r.rank(1) <= r.rank(0));
    const double exponent = isNumber ? r.operands().numbers(1).front() : 0;
    if (exponent == 0.5)
        return r.give(r.add("Sqrt", {r.x()}));
    if (exponent != 1 && exponent != 2 && exponent != 3 && exponent != 4)
        r.fail("only a Pow to the constant 0.5, 1, 2, 3 or 4 has a simpler form");
    ValueId product = r.x();
    for (int factor = 1; factor < static_cast<int>(exponent); ++factor)
        product = r.times(product, r.x());
    r.give(product);
}

/// Neither is less than the other, and both are numbers.
void equalFloats(Rewriter& r) {
    ValueId differs = r.add("Or", {r.add("Less", {r.x(0), r.x(1)}), r.add("Greater", {r.x(0), r.x(1)})});
    for (std::size_t slot = 0; slot < 2 && isFloating(r.element()); ++slot)
        differs = r.add("Or", {differs, r.add("IsNaN", {r.x(slot)})});
    r.give(r.add("Not", {differs}));
}

ValueId withLastAxesSwapped(Rewriter& r, std::size_t slot, bool swaps) {
    if (!swaps || r.rank(slot) < 2)
        return r.x(slot);
    Integers axes(std::from_range, std::views::iota(std::int64_t{0}, r.rank(slot)));
    std::swap(axes.back(), axes[axes.size() - 2]);
    return r.transposed(r.x(slot), axes);
}

ValueId scaledProduct(Rewriter& r) {
    const ValueId first = withLastAxesSwapped(r, 0, r.integer("transA") != 0);
    const ValueId second = withLastAxesSwapped(r, 1, r.integer("transB") != 0);
    return r.scaled(r.add("MatMul", {first, second}), r.real("alpha", 1));
}

void gemm(Rewriter& r) {
    const ValueId product = scaledProduct(r);
    const bool hasBias = r.has(2) && r.real("beta", 1) != 0;
    r.give(hasBias ? r.plus(product, r.scaled(r.x(2), r.real("beta", 1))) : product);
}

void fusedMatMul(Rewriter& r) {
    r.expect("transBatchA", 0);
    r.expect("transBatchB", 0);
    r.give(scaledProduct(r));
}

ValueId activated(Rewriter& r, ValueId value, const std::vector<double>& parameters) {
    const std::string name = r.word("activation");
    if (name == "Clip")
        return r.add(name, {value, parameters.at(0), parameters.at(1)});
    if (name == "HardSigmoid")
        return r.add(name, {value}, {{"alpha", parameters.at(0)}, {"beta", parameters.at(1)}});
    if (name == "LeakyRelu" || name == "Elu" || name == "ThresholdedRelu")
        return r.add(name, {value}, {{"alpha", parameters.at(0)}});
    if (!name.empty() && name != "Relu" && name != "Sigmoid" && name != "Tanh" && name != "Softplus" &&
        name != "Softsign")
        r.fail(text("the fused activation '{}' has no counterpart", name));
    return name.empty() ? value : r.add(name, {value});
}

void fusedGemm(Rewriter& r) {
    const Literals plain = r.attributesBut({"activation", "activation_alpha", "activation_beta", "activation_gamma"});
    r.give(activated(r, r.add("Gemm", r.allInputs(), plain), {r.real("activation_alpha"), r.real("activation_beta")}));
}

void fusedConv(Rewriter& r) {
    const Attribute* parameters = r.operands().attribute("activation_params");
    Inputs inputs = r.allInputs();
    inputs.resize(r.has(2) ? 3 : 2);
    const ValueId sum = r.plus(r.add("Conv", inputs, r.attributesBut({"activation", "activation_params"})), r.x(3));
    r.give(activated(
        r, sum, parameters ? std::vector(std::from_range, itemsOf<double>(parameters->value)) : std::vector<double>()));
}

void biasSplitGelu(Rewriter& r) {
    const ValueId sum = r.plus(r.x(), r.x(1));
    const std::int64_t half = r.size(1, 0).value() / 2;
    const ValueId gate = geluOf(r, r.sliced(sum, 2, half), false);
    r.give(r.times(r.sliced(sum, 2, 0, half), gate));
}

/// Keeps what lies on one side of the diagonal: column - row >= k, or <= k.
void triangle(Rewriter& r) {
    const ValueId rows = r.unsqueezed(r.countTo(r.sizeOf(r.x(), -2)), {1});
    const ValueId columns = r.countTo(r.sizeOf(r.x(), -1));
    const ValueId isDropped = r.add(r.integer("upper", 1) != 0 ? "Less" : "Greater", {columns, r.plus(rows, r.x(1))});
    r.give(r.element() == ElementType::Bool ? r.add("And", {r.add("Not", {isDropped}), r.x()})
                                            : r.add("Where", {isDropped, 0, r.x()}));
}

void constantOfShape(Rewriter& r) {
    const Attribute* given = r.operands().attribute("value");
    const TensorPtr number =
        given ? plainForm(std::get<TensorPtr>(given->value)) : makeTensor(ElementType::Float32, {1}, std::array{0.0});
    r.give(
        r.add("Expand", {std::make_shared<const Tensor>(Tensor{number->element, {}, Blob(number->packed())}), r.x()}));
}

void split(Rewriter& r) {
    const std::int64_t axis = r.integer("axis");
    const std::int64_t parts = std::ssize(r.node().outputs);
    Integers sizes = r.list("split", 1);
    if (sizes.empty())
        sizes.assign(parts, (r.size(0, axis).value() + parts - 1) / parts);
    for (std::int64_t part = 0, start = 0; part < parts; start += sizes.at(part++))
        r.give(r.sliced(r.x(), axis, start, start + sizes.at(part)), part);
}

/// A pixel shuffle, or its inverse, as a Transpose between two Reshapes.
void shuffle(Rewriter& r) {
    const std::int64_t block = r.integer("blocksize");
    const auto [channels, height, width] = std::array{r.size(0, 1).value(), r.size(0, 2).value(), r.size(0, 3).value()};
    const auto through = [&](const Integers& apart, const Integers& axes, const Integers& whole) {
        r.give(r.add("Reshape", {r.transposed(r.add("Reshape", {r.x(), apart}), axes), whole}));
    };
    const std::int64_t fewer = channels / (block * block);
    if (r.op() == "SpaceToDepth")
        through({0, channels, height / block, block, width / block, block}, {0, 3, 5, 1, 2, 4},
                {0, channels * block * block, height / block, width / block});
    else if (r.word("mode") == "CRD")
        through({0, fewer, block, block, height, width}, {0, 1, 4, 2, 5, 3}, {0, fewer, height * block, width * block});
    else
        through({0, block, block, fewer, height, width}, {0, 3, 4, 1, 5, 2}, {0, fewer, height * block, width * block});
}

void globalPool(Rewriter& r) {
    const Integers axes(std::from_range, std::views::iota(std::int64_t{2}, std::max<std::int64_t>(r.rank(), 3)));
    r.give(r.add(r.op() == "GlobalMaxPool" ? "ReduceMax" : "ReduceMean", {r.x(), axes}));
}

} // namespace

Rules arithmeticRules() {
    const Rule gelu = [](Rewriter& r) {
        r.give(geluOf(r, r.plus(r.x(), r.x(1)), r.op() == "FastGelu" || r.word("approximate") == "tanh"));
    };
    const Rule swish = [](Rewriter& r) {
        r.give(r.times(r.x(), r.add("Sigmoid", {r.scaled(r.x(), r.real("alpha", 1))})));
    };
    return {{"Gelu", gelu},
            {"com.microsoft.Gelu", gelu},
            {"com.microsoft.BiasGelu", gelu},
            {"com.microsoft.FastGelu", gelu},
            {"com.microsoft.QuickGelu", swish},
            {"com.microsoft.BiasSplitGelu", biasSplitGelu},
            {"com.microsoft.GemmFastGelu",
             [](Rewriter& r) { r.give(geluOf(r, r.plus(r.add("MatMul", {r.x(0), r.x(1)}), r.x(2)), true)); }},
            {"com.microsoft.BiasAdd", [](Rewriter& r) { r.give(r.plus(r.plus(r.x(0), r.x(1)), r.x(2))); }},
            {"Clip", clip},
            {"Max", extremeOfIntegers},
            {"Min", extremeOfIntegers},
            {"Sum", sumOrMean},
            {"Mean", sumOrMean},
            {"Pow", power},
            {"Equal", equalFloats},
            {"Neg", [](Rewriter& r) { r.give(r.add("Mul", {r.x(), -1})); }},
            {"Reciprocal", [](Rewriter& r) { r.give(r.add("Div", {1.0, r.x()})); }},
            {"Sigmoid",
             [](Rewriter& r) { r.give(r.add("Add", {r.scaled(r.add("Tanh", {r.scaled(r.x(), 0.5)}), 0.5), 0.5})); }},
            {"CastLike", [](Rewriter& r) { r.give(r.castTo(r.x(), r.element(1))); }},
            {"Gemm", gemm},
            {"com.microsoft.FusedMatMul", fusedMatMul},
            {"com.microsoft.TransposeMatMul", fusedMatMul},
            {"com.microsoft.FusedGemm", fusedGemm},
            {"com.microsoft.FusedConv", fusedConv},
            {"Einsum", writeEinsum},
            {"Trilu", triangle},
            {"com.microsoft.Trilu", triangle},
            {"ConstantOfShape", constantOfShape},
            {"Split", split},
            {"DepthToSpace", shuffle},
            {"SpaceToDepth", shuffle},
            {"GlobalAveragePool", globalPool},
            {"GlobalMaxPool", globalPool}};
}

} // namespace netwright::decomposition
