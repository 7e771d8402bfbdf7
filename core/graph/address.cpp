#include "core/graph/address.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/dialect.h"

#include <algorithm>

namespace netwright {
namespace {

constexpr char separator = '>';

/// Each body of a node, under the name of its attribute.
std::vector<std::pair<std::string, GraphId>> namedBodies(const Node& node) {
    std::vector<std::pair<std::string, GraphId>> bodies;
    for (const Attribute& attribute : node.attributes) {
        const bool list = kindOf(attribute.value) == AttributeKind::Graphs;
        int position = 0;
        for (const GraphId body : itemsOf<GraphId>(attribute.value))
            bodies.emplace_back(list ? text("{}[{}]", attribute.name, position++) : attribute.name, body);
    }
    return bodies;
}

/// As the file lists them. An entry that stands for a port or a weight is empty.
std::vector<NodeId> listedNodesOf(const Model& model, GraphId graph) {
    std::vector<NodeId> nodes;
    for (const Listed& entry :
         graph == model.root && model.dialect ? model.dialect->listingOf(model) : std::vector<Listed>())
        nodes.push_back(entry.node);
    return nodes;
}

std::optional<std::int64_t> positionIn(std::string_view address) {
    return address.starts_with('#') ? parseInteger(address.substr(1)) : std::nullopt;
}

/// The elements of one name, within `scope` if one is given.
template <class Element>
auto named(const Model& model, NameIndex<Element>& index, std::string_view name, GraphId scope = {}) {
    std::vector<Id<Element>> matches;
    for (const auto id : index.find(name))
        if (!scope || model.find(id)->graph == scope)
            matches.push_back(id);
    return matches;
}

/// The main graph's elements of one name or, if it has none, the model's.
template <class Element>
auto namedAnywhere(const Model& model, NameIndex<Element>& index, std::string_view name) {
    const auto inRoot = named(model, index, name, model.root);
    return inRoot.empty() ? named(model, index, name) : inRoot;
}

template <class Element>
[[noreturn]] void refuseUnknown(std::string_view noun, std::string_view name, NameIndex<Element>& index) {
    std::vector<std::string> names = index.names();
    std::erase(names, name);
    std::ranges::sort(names);
    refuse("There is no {} '{}'.{}", noun, name, suggestion(name, names));
}

std::string_view takeSegment(std::string_view& address) {
    const std::size_t end = address.find(separator);
    const std::string_view segment = address.substr(0, end);
    address.remove_prefix(end == std::string_view::npos ? address.size() : end + 1);
    return segment;
}

} // namespace

NodeId Addresses::nodeIn(GraphId scope, std::string_view name) {
    if (const auto position = positionIn(name)) {
        const GraphId graph = scope ? scope : m_model.root;
        const std::vector<NodeId> inFile = listedNodesOf(m_model, graph);
        const std::vector<NodeId>& nodes = inFile.empty() ? m_model.graph(graph).nodes : inFile;
        if (*position < 0 || *position >= std::ssize(nodes))
            refuse("There is no node {}: the graph has {}, counted from #0.", name, countOf(nodes, "node"));
        if (!nodes[*position])
            refuse("The file's operator {} only stands for an input, an output or a weight. Address that by its name.",
                   name);
        return nodes[*position];
    }
    const auto matches = scope ? named(m_model, m_nodes, name, scope) : namedAnywhere(m_model, m_nodes, name);
    if (matches.empty())
        refuseUnknown("node", name, m_nodes);
    if (matches.size() > 1) {
        std::vector<std::string> choices;
        for (const NodeId id : std::span(matches).first(std::min<std::size_t>(matches.size(), 100)))
            choices.push_back(of(id));
        refuse("{} are called '{}'. Address one of {}.", countOf(matches, "node"), name, listed(choices));
    }
    return matches.front();
}

GraphId Addresses::descend(std::string_view& address) {
    GraphId scope;
    if (address.starts_with('@')) {
        const std::string_view name = takeSegment(address).substr(1);
        for (const GraphId function : m_model.functions)
            if (m_model.graph(function).function->op.qualified() == name)
                scope = function;
        if (!scope)
            refuse("There is no function '{}'.", name);
    }
    while (std::ranges::count(address, separator) >= 2) {
        std::string_view rest = address;
        const std::string_view ownerName = takeSegment(rest);
        if (scope && !positionIn(ownerName) && named(m_model, m_nodes, ownerName, scope).empty())
            break;
        const NodeId owner = nodeIn(scope, ownerName);
        const std::string_view attribute = takeSegment(rest);
        const auto bodies = namedBodies(m_model.node(owner));
        const auto body = std::ranges::find_if(bodies, [&](const auto& entry) { return entry.first == attribute; });
        if (body == bodies.end())
            refuse("Node {} has no subgraph '{}'.", mention(owner), attribute);
        scope = body->second;
        address = rest;
    }
    return scope;
}

GraphId Addresses::graph(std::string_view address) {
    const std::string closed = std::string(address) + separator;
    std::string_view rest = closed;
    const GraphId found = descend(rest);
    if (!address.empty() && (!found || !rest.empty()))
        refuse("There is no graph '{}'. Write NODE>ATTRIBUTE for a subgraph, or @NAME for a function.", address);
    return found ? found : m_model.root;
}

NodeId Addresses::node(std::string_view address) {
    const GraphId scope = !positionIn(address) && !m_nodes.find(address).empty() ? GraphId{} : descend(address);
    return nodeIn(scope, address);
}

ValueId Addresses::value(std::string_view address) {
    const GraphId scope = !m_values.find(address).empty() ? GraphId{} : descend(address);
    const auto matches = scope ? named(m_model, m_values, address, scope) : namedAnywhere(m_model, m_values, address);
    if (matches.empty())
        refuseUnknown("value", address, m_values);
    // Of several writes to one name in one graph, the last is the one that the name stands for afterwards.
    if (m_model.value(matches.front()).graph != m_model.value(matches.back()).graph)
        refuse("{} are called '{}'. Address one by its graph, as in '{}'.", countOf(matches, "value"), address,
               of(matches.front()));
    return matches.back();
}

ValueId Addresses::visibleValue(GraphId scope, const std::string& name) {
    for (; scope; scope = m_model.graph(scope).parent)
        if (const auto matches = named(m_model, m_values, name, scope); !matches.empty())
            return matches.back();
    return {};
}

std::size_t Addresses::positionOf(NodeId id) {
    m_positions.resize(m_model.nodeCapacity());
    if (m_positions.at(id.index) == 0) {
        const GraphId graph = m_model.node(id).graph;
        const std::vector<NodeId> inFile = listedNodesOf(m_model, graph);
        std::uint32_t count = 0;
        for (const NodeId sibling : inFile.empty() ? m_model.graph(graph).nodes : inFile) {
            ++count;
            if (sibling)
                m_positions[sibling.index] = count;
        }
    }
    return m_positions[id.index] - 1;
}

std::string Addresses::of(GraphId id) {
    const Graph& found = m_model.graph(id);
    if (found.function)
        return "@" + found.function->op.qualified();
    return found.owner ? of(found.owner) + separator + titleOf(m_model, id) : "";
}

std::string Addresses::of(NodeId id) {
    const Node& found = m_model.node(id);
    const bool plain = !found.name.empty() && found.name.find_first_of(">,#@") == std::string::npos &&
                       trimmed(found.name) == found.name;
    // Stops at the second node of that name, since a file may give all of its nodes the same one.
    const auto isTwin = [&](NodeId other) { return other != id && m_model.node(other).graph == found.graph; };
    const bool unique = plain && std::ranges::none_of(m_nodes.find(found.name), isTwin);
    const std::string local = unique ? found.name : text("#{}", positionOf(id));
    return found.graph == m_model.root ? local : of(found.graph) + separator + local;
}

std::string Addresses::of(ValueId id) {
    const Value& found = m_model.value(id);
    return found.graph == m_model.root ? found.name : of(found.graph) + separator + found.name;
}

std::string Addresses::mention(NodeId id) {
    const Node& found = m_model.node(id);
    return found.name.empty() ? text("{} ({})", of(id), found.op.type) : text("'{}' ({})", found.name, found.op.type);
}

std::string titleOf(const Model& model, GraphId graph) {
    const Graph& found = model.graph(graph);
    if (found.function)
        return found.function->op.type;
    if (found.owner)
        for (const auto& [name, body] : namedBodies(model.node(found.owner)))
            if (body == graph)
                return name;
    return "main";
}

} // namespace netwright
