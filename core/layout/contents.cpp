#include "core/layout/contents.h"

#include "core/analysis/groups/group_memory.h"
#include "core/analysis/inference/operators.h"
#include "core/analysis/inference/shape_arithmetic.h"
#include "core/base/text.h"
#include "core/formats/blob_names.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/layout/labels.h"
#include "core/layout/measure.h"
#include "core/layout/metrics.h"
#include "core/layout/tags.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

using metrics::shortened;

constexpr std::size_t fewestNodesToGroup = 300;
/// More ports than this whose names differ only in numbers, such as a cache for each layer, are drawn inside the groups
/// that use them.
constexpr int mostNumberedPortsAtTheTop = 3;

/// For each port, whether it is one of such a family.
std::vector<bool> markNumbered(const Model& model, std::span<const ValueId> ports) {
    std::vector<std::string> stems;
    std::map<std::string, int> counts;
    for (const ValueId port : ports) {
        std::erase_if(stems.emplace_back(model.value(port).name),
                      [](char letter) { return letter >= '0' && letter <= '9'; });
        ++counts[stems.back()];
    }
    return {std::from_range, stems | std::views::transform([&](const std::string& stem) {
                                 return counts[stem] > mostNumberedPortsAtTheTop;
                             })};
}

class DiagramBuilder {
public:
    DiagramBuilder(const Version& version, GraphId graph, const ViewOptions& options)
        : m_version(version), m_model(version.model), m_analysis(version.analysis), m_options(options),
          m_operators(m_model, graph), m_functions(m_model.functionsByOperator()),
          m_wireOfValue(m_model.valueCapacity(), -1),
          m_hiddenSizes(options.hideShapeArithmetic ? markShapeArithmetic(version)
                                                    : std::vector<bool>(m_model.nodeCapacity())),
          m_focus(options.focus.begin(), options.focus.end()) {
        std::erase_if(m_focus, [&](NodeId node) { return !m_model.find(node) || m_model.node(node).graph != graph; });
        m_parts.leftToRight = options.leftToRight;
        m_parts.grouped =
            m_focus.empty() && options.grouped.value_or(m_model.graph(graph).nodes.size() >= fewestNodesToGroup);
        m_parts.boxOfNode.assign(m_model.nodeCapacity(), -1);
        m_folded.resize(m_model.nodeCapacity());
        addGraph(graph, -1);
    }

    Scene::Parts finish() {
        tagDistantReaders(m_model, m_parts, m_positions);
        std::ranges::for_each(m_parts.boxes, measure);
        return std::move(m_parts);
    }

private:
    /// One graph being drawn, in the whole scene or in a frame.
    struct DrawnGraph {
        GraphId graph;
        int frame = -1;
        std::shared_ptr<const Groups> groups;
        /// By group: its box, once it has one.
        std::vector<int> boxes;
    };

    int add(Box box) {
        m_parts.boxes.push_back(std::move(box));
        m_positions.push_back(m_position);
        return static_cast<int>(m_parts.boxes.size()) - 1;
    }

    bool isClosedGroup(int box) const { return box >= 0 && m_parts.boxes[box].kind == Box::Kind::Group; }

    bool isOpen(const std::string& key, bool byDefault) const {
        const auto chosen = m_options.open.find(key);
        return chosen == m_options.open.end() ? byDefault : chosen->second;
    }

    bool isHiddenTraining(NodeId id) const {
        return m_options.hideTraining && id && roleIn(m_model, m_model.node(id)) != Role::Forward;
    }

    bool isDrawn(NodeId id) const {
        return !m_hiddenSizes[id.index] && !m_folded[id.index] && !isHiddenTraining(id) &&
               (m_focus.empty() || m_focus.contains(id) ||
                m_model.node(*m_focus.begin()).graph != m_model.node(id).graph);
    }

    /// The frame that a group's contents go in, or the closed group that hides them.
    int boxOfGroup(DrawnGraph& drawn, int index) {
        if (index == 0)
            return drawn.frame;
        if (drawn.boxes[index] >= 0)
            return drawn.boxes[index];
        const Groups::Group& group = (*drawn.groups)[index];
        const int outer = boxOfGroup(drawn, group.parent);
        if (isClosedGroup(outer))
            return drawn.boxes[index] = outer;
        Box box{.key = text("{}{}", drawn.graph.index, group.path),
                .title = shortened(group.name, longestTitle),
                .frame = outer};
        box.members = drawn.groups->nodesIn(index);
        std::erase_if(box.members, [&](NodeId node) { return static_cast<bool>(m_folded[node.index]); });
        box.kind = isOpen(box.key, drawn.groups->isBulk(index)) ? Box::Kind::Frame : Box::Kind::Group;
        if (box.kind == Box::Kind::Group)
            box.detail = counted(group.size, "node");
        if (box.kind == Box::Kind::Group && group.alike > 1)
            box.rows.push_back({Row::Kind::Note, text("{} of {} alike", group.ordinal, grouped(group.alike))});
        return drawn.boxes[index] = add(std::move(box));
    }

    int addPort(Box::Kind kind, ValueId value, int frame) {
        return add({.kind = kind,
                    .value = value,
                    .title = shortened(m_model.value(value).name, longestTitle),
                    .frame = frame});
    }

    std::string labelOf(ValueId id) {
        const auto [found, isNew] = m_labels.try_emplace(&m_analysis.factOf(id));
        if (isNew)
            found->second = labelFor(withSizes(found->first->type, m_options.sizes));
        // Where a name is overwritten, which write a wire carries says more than its shape.
        const std::string& name = m_model.value(id).name;
        if (!name.contains('~') || blobOf(name) == name)
            return found->second;
        return std::string(trimmed(shortened(name, longestLabel / 2) + " " + found->second));
    }

    /// Made when it is first read, so that a value which stays inside a closed group has none.
    Wire& wireOf(ValueId id, int frame) {
        int& wire = m_wireOfValue[id.index];
        if (wire < 0) {
            const Value& value = m_model.value(id);
            const bool made = value.producer && isDrawn(value.producer) && m_parts.boxOf(value.producer) >= 0;
            const Box::Kind kind = !value.isDefined()                                     ? Box::Kind::Missing
                                   : value.weight                                         ? Box::Kind::Weight
                                   : value.isInput && m_drawnGraphs.contains(value.graph) ? Box::Kind::Input
                                                                                          : Box::Kind::Elsewhere;
            const int source = made ? m_parts.boxOf(value.producer) : addPort(kind, id, frame);
            wire = static_cast<int>(m_parts.wires.size());
            m_parts.wires.push_back({id, source, labelOf(id)});
        }
        return m_parts.wires[wire];
    }

    void connect(const DrawnGraph& drawn, ValueId id, Wire::Reader reader) {
        if (isClosedGroup(reader.box)) {
            if (m_parts.boxOf(m_model.value(id).producer) == reader.box || m_swallowed.contains(id) ||
                !m_linked.emplace(id, reader.box).second)
                return;
            reader.slot = static_cast<int>(m_linked.size());
        }
        wireOf(id, drawn.frame).readers.push_back(reader);
    }

    void addGraph(GraphId id, int frame) {
        const Graph& graph = m_model.graph(id);
        m_drawnGraphs.insert(id);
        DrawnGraph drawn{id, frame};
        if (m_parts.grouped) {
            drawn.groups = groupsOf(m_version, id);
            drawn.boxes.assign(drawn.groups->all().size(), -1);
        }
        for (const NodeId node : graph.nodes)
            m_folded[node.index] = drawn.groups ? drawn.groups->isFolded(node) : isFolded(m_model, m_model.node(node));
        for (const NodeId node : graph.nodes) {
            ++m_position;
            if (isDrawn(node))
                addNode(node, drawn.groups ? boxOfGroup(drawn, drawn.groups->groupOf(node)) : frame);
        }
        addInputs(drawn);
        for (const NodeId node : graph.nodes) {
            // Most nodes of a large model lie deep in a closed group, with all that they read.
            const int hider = drawn.groups ? drawn.boxes[drawn.groups->groupAroundInputsOf(node)] : -1;
            if (isClosedGroup(hider) && m_parts.boxOf(node) < 0)
                m_parts.boxOfNode[node.index] = hider;
            if (isClosedGroup(hider) || !isDrawn(node))
                continue;
            const int box = m_parts.boxOf(node);
            const bool showsBodies = m_parts.boxes[box].kind == Box::Kind::Frame;
            connectInputs(drawn, node, box, showsBodies);
            if (showsBodies)
                for (const GraphId body : bodiesOf(m_model.node(node)))
                    addGraph(body, add({.kind = Box::Kind::Frame,
                                        .title = shortened(titleOf(m_model, body), longestTitle),
                                        .frame = box}));
        }
        addOutputs(drawn);
    }

    /// The group that a port belongs with: the innermost around all the nodes that touch it.
    int boxAround(DrawnGraph& drawn, std::span<const NodeId> nodes, bool numbered) {
        std::optional<int> group;
        if (drawn.groups && numbered)
            for (const NodeId node : nodes)
                if (const NodeId holder = holderIn(m_model, drawn.graph, node); holder && isDrawn(holder))
                    group = drawn.groups->commonGroup(group.value_or(drawn.groups->groupOf(holder)),
                                                      drawn.groups->groupOf(holder));
        return boxOfGroup(drawn, group.value_or(0));
    }

    void addInputs(DrawnGraph& drawn) {
        const std::vector<ValueId> inputs = fedInputs(m_model, drawn.graph);
        for (const auto& [input, numbered] : std::views::zip(inputs, markNumbered(m_model, inputs))) {
            std::vector<NodeId> readers;
            for (const Use use : m_model.value(input).uses)
                readers.push_back(use.node);
            if (const int around = boxAround(drawn, readers, numbered); isClosedGroup(around))
                m_swallowed.insert(input);
            else if (m_focus.empty() || drawn.frame >= 0)
                wireOf(input, around);
        }
    }

    void addOutputs(DrawnGraph& drawn) {
        const bool focused = !m_focus.empty() && drawn.frame < 0;
        const std::vector<ValueId> outputs = valuesOf(m_model.graph(drawn.graph).outputs);
        for (const auto& [port, numbered] : std::views::zip(outputs, markNumbered(m_model, outputs))) {
            const NodeId producer = m_model.value(port).producer;
            const int around = boxAround(drawn, {&producer, 1}, numbered);
            if (!isClosedGroup(around) && !isHiddenTraining(producer) && (!focused || m_focus.contains(producer)))
                connect(drawn, port, {addPort(Box::Kind::Output, port, around)});
        }
        if (!focused)
            return;
        const auto isOutOfFocus = [&](Use use) { return !m_focus.contains(holderIn(m_model, drawn.graph, use.node)); };
        for (const NodeId node : m_focus)
            for (const ValueId output : m_model.node(node).outputs)
                if (output && isDrawn(node) && std::ranges::any_of(m_model.value(output).uses, isOutOfFocus))
                    connect(drawn, output, {addPort(Box::Kind::Elsewhere, output, drawn.frame)});
    }

    void addNode(NodeId id, int around) {
        if (isClosedGroup(around)) {
            m_parts.boxOfNode[id.index] = around;
            return;
        }
        const Node& node = m_model.node(id);
        Box box{.family = m_model.dialect->kindOf(node.op),
                .node = id,
                .title = shortened(node.op.type, longestTitle),
                .frame = around};
        std::vector<GraphId> inner = bodiesOf(node);
        if (!inner.empty())
            box.key = text("node {}", id.index);
        if (!inner.empty() && isOpen(box.key, false)) {
            box.kind = Box::Kind::Frame;
            inner.clear();
        } else if (const auto called = m_functions.find(node.op); called != m_functions.end()) {
            inner.push_back(called->second);
            box.family = OperatorKind::Control;
        } else if (const TensorPtr tensor = m_model.dialect->constantOf(node)) {
            box.rows.push_back({Row::Kind::Note, "value", summarize(*tensor)});
        }
        if (const std::string caption = m_model.dialect->captionOf(node); !caption.empty())
            box.rows.push_back({Row::Kind::Note, shortened(caption, longestTitle)});
        for (const GraphId graph : inner)
            box.rows.push_back(
                {.kind = Row::Kind::Graph,
                 .label = m_model.graph(graph).function ? "function" : shortened(titleOf(m_model, graph), longestLabel),
                 .detail = countOf(m_model.graph(graph).nodes, "node") + " ›",
                 .graph = graph});
        m_parts.boxOfNode[id.index] = add(std::move(box));
    }

    /// Whether a value is shown inside its reader, and not by a wire.
    bool foldInto(int box, ValueId value) {
        const NodeId producer = m_model.value(value).producer;
        if (!isStored(m_model, value) && !(producer && m_hiddenSizes[producer.index]))
            return false;
        if (producer && m_parts.boxOf(producer) < 0)
            m_parts.boxOfNode[producer.index] = box;
        return true;
    }

    void addFoldedRow(int box, const Node& node, int slot) {
        const ValueId input = node.inputs[slot];
        const Schema* schema = m_operators.find(node.op);
        const TensorPtr tensor = constantOf(m_model, input);
        const Node* producer = m_model.find(m_model.value(input).producer);
        const std::string caption = producer && !tensor ? m_model.dialect->captionOf(*producer) : "";
        m_parts.boxes[box].rows.push_back(
            {Row::Kind::Constant, shortened(slotNameIn(*m_model.dialect, node, schema, false, slot), longestLabel),
             tensor                      ? shortened(summarize(*tensor), longestLabel)
             : !isStored(m_model, input) ? "from sizes"
             : caption.empty()           ? "constant"
                                         : shortened(caption, longestLabel),
             input});
    }

    void connectInputs(const DrawnGraph& drawn, NodeId id, int box, bool showsBodies) {
        const Node& node = m_model.node(id);
        int slot = -1;
        for (const ValueId input : node.inputs) {
            ++slot;

            if (input && !foldInto(box, input))
                connect(drawn, input, {box, slot});
            else if (input && m_parts.boxes[box].kind == Box::Kind::Operator)
                addFoldedRow(box, node, slot);
        }
        if (showsBodies || bodiesOf(node).empty())
            return;
        for (const ValueId read : readsOf(m_model, id))
            if (!foldInto(box, read) && !std::ranges::contains(node.inputs, read))
                connect(drawn, read, {.box = box, .slot = ++slot, .captured = true});
    }

    const Version& m_version;
    const Model& m_model;
    const Analysis& m_analysis;
    const ViewOptions& m_options;
    Operators m_operators;
    std::map<Operator, GraphId> m_functions;
    std::vector<int> m_wireOfValue;
    std::unordered_map<const Fact*, std::string> m_labels;
    std::vector<bool> m_hiddenSizes;
    std::vector<bool> m_folded;
    std::set<NodeId> m_focus;
    std::set<GraphId> m_drawnGraphs;
    /// Inputs inside closed groups, and the values that each closed group has a wire from.
    std::set<ValueId> m_swallowed;
    std::set<std::pair<ValueId, int>> m_linked;

    Scene::Parts m_parts;
    std::vector<int> m_positions;
    int m_position = 0;
};

} // namespace

Scene::Parts contentsOf(const Version& version, GraphId graph, const ViewOptions& options) {
    return DiagramBuilder(version, graph, options).finish();
}

} // namespace netwright
