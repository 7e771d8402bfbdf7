#include "core/formats/onnx/rules/upgrades.h"

#include "core/formats/onnx/onnx.h"
#include "core/graph/onnx/operands.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::onnx_format {
namespace {

using Integers = std::vector<std::int64_t>;

/// Writes what one node computes in the operators of a newer opset.
class Upgrade {
public:
    Upgrade(const TranslationRequest& request, Versions versions)
        : m_node(*request.node), m_versions(versions), m_opsets{{"", versions.from}},
          m_request{m_node, m_node.attributes, m_opsets, request.inputs}, m_operands(m_request) {
        m_model.dialect = &dialect();
        m_model.root = m_model.addGraph({});
        std::vector<Port> ports;
        for (const Fact* input : request.inputs) {
            m_inputs.push_back(input ? m_model.addValue(m_model.root, "input") : ValueId{});
            if (input)
                ports.push_back({m_inputs.back()});
        }
        m_model.setInputs(m_model.root, std::move(ports));
    }

    using Rule = ValueId (Upgrade::*)();

    Rule findRule() const {
        constexpr auto broadcasters = std::to_array<std::string_view>(
            {"Add", "And", "Div", "Equal", "Gemm", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor"});
        constexpr auto experiments = std::to_array<std::string_view>(
            {"ATen", "Affine", "ConstantFill", "Crop", "DynamicSlice", "GRUUnit", "GivenTensorFill", "ImageScaler",
             "ParametricSoftplus", "Scale", "ScaledTanh"});
        const std::string& op = m_node.op.type;
        if (const Attribute* axes = m_operands.attribute("axes");
            axes && !axes->reference.empty() && (op.starts_with("Reduce") || op.ends_with("queeze")) &&
            m_versions.cross(op == "ReduceSum" || op.ends_with("queeze") ? 13 : 18))
            return &Upgrade::withAxesFromCaller;
        if (m_versions.cross(7) && std::ranges::contains(broadcasters, op))
            return &Upgrade::withModernBroadcasting;
        if (m_versions.cross(7) && op == "PRelu")
            return &Upgrade::withSlopesByChannel;
        if (m_versions.cross(9) && op == "MeanVarianceNormalization")
            return &Upgrade::standardNormalization;
        if (m_versions.cross(10) && std::ranges::contains(experiments, op))
            return &Upgrade::withoutExperiment;
        if (m_versions.cross(19) && op == "AveragePool" && countsUnevenPadding())
            return &Upgrade::withPaddingApart;
        return m_versions.cross(21) && op == "GroupNormalization" ? &Upgrade::withScalesByChannel : nullptr;
    }

    Model apply(Rule rule) {
        for (const Attribute& attribute : m_node.attributes)
            if (!attribute.reference.empty() && rule != &Upgrade::withAxesFromCaller)
                fail(text("its attribute '{}' comes from a function's caller.", attribute.name));
        ValueId result;
        attempt([&] { result = (this->*rule)(); });
        if (!result || m_node.outputs.size() != 1 || !m_node.outputs[0])
            fail("its meaning has changed, and too little is known of its inputs to keep it.");
        m_model.setOutputs(m_model.root, {{result}});
        return std::move(m_model);
    }

private:
    [[noreturn]] void fail(std::string_view reason) const { refuseNode(m_node, m_versions, reason); }

    bool isSet(std::string_view name) const {
        const Attribute* attribute = m_operands.attribute(name);
        return attribute && attribute->value != AttributeValue(std::int64_t{0});
    }

    std::vector<double> reals(std::string_view name, std::vector<double> fallback) const {
        const Attribute* attribute = m_operands.attribute(name);
        return attribute ? std::vector(std::from_range, itemsOf<double>(attribute->value)) : std::move(fallback);
    }

    std::vector<Attribute> attributesBut(std::initializer_list<std::string_view> names) const {
        std::vector<Attribute> attributes = m_node.attributes;
        std::erase_if(attributes, [&](const Attribute& one) { return std::ranges::contains(names, one.name); });
        return attributes;
    }

    ValueId add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) {
        const ValueId output = m_model.addValue(m_model.root, lowercase(op));
        m_model.addNode({.op = {op},
                         .inputs = std::move(inputs),
                         .outputs = {output},
                         .attributes = std::move(attributes),
                         .graph = m_model.root});
        return output;
    }

    ValueId stored(TensorPtr tensor) {
        const ValueId value = m_model.addValue(m_model.root, "constant");
        m_model.addWeight(value, std::move(tensor));
        return value;
    }

    ValueId list(const Integers& numbers) { return stored(makeTensor({std::ssize(numbers)}, numbers)); }

    ValueId withAxesFromCaller() {
        const ValueId axes = add("Constant", {}, {{"value_ints", Integers(), m_operands.attribute("axes")->reference}});
        return add(m_node.op.type, {m_inputs.at(0), axes}, attributesBut({"axes"}));
    }

    /// An attribute's number, in the type of the data.
    ValueId factor(std::string_view name, double fallback) {
        return stored(makeTensor(m_operands.fact(0).type.element, {}, std::array{reals(name, {fallback}).at(0)}));
    }

    /// The second input, with its axes moved from the end of the first's to where they start at `axis`.
    ValueId secondAlignedAt(std::int64_t axis) {
        const Formulas second = m_operands.shape(1);
        if (productOf(second) == 1)
            return m_inputs.at(1);
        const std::size_t rank = m_operands.shape(0).size();
        Integers added;
        for (std::size_t next = axisIn(rank, axis) + second.size(); next < rank; ++next)
            added.push_back(std::ssize(second) + std::ssize(added));
        if (added.empty())
            return m_inputs.at(1);
        if (m_versions.to < 13)
            return add("Unsqueeze", {m_inputs.at(1)}, {{"axes", added}});
        return add("Unsqueeze", {m_inputs.at(1), list(added)});
    }

    ValueId withModernBroadcasting() {
        std::vector<ValueId> inputs = m_inputs;
        if (isSet("broadcast") && m_operands.attribute("axis"))
            inputs.at(1) = secondAlignedAt(m_operands.integer("axis", 0));
        return add(m_node.op.type, inputs, attributesBut({"broadcast", "axis", "consumed_inputs"}));
    }

    /// Before opset 7, a list of slopes ran along axis 1.
    ValueId withSlopesByChannel() {
        const Formulas slopes = m_operands.shape(1);
        const bool isList = slopes.size() == 1 && slopes[0] != 1 && m_operands.shape(0).size() > 2;
        return add("PRelu", {m_inputs.at(0), isList ? secondAlignedAt(1) : m_inputs.at(1)});
    }

    ValueId standardNormalization() {
        if (m_operands.integer("normalize_variance", 1) == 0)
            fail("the standard operator always divides by the deviation.");
        const Integers axes = isSet("across_channels") ? Integers{0, 1, 2, 3} : Integers{0, 2, 3};
        return add("MeanVarianceNormalization", m_inputs, {{"axes", axes}});
    }

    ValueId crop() {
        const Integers border = numbersOf(m_operands.list("border", SIZE_MAX));
        const Integers size = numbersOf(m_operands.list("scale", SIZE_MAX));
        const Integers starts{border.at(1), border.at(0)};
        const auto endBefore = [](std::int64_t margin) { return margin == 0 ? INT64_MAX : -margin; };
        const Integers ends = size.empty() ? Integers{endBefore(border.at(3)), endBefore(border.at(2))}
                                           : Integers{starts[0] + size.at(0), starts[1] + size.at(1)};
        return add("Slice", {m_inputs.at(0), list(starts), list(ends), list({2, 3})});
    }

    ValueId withoutExperiment() {
        const std::string& op = m_node.op.type;
        if (op == "Crop" || op == "DynamicSlice")
            return op == "Crop" ? crop() : add("Slice", m_inputs);
        if (!m_operands.has(0) || op == "ATen" || op.ends_with("Fill") || op == "GRUUnit")
            fail("it was withdrawn, and has no counterpart.");
        const ElementType element = m_operands.fact(0).type.element;
        if (element == ElementType::Unknown)
            return {};
        const auto times = [&](ValueId value, std::string_view name) { return add("Mul", {value, factor(name, 1)}); };
        if (op == "Affine")
            return add("Add", {times(m_inputs[0], "alpha"), factor("beta", 0)});
        if (op == "Scale")
            return times(m_inputs[0], "scale");
        if (op == "ImageScaler") {
            const std::vector<double> bias = reals("bias", {0});
            return add("Add",
                       {times(m_inputs[0], "scale"), stored(makeTensor(element, {std::ssize(bias), 1, 1}, bias))});
        }
        return times(add(op == "ScaledTanh" ? "Tanh" : "Softplus", {times(m_inputs[0], "beta")}), "alpha");
    }

    /// Before opset 19, the runtime counts what a last window overhangs as padding. Since then it does not, and it
    /// takes one side's padding for another's.
    bool countsUnevenPadding() const {
        const Formulas pads = m_operands.list("pads", SIZE_MAX);
        return isSet("count_include_pad") && !m_operands.word("auto_pad").starts_with("SAME") &&
               (isSet("ceil_mode") || std::ranges::adjacent_find(pads, std::not_equal_to()) != pads.end());
    }

    ValueId withPaddingApart() {
        const Formulas kernel = m_operands.list("kernel_shape", SIZE_MAX);
        const Formulas strides = m_operands.list("strides", SIZE_MAX, Formulas(kernel.size(), 1));
        Formulas pads = m_operands.list("pads", SIZE_MAX, Formulas(2 * kernel.size(), 0));
        // More padding gives the same windows as rounding up, so long as none can start in it.
        for (std::size_t axis = 0; axis < kernel.size() && isSet("ceil_mode"); ++axis) {
            Formula& end = pads.at(kernel.size() + axis);
            end = minimum(end + strides.at(axis) - 1, kernel[axis] - 1);
        }
        pads.insert(pads.begin() + std::ssize(pads) / 2, 2, 0);
        pads.insert(pads.begin(), 2, 0);
        const ValueId padded = add("Pad", {m_inputs.at(0), list(numbersOf(pads))});
        return add("AveragePool", {padded}, attributesBut({"ceil_mode", "pads", "auto_pad"}));
    }

    /// Before opset 21, there was one scale and one bias for each group.
    ValueId withScalesByChannel() {
        const std::int64_t width = (m_operands.shape(0).at(1) / m_operands.integer("num_groups", 1)).number().value();
        const auto repeated = [&](ValueId value) {
            const ValueId rows = add("Expand", {add("Reshape", {value, list({-1, 1})}), list({1, width})});
            return add("Reshape", {rows, list({-1})});
        };
        return add("GroupNormalization", {m_inputs.at(0), repeated(m_inputs.at(1)), repeated(m_inputs.at(2))},
                   m_node.attributes);
    }

    const Node& m_node;
    Versions m_versions;
    Opsets m_opsets;
    InferenceRequest m_request;
    Operands m_operands;
    Model m_model;
    std::vector<ValueId> m_inputs;
};

} // namespace

void refuseNode(const Node& node, Versions versions, std::string_view reason) {
    refuse("{}{} cannot be converted from opset {} to {}: {}", node.op.type,
           node.name.empty() ? "" : " '" + node.name + "'", versions.from, versions.to, reason);
}

std::optional<Model> upgrade(const TranslationRequest& request, Versions versions) {
    Upgrade builder(request, versions);
    const Upgrade::Rule rule = builder.findRule();
    return rule ? std::optional(builder.apply(rule)) : std::nullopt;
}

} // namespace netwright::onnx_format
