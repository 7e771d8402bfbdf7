#include "core/formats/blob_names.h"

#include "core/base/error.h"
#include "core/graph/names.h"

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

bool overwrites(const BlobRules& rules, const Node& node, ValueId input, std::size_t output) {
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] == input && rules.mayOverwrite(node, slot, output))
            return true;
    return false;
}

std::unordered_map<ValueId, Claim> claimsIn(const Model& model, std::span<const ValueId> given,
                                            const BlobRules& rules) {
    const Graph& graph = model.graph(model.root);
    std::unordered_map<ValueId, Claim> claims;
    std::set<ValueId> state(given.begin(), given.end());
    for (const auto& [position, id] : std::views::enumerate(graph.nodes)) {
        const Node& node = model.node(id);
        const Hold hold = rules.needsItsNames(node) ? Hold::Fast : Hold::Loose;
        for (const ValueId input : node.inputs)
            claims[input] = {std::max(claims[input].hold, hold), position};
        for (const auto& [slot, output] : std::views::enumerate(node.outputs)) {
            claims[output].hold = hold;
            if (output && std::ranges::any_of(node.inputs, [&](ValueId input) {
                    return state.contains(input) && overwrites(rules, node, input, slot);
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

BlobPlan::BlobPlan(const Model& model, const BlobRules& rules) {
    const Graph& graph = model.graph(model.root);
    std::vector<ValueId> given = fedInputs(model, model.root);
    given.append_range(graph.weights);
    std::unordered_map<ValueId, Claim> claims = claimsIn(model, given, rules);
    Names names;
    for (const ValueId value : model.allValues())
        names.reserve(m_blobs[value] = blobOf(model.value(value).name));
    const auto rename = [&](ValueId value) { return m_blobs[value] = names.fresh(m_blobs[value]); };
    // Two versions of one blob that have both become inputs, or both outputs, need a name each.
    for (const std::vector<ValueId>& side : {given, valuesOf(graph.outputs)}) {
        std::unordered_map<std::string, ValueId> taken;
        for (const bool isPlain : {true, false})
            for (const ValueId port : side)
                if ((m_blobs[port] == model.value(port).name) == isPlain &&
                    taken.emplace(m_blobs[port], port).first->second != port)
                    taken.emplace(rename(port), port);
    }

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
                                           (claim.lastRead == position && !overwrites(rules, node, held, slot)));
            if (inTheWay && claims[output].hold == Hold::Loose)
                rename(output);
            else if (inTheWay && claim.hold == Hold::Loose)
                rename(held);
            else if (inTheWay && claim.hold == Hold::Outside) {
                m_copyOf[held] = m_copies.size();
                m_copies.push_back({held, position, overwrites(rules, node, held, slot) ? position + 1 : position,
                                    names.fresh(m_blobs[held])});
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
