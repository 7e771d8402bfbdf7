#include "core/analysis/idioms/idiom_search.h"

#include "core/base/text.h"

#include <ranges>
#include <unordered_map>

namespace netwright {
namespace {

/// Every idiom has a telltale operation a few steps above its end. Looking for that spares most nodes the matching.
std::vector<std::uint8_t> stepsBelowTelltales(const Model& model, const GroupingIndex& traits,
                                              std::span<const NodeId> nodes) {
    using enum Operation;
    std::vector<std::uint8_t> stepsLeft(model.nodeCapacity());
    for (const NodeId node : nodes) {
        int left = 0;
        switch (traits[node].operation) {
        case Root: left = 6; break;
        case Erf:
        case Tanh:
        case Softmax: left = 4; break;
        case Clip: left = 3; break;
        case Sigmoid:
        case HardSigmoid:
        case Quantize: left = 2; break;
        case Add:
        case Subtract:
        case Multiply:
        case Divide:
        case Reciprocal:
        case PassOn:
        case Dequantize:
        case Product:
            for (const GroupingIndex::Source& source : traits.sourcesOf(node))
                if (source.producer)
                    left = std::max(left, stepsLeft[source.producer.index] - 1);
            break;
        default: break;
        }
        stepsLeft[node.index] = static_cast<std::uint8_t>(left);
    }
    return stepsLeft;
}

bool mayEndIdiom(const GroupingIndex& traits, NodeId node) {
    using enum Operation;
    const Operation operation = traits[node].operation;
    if (operation == Product)
        return std::ranges::none_of(traits.sourcesOf(node), &GroupingIndex::Source::isWeight);
    return operation == Add || operation == Multiply || operation == Divide || operation == Dequantize;
}

class FusibleFinder {
public:
    FusibleFinder(const Model& model, const GroupingIndex& traits, GraphId graph)
        : m_model(model), m_traits(traits), m_nodes(model.graph(graph).nodes),
          m_idioms(findIdioms(model, traits, m_nodes)), m_taken(model.nodeCapacity()) {
        for (const Idiom& idiom : m_idioms)
            for (const NodeId node : idiom.match.nodes)
                m_idiomOf.emplace(node, &idiom);
    }

    std::vector<Fusible> find() {
        std::vector<Fusible> found;
        for (const NodeId node : m_nodes)
            if (Fusible layer = layerFrom(node); layer.nodes.size() > 1)
                found.push_back(std::move(layer));
        for (const Idiom& idiom : m_idioms)
            if (!m_taken[idiom.match.nodes.front().index])
                found.push_back({std::string(nameOf(idiom.kind)), operationOf(idiom.kind), idiom.match.nodes});
        return found;
    }

private:
    /// The node or the idiom that is alone in reading a node's result.
    Fusible stepAfter(NodeId id) const {
        const Node& node = m_model.node(id);
        if (node.outputs.empty() || !node.outputs[0])
            return {};
        const Value& result = m_model.value(node.outputs[0]);
        if (result.uses.empty() || !result.outputOf.empty())
            return {};
        const NodeId reader = result.uses.front().node;
        Fusible step{briefNameOf(m_model.node(reader).op), m_traits[reader].operation, {reader}};
        if (const auto idiom = m_idiomOf.find(reader); idiom != m_idiomOf.end())
            step = {std::string(nameOf(idiom->second->kind)), operationOf(idiom->second->kind),
                    idiom->second->match.nodes};
        const auto isInStep = [&](Use use) { return std::ranges::contains(step.nodes, use.node); };
        const bool isFree = !m_taken[reader.index] && m_model.node(reader).graph == node.graph;
        return isFree && std::ranges::all_of(result.uses, isInStep) ? step : Fusible();
    }

    bool readsStored(NodeId node) const {
        return std::ranges::any_of(m_model.node(node).inputs,
                                   [this](ValueId input) { return input && isStored(m_model, input); });
    }

    Fusible layerFrom(NodeId first) {
        using enum Operation;
        Operation operation = m_traits[first].operation;
        if (operation == Product && readsStored(first))
            operation = Linear;
        if ((operation != Convolution && operation != TransposedConvolution && operation != Linear) ||
            m_idiomOf.contains(first))
            return {};
        Fusible layer{briefNameOf(m_model.node(first).op), operation, {first}};
        Fusible step = stepAfter(first);
        const auto take = [&](const std::string& title) {
            layer.title += " + " + title;
            layer.nodes.append_range(step.nodes);
            for (const NodeId node : step.nodes)
                m_taken[node.index] = true;
            step = stepAfter(step.nodes.front());
        };
        if (step.operation == Add && readsStored(step.nodes.front()))
            take("bias");
        if (step.operation == BatchNormalization || step.operation == Normalization)
            take(step.title);
        if (isActivation(step.operation))
            take(step.title);
        return layer;
    }

    const Model& m_model;
    const GroupingIndex& m_traits;
    std::span<const NodeId> m_nodes;
    std::vector<Idiom> m_idioms;
    std::unordered_map<NodeId, const Idiom*> m_idiomOf;
    std::vector<bool> m_taken;
};

} // namespace

std::vector<Idiom> findIdioms(const Model& model, const GroupingIndex& traits, std::span<const NodeId> nodes) {
    std::vector<std::uint8_t> candidates = stepsBelowTelltales(model, traits, nodes);
    std::vector<bool> taken(model.nodeCapacity());
    std::vector<Idiom> idioms;
    // From the end, so that the larger of two nested idioms is met first.
    for (const NodeId node : nodes | std::views::reverse) {
        if (candidates[node.index] == 0 || taken[node.index] || !mayEndIdiom(traits, node))
            continue;
        std::optional<Idiom> idiom = idiomEndingAt(model, node);
        if (!idiom || std::ranges::any_of(idiom->match.nodes,
                                          [&](NodeId member) { return static_cast<bool>(taken[member.index]); }))
            continue;
        for (const NodeId member : idiom->match.nodes)
            taken[member.index] = true;
        idioms.push_back(std::move(*idiom));
    }
    return idioms;
}

std::vector<Fusible> findFusible(const Model& model, const GroupingIndex& traits, GraphId graph) {
    return FusibleFinder(model, traits, graph).find();
}

std::string briefNameOf(const Operator& op) {
    const std::string name = replaced(replaced(op.type, "SimplifiedLayerNorm", "RMSNorm"), "Normalization", "Norm");
    return replaced(name, "NonMaxSuppression", "NMS");
}

} // namespace netwright
