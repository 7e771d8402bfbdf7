#include "core/layout/contents.h"

#include "core/analysis/inference/shape_arithmetic.h"
#include "core/base/text.h"
#include "core/formats/blob_names.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/layout/bundles.h"
#include "core/layout/constant_rows.h"
#include "core/layout/folding.h"
#include "core/layout/labels.h"
#include "core/layout/measure.h"
#include "core/layout/metrics.h"
#include "core/layout/tags.h"

#include <algorithm>
#include <future>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

using metrics::shortened;

constexpr std::size_t mostPinnedNotes = 2;
constexpr std::size_t fewestNodesToShareWork = 2000;

class DiagramBuilder {
public:
    DiagramBuilder(const Version& version, GraphId graph, const ViewOptions& options)
        : m_version(version), m_model(version.model), m_analysis(version.analysis), m_options(options),
          m_functions(m_model.functionsByOperator()), m_wireOfValue(m_model.valueCapacity(), -1),
          m_hiddenSizes(options.hideShapeArithmetic ? markShapeArithmetic(version)
                                                    : std::vector<bool>(m_model.nodeCapacity())),
          m_constantRows(m_model, graph, options, m_hiddenSizes), m_focus(options.focus.begin(), options.focus.end()) {
        std::erase_if(m_focus, [&](NodeId node) { return !m_model.find(node) || m_model.node(node).graph != graph; });
        m_parts.leftToRight = options.leftToRight;
        m_parts.grouped = (m_focus.empty() || options.focusedBlock) && options.grouped;
        m_parts.boxOfNode.assign(m_model.nodeCapacity(), -1);
        m_folded.resize(m_model.nodeCapacity());
        const std::size_t drawn = m_parts.grouped || !m_focus.empty() ? 0 : m_model.graph(graph).nodes.size();
        m_parts.boxes.reserve(drawn);
        m_parts.wires.reserve(drawn);
        std::future<std::vector<std::vector<Row>>> rows;
        if (drawn >= fewestNodesToShareWork)
            rows = std::async(std::launch::async, &ConstantRows::ofAll, m_constantRows, graph);
        addGraph(graph, -1);
        addConstantRows(graph, rows.valid() ? rows.get() : std::vector<std::vector<Row>>());
    }

    Scene::Parts finish() {
        linkStrandedBoxes();
        if (m_parts.grouped) {
            omitRepeatedWires(m_parts);
            bundleParallelWires(m_parts);
        }
        tagDistantReaders(m_version, m_parts, m_positions);
        pinNotes();
        measure(m_parts.boxes);
        return std::move(m_parts);
    }

private:
    /// One graph being drawn, in the whole scene or in a frame.
    struct DrawnGraph {
        GraphId graph;
        int frame = -1;
        Folding folding;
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

    /// Made when the first of its nodes is drawn.
    int boxOfGroup(DrawnGraph& drawn, int index) {
        if (index < 0)
            return drawn.frame;
        if (drawn.boxes[index] < 0) {
            Box box = drawn.folding.groups[index];
            box.frame = boxOfGroup(drawn, box.frame);
            drawn.boxes[index] = add(std::move(box));
        }
        return drawn.boxes[index];
    }

    int addPort(Box::Kind kind, ValueId value, int frame) {
        // One block by itself may have many, which would else be far wider than it is.
        const std::size_t longest =
            m_options.focusedBlock && kind == Box::Kind::Elsewhere ? longestTitle / 2 : longestTitle;
        return add(
            {.kind = kind, .value = value, .title = shortened(m_model.value(value).name, longest), .frame = frame});
    }

    std::string labelOf(ValueId id) {
        if (m_options.namesValues)
            return m_model.value(id).producer ? shortened(m_model.value(id).name, longestLabel) : "";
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
        if (m_wireOfValue[id.index] < 0) {
            const Value& value = m_model.value(id);
            const bool made = value.producer && isDrawn(value.producer) && m_parts.boxOf(value.producer) >= 0;
            const Box::Kind kind = !value.isDefined()                                     ? Box::Kind::Missing
                                   : value.weight                                         ? Box::Kind::Weight
                                   : value.isInput && m_drawnGraphs.contains(value.graph) ? Box::Kind::Input
                                                                                          : Box::Kind::Elsewhere;
            addWire(id, made ? m_parts.boxOf(value.producer) : addPort(kind, id, frame));
        }
        return m_parts.wires[m_wireOfValue[id.index]];
    }

    void addWire(ValueId id, int source) {
        m_wireOfValue[id.index] = static_cast<int>(m_parts.wires.size());
        m_parts.wires.push_back({id, source, labelOf(id)});
    }

    void connect(int frame, ValueId id, Wire::Reader reader) {
        if (isClosedGroup(reader.box)) {
            if (m_parts.boxOf(m_model.value(id).producer) == reader.box || !m_linked.emplace(id, reader.box).second)
                return;
            reader.slot = static_cast<int>(m_linked.size());
        }
        wireOf(id, frame).readers.push_back(reader);
    }

    /// Between closed blocks, a wire that carries only a shape or a weight would hide the ones that matter.
    bool isMinor(const DrawnGraph& drawn, ValueId id, NodeId reader) const {
        const Overview* overview = drawn.folding.overview.get();
        const Value& value = m_model.value(id);
        if (!overview || value.graph != drawn.graph || !isClosedGroup(m_parts.boxOf(reader)))
            return false;
        if (!value.producer)
            return value.isInput && overview->flow().isHelper(reader);
        return isClosedGroup(m_parts.boxOf(value.producer)) &&
               (overview->flow().isHelper(reader) || overview->flow().isHelper(value.producer));
    }

    /// A box that has no other wires in, or none out, gets a minor one.
    void linkStrandedBoxes() {
        if (m_minorLinks.empty())
            return;
        std::set<int> reading;
        std::set<int> read;
        for (const Wire& wire : m_parts.wires)
            for (const Wire::Reader& reader : wire.readers) {
                reading.insert(reader.box);
                read.insert(wire.source);
            }
        for (const auto& [value, box] : m_minorLinks) {
            const NodeId producer = m_model.value(value).producer;
            const int source = producer ? m_parts.boxOf(producer) : wireOf(value, -1).source;
            if (source == box || (reading.contains(box) && read.contains(source)))
                continue;
            reading.insert(box);
            read.insert(source);
            connect(-1, value, {box});
        }
    }

    void pinNotes() {
        if (!m_options.marks)
            return;
        for (const auto& [node, mark] : *m_options.marks) {
            const int index = m_model.find(node) ? m_parts.boxOf(node) : -1;
            if (index < 0 || m_parts.boxes[index].kind == Box::Kind::Frame)
                continue;
            pin(index, mark.note);
            // A group of the user's would else be lost inside a closed block.
            if (isClosedGroup(index) && m_parts.boxes[index].title != shortened(mark.group, longestTitle))
                pin(index, mark.group);
        }
    }

    void pin(int box, const std::string& note) {
        std::vector<Row>& rows = m_parts.boxes[box].rows;
        const Row row{Row::Kind::Pinned, metrics::clipped(note, longestTitle)};
        const auto pinned = static_cast<std::size_t>(std::ranges::count(rows, Row::Kind::Pinned, &Row::kind));
        // A node's rows are cut short from the end, and a note is not to be among those.
        if (!note.empty() && pinned < mostPinnedNotes && !std::ranges::contains(rows, row.label, &Row::label))
            rows.insert(isClosedGroup(box) ? rows.end() : rows.begin(), row);
    }

    void addGraph(GraphId id, int frame) {
        m_drawnGraphs.insert(id);
        DrawnGraph drawn{id, frame, Folding(m_version, id, m_options, frame < 0 ? Room::Screen : Room::Inset)};
        drawn.boxes.assign(drawn.folding.groups.size(), -1);
        const Overview* overview = drawn.folding.overview.get();
        std::vector<NodeId> nodes(std::from_range, drawn.folding.nodes());
        if (!m_focus.empty() && frame < 0 && drawn.folding.groups.empty())
            std::erase_if(nodes, [this](NodeId node) { return !m_focus.contains(node); });
        for (const NodeId node : nodes)
            m_folded[node.index] = overview ? overview->flow().isFolded(node) : isFolded(m_model, m_model.node(node));
        for (const NodeId node : nodes) {
            ++m_position;
            if (isDrawn(node))
                addNode(node, boxOfGroup(drawn, drawn.folding.groupOf(node)),
                        overview && overview->mainHolder() == node);
        }
        addInputs(drawn);
        for (const NodeId node : nodes) {
            const int group = drawn.folding.groupOf(node);
            if (group >= 0 && m_parts.boxOf(node) < 0 && isClosedGroup(drawn.boxes[group]))
                m_parts.boxOfNode[node.index] = drawn.boxes[group];
            if (!isDrawn(node) || drawn.folding.isBuried(node))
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

    std::vector<PortFamily> portsOf(const DrawnGraph& drawn, std::span<const ValueId> ports) const {
        // The inputs of a node whose subgraphs are open stand beside those, where little room is left.
        if (const auto& overview = drawn.folding.overview)
            return familiesOf(m_model, ports, overview->mainHolder() ? 3 : 7);
        return {std::from_range, ports | std::views::transform([](ValueId port) { return PortFamily{"", {port}}; })};
    }

    /// The box of each port of a family: one for all while it is closed.
    std::vector<int> addFamily(const DrawnGraph& drawn, Box::Kind kind, const PortFamily& family) {
        int frame = drawn.frame;
        if (family.ports.size() > 1) {
            Box box{.key = text("{} {} {}", drawn.graph.index, kind == Box::Kind::Input ? "in" : "out", family.name),
                    .title = text("{} × {}", shortened(family.name, longestTitle), grouped(std::ssize(family.ports))),
                    .frame = frame};
            if (!isOpen(box.key, false)) {
                box.kind = kind;
                box.value = family.ports.front();
                box.ports = family.ports;
                std::vector<int> same(family.ports.size(), add(std::move(box)));
                return same;
            }
            box.kind = Box::Kind::Frame;
            frame = add(std::move(box));
        }
        return {std::from_range,
                family.ports | std::views::transform([&](ValueId port) { return addPort(kind, port, frame); })};
    }

    void addInputs(const DrawnGraph& drawn) {
        if (!m_focus.empty() && drawn.frame < 0)
            return;
        for (const PortFamily& family : portsOf(drawn, fedInputs(m_model, drawn.graph)))
            for (const auto [input, box] : std::views::zip(family.ports, addFamily(drawn, Box::Kind::Input, family)))
                if (m_wireOfValue[input.index] < 0)
                    addWire(input, box);
    }

    void addOutputs(const DrawnGraph& drawn) {
        const bool focused = !m_focus.empty() && drawn.frame < 0;
        std::vector<ValueId> outputs = valuesOf(m_model.graph(drawn.graph).outputs);
        std::erase_if(outputs, [&](ValueId port) {
            const NodeId producer = m_model.value(port).producer;
            return isHiddenTraining(producer) || (focused && !m_focus.contains(producer));
        });
        for (const PortFamily& family : portsOf(drawn, outputs))
            for (const auto [output, box] : std::views::zip(family.ports, addFamily(drawn, Box::Kind::Output, family)))
                connect(drawn.frame, output, {box});
        if (!focused)
            return;
        const auto isOutOfFocus = [&](Use use) { return !m_focus.contains(holderIn(m_model, drawn.graph, use.node)); };
        for (const NodeId node : m_focus)
            for (const ValueId output : m_model.node(node).outputs)
                if (output && isDrawn(node) && std::ranges::any_of(m_model.value(output).uses, isOutOfFocus))
                    connect(drawn.frame, output, {addPort(Box::Kind::Elsewhere, output, drawn.frame)});
    }

    void addNode(NodeId id, int around, bool opensAtFirst) {
        if (isClosedGroup(around)) {
            m_parts.boxOfNode[id.index] = around;
            return;
        }
        const Node& node = m_model.node(id);
        Box box{.family = m_model.dialect->kindOf(node.op),
                .node = id,
                .title = shortened(node.op.type, longestTitle),
                .frame = around};
        std::vector<GraphId> inner = m_hasBodies ? bodiesOf(node) : std::vector<GraphId>();
        if (!inner.empty())
            box.key = keyOfHolder(id);
        if (!inner.empty() && isOpen(box.key, opensAtFirst)) {
            box.kind = Box::Kind::Frame;
            inner.clear();
        } else if (const auto called = m_functions.find(node.op); called != m_functions.end()) {
            inner.push_back(called->second);
            box.family = OperatorKind::Control;
        } else if (const TensorPtr tensor = m_model.dialect->constantOf(node)) {
            box.rows.push_back(
                {Row::Kind::Note, "value",
                 m_constantRows.labelOf(*tensor, node.outputs.empty() ? ValueId{} : node.outputs.front())});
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

    /// Whether a value is shown inside its reader, which then stands for its producer too.
    bool foldInto(int box, ValueId value) {
        if (!m_constantRows.shows(value))
            return false;
        if (const NodeId producer = m_model.value(value).producer; producer && m_parts.boxOf(producer) < 0)
            m_parts.boxOfNode[producer.index] = box;
        return true;
    }

    /// `prepared` is empty, or has those of the graph's own nodes.
    void addConstantRows(GraphId graph, std::vector<std::vector<Row>> prepared) {
        for (Box& box : m_parts.boxes) {
            if (box.kind != Box::Kind::Operator)
                continue;
            const bool isPrepared = !prepared.empty() && (box.frame < 0 || m_model.node(box.node).graph == graph);
            std::vector<Row> rows = isPrepared ? std::move(prepared[box.node.index]) : m_constantRows.of(box.node);
            rows.insert_range(rows.begin(), box.rows | std::views::as_rvalue);
            box.rows = std::move(rows);
        }
    }

    void connectInputs(const DrawnGraph& drawn, NodeId id, int box, bool showsBodies) {
        const Node& node = m_model.node(id);
        int slot = -1;
        for (const ValueId input : node.inputs) {
            ++slot;
            if (!input || foldInto(box, input))
                continue;
            if (isMinor(drawn, input, id))
                m_minorLinks.emplace_back(input, box);
            else
                connect(drawn.frame, input, {box, slot});
        }
        if (showsBodies || !m_hasBodies || bodiesOf(node).empty())
            return;
        for (const ValueId read : readsOf(m_model, id))
            if (!foldInto(box, read) && !std::ranges::contains(node.inputs, read))
                connect(drawn.frame, read, {.box = box, .slot = ++slot, .captured = true});
    }

    const Version& m_version;
    const Model& m_model;
    const Analysis& m_analysis;
    const ViewOptions& m_options;
    std::map<Operator, GraphId> m_functions;
    /// Looking for them means reading the attributes of every node.
    bool m_hasBodies = m_model.allGraphs().size() > 1 + m_model.functions.size();
    std::vector<int> m_wireOfValue;
    std::unordered_map<const Fact*, std::string> m_labels;
    std::vector<bool> m_hiddenSizes;
    ConstantRows m_constantRows;
    std::vector<bool> m_folded;
    std::set<NodeId> m_focus;
    std::set<GraphId> m_drawnGraphs;
    /// The values that each closed group has a wire from, and those that it reads without one.
    std::set<std::pair<ValueId, int>> m_linked;
    std::vector<std::pair<ValueId, int>> m_minorLinks;

    Scene::Parts m_parts;
    std::vector<int> m_positions;
    int m_position = 0;
};

} // namespace

Scene::Parts contentsOf(const Version& version, GraphId graph, const ViewOptions& options) {
    return DiagramBuilder(version, graph, options).finish();
}

} // namespace netwright
