#include "core/analysis/schedule/footprint.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"

#include <ranges>

namespace netwright {

std::string SizeGuesses::qualify(std::int64_t bytes) const {
    if (hasUnknown)
        return text("at least {} (some dimensions are unknown)", humanBytes(bytes));
    std::vector<std::string> assumed;
    assumed.reserve(dimensions.size());
    for (const std::string& name : dimensions)
        assumed.push_back(name + " = 1");
    return assumed.empty() ? humanBytes(bytes) : text("{} (assuming {})", humanBytes(bytes), listed(assumed, 3));
}

std::int64_t Footprints::of(const Fact& value) {
    const auto [known, isNew] = m_bytes.try_emplace(&value);
    if (!isNew)
        return known->second;
    Type type = withSizes(value.type, m_sizes);
    m_guesses.hasUnknown |= !type.shape || bitsOf(type.element) == 0;
    for (Dim& dim : type.shape ? std::span(*type.shape) : std::span<Dim>()) {
        const Formula size(dim);
        m_guesses.hasUnknown |= !size.known();
        m_guesses.dimensions.merge(size.names());
        dim = {std::max<std::int64_t>(size.with({}, 1).number().value_or(1), 0)};
    }
    return known->second = estimatedBytes(type);
}

std::int64_t Footprints::heldInside(NodeId id, const CallScope& scope) {
    const Node& node = m_model.node(id);
    std::int64_t peak = 0;
    if (const std::optional<CallScope> inside = scope.inside(id)) {
        if (!m_peaks.contains(inside->call()))
            m_peaks.emplace(inside->call(), peakOf(inside->call()->function, *inside));
        peak = m_peaks.at(inside->call());
    }
    for (const GraphId body : bodiesOf(node))
        peak = std::max(peak, peakOf(body, scope));
    // A loop keeps the results of one round while it runs the next.
    if (peak == 0 || bodiesOf(node).size() == 1)
        return peak;
    for (const ValueId output : node.outputs)
        peak -= output ? std::min(peak, of(scope.factOf(output))) : 0;
    return peak;
}

std::int64_t Footprints::peakOf(GraphId id, const CallScope& scope) {
    const Graph& graph = m_model.graph(id);
    std::unordered_map<ValueId, NodeId> lastReaders;
    for (const NodeId node : graph.nodes) {
        for (const ValueId output : m_model.node(node).outputs)
            lastReaders[output] = node;
        forEachRead(m_model, m_model.node(node), [&](ValueId read) {
            if (const auto computed = lastReaders.find(read); computed != lastReaders.end())
                computed->second = node;
        });
    }
    std::unordered_map<NodeId, std::int64_t> freed;
    for (const auto& [value, reader] : lastReaders)
        if (value && m_model.value(value).outputOf.empty())
            freed[reader] = cappedSum(freed[reader], of(scope.factOf(value)));
    std::int64_t live = 0;
    std::int64_t peak = 0;
    for (const NodeId node : graph.nodes) {
        for (const ValueId output : m_model.node(node).outputs)
            live = cappedSum(live, output ? of(scope.factOf(output)) : 0);
        peak = std::max(peak, cappedSum(live, heldInside(node, scope)));
        live -= std::min(live, freed[node]);
    }
    return peak;
}

} // namespace netwright
