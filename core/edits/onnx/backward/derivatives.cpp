#include "core/edits/onnx/backward/derivatives.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <array>
#include <numeric>
#include <ranges>

namespace netwright::backward {
namespace {

bool isAmong(const std::string& op, std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, std::string_view(op));
}

std::int64_t productOf(const Sizes& sizes) {
    return std::ranges::fold_left(sizes, std::int64_t{1}, std::multiplies());
}

} // namespace

Sizes fixedSizesOf(const Version& version, ValueId value) {
    const Type& type = version.analysis.typeOf(value);
    if (!hasAllSizes(type))
        refuse(
            "'{}' is {}, and a backward pass needs a number for every dimension. Set the shapes of the inputs first.",
            version.model.value(value).name, describe(type));
    return {std::from_range, *type.shape | std::views::transform([](const Dim& dim) { return *dim.size; })};
}

Derivation::Derivation(Transaction& transaction, NodeId node, ValueId gradient)
    : m_transaction(transaction), m_model(transaction.base().model), m_node(m_model.node(node)), m_op(m_node.op.type),
      m_gradient(gradient) {}

ValueId Derivation::add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes) {
    const std::string name = m_transaction.freshNodeName("back_" + (m_node.name.empty() ? m_op : m_node.name));
    const ValueId output = m_transaction.model().addValue(m_model.root, m_transaction.freshValueName(name + "_out"));
    m_transaction.model().addNode({.name = name,
                                   .op = {op},
                                   .inputs = std::move(inputs),
                                   .outputs = {output},
                                   .attributes = std::move(attributes),
                                   .graph = m_model.root});
    return output;
}

ValueId Derivation::constant(TensorPtr tensor, const std::string& name) {
    const ValueId value = m_transaction.model().addValue(m_model.root, m_transaction.freshValueName(name));
    m_transaction.model().addWeight(value, std::move(tensor));
    return value;
}

ValueId Derivation::number(double value) {
    const ElementType element = m_transaction.base().analysis.typeOf(m_node.outputs.front()).element;
    return constant(makeTensor(element, {}, std::array{value}), "factor");
}

ValueId Derivation::list(const Sizes& numbers) {
    return constant(makeTensor({std::ssize(numbers)}, numbers), "sizes");
}

Sizes Derivation::sizesOf(ValueId value) const {
    return fixedSizesOf(m_transaction.base(), value);
}

Sizes Derivation::integers(std::string_view name, Sizes fallback) const {
    const Attribute* found = findAttribute(m_node.attributes, name);
    return found ? Sizes(std::from_range, itemsOf<std::int64_t>(found->value)) : std::move(fallback);
}

std::int64_t Derivation::integer(std::string_view name, std::int64_t fallback) const {
    return integers(name, {fallback}).at(0);
}

double Derivation::real(std::string_view name) const {
    const Attribute* found = findAttribute(m_node.attributes, name);
    return found ? std::get<double>(found->value) : 1;
}

ValueId Derivation::reshaped(ValueId value, const Sizes& from, const Sizes& to) {
    return from == to ? value : add("Reshape", {value, list(to)});
}

/// An input that was repeated gets the sum over its repeats.
ValueId Derivation::unbroadcast(ValueId value, const Sizes& from, const Sizes& to) {
    const std::size_t extra = from.size() - to.size();
    Sizes axes;
    Sizes kept;
    for (std::size_t axis = 0; axis < from.size(); ++axis)
        if (axis < extra || from[axis] != to[axis - extra])
            axes.push_back(static_cast<std::int64_t>(axis));
        else
            kept.push_back(from[axis]);
    if (axes.empty())
        return value;
    return reshaped(add("ReduceSum", {value, list(axes)}, {{"keepdims", std::int64_t{0}}}), kept, to);
}

ValueId Derivation::swapped(ValueId value, std::size_t rank, std::size_t first) {
    Sizes order(rank);
    std::ranges::iota(order, 0);
    std::swap(order.at(first), order.at(first + 1));
    return add("Transpose", {value}, {{"perm", order}});
}

ValueId Derivation::ofInput(std::size_t slot) {
    const ValueId input = m_node.inputs[slot];
    const ValueId output = m_node.outputs.front();
    if (!m_node.op.domain.empty())
        refuse("{} has no rule.", m_node.op.qualified());
    if (isAmong(m_op, {"Add", "Sum", "Sub", "Mul", "Div"}))
        return unbroadcast(ofArithmetic(slot), sizesOf(output), sizesOf(input));
    if (m_op == "MatMul")
        return ofMatMul(slot);
    if (m_op == "Gemm")
        return ofGemm(slot);
    if (m_op == "Conv")
        return ofConv(slot);
    if (slot > 0)
        refuse("{} has no rule for any input but its first.", m_op);
    if (isAmong(m_op, {"ReduceSum", "ReduceMean", "GlobalAveragePool"}))
        return ofReduction();
    if (isAmong(m_op, {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"}))
        return reshaped(m_gradient, sizesOf(output), sizesOf(input));
    if (m_op != "Transpose")
        return ofFunction();
    const Sizes order = integers("perm", {});
    Sizes inverse(order.size());
    for (const auto [to, from] : std::views::enumerate(order))
        inverse.at(from) = to;
    if (order.empty())
        return add("Transpose", {m_gradient});
    return add("Transpose", {m_gradient}, {{"perm", inverse}});
}

ValueId Derivation::ofFunction() {
    const ValueId x = m_node.inputs.front();
    const ValueId y = m_node.outputs.front();
    const auto times = [this](ValueId slope) { return add("Mul", {m_gradient, slope}); };
    const auto summed = [this](ValueId value) { return add("ReduceSum", {value, list({integer("axis", -1)})}); };
    if (m_op == "Neg")
        return add("Neg", {m_gradient});
    if (m_op == "Relu")
        return times(add("Sign", {y}));
    if (m_op == "Sigmoid")
        return times(add("Sub", {y, add("Mul", {y, y})}));
    if (m_op == "Tanh")
        return times(add("Sub", {number(1), add("Mul", {y, y})}));
    if (m_op == "Exp")
        return times(y);
    if (m_op == "Log")
        return add("Div", {m_gradient, x});
    if (m_op == "Sqrt")
        return add("Div", {m_gradient, add("Add", {y, y})});
    if (m_op == "Sin")
        return times(add("Cos", {x}));
    if (m_op == "Cos")
        return add("Neg", {times(add("Sin", {x}))});
    if (m_op == "Softmax")
        return add("Mul", {y, add("Sub", {m_gradient, summed(times(y))})});
    if (m_op == "LogSoftmax")
        return add("Sub", {m_gradient, add("Mul", {add("Exp", {y}), summed(m_gradient)})});
    const TensorPtr exponent = m_op == "Pow" ? constantOf(m_model, m_node.inputs.at(1)) : nullptr;
    const auto power = exponent && sizesOf(x) == sizesOf(y) ? exponent->numbers(1) : std::nullopt;
    if (!power || power->empty())
        refuse("{} has no rule{}.", m_op, m_op == "Pow" ? " unless its exponent is one stored number" : "");
    return times(add("Mul", {number(power->front()), add("Pow", {x, number(power->front() - 1)})}));
}

ValueId Derivation::ofArithmetic(std::size_t slot) {
    if (m_op == "Mul")
        return add("Mul", {m_gradient, m_node.inputs.at(1 - slot)});
    if (m_op != "Div")
        return m_op == "Sub" && slot == 1 ? add("Neg", {m_gradient}) : m_gradient;
    const ValueId share = add("Div", {m_gradient, m_node.inputs.at(1)});
    return slot == 0 ? share : add("Neg", {add("Mul", {share, m_node.outputs.front()})});
}

ValueId Derivation::ofMatMul(std::size_t slot) {
    const ValueId other = m_node.inputs.at(1 - slot);
    const Sizes own = sizesOf(m_node.inputs[slot]);
    const std::size_t rank = sizesOf(other).size();
    if (own.size() < 2 || rank < 2)
        refuse("MatMul has no rule for a vector.");
    const ValueId turned = swapped(other, rank, rank - 2);
    Sizes made = sizesOf(m_node.outputs.front());
    std::ranges::copy(std::span(own).last(2), made.end() - 2);
    return unbroadcast(slot == 0 ? add("MatMul", {m_gradient, turned}) : add("MatMul", {turned, m_gradient}), made,
                       own);
}

ValueId Derivation::ofGemm(std::size_t slot) {
    if (slot == 2)
        return unbroadcast(real("beta") == 1 ? m_gradient : add("Mul", {m_gradient, number(real("beta"))}),
                           sizesOf(m_node.outputs.front()), sizesOf(m_node.inputs[2]));
    const auto product = [this](ValueId a, bool turnsA, ValueId b, bool turnsB) {
        return add("Gemm", {a, b},
                   {{"alpha", real("alpha")}, {"transA", std::int64_t{turnsA}}, {"transB", std::int64_t{turnsB}}});
    };
    const ValueId a = m_node.inputs[0];
    const ValueId b = m_node.inputs[1];
    const bool turnedA = integer("transA", 0) != 0;
    const bool turnedB = integer("transB", 0) != 0;
    if (slot == 0)
        return turnedA ? product(b, turnedB, m_gradient, true) : product(m_gradient, false, b, !turnedB);
    return turnedB ? product(m_gradient, true, a, turnedA) : product(a, !turnedA, m_gradient, false);
}

ValueId Derivation::ofConv(std::size_t slot) {
    const Sizes in = sizesOf(m_node.inputs[0]);
    const Sizes kernel = sizesOf(m_node.inputs[1]);
    const Sizes out = sizesOf(m_node.outputs.front());
    const std::size_t spatial = in.size() - 2;
    const Attribute* padding = findAttribute(m_node.attributes, "auto_pad");
    if (integer("group", 1) != 1 || (padding && std::get<std::string>(padding->value).starts_with("SAME")))
        refuse("Conv has no rule with groups or with SAME padding.");
    const Sizes strides = integers("strides", Sizes(spatial, 1));
    const Sizes dilations = integers("dilations", Sizes(spatial, 1));
    const Sizes pads = integers("pads", Sizes(2 * spatial, 0));
    if (slot == 2) {
        Sizes channels(out.size(), 1);
        channels[1] = out[1];
        return reshaped(unbroadcast(m_gradient, out, channels), channels, {out[1]});
    }
    if (slot == 0) {
        // What lies past the last window gets a gradient of zero.
        Sizes rest;
        for (std::size_t axis = 0; axis < spatial; ++axis)
            rest.push_back(in[axis + 2] + pads[axis] + pads[axis + spatial] - (out[axis + 2] - 1) * strides[axis] -
                           (kernel[axis + 2] - 1) * dilations[axis] - 1);
        return add("ConvTranspose", {m_gradient, m_node.inputs[1]},
                   {{"strides", strides}, {"dilations", dilations}, {"pads", pads}, {"output_padding", rest}});
    }
    // With the batch as channels, the gradient is the kernel of a convolution whose strides and dilations change
    // places.
    const ValueId wide = add("Conv", {swapped(m_node.inputs[0], in.size(), 0), swapped(m_gradient, in.size(), 0)},
                             {{"strides", dilations}, {"dilations", strides}, {"pads", pads}});
    return add("Slice", {swapped(wide, in.size(), 0), list(Sizes(in.size(), 0)), list(kernel)});
}

ValueId Derivation::ofReduction() {
    const Sizes in = sizesOf(m_node.inputs.front());
    const Sizes out = sizesOf(m_node.outputs.front());
    Sizes kept = out;
    if (in.size() != out.size() && !out.empty()) {
        Sizes axes = integers("axes", {});
        if (const TensorPtr given =
                m_node.inputs.size() > 1 && m_node.inputs[1] ? constantOf(m_model, m_node.inputs[1]) : nullptr)
            axes.assign_range(given->numbers(std::ssize(in)).value_or(std::vector<double>()) |
                              std::views::transform([](double axis) { return static_cast<std::int64_t>(axis); }));
        if (axes.empty())
            refuse("{} has no rule unless its axes are stored.", m_op);
        kept = in;
        for (const std::int64_t axis : axes)
            kept.at(axis < 0 ? axis + std::ssize(in) : axis) = 1;
    }
    ValueId share = reshaped(m_gradient, out, kept);
    if (m_op != "ReduceSum")
        share = add("Mul", {share, number(static_cast<double>(productOf(out)) / static_cast<double>(productOf(in)))});
    return add("Expand", {share, list(in)});
}

} // namespace netwright::backward
