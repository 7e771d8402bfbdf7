#include "core/analysis/idioms/expression.h"

#include <cmath>

namespace netwright {
namespace {

/// Exporters round constants such as √2, at worst to float16.
constexpr double constantTolerance = 1e-3;

class ExpressionMatcher {
public:
    ExpressionMatcher(const Model& model, GraphId graph) : m_model(model), m_graph(graph) {}

    ExpressionMatch found;

    /// Leaves `found` as it was if it fails.
    bool matches(const Expression& expression, ValueId value) {
        if (!value)
            return false;
        const auto name = static_cast<std::size_t>(expression.name);
        if (found.named[name])
            return found.named[name] == value;
        if (!matchesKind(expression, value))
            return false;
        if (expression.name != Expression::Name::None)
            found.named[name] = value;
        return true;
    }

private:
    bool matchesKind(const Expression& expression, ValueId value) {
        switch (expression.kind) {
        case Expression::Kind::Anything: return !isStored(m_model, value);
        case Expression::Kind::Stored: return isStored(m_model, value);
        case Expression::Kind::Scalar: return matchesScalar(expression, value);
        case Expression::Kind::Applied: return matchesNode(expression, m_model.value(value).producer);
        case Expression::Kind::Either:
            return std::ranges::any_of(expression.operands, [&](const Expression& one) { return matches(one, value); });
        }
        return false;
    }

    bool matchesScalar(const Expression& expression, ValueId value) const {
        const std::optional<double> number = storedScalar(m_model, value);
        if (!number || !expression.number)
            return number.has_value();
        return std::abs(*number - *expression.number) <= constantTolerance * std::abs(*expression.number);
    }

    Operation operationAt(NodeId id) {
        const auto [known, isNew] = m_operations.try_emplace(id);
        if (isNew)
            known->second = operationOf(*m_model.dialect, m_model.node(id).op);
        return known->second;
    }

    bool matchesNode(const Expression& expression, NodeId id) {
        const Node* node = m_model.find(id);
        if (!node || node->graph != m_graph || node->inputs.size() < expression.operands.size() ||
            operationAt(id) != expression.operation)
            return false;
        const bool commutes = expression.operation == Operation::Add || expression.operation == Operation::Multiply;
        if (commutes && node->inputs.size() != 2)
            return false;
        return matchesOperands(expression, id, node->inputs) ||
               (commutes && matchesOperands(expression, id, std::array{node->inputs[1], node->inputs[0]}));
    }

    bool matchesOperands(const Expression& expression, NodeId id, std::span<const ValueId> inputs) {
        const std::size_t nodesBefore = found.nodes.size();
        const auto namedBefore = found.named;
        if (!std::ranges::contains(found.nodes, id))
            found.nodes.push_back(id);
        for (std::size_t at = 0; at < expression.operands.size(); ++at)
            if (!matches(expression.operands[at], inputs[at])) {
                found.nodes.resize(nodesBefore);
                found.named = namedBefore;
                return false;
            }
        return true;
    }

    const Model& m_model;
    GraphId m_graph;
    std::map<NodeId, Operation> m_operations;
};

bool isReadOnlyBy(const Model& model, ValueId id, std::span<const NodeId> nodes) {
    const Value& value = model.value(id);
    return value.outputOf.empty() &&
           std::ranges::all_of(value.uses, [&](Use use) { return std::ranges::contains(nodes, use.node); });
}

} // namespace

std::optional<double> storedScalar(const Model& model, ValueId value) {
    const TensorPtr tensor = constantOf(model, value);
    if (!tensor || !tensor->fault.empty() || tensor->sizes.size() > 1)
        return std::nullopt;
    const auto numbers = tensor->numbers(1);
    return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
}

std::optional<ExpressionMatch> matchExpression(const Model& model, const Expression& expression, ValueId result) {
    ExpressionMatcher matcher(model, model.value(result).graph);
    if (!matcher.matches(expression, result) || matcher.found.nodes.empty())
        return std::nullopt;
    for (const NodeId inner : std::span(matcher.found.nodes).subspan(1))
        for (const ValueId output : model.node(inner).outputs)
            if (output && !isReadOnlyBy(model, output, matcher.found.nodes))
                return std::nullopt;
    return std::move(matcher.found);
}

} // namespace netwright
