#include "core/edits/onnx/decompose/rewriter.h"

#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/operators.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::decomposition {
namespace {

VersionPtr emptyModelIn(std::int64_t opset) {
    Model model;
    model.dialect = &onnx_format::dialect();
    model.formatVersion = onnx_format::newestIrVersion();
    model.opsets = {{"", opset}};
    model.root = model.addGraph({});
    return makeVersion(std::move(model));
}

} // namespace

Rewriter::Rewriter(const TranslationRequest& request, std::int64_t from, std::int64_t in)
    : m_request(request), m_opsets{{"", from}, {"com.microsoft", 1}},
      m_inference{*request.node, request.node->attributes, m_opsets, request.inputs}, m_operands(m_inference),
      m_draft(emptyModelIn(in)), m_builder(m_draft, m_draft.model().root) {
    Model& model = m_draft.model();
    std::vector<Port> ports;
    for (const Fact* fact : request.inputs) {
        const ValueId input = fact ? model.addValue(model.root, m_draft.freshValueName("input")) : ValueId{};
        m_inputs.push_back(input);
        if (!fact)
            continue;
        model.declare(input, fact->type);
        m_builder.assume(input, *fact);
        ports.push_back({input});
    }
    model.setInputs(model.root, std::move(ports));
}

ValueId Rewriter::x(std::size_t slot) {
    if (!has(slot))
        return {};
    // The replacement may have to be converted in turn, and then its axes and sizes must still be known.
    const Fact& fact = m_operands.fact(slot);
    if (!fact.data || fact.type.element != ElementType::Int64 || !hasAllSizes(fact.type))
        return m_inputs[slot];
    const Inputs copy{makeTensor(onnx_format::numbersOf(m_operands.shape(slot)), unpackIntegers(*fact.data))};
    return m_builder.inputsFor(nullptr, copy).front();
}

Inputs Rewriter::allInputs() {
    Inputs inputs;
    for (std::size_t slot = 0; slot < m_inputs.size(); ++slot)
        inputs.emplace_back(x(slot));
    return inputs;
}

ElementType Rewriter::element(std::size_t slot) const {
    if (m_operands.fact(slot).type.element == ElementType::Unknown)
        throw std::out_of_range("unknown type");
    return m_operands.fact(slot).type.element;
}

std::optional<std::int64_t> Rewriter::size(std::size_t slot, std::int64_t axis) const {
    const Formulas shape = m_operands.shape(slot);
    return shape[onnx_format::axisIn(shape.size(), axis)].number();
}

const AttributeValue* Rewriter::attribute(std::string_view name) const {
    if (const Attribute* given = m_operands.attribute(name))
        return &given->value;
    const Schema* schema = onnx_format::findSchema(node().op, m_opsets);
    const Schema::Setting* setting = schema ? schema->attribute(name) : nullptr;
    return setting && kindOf(setting->fallback) != AttributeKind::None ? &setting->fallback : nullptr;
}

std::int64_t Rewriter::integer(std::string_view name, std::int64_t fallback) const {
    const auto* number = std::get_if<std::int64_t>(attribute(name));
    return number ? *number : fallback;
}

double Rewriter::real(std::string_view name, double fallback) const {
    const auto* number = std::get_if<double>(attribute(name));
    return number ? *number : fallback;
}

std::string Rewriter::word(std::string_view name) const {
    const auto* found = std::get_if<std::string>(attribute(name));
    return found ? *found : "";
}

Integers Rewriter::list(std::string_view name, std::size_t slot) const {
    return onnx_format::numbersOf(m_operands.list(name, slot));
}

Literals Rewriter::attributesBut(std::initializer_list<std::string_view> names) const {
    Literals kept;
    for (const Attribute& given : node().attributes)
        if (given.reference.empty() && !std::ranges::contains(names, given.name))
            kept[given.name] = given.value;
    return kept;
}

void Rewriter::expect(std::string_view name, std::int64_t usual) const {
    if (integer(name, usual) != usual)
        fail(text("{} with {} = {} has no counterpart", op(), name, integer(name)));
}

ValueId Rewriter::transposed(ValueId value, const Integers& axes) {
    return std::ranges::is_sorted(axes) ? value : add("Transpose", {value}, {{"perm", axes}});
}

ValueId Rewriter::unsqueezed(ValueId value, const Integers& axes) {
    return axes.empty() || !value ? value : add("Unsqueeze", {value, axes});
}

ValueId Rewriter::sliced(ValueId value, std::int64_t axis, std::int64_t start, std::int64_t end) {
    return add("Slice", {value, Integers{start}, Integers{end}, Integers{axis}});
}

ValueId Rewriter::sizeOf(ValueId value, std::int64_t axis) {
    const std::optional<Shape>& shape = typeOf(value).shape;
    return add("Gather", {add("Shape", {value}), axis < 0 && shape ? axis + std::ssize(*shape) : axis});
}

Model Rewriter::finish() {
    Model& model = m_draft.model();
    std::vector<Port> ports;
    for (std::size_t slot = 0; slot < m_request.outputs.size(); ++slot) {
        if (!wants(slot))
            continue;
        if (!m_results.contains(slot))
            fail(text("output {} of {} has no counterpart", slot + 1, op()));
        const ValueId result = m_results[slot];
        const bool isOwn = model.value(result).producer && !std::ranges::contains(ports, result, &Port::value);
        ports.push_back({isOwn ? result : add("Identity", {result})});
    }
    model.setOutputs(model.root, std::move(ports));
    return model;
}

} // namespace netwright::decomposition
