#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/megengine/operators.h"
#include "core/formats/megengine/tensors.h"
#include "core/formats/node_settings.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace netwright::megengine_format {
namespace {

using Values = Lowering::Values;

/// The axis of a Reshape or a GetVarShape that has none.
constexpr std::int64_t noAxis = 7;

/// A node whose attributes say how a value is quantised, as TypeCvt's do.
Node scalingOf(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    const Node* maker = model.find(value.producer);
    if (maker && maker->op.type == "TypeCvt")
        return *maker;
    Json holder = maker ? jsonIn(maker->record) : Json::object();
    if (const TensorPtr tensor = constantOf(model, id))
        holder = jsonIn(tensor->record);
    for (const Port& port : model.graph(model.root).inputs)
        holder = port.value == id ? jsonIn(port.record).value("tensor", holder) : holder;
    return {.attributes = attributesOfDType(holder.value("dtype", Json()))};
}

bool isQuantized(const Node& scaling) {
    return NodeSettings(scaling).string("dtype").starts_with('q');
}

/// One node on its way to ONNX. MegEngine has no scalars, so what would be one is a list of one.
class Plain {
public:
    Plain(const Model* model, Lowering& onnx, const Node& node, const Values& inputs)
        : m_model(model), m_onnx(onnx), m_node(node), m_type(node.op.type), m_settings(node), m_inputs(inputs),
          m_x(inputs.empty() ? ValueId{} : inputs[0]) {}

    Values lower() {
        if (m_type == "Split") {
            const ValueId sizes = asList(m_onnx, {m_inputs.begin() + 1, m_inputs.end()});
            return m_onnx.addWithOutputs(m_node.outputs.size(), "Split", {m_x, sizes}, {{"axis", axis()}});
        }
        if (const std::optional<ValueId> result = lowerWindow(m_onnx, m_node, m_inputs))
            return {*result};
        const ValueId result = operatorTable().kindOf(m_node.op) == OperatorKind::Movement ? move() : compute();
        return {m_onnx.rankOf(result) == 0 ? reshaped(m_onnx, result, {1}) : result};
    }

private:
    std::int64_t axis() const { return m_settings.integer("axis"); }
    ValueId listAt(std::size_t slot) { return asList(m_onnx, {m_inputs.at(slot)}); }

    ValueId compute() {
        if (m_type == "ImmutableTensor" && m_settings.tensor("value") &&
            m_settings.tensor("value")->element != ElementType::Unknown)
            return m_onnx.constant(m_settings.tensor("value"));
        if (m_type == "Elemwise")
            return lowerElemwise(m_onnx, m_settings.string("mode"), m_inputs);
        if (m_type == "PowC")
            return withNumber(m_onnx, "Pow", m_x, m_settings.real("exp"));
        if (m_type == "Softmax")
            return m_onnx.add("Softmax", {m_x}, {{"axis", axis()}});
        if (m_type == "Reduce")
            return reduce();
        if (m_type == "Argmax" || m_type == "Argmin")
            return castTo(m_onnx, m_onnx.add(m_type == "Argmax" ? "ArgMax" : "ArgMin", {m_x}, {{"axis", axis()}}),
                          ElementType::Int32);
        if (!m_type.ends_with("MatrixMul") || m_settings.integer("format") != 0)
            refuse("It has no counterpart.");
        if (m_type == "MatrixMul")
            return m_onnx.add(
                "Gemm", m_inputs,
                {{"transA", m_settings.integer("transposeA")}, {"transB", m_settings.integer("transposeB")}});
        const auto operand = [&](std::size_t slot, const char* flag) {
            return m_settings.flag(flag) ? withLastAxesSwapped(m_onnx, m_inputs.at(slot)) : m_inputs.at(slot);
        };
        return m_onnx.add("MatMul", {operand(0, "transposeA"), operand(1, "transposeB")});
    }

    ValueId move() {
        if (m_type == "Reshape")
            return reshape();
        if (m_type == "GetVarShape")
            return measure();
        if (m_type == "Broadcast")
            return m_onnx.add("Expand", {m_x, listAt(1)});
        if (m_type == "Dimshuffle")
            return shuffle();
        if (m_type == "Concat")
            return m_onnx.add("Concat", m_inputs, {{"axis", axis()}});
        if (m_type == "Subtensor")
            return index();
        if (m_type == "Padding")
            return pad();
        if (m_type == "TypeCvt")
            return convert();
        // Each entry of AxisAddRemove is a method, of which only the low byte is set, and an axis.
        ValueId result = m_x;
        const Integers entries = m_settings.integers("desc");
        for (std::size_t at = 0; at < entries.size(); at += 2)
            result = entries[at] % 256 == 0       ? unsqueezed(m_onnx, result, {entries.at(at + 1)})
                     : m_onnx.rankOf(result) == 1 ? result
                                                  : squeezed(m_onnx, result, {entries.at(at + 1)});
        return result;
    }

    ValueId reduce() {
        static const std::map<std::string, std::string> reductions{
            {"SUM", "ReduceSum"}, {"SUM_SQR", "ReduceSumSquare"}, {"PRODUCT", "ReduceProd"},
            {"MIN", "ReduceMin"}, {"MAX", "ReduceMax"},           {"MEAN", "ReduceMean"}};
        const std::string& op = reductions.at(m_settings.string("mode"));
        if (m_settings.integer("data_type") > 1)
            refuse("A reduction that changes the type is not converted.");
        if (m_inputs.size() == 1)
            return reduced(m_onnx, op, m_x, {plainAxis(m_onnx, m_x, axis())}, true);
        const Integers target = constantIntegers(m_onnx, m_inputs[1]);
        if (target == Integers{1})
            return reduced(m_onnx, op, m_x, {}, false);
        Integers axes;
        for (const auto& [position, size] : std::views::enumerate(target))
            if (size == 1)
                axes.push_back(position);
        return axes.empty() ? (op == "ReduceSumSquare" ? m_onnx.add("Mul", {m_x, m_x}) : m_x)
                            : reduced(m_onnx, op, m_x, axes, true);
    }

    /// The entry at the axis is inferred, whatever it holds.
    ValueId reshape() {
        const ValueId target = listAt(1);
        if (axis() == noAxis)
            return m_onnx.add("Reshape", {m_x, target});
        if (m_onnx.numbersIn(target)) {
            Integers sizes = constantIntegers(m_onnx, target);
            sizes.at(axis() < 0 ? axis() + std::ssize(sizes) : axis()) = -1;
            return reshaped(m_onnx, m_x, sizes);
        }
        const auto part = [&](std::int64_t from, std::int64_t to) {
            return m_onnx.add("Slice", {target, m_onnx.integers({from}), m_onnx.integers({to})});
        };
        return m_onnx.add("Reshape", {m_x, asList(m_onnx, {part(0, axis()), m_onnx.integers({-1}),
                                                           part(axis() == -1 ? noAxis : axis() + 1, noAxis)})});
    }

    ValueId measure() {
        ValueId whole = m_x;
        for (const ValueId other : std::span(m_inputs).subspan(1))
            whole = m_onnx.add("Expand", {whole, m_onnx.add("Shape", {other})});
        const ValueId sizes = m_onnx.add("Shape", {whole});
        return castTo(m_onnx, axis() == noAxis ? sizes : m_onnx.add("Gather", {sizes, m_onnx.integers({axis()})}),
                      ElementType::Int32);
    }

    /// A -1 adds an axis, and one that is not named is dropped.
    ValueId shuffle() {
        const Integers pattern = m_settings.integers("pattern");
        Integers dropped;
        for (std::int64_t own = 0; own < m_onnx.rankOf(m_x).value_or(std::min(m_settings.integer("ndim"), noAxis));
             ++own)
            if (!std::ranges::contains(pattern, own))
                dropped.push_back(own);
        Integers order;
        Integers added;
        for (const auto& [position, source] : std::views::enumerate(pattern))
            source < 0 ? added.push_back(position)
                       : order.push_back(source - (std::ranges::lower_bound(dropped, source) - dropped.begin()));
        const ValueId kept = squeezed(m_onnx, m_x, dropped);
        return unsqueezed(m_onnx, std::ranges::is_sorted(order) ? kept : transposed(m_onnx, kept, order), added);
    }

    /// Each entry is an axis and four flags, and each flag that is set takes the next input.
    ValueId index() {
        const Integers entries = m_settings.integers("items");
        ValueId result = m_x;
        Integers picked;
        std::size_t next = 1;
        for (std::size_t at = 0; at < entries.size(); at += 5) {
            const auto operand = [&](std::size_t flag) {
                return entries.at(at + flag) != 0 ? listAt(next++) : ValueId{};
            };
            const auto [begin, end, step, position] = std::array{operand(1), operand(2), operand(3), operand(4)};
            if (position) {
                result = m_onnx.add("Gather", {result, position}, {{"axis", picked.emplace_back(entries[at])}});
                continue;
            }
            const bool backwards = step && (!begin || !end) && constantIntegers(m_onnx, step).at(0) < 0;
            result = m_onnx.add("Slice", {result, begin ? begin : m_onnx.integers({backwards ? -1 : 0}),
                                          end ? end : m_onnx.integers({backwards ? INT64_MIN : INT64_MAX}),
                                          m_onnx.integers({entries[at]}), step ? step : m_onnx.integers({1})});
        }
        return squeezed(m_onnx, result, picked);
    }

    ValueId pad() {
        Integers pads;
        for (const char* side : {"front", "back"})
            for (std::int64_t own = 0; own < knownRank(m_onnx, m_x); ++own)
                pads.push_back(m_settings.integer(text("{}_offset_dim{}", side, own)));
        const std::string mode = m_settings.string("padding_mode");
        return m_onnx.add("Pad", {m_x, m_onnx.integers(pads), m_onnx.scalar(m_settings.real("padding_val"), m_x)},
                          {{"mode", mode == "REPLICATE" ? "edge" : lowercase(mode)}});
    }

    /// A quantised value is held as the integers that it stores.
    ValueId convert() {
        ValueId result = m_x;
        if (const Node source = m_model ? scalingOf(*m_model, m_node.inputs[0]) : Node(); isQuantized(source)) {
            const NodeSettings from(source);
            result = withNumber(
                m_onnx, "Mul",
                withNumber(m_onnx, "Sub", castTo(m_onnx, result, ElementType::Float32), from.real("zero_point")),
                from.real("scale"));
        }
        const ElementType element = elementOf(dtypeFor(m_node));
        if (!isQuantized(m_node) || element == ElementType::Unknown)
            return castTo(m_onnx, result, element);
        // Halves round away from zero, where ONNX's QuantizeLinear rounds them to even.
        result = withNumber(m_onnx, "Div", castTo(m_onnx, result, ElementType::Float32), m_settings.real("scale", 1));
        result =
            m_onnx.add("Mul", {m_onnx.add("Sign", {result}),
                               m_onnx.add("Floor", {withNumber(m_onnx, "Add", m_onnx.add("Abs", {result}), 0.5)})});
        const double half = std::ldexp(1, bitsOf(element) - 1);
        const bool isSigned = element != ElementType::UInt8;
        const double highest = element == ElementType::Int32 ? half - 128 : isSigned ? half - 1 : 255;
        return castTo(m_onnx,
                      clipped(m_onnx, withNumber(m_onnx, "Add", result, m_settings.real("zero_point")),
                              isSigned ? -half : 0, highest),
                      element);
    }

    const Model* m_model;
    Lowering& m_onnx;
    const Node& m_node;
    const std::string& m_type;
    NodeSettings m_settings;
    const Values& m_inputs;
    ValueId m_x;
};

} // namespace

Values lower(const Model* model, Lowering& onnx, const Node& node, const Values& inputs) {
    if (!operatorTable().find(node.op))
        refuse("It has no counterpart.");
    if (const std::string missing = operatorTable().findMissingInput(node);
        !missing.empty() || std::ranges::contains(inputs, ValueId{}))
        throw Refusal(missing.empty() ? "It leaves out an input." : missing);
    if (model && node.op.type != "TypeCvt" &&
        std::ranges::any_of(node.inputs, [&](ValueId input) { return isQuantized(scalingOf(*model, input)); }))
        refuse("Of the operators on quantised values, only TypeCvt is converted.");
    const Node whole = withDefaults(node);
    return Plain(model, onnx, whole, inputs).lower();
}

} // namespace netwright::megengine_format
