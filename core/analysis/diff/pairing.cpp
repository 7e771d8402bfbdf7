#include "core/analysis/diff/pairing.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>
#include <set>
#include <unordered_set>

namespace netwright {
namespace {

using Depth = Fingerprints::Depth;

/// Pairs spread from those that are known to their neighbours, wherever the choice is clear: first between nodes that
/// are the same in all, and only then between those that merely have the same operator.
class Matcher {
public:
    Matcher(const Model& first, const Model& second, Fingerprints& firstPrints, Fingerprints& secondPrints,
            const std::stop_token& stop)
        : m_first(first), m_second(second), m_firstPrints(firstPrints), m_secondPrints(secondPrints), m_stop(stop),
          m_ports(pairPorts(first, second)) {}

    Pairs<Node> run() {
        const auto nameIn = [](const Model& model) {
            return [&model](NodeId node) { return std::string_view(model.node(node).name); };
        };
        pairByKey<Node>(nodesOf(m_first), nodesOf(m_second), nameIn(m_first), nameIn(m_second),
                        [this](NodeId a, NodeId b) {
                            if (!m_first.node(a).name.empty())
                                m_pairs.add(a, b);
                        });
        if (freeFirsts(nodesOf(m_first)).empty() || freeSeconds(nodesOf(m_second)).empty())
            return m_pairs;

        for (const std::vector<Port>* ports :
             {&m_first.graph(m_first.root).inputs, &m_first.graph(m_first.root).outputs})
            for (const Port& port : *ports)
                link(port.value, m_ports.secondOf(port.value));
        for (const NodeId node : nodesOf(m_first))
            if (m_pairs.secondOf(node))
                linkAround(node, m_pairs.secondOf(node));
        spread(Depth::Weights);
        pairUnique(freeFirsts(nodesOf(m_first)), freeSeconds(nodesOf(m_second)), Depth::Weights, true);
        spreadAll();
        for (const NodeId node : nodesOf(m_first))
            if (!m_pairs.secondOf(node) && bridgeTo(node))
                spreadAll();
        pairSources();
        return m_pairs;
    }

private:
    static std::span<const NodeId> nodesOf(const Model& model) { return model.graph(model.root).nodes; }

    std::vector<NodeId> freeFirsts(std::span<const NodeId> nodes) const {
        return {std::from_range,
                nodes | std::views::filter([this](NodeId node) { return node && !m_pairs.secondOf(node); })};
    }

    std::vector<NodeId> freeSeconds(std::span<const NodeId> nodes) const {
        return {std::from_range,
                nodes | std::views::filter([this](NodeId node) { return node && !m_pairs.firstOf(node); })};
    }

    static std::vector<NodeId> readersOf(const Model& model, ValueId value) {
        std::vector<NodeId> readers;
        for (const Use use : model.value(value).uses)
            readers.push_back(holderIn(model, model.root, use.node));
        std::ranges::sort(readers);
        readers.erase(std::ranges::unique(readers).begin(), readers.end());
        return readers;
    }

    /// Notes that two values are in the same place, which makes their neighbours candidates for each other.
    void link(ValueId a, ValueId b) {
        if (a && b && m_linked.emplace(a, b).second)
            m_links.emplace_back(a, b);
    }

    void linkAround(NodeId a, NodeId b) {
        for (const auto side : {&Node::outputs, &Node::inputs})
            for (const auto& [ours, theirs] : std::views::zip(m_first.node(a).*side, m_second.node(b).*side))
                link(ours, theirs);
    }

    void pair(NodeId a, NodeId b) {
        if (m_pairs.add(a, b))
            linkAround(a, b);
    }

    void pairUnique(std::span<const NodeId> firsts, std::span<const NodeId> seconds, Depth depth,
                    bool isAnchor = false) {
        if (firsts.empty() || seconds.empty())
            return;
        pairByKey<Node>(
            firsts, seconds, [&](NodeId node) { return m_firstPrints.of(node, depth); },
            [&](NodeId node) { return m_secondPrints.of(node, depth); },
            [&](NodeId a, NodeId b) {
                // With nothing around it to go by, only weights tell that a node is the same one.
                if (!isAnchor || std::ranges::any_of(m_first.node(a).inputs, [this](ValueId input) {
                        return input && m_first.value(input).weight;
                    }))
                    pair(a, b);
            });
    }

    /// Looks at each link that has not been looked at with this depth. Returns whether there was one.
    bool spread(Depth depth, std::size_t most = SIZE_MAX) {
        std::size_t& next = m_looked[std::to_underlying(depth)];
        const std::size_t start = next;
        for (; next < m_links.size() && next - start < most; ++next) {
            stopIfAsked(m_stop);
            const auto [a, b] = m_links[next];
            pairUnique(freeFirsts({&m_first.value(a).producer, 1}), freeSeconds({&m_second.value(b).producer, 1}),
                       depth);
            pairUnique(freeFirsts(readersOf(m_first, a)), freeSeconds(readersOf(m_second, b)), depth);
        }
        return next > start;
    }

    /// A doubtful step is only taken when no surer one is left.
    void spreadAll() {
        do
            spread(Depth::Weights);
        while (spread(Depth::Attributes, 1) || spread(Depth::Operator, 1));
    }

    /// The values of the second model that stand where the nearest paired ancestors of a node end.
    std::vector<ValueId> footholdsOf(NodeId node) const {
        std::vector<ValueId> footholds;
        std::vector<ValueId> above = readsOf(m_first, node);
        for (std::size_t next = 0; next < std::min(above.size(), mostSearched); ++next) {
            const NodeId producer = m_first.value(above[next]).producer;
            if (isStored(m_first, above[next]))
                continue;
            if (!producer)
                footholds.push_back(m_ports.secondOf(above[next]));
            else if (const NodeId partner = m_pairs.secondOf(producer))
                footholds.append_range(m_second.node(partner).outputs);
            else
                above.append_range(readsOf(m_first, producer));
        }
        std::erase(footholds, ValueId{});
        return footholds;
    }

    /// Looks past nodes that only one model has, for the nearest that is most alike. Twins pair here too, in order.
    bool bridgeTo(NodeId node) {
        std::vector<ValueId> values = footholdsOf(node);
        std::vector<NodeId> near;
        for (std::size_t next = 0; next < values.size() && near.size() < mostSearched; ++next)
            for (const NodeId reader : freeSeconds(readersOf(m_second, values[next])))
                if (near.size() < mostSearched && !std::ranges::contains(near, reader)) {
                    near.push_back(reader);
                    std::ranges::copy_if(m_second.node(reader).outputs, std::back_inserter(values),
                                         [](ValueId output) { return static_cast<bool>(output); });
                }
        for (const Depth depth : {Depth::Weights, Depth::Attributes, Depth::Operator})
            for (const NodeId candidate : near)
                if (m_firstPrints.of(node, depth) == m_secondPrints.of(candidate, depth)) {
                    pair(node, candidate);
                    return true;
                }
        return false;
    }

    /// Equal nodes that read nothing computed have no place to be told apart by.
    void pairSources() {
        const auto isSource = [](const Model& model, NodeId node) {
            return std::ranges::all_of(readsOf(model, node), [&](ValueId read) { return isStored(model, read); });
        };
        std::unordered_map<std::uint64_t, std::deque<NodeId>> waiting;
        for (const NodeId node : freeSeconds(nodesOf(m_second)))
            if (isSource(m_second, node))
                waiting[m_secondPrints.of(node, Depth::Weights)].push_back(node);
        for (const NodeId node : freeFirsts(nodesOf(m_first)))
            if (isSource(m_first, node))
                for (auto& queue = waiting[m_firstPrints.of(node, Depth::Weights)];
                     !queue.empty() && !m_pairs.secondOf(node); queue.pop_front()) {
                    pair(node, queue.front());
                    spreadAll();
                }
    }

    static constexpr std::size_t mostSearched = 32;

    const Model& m_first;
    const Model& m_second;
    Fingerprints& m_firstPrints;
    Fingerprints& m_secondPrints;
    const std::stop_token& m_stop;
    Pairs<Value> m_ports;
    Pairs<Node> m_pairs;
    std::vector<std::pair<ValueId, ValueId>> m_links;
    std::set<std::pair<ValueId, ValueId>> m_linked;
    /// By depth, how many links have been looked at.
    std::array<std::size_t, 3> m_looked{};
};

} // namespace

Pairs<Value> pairPorts(const Model& first, const Model& second) {
    Pairs<Value> pairs;
    const auto pairSide = [&](std::vector<ValueId> ours, std::vector<ValueId> theirs) {
        pairByKey<Value>(
            ours, theirs, [&](ValueId port) { return first.value(port).name; },
            [&](ValueId port) { return second.value(port).name; }, [&](ValueId a, ValueId b) { pairs.add(a, b); });
        std::erase_if(ours, [&](ValueId port) { return static_cast<bool>(pairs.secondOf(port)); });
        std::erase_if(theirs, [&](ValueId port) { return static_cast<bool>(pairs.firstOf(port)); });
        // A port whose name lives on inside the other model was cut off or exposed, and not renamed.
        const auto dropNamesakes = [](std::vector<ValueId>& ports, const Model& own, const Model& other) {
            std::unordered_set<std::string_view> names;
            for (const ValueId value : ports.empty() ? std::vector<ValueId>() : other.allValues())
                if (other.value(value).graph == other.root)
                    names.insert(other.value(value).name);
            std::erase_if(ports, [&](ValueId port) { return names.contains(own.value(port).name); });
        };
        dropNamesakes(ours, first, second);
        dropNamesakes(theirs, second, first);
        for (const auto& [a, b] : std::views::zip(ours, theirs))
            pairs.add(a, b);
    };
    pairSide(fedInputs(first, first.root), fedInputs(second, second.root));
    pairSide(valuesOf(first.graph(first.root).outputs), valuesOf(second.graph(second.root).outputs));
    return pairs;
}

Pairs<Node> pairNodes(const Model& first, const Model& second, Fingerprints& firstPrints, Fingerprints& secondPrints,
                      const std::stop_token& stop) {
    return Matcher(first, second, firstPrints, secondPrints, stop).run();
}

} // namespace netwright
