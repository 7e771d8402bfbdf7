#include "core/formats/blob_names.h"

#include "core/base/error.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright {
namespace {

/// How firmly a value holds on to its blob.
enum class Hold {
    Loose,
    /// A port, a weight or an update of one: the world outside knows it by name. Later readers can do with a copy.
    Outside,
    /// Its readers know it by name too.
    Fast,
};

struct Claim {
    Hold hold = Hold::Loose;
    std::optional<std::size_t> lastRead;
};

bool overwrites(const Model& model, const BlobRules& rules, const Node& node, ValueId input, std::size_t output) {
    for (const GraphId body : bodiesOf(node))
        if (std::ranges::contains(capturesOf(model, body), input))
            return false;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] == input && rules.mayOverwrite(node, slot, output))
            return true;
    return false;
}

std::unordered_map<ValueId, Claim> claimsIn(const Model& model, const Graph& graph, std::span<const ValueId> given,
                                            const BlobRules& rules) {
    std::unordered_map<ValueId, Claim> claims;
    std::set<ValueId> state(given.begin(), given.end());
    for (const auto& [position, id] : std::views::enumerate(graph.nodes)) {
        const Node& node = model.node(id);
        const Hold hold = rules.needsItsNames(node) ? Hold::Fast : Hold::Loose;
        forEachRead(model, node, [&](ValueId read) { claims[read] = {std::max(claims[read].hold, hold), position}; });
        for (const auto& [slot, output] : std::views::enumerate(node.outputs)) {
            claims[output].hold = hold;
            if (output && std::ranges::any_of(node.inputs, [&](ValueId input) {
                    return state.contains(input) && overwrites(model, rules, node, input, slot);
                }))
                state.insert(output);
        }
    }
    for (const ValueId value : state)
        claims[value].hold = std::max(claims[value].hold, Hold::Outside);
    for (const Port& port : graph.outputs)
        claims[port.value] = {Hold::Fast, graph.nodes.size()};
    return claims;
}

} // namespace

std::string blobOf(const std::string& name) {
    const std::size_t mark = name.find_last_not_of("0123456789");
    return mark != std::string::npos && mark > 0 && mark + 1 < name.size() && name[mark] == '~' ? name.substr(0, mark)
                                                                                                : name;
}

std::string versionedName(const std::string& blob, std::optional<int> version) {
    return version || blobOf(blob) != blob ? text("{}~{}", blob, version.value_or(0)) : blob;
}

ValueId BlobVersions::add(GraphId graph, const std::string& blob) {
    std::vector<ValueId>& versions = m_versions[blob];
    return versions.emplace_back(m_model.addValue(graph, versionedName(blob, static_cast<int>(versions.size()) + 1)));
}

void BlobVersions::dropNeedless() {
    for (const auto& [blob, versions] : m_versions) {
        const auto port = std::ranges::find_if(versions, [this](ValueId id) {
            const Value& value = m_model.value(id);
            return value.graph == m_model.root && (value.isInput || value.weight || !value.outputOf.empty());
        });
        if (port != versions.end() || versions.size() == 1)
            m_model.rename(port != versions.end() ? *port : versions.front(), versionedName(blob, std::nullopt));
    }
}

BlobPlan::BlobPlan(const Model& model, const BlobRules& rules) : m_names(std::make_shared<Names>()) {
    const Graph& graph = model.graph(model.root);
    for (const ValueId value : model.allValues())
        m_names->reserve(blobOf(model.value(value).name));
    nameValues(model, graph);
    std::vector<ValueId> given = fedInputs(model, model.root);
    given.append_range(graph.weights);
    separatePorts(model, given);
    separatePorts(model, valuesOf(graph.outputs));
    avoidClashes(model, model.root, given, rules);
}

BlobPlan::BlobPlan(const Model& model, GraphId body, std::unordered_map<ValueId, std::string> bound,
                   const BlobRules& rules, const BlobPlan& outer)
    : m_names(outer.m_names), m_blobs(std::move(bound)) {
    nameValues(model, model.graph(body));
    std::vector<ValueId> given = fedInputs(model, body);
    given.append_range(model.graph(body).weights);
    given.append_range(capturesOf(model, body));
    avoidClashes(model, body, given, rules);
}

const std::string& BlobPlan::rename(ValueId value) {
    return m_blobs[value] = m_names->fresh(m_blobs[value]);
}

void BlobPlan::nameValues(const Model& model, const Graph& graph) {
    std::vector<ValueId> values = graph.weights;
    values.append_range(valuesOf(graph.inputs));
    values.append_range(valuesOf(graph.outputs));
    for (const NodeId node : graph.nodes) {
        values.append_range(readsOf(model, node));
        values.append_range(model.node(node).outputs);
    }
    for (const ValueId value : values)
        if (value)
            m_blobs.try_emplace(value, blobOf(model.value(value).name));
}

/// Two versions of one blob that have both become inputs, or both outputs, need a name each.
void BlobPlan::separatePorts(const Model& model, std::span<const ValueId> side) {
    std::unordered_map<std::string, ValueId> taken;
    for (const bool isPlain : {true, false})
        for (const ValueId port : side)
            if ((m_blobs[port] == model.value(port).name) == isPlain &&
                taken.emplace(m_blobs[port], port).first->second != port)
                taken.emplace(rename(port), port);
}

void BlobPlan::avoidClashes(const Model& model, GraphId id, std::span<const ValueId> given, const BlobRules& rules) {
    const Graph& graph = model.graph(id);
    std::unordered_map<ValueId, Claim> claims = claimsIn(model, graph, given, rules);
    // The next round of a loop reads them again.
    for (const ValueId value : given)
        if (model.value(value).graph != id)
            claims[value] = {Hold::Fast, graph.nodes.size()};
    std::unordered_map<std::string, ValueId> holders;
    for (const ValueId value : given)
        holders[m_blobs[value]] = value;
    for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
        const Node& node = model.node(graph.nodes[position]);
        for (const auto& [slot, output] : std::views::enumerate(node.outputs)) {
            if (!output)
                continue;
            const ValueId held = holders[m_blobs[output]];
            const Claim& claim = claims[held];
            const bool inTheWay = held && (claim.lastRead > position ||
                                           (claim.lastRead == position && !overwrites(model, rules, node, held, slot)));
            if (inTheWay && claims[output].hold == Hold::Loose)
                rename(output);
            else if (inTheWay && claim.hold == Hold::Loose)
                rename(held);
            else if (inTheWay && claim.hold == Hold::Outside) {
                m_copyOf[held] = m_copies.size();
                m_copies.push_back({held, position,
                                    overwrites(model, rules, node, held, slot) ? position + 1 : position,
                                    m_names->fresh(m_blobs[held])});
            } else if (inTheWay)
                refuse("'{}' would overwrite '{}' while that is still needed, and neither can take another name.",
                       model.value(output).name, model.value(held).name);
            holders[m_blobs[output]] = output;
        }
    }
}

const std::string& BlobPlan::blobRead(ValueId value, std::size_t position) const {
    const auto copy = m_copyOf.find(value);
    return copy != m_copyOf.end() && position >= m_copies[copy->second].firstReader ? m_copies[copy->second].to
                                                                                    : m_blobs.at(value);
}

} // namespace netwright
