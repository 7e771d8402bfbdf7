#include "core/analysis/inference/stale_types.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// Whether nothing that could steer a shape downstream is unknown.
bool isComplete(const Fact& fact) {
    const Type& type = fact.type;
    if (type.element == ElementType::Unknown || !type.shape || !std::ranges::all_of(*type.shape, &Dim::known))
        return false;
    const bool mayBeSizes =
        type.shape->size() <= 1 && (type.element == ElementType::Int64 || type.element == ElementType::Int32);
    return !mayBeSizes || fact.data || (fact.elements && std::ranges::all_of(*fact.elements, &Dim::known));
}

bool visiblyDiffer(const Fact& a, const Fact& b) {
    if (&a == &b)
        return false;
    const auto agree = [](const Dim& x, const Dim& y) { return !x.known() || !y.known() || x == y; };
    return conflicts(a.type, b.type) ||
           (a.type.shape && b.type.shape && !std::ranges::equal(*a.type.shape, *b.type.shape, agree)) ||
           (a.data && b.data && a.data != b.data && a.type.element == ElementType::Int64);
}

} // namespace

StaleTypes::StaleTypes(const Model& model, const Model& before, const Analysis& analysisBefore)
    : m_model(model), m_before(before), m_analysis(analysisBefore), m_doubts(model.valueCapacity()) {}

StaleTypes::Doubt StaleTypes::doubtOf(NodeId id, std::span<const Fact* const> inputs) const {
    const Node& node = m_model.node(id);
    const Node* old = m_before.find(id);
    const bool same = old && (old == &node || (old->op == node.op && old->attributes == node.attributes &&
                                               old->inputs.size() == node.inputs.size()));
    Doubt doubt = same ? Doubt::None : Doubt::Possible;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        const ValueId now = node.inputs[slot];
        const ValueId was = old && slot < old->inputs.size() ? old->inputs[slot] : now;
        if (now == was && (!now || m_doubts[now.index] == Doubt::None))
            continue;
        if (!inputs[slot] || !was) {
            doubt = Doubt::Certain;
            continue;
        }
        const Fact& earlier = m_analysis.factOf(was);
        if (visiblyDiffer(*inputs[slot], earlier))
            doubt = Doubt::Certain;
        else if (!isComplete(*inputs[slot]) || (inputs[slot] != &earlier && *inputs[slot] != earlier))
            doubt = std::max({doubt, Doubt::Possible, m_doubts[now.index]});
    }
    return doubt;
}

Type StaleTypes::revise(ValueId id, const Fact& inferred, Doubt doubt) {
    const Value& value = m_model.value(id);
    // No edit outside changes a Loop's counter and condition, and the runtime insists on their shapes.
    if (const Graph& graph = m_model.graph(value.graph);
        value.isInput && graph.owner && m_model.dialect->traitsOf(m_model.node(graph.owner).op).loops &&
        std::ranges::contains(graph.inputs | std::views::take(2), id, &Port::value))
        return value.declared;
    // Nothing is known of what such a subgraph is given.
    if (value.isInput && isKnownByName(m_model, id))
        return value.declared;
    const bool isPort = value.isInput || !value.outputOf.empty();
    // Comparing the results also catches changes inside a body or a function.
    if (visiblyDiffer(inferred, m_analysis.inferredOf(id)) || (isPort && !m_before.find(id)))
        doubt = Doubt::Certain;
    else if (&inferred != &m_analysis.inferredOf(id) && inferred != m_analysis.inferredOf(id))
        doubt = std::max(doubt, Doubt::Possible);
    m_doubts[id.index] = doubt;

    if (doubt == Doubt::None || (!value.declared.known() && !std::ranges::contains(value.outputOf, m_model.root)))
        return value.declared;
    // A port keeps what inference cannot contradict, and the model's own keep their rank, which runtimes need. A mere
    // note does not.
    const bool needsRank = value.graph == m_model.root;
    const Type kept = !isPort || (doubt == Doubt::Certain && !needsRank) ? withoutShape(value.declared)
                      : doubt == Doubt::Certain                          ? withoutSizes(value.declared)
                                                                         : value.declared;
    Type revised = withoutMadeUpSizes(inferred.type);
    if (!conflicts(revised, kept))
        revised = doubt == Doubt::Certain ? merged(revised, kept) : merged(kept, revised);
    if (revised != value.declared)
        m_revisions.emplace_back(id, revised);
    return revised;
}

void StaleTypes::noteSource(ValueId id, const Fact& fact) {
    const Fact& earlier = m_analysis.factOf(id);
    m_doubts[id.index] = fact == earlier                ? Doubt::None
                         : visiblyDiffer(fact, earlier) ? Doubt::Certain
                                                        : Doubt::Possible;
}

} // namespace netwright
