#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/tflite/operators.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::tflite_format {
namespace {

/// QuantizeLinear and DequantizeLinear of opset 13 take bytes, and the latter int32 too. The rest is arithmetic.
class Codes {
public:
    Codes(Lowering& onnx, const Quantization& steps)
        : m_onnx(onnx), m_steps(steps), m_areBytes(bitsOf(steps.codes) == 8) {}

    ValueId toReal(ValueId codes, const TensorPtr& stored) {
        if (m_steps.blockSize == 0 && (m_areBytes || m_steps.codes == ElementType::Int32))
            return m_onnx.add("DequantizeLinear", withSteps(codes), axis());
        if (stored)
            return castTo(m_onnx, m_onnx.constant(realNumbersOf(stored, m_steps)), ElementType::Float32);
        const ValueId centred =
            withNumber(m_onnx, "Sub", castTo(m_onnx, codes, ElementType::Float32), only(m_steps.zeroPoints));
        return withNumber(m_onnx, "Mul", centred, only(m_steps.scales));
    }

    ValueId toCodes(ValueId real) {
        if (m_areBytes)
            return m_onnx.add("QuantizeLinear", withSteps(real), axis());
        const ValueId steps = m_onnx.add("Round", {withNumber(m_onnx, "Div", real, only(m_steps.scales))});
        const auto [lowest, highest] = rangeOfCodes(m_steps.codes);
        return castTo(m_onnx,
                      clipped(m_onnx, withNumber(m_onnx, "Add", steps, only(m_steps.zeroPoints)), lowest, highest),
                      m_steps.codes);
    }

private:
    double only(const TensorPtr& tensor) const {
        if (!m_steps.isPerTensor() || bitsOf(m_steps.codes) < 8 || !tensor)
            refuse("Computed values of {} with these scales are not converted.", nameOf(m_steps.codes));
        return readNumbers(*plainForm(tensor), 0, 1).front();
    }

    Values withSteps(ValueId value) {
        Values inputs{value, m_onnx.constant(m_steps.scales)};
        if (m_areBytes && m_steps.zeroPoints)
            inputs.push_back(m_onnx.constant(converted(m_steps.zeroPoints, m_steps.codes)));
        return inputs;
    }

    std::vector<Attribute> axis() const {
        std::vector<Attribute> attributes;
        if (!m_steps.isPerTensor())
            attributes.push_back({"axis", m_steps.axis});
        return attributes;
    }

    Lowering& m_onnx;
    const Quantization& m_steps;
    bool m_areBytes;
};

ValueId asCondition(Lowering& onnx, ValueId value) {
    return reshaped(onnx, value, {});
}

Values lowerControlFlow(Lowering& onnx, const Node& node, const Values& inputs, const Model& model) {
    const NodeSettings options(node);
    const auto graphAt = [&](const char* name) {
        return options.graph(name) ? options.graph(name) : throw Refusal("It has no subgraph.");
    };
    if (node.op.type == "STABLEHLO_COMPOSITE")
        return onnx.lowerGraph(graphAt("decomposition_subgraph_index"), inputs);
    if (node.op.type == "IF") {
        const auto branch = [&](const char* name) {
            return onnx.body({}, [&](const Values&) {
                return onnx.lowerGraph(graphAt(name), {std::from_range, inputs | std::views::drop(1)});
            });
        };
        const ValueId condition = inputs.at(0);
        const GraphId then = branch("then_subgraph_index");
        return onnx.addWithOutputs(node.outputs.size(), "If", {condition},
                                   {{"then_branch", then}, {"else_branch", branch("else_subgraph_index")}});
    }
    const auto goesOn = [&](const Values& carried) {
        return asCondition(onnx, onnx.lowerGraph(graphAt("cond_subgraph_index"), carried).at(0));
    };
    std::vector<Type> types{Type::tensor(ElementType::Int64, {}), Type::tensor(ElementType::Bool, {})};
    for (const Port& port : model.graph(graphAt("body_subgraph_index")).inputs)
        types.push_back(model.value(port.value).declared);
    Values start{{}, goesOn(inputs)};
    start.append_range(inputs);
    const GraphId body = onnx.body(types, [&](const Values& formals) {
        Values next = onnx.lowerGraph(graphAt("body_subgraph_index"), {std::from_range, formals | std::views::drop(2)});
        next.insert(next.begin(), goesOn(next));
        return next;
    });
    return onnx.addWithOutputs(inputs.size(), "Loop", start, {{"body", body}});
}

/// Without the scales, any integer that an operator computes with must be a code.
ValueId asIfReal(Lowering& onnx, const Node& node, std::size_t slot, ValueId value) {
    const ElementType element = onnx.typeOf(value).element;
    const bool isLayer = operatorTable().kindOf(node.op) == OperatorKind::Layer;
    const bool isBias = isLayer && slot >= 2 && !isFloating(element) && element != ElementType::Unknown;
    return isBias || holdsCodes(element)
               ? onnx.unknown({Type::Kind::Tensor, ElementType::Float32, onnx.typeOf(value).shape})
               : value;
}

} // namespace

ElementType elementFrom(const Node& node, std::string_view option, ElementType otherwise) {
    return elementTypeNamed(NodeSettings(node).string(option)).value_or(otherwise);
}

Values lower(const Model* model, Lowering& onnx, const Node& node, const Values& inputs) {
    const std::string& type = node.op.type;
    if (node.op.domain == customDomain)
        refuse("It is a custom operator.");
    if (model && (std::ranges::any_of(node.outputs, [&](ValueId output) { return isStateToken(*model, output); }) ||
                  type == "VAR_HANDLE"))
        refuse("It keeps state from one run to the next.");
    if (const std::string missing = operatorTable().findMissingInput(node);
        !missing.empty() || node.outputs.empty() || !node.outputs[0])
        throw Refusal(missing.empty() ? "It has no output." : missing);
    if (model && (type == "IF" || type == "WHILE" || type == "STABLEHLO_COMPOSITE"))
        return lowerControlFlow(onnx, node, inputs, *model);
    if (type == "CAST")
        return {castTo(onnx, inputs.at(0),
                       model ? model->value(node.outputs[0]).declared.element
                             : elementFrom(node, "out_data_type", ElementType::Float32))};

    Values real = inputs;
    for (std::size_t slot = 0; slot < real.size(); ++slot) {
        const std::optional<Quantization> steps =
            model && real[slot] ? quantizationIn(*model, node.inputs[slot]) : std::nullopt;
        if (steps)
            real[slot] = Codes(onnx, *steps).toReal(real[slot], model->value(node.inputs[slot]).weight);
        else if (!model && real[slot])
            real[slot] = asIfReal(onnx, node, slot, real[slot]);
    }
    Values results;
    for (const auto family : {lowerArithmetic, lowerLayer, lowerMovement})
        if (results.empty())
            results = family(onnx, node, real);
    if (results.empty())
        refuse("It has no counterpart.");
    if (type != "UNIDIRECTIONAL_SEQUENCE_LSTM")
        results.front() =
            activatedBy(onnx, NodeSettings(node).string("fused_activation_function", "NONE"), results.front());
    for (auto&& [result, output] : std::views::zip(results, node.outputs))
        if (const std::optional<Quantization> steps = model && output ? quantizationIn(*model, output) : std::nullopt)
            result = Codes(onnx, *steps).toCodes(result);
    return results;
}

} // namespace netwright::tflite_format
