#include "core/layout/diagram.h"

#include "core/analysis/operators.h"
#include "core/base/error.h"
#include "core/graph/address.h"
#include "core/layout/metrics.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::size_t fewestReadersForTags = 12;
/// Readers this close after the first, in the file's order, are wired all the same.
constexpr int nearbyBoxes = 24;
constexpr std::size_t mostRows = 8;
constexpr std::size_t mostLabelledOutputs = 4;
constexpr std::size_t longestTitle = 34;
constexpr std::size_t longestLabel = 26;
constexpr double narrowestOperator = 104;
constexpr double narrowestPort = 56;
constexpr double boxMargin = 12;

/// Coarse sizes make more pieces alike.
double roundedUp(double width) {
    return std::ceil(width / 8) * 8;
}

std::string labelFor(const Type& type) {
    if (type.kind == Type::Kind::Tensor)
        return type.shape ? metrics::shortened(describe(*type.shape), longestLabel) : "";
    return type.known() ? metrics::shortened(describe(type), longestLabel) : "";
}

/// Exporters name a value after the path to its node; the end of that tells most.
std::string tagFor(std::string_view name) {
    if (name.ends_with("_output_0"))
        name.remove_suffix(std::string_view("_output_0").size());
    const std::size_t last = name.rfind('/');
    const std::size_t before = last == std::string_view::npos || last == 0 ? last : name.rfind('/', last - 1);
    return metrics::shortened(before == std::string_view::npos ? name : name.substr(before + 1), 22);
}

class DiagramBuilder {
public:
    DiagramBuilder(const Version& version, GraphId graph)
        : m_model(version.model), m_analysis(version.analysis), m_graph(graph), m_operators(m_model, graph),
          m_functions(m_model.functionsByOperator()), m_wireOfValue(m_model.valueCapacity(), -1) {}

    Scene build(Layouter& layouter, const std::stop_token& stop) {
        const Graph& graph = m_model.graph(m_graph);
        for (const ValueId input : fedInputs(m_model, m_graph))
            wireFor(input);
        for (const NodeId node : graph.nodes)
            addOperator(node);
        stopIfAsked(stop);
        for (int box = 0, operators = static_cast<int>(m_boxes.size()); box < operators; ++box)
            if (m_boxes[box].node)
                connectInputs(box);
        for (const Port& port : graph.outputs) {
            const int wire = wireFor(port.value);
            connect(wire, addPort(Box::Kind::Output, port.value), 0, false);
        }
        for (std::size_t wire = 0; wire < m_wires.size(); ++wire)
            tagDistantReaders(m_wires[wire], m_flow.nets[wire]);
        measure();

        Placement placement = layouter.place(m_flow, stop);
        for (auto&& [box, rect] : std::views::zip(m_boxes, placement.boxes))
            box.rect = rect;
        for (auto&& [wire, route] : std::views::zip(m_wires, placement.routes))
            wire.route = std::move(route);
        return {std::move(m_boxes), std::move(m_wires), std::move(m_folded)};
    }

private:
    int addPort(Box::Kind kind, ValueId value) {
        m_boxes.push_back(
            {.kind = kind, .value = value, .title = metrics::shortened(m_model.value(value).name, longestTitle)});
        return static_cast<int>(m_boxes.size()) - 1;
    }

    void addWire(ValueId value, int source) {
        m_wireOfValue[value.index] = static_cast<int>(m_wires.size());
        m_wires.push_back({value, source, labelFor(m_analysis.typeOf(value))});
        m_flow.nets.push_back({source});
    }

    /// A value that no box here produces gets a box of its own.
    int wireFor(ValueId id) {
        if (m_wireOfValue[id.index] < 0) {
            const Value& value = m_model.value(id);
            addWire(id, addPort(!value.isDefined()       ? Box::Kind::Missing
                                : value.graph != m_graph ? Box::Kind::Capture
                                : value.weight           ? Box::Kind::Weight
                                                         : Box::Kind::Input,
                                id));
        }
        return m_wireOfValue[id.index];
    }

    void connect(int wire, int box, int slot, bool captured) {
        m_wires[wire].readers.push_back({.box = box, .captured = captured});
        m_flow.nets[wire].readers.push_back({box, slot});
    }

    void addOperator(NodeId id) {
        const Node& node = m_model.node(id);
        if (isFolded(m_model, node))
            return;
        Box box{.family = m_model.dialect->kindOf(node.op),
                .node = id,
                .title = metrics::shortened(node.op.type, longestTitle)};
        if (const TensorPtr tensor = m_model.dialect->constantOf(node))
            box.rows.push_back({Row::Kind::Note, "value", summarize(*tensor)});
        std::vector<GraphId> inner = bodiesOf(node);
        if (const auto called = m_functions.find(node.op); called != m_functions.end()) {
            inner.push_back(called->second);
            box.family = OperatorKind::Control;
        }
        for (const GraphId graph : inner)
            box.rows.push_back({.kind = Row::Kind::Graph,
                                .label = m_model.graph(graph).function
                                             ? "function"
                                             : metrics::shortened(titleOf(m_model, graph), longestLabel),
                                .detail = countOf(m_model.graph(graph).nodes, "node") + " ›",
                                .graph = graph});
        m_boxes.push_back(std::move(box));
        for (const ValueId output : node.outputs)
            if (output && m_model.value(output).isRead())
                addWire(output, static_cast<int>(m_boxes.size()) - 1);
    }

    void connectInputs(int box) {
        const Node& node = m_model.node(m_boxes[box].node);
        const auto fold = [&](ValueId value) {
            if (const NodeId constant = m_model.value(value).producer)
                m_folded.emplace(constant, box);
        };
        int slot = -1;
        for (const ValueId input : node.inputs) {
            ++slot;
            if (!input)
                continue;
            if (!isStored(m_model, input)) {
                connect(wireFor(input), box, slot, false);
                continue;
            }
            fold(input);
            const Schema* schema = m_operators.find(node.op);
            const TensorPtr tensor = constantOf(m_model, input);
            m_boxes[box].rows.push_back(
                {Row::Kind::Constant,
                 metrics::shortened(schema ? slotName(schema->inputs, slot) : std::to_string(slot), longestLabel),
                 tensor ? metrics::shortened(summarize(*tensor), longestLabel) : "constant", input});
        }
        if (bodiesOf(node).empty())
            return;
        for (const ValueId read : readsOf(m_model, m_boxes[box].node)) {
            if (isStored(m_model, read))
                fold(read);
            else if (!std::ranges::contains(node.inputs, read))
                connect(wireFor(read), box, ++slot, true);
        }
    }

    void tagDistantReaders(Wire& wire, Flow::Net& net) {
        if (wire.readers.size() < fewestReadersForTags)
            return;
        const int first = wire.readers.front().box;
        int lastTagged = -1;
        for (auto&& [reader, link] : std::views::zip(wire.readers, net.readers)) {
            if (reader.box <= first + nearbyBoxes || !m_boxes[reader.box].node)
                continue;
            reader.tagged = link.tagged = true;
            if (std::exchange(lastTagged, reader.box) != reader.box)
                m_boxes[reader.box].rows.push_back(
                    {.kind = Row::Kind::Tag, .label = tagFor(m_model.value(wire.value).name), .value = wire.value});
        }
    }

    void measure() {
        using namespace metrics;
        for (Box& box : m_boxes) {
            if (box.rows.size() > mostRows) {
                const std::size_t hidden = box.rows.size() - mostRows + 1;
                box.rows.resize(mostRows);
                box.rows.back() = {Row::Kind::Note, text("and {} more", hidden)};
            }
            double width = textWidth(box.title, titleFont, true) + (box.node ? stepWidth : textPadding);
            for (const Row& row : box.rows)
                width = std::max(width, textWidth(row.label, smallFont) + textWidth(row.detail, smallFont) + 14);
            width = roundedUp(std::max(width + 2 * textPadding, box.node ? narrowestOperator : narrowestPort));
            const double rows =
                box.rows.empty() ? 0 : static_cast<double>(box.rows.size()) * rowHeight + 2 * rowsPadding;
            m_flow.boxes.push_back({width, headerHeight + rows, width + boxMargin});
        }
        // A box's wires were added together.
        const auto sameSource = [&](std::size_t a, std::size_t b) { return m_wires[a].source == m_wires[b].source; };
        for (const auto outputs : std::views::iota(std::size_t{0}, m_wires.size()) | std::views::chunk_by(sameSource))
            spreadOutputs(outputs.front(), outputs.size());
    }

    /// Widens a box so that each of its outputs has room for its label.
    void spreadOutputs(std::size_t first, std::size_t count) {
        using namespace metrics;
        Flow::Box& box = m_flow.boxes[m_wires[first].source];
        double labelWidth = 0;
        for (Wire& wire : std::span(m_wires).subspan(first, count)) {
            if (count > mostLabelledOutputs)
                wire.label.clear();
            labelWidth = std::max(labelWidth, textWidth(wire.label, smallFont) + labelGap);
        }
        const auto gaps = static_cast<double>(count - 1);
        const double spacing = std::min(roundedUp(std::max(labelWidth + labelGap, 16.0)), 480 / std::max(gaps, 1.0));
        box.width = std::max(box.width, roundedUp(gaps * spacing + 4 * textPadding));
        box.clearance = std::max(box.width + boxMargin, roundedUp(gaps * spacing + 2 * labelWidth - boxMargin));
        for (std::size_t output = 0; output < count; ++output)
            m_flow.nets[first + output].offset = (static_cast<double>(output) - gaps / 2) * spacing;
    }

    const Model& m_model;
    const Analysis& m_analysis;
    GraphId m_graph;
    Operators m_operators;
    std::map<Operator, GraphId> m_functions;

    std::vector<Box> m_boxes;
    /// In step with the flow's nets.
    std::vector<Wire> m_wires;
    std::vector<int> m_wireOfValue;
    std::unordered_map<NodeId, int> m_folded;
    Flow m_flow;
};

} // namespace

Scene drawGraph(const Version& version, GraphId graph, Layouter& layouter, const std::stop_token& stop) {
    return DiagramBuilder(version, graph).build(layouter, stop);
}

} // namespace netwright
