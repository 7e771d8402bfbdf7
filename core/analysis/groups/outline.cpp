#include "core/analysis/groups/outline.h"

#include "core/analysis/groups/named_tree.h"
#include "core/base/text.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"

#include <algorithm>

namespace netwright {
namespace {

using Kind = Outline::Entry::Kind;

class OutlineBuilder {
public:
    OutlineBuilder(const Version& version, Outline& outline)
        : m_version(version), m_model(version.model), m_analysis(version.analysis), m_addresses(m_model),
          m_outline(outline) {}

    void build() {
        addGraph(0, m_model.root);
        if (m_model.functions.empty())
            return;
        const int functions = add(0, {Kind::Heading, "Functions", grouped(std::ssize(m_model.functions))});
        for (const GraphId function : m_model.functions)
            addInner(functions, function);
    }

private:
    int add(int parent, Outline::Entry entry) {
        const int index = static_cast<int>(m_outline.entries.size());
        entry.parent = parent;
        entry.row = static_cast<int>(m_outline.entries[parent].children.size());
        m_outline.entries[parent].children.push_back(index);
        m_outline.entries.push_back(std::move(entry));
        return index;
    }

    void addValues(int parent, const std::string& heading, GraphId graph, std::span<const ValueId> values) {
        if (values.empty())
            return;
        const int list = add(parent, {Kind::Heading, heading, grouped(std::ssize(values))});
        for (const ValueId value : values) {
            const Type& type = m_analysis.typeOf(value);
            add(list,
                {Kind::Value, m_model.value(value).name, type.shape ? describe(*type.shape) : "", graph, {}, value});
        }
    }

    void addInner(int parent, GraphId graph) {
        addGraph(
            add(parent, {Kind::Graph, titleOf(m_model, graph), grouped(std::ssize(m_model.graph(graph).nodes)), graph}),
            graph);
    }

    void addGraph(int parent, GraphId graph) {
        addValues(parent, "Inputs", graph, fedInputs(m_model, graph));
        addGroup(parent, graph, NamedTree(m_version, graph), 0);
        addValues(parent, "Outputs", graph, valuesOf(m_model.graph(graph).outputs));
        addValues(parent, "Weights", graph, m_model.graph(graph).weights);
    }

    /// A group stands where its first node does. Constants are many and dull, so they come last, under a heading.
    void addGroup(int parent, GraphId graph, const NamedTree& groups, int index) {
        std::vector<std::tuple<std::size_t, NodeId, int, std::int64_t>> items;
        std::vector<NodeId> constants;
        for (const NodeId node : groups[index].nodes) {
            if (m_model.dialect->isConstant(m_model.node(node)))
                constants.push_back(node);
            else
                items.emplace_back(m_addresses.positionOf(node), node, -1, 1);
        }
        for (const int inner : groups[index].branches) {
            const std::vector<NodeId> operators = groups.operatorsIn(m_model, inner);
            std::size_t first = SIZE_MAX;
            for (const NodeId node : operators)
                first = std::min(first, m_addresses.positionOf(node));
            items.emplace_back(first, NodeId{}, inner, std::ssize(operators));
        }
        std::ranges::sort(items);
        for (const auto& [position, node, inner, size] : items) {
            if (node)
                addNode(parent, node);
            else
                addGroup(add(parent, {Kind::Group, groups[inner].name, grouped(size), graph}), graph, groups, inner);
        }
        if (constants.empty())
            return;
        const int list = add(parent, {Kind::Heading, "Constants", grouped(std::ssize(constants))});
        for (const NodeId node : constants)
            addNode(list, node);
    }

    /// The groups around it already say the start of its name. "/layer1/conv1/Conv" is best known as "conv1".
    std::string labelOf(NodeId id, const std::string& groupName) {
        const Node& node = m_model.node(id);
        std::vector<std::string> parts = split(node.name, '/');
        if (parts.size() > 1 && parts.back() == node.op.type && parts[parts.size() - 2] != groupName)
            parts.pop_back();
        return parts.empty() ? text("#{}", m_addresses.positionOf(id)) : parts.back();
    }

    void addNode(int parent, NodeId id) {
        const Node& node = m_model.node(id);
        const int entry =
            add(parent, {Kind::Node, labelOf(id, m_outline.entries[parent].label), node.op.type, node.graph, id});
        m_outline.entryOfNode.emplace(id, entry);
        for (const GraphId body : bodiesOf(node))
            addInner(entry, body);
    }

    const Version& m_version;
    const Model& m_model;
    const Analysis& m_analysis;
    Addresses m_addresses;
    Outline& m_outline;
};

} // namespace

Outline::Outline(const Version& version) : Outline() {
    OutlineBuilder(version, *this).build();
}

Selection Outline::selectionOf(int entry) const {
    const Entry& found = entries[entry];
    if (found.kind != Kind::Group)
        return {found.node ? std::vector{found.node} : std::vector<NodeId>(), found.value};
    Selection selection;
    for (const int child : found.children)
        selection.nodes.append_range(selectionOf(child).nodes);
    return selection;
}

std::string Outline::pathOf(int entry) const {
    return entry <= 0 ? "" : pathOf(entries[entry].parent) + "\n" + entries[entry].label;
}

} // namespace netwright
