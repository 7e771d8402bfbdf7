#include "ui/panels/inspector_pages.h"

#include "core/analysis/inference/operators.h"
#include "core/analysis/query/perimeter.h"
#include "core/analysis/query/summary.h"
#include "core/analysis/tensors/tensor_view.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "ui/debug/debugger.h"
#include "ui/panels/inspector_fields.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QPointer>

#include <ranges>

namespace netwright {
namespace {

using Piece = DetailsView::Piece;

constexpr std::size_t mostListed = 100;

/// onnx indents some operators' text as its source code is indented, which Markdown would take for code.
QString withoutIndent(const std::string& doc) {
    QStringList lines = toQt(doc).split('\n');
    qsizetype indent = 8;
    for (const QString& line : lines.mid(1))
        if (const QString content = line.trimmed(); !content.isEmpty())
            indent = std::min(indent, line.indexOf(content.front()));
    for (QString& line : lines)
        line = &line == &lines.front() ? line.trimmed() : line.mid(indent);
    return lines.join('\n');
}

/// Of a quantised value: the codes of a weight, or else what a run makes of it before it is clipped.
void showDataOf(Document& document, ValueId id) {
    const Model& model = document.model();
    for (const Node* node = model.find(model.value(id).producer); node && !node->inputs.empty() && node->inputs[0];
         node = model.find(model.value(id).producer)) {
        const OperatorTraits traits = model.dialect->traitsOf(node->op);
        if (!traits.quantizes && !traits.dequantizes)
            break;
        id = node->inputs[0];
    }
    if (constantOf(model, id))
        return document.messenger().showTensor(id);
    document.viewState().reveal(model.value(id).graph, {.value = id});
    document.debugger().withTrace([&document] { document.messenger().showPanel(PanelId::Values); });
}

class PageWriter {
public:
    PageWriter(DetailsView& details, Document& document)
        : m_details(details), m_document(document), m_model(document.model()), m_analysis(document.version()->analysis),
          m_theme(Theme::current()), m_addresses(m_model) {}

    void write() {
        const Selection& selection = m_document.viewState().selection();
        if (selection.nodes.size() == 1)
            writeNode(selection.nodes.front());
        else if (!selection.nodes.empty())
            writeRegion(selection.nodes);
        else if (selection.value)
            writeValue(selection.value);
        else
            writeGraph(m_document.viewState().graph());
    }

private:
    DetailsView::Action revealing(GraphId graph, const Selection& selection) const {
        return [document = QPointer(&m_document), graph, selection] {
            if (document)
                document->viewState().reveal(graph, selection);
        };
    }

    Piece link(NodeId id) const {
        return {toLine(m_model.node(id).op.type), revealing(m_model.node(id).graph, {{id}})};
    }
    Piece link(GraphId id) const { return {toQt(countOf(m_model.graph(id).nodes, "node")), revealing(id, {})}; }
    Piece link(ValueId id) const {
        return {toLine(m_model.value(id).name), revealing(m_document.viewState().scope(), {.value = id})};
    }

    /// A long shape may break after any of its sizes.
    QString typeOf(ValueId id) const {
        QString type = toQt(describe(m_analysis.typeOf(id)));
        return type.size() > 40 ? type.replace("×", "×\u200b") : type;
    }

    template <class Items, class Write>
    void list(const Items& items, Write writeItem) {
        std::size_t count = 0;
        for (const auto& item : items)
            if (++count <= mostListed)
                writeItem(item);
        if (count > mostListed)
            m_details.addNote(toQt(text("And {} more.", grouped(static_cast<std::int64_t>(count - mostListed)))));
    }

    void heading(std::string_view title, std::size_t count, const QColor& colour = {}) {
        if (count > 0)
            m_details.addHeading(toQt(text("{} ({})", title, count)), colour);
    }

    void writeProblems(const std::function<bool(const Problem&)>& concerns) {
        list(m_analysis.problems | std::views::filter(concerns) | std::ranges::to<std::vector>(),
             [&](const Problem& problem) { m_details.addCard(m_theme.danger, {toQt(problem.message)}, {}); });
    }

    /// "float32 1×3 · from Conv", with links to the nodes. No node stands for the graph's own port.
    std::vector<Piece> detailsOf(ValueId id, const QString& word, const std::vector<NodeId>& nodes,
                                 const QString& port) const {
        constexpr std::size_t mostNamed = 8;
        std::vector<Piece> details{{typeOf(id)}};
        for (const NodeId node : nodes | std::views::take(mostNamed)) {
            details.push_back({details.size() == 1 ? " · " + word + " " : ", "});
            details.push_back(node ? link(node) : Piece{port});
        }
        if (nodes.size() > mostNamed)
            details.push_back({toQt(text(" and {} more", nodes.size() - mostNamed))});
        return details;
    }

    QString originOf(ValueId id) const {
        const Value& value = m_model.value(id);
        return !value.isDefined()                              ? "nowhere"
               : value.graph != m_document.viewState().scope() ? "an outer graph"
                                                               : "the graph's input";
    }

    std::vector<NodeId> readersOf(ValueId id) const {
        std::vector<NodeId> readers(m_model.value(id).outputOf.empty() ? 0 : 1);
        for (const Use use : m_model.value(id).uses)
            if (readers.empty() || readers.back() != use.node)
                readers.push_back(use.node);
        return readers;
    }

    void writeInput(const std::string& slot, ValueId id) {
        const Value& value = m_model.value(id);
        const Piece title{toLine(slot + ": " + value.name), link(id).action};
        if (!isStored(m_model, id))
            return m_details.addCard(m_theme.entering, title, detailsOf(id, "from", {value.producer}, originOf(id)));
        const TensorPtr tensor = constantOf(m_model, id);
        const std::string content = tensor ? summarize(*tensor) : "";
        const bool showsNumbers = content.starts_with('=') || content.starts_with('[');
        m_details.addCard(
            m_theme.border, title,
            {{typeOf(id) + (value.weight ? " · weight " : " · constant ") + toQt(showsNumbers ? content : "")}});
    }

    void writeCost(std::span<const NodeId> nodes) {
        const std::shared_ptr<const Costs> costs = m_document.costCounter().costs();
        const Cost cost = costs ? costs->of(nodes) : Cost{};
        const QString hint = cost.estimated ? "(unknown dimensions count as 1)" : "";
        if (cost.multiplyAccumulates > 0)
            m_details.addFact("MACs", {toQt(grouped(cost.multiplyAccumulates))}, hint);
        const auto hasType = [this](NodeId node) {
            return !m_model.node(node).outputs.empty() && m_analysis.typeOf(m_model.node(node).outputs.front()).known();
        };
        if (cost.activationBytes > 0 && std::ranges::any_of(nodes, hasType))
            m_details.addFact("activations", {toQt(humanBytes(cost.activationBytes))}, hint);
    }

    void writeAttributes(NodeId id, const Schema* schema) {
        const Node& node = m_model.node(id);
        if (!node.attributes.empty() || (schema && !schema->attributes.empty()) || node.priority != 0)
            m_details.addHeading("Attributes");
        addAttributeFields(m_details, m_document, id, schema,
                           [this](const QString& name, GraphId body) { m_details.addFact(name, link(body)); });
        if (node.priority != 0)
            m_details.addFact("priority", {QString::number(node.priority)}, "for the order");
    }

    void writeCandidates(NodeId id) {
        const std::vector<std::string> candidates = candidatesIn(m_model, m_model.node(id));
        heading("Undecided: click one to choose it", candidates.size());
        list(candidates, [&](const std::string& candidate) {
            const Step step{"choose", {{"node", m_addresses.of(id)}, {"candidates", std::vector{candidate}}}};
            m_details.addCard(m_theme.border,
                              {toLine(candidate),
                               [document = QPointer(&m_document), step] {
                                   if (document)
                                       document->apply(step);
                               }},
                              {});
        });
    }

    void writeProperties(const std::vector<Property>& properties) {
        list(properties,
             [&](const Property& property) { m_details.addFact(toLine(property.name), {toQt(property.value)}); });
    }

    void writeDocumentation(const Schema& schema) {
        if (schema.doc.empty())
            return;
        m_details.addHeading(
            toQt("About " + schema.op.type + (schema.since > 0 ? text(", since opset {}", schema.since) : "")));
        QString markdown = withoutIndent(schema.doc) + "\n";
        const auto describeAll = [&](const auto& items) {
            for (const auto& item : items)
                markdown += "\n**" + toQt(item.name) + "**: " + toQt(item.doc).simplified() + "\n";
        };
        describeAll(schema.inputs);
        describeAll(schema.outputs);
        describeAll(schema.attributes);
        m_details.addMarkdown(markdown);
    }

    void writeNode(NodeId id) {
        const Node& node = m_model.node(id);
        const Operators operators(m_model, node.graph);
        const Schema* schema = operators.find(node.op);
        m_details.addTitle(toLine(node.op.qualified()));
        addNameField(m_details, m_document, id);
        m_details.addFact("position", {toQt(text("#{}", m_addresses.positionOf(id)))});
        if (const std::int64_t parameters = parametersOf(m_model, {&id, 1}); parameters > 0)
            m_details.addFact("parameters", {toQt(grouped(parameters))});
        writeCost({&id, 1});
        if (const auto marks = m_document.marks().all(); marks && marks->contains(id) && !marks->at(id).note.empty())
            m_details.addFact("your note", {toQt(marks->at(id).note)});
        writeProblems([id](const Problem& problem) { return std::ranges::contains(problem.nodes, id); });
        for (const GraphId inner : innerGraphsOf(m_model, node))
            if (m_model.graph(inner).function)
                m_details.addFact("function", link(inner));
        writeCandidates(id);
        writeAttributes(id, schema);
        writeQuantization(node.outputs.empty() ? ValueId{} : node.outputs.front());

        const auto slotsOf = [](const std::vector<ValueId>& values) {
            return std::views::iota(std::size_t{0}, values.size()) |
                   std::views::filter([&](std::size_t slot) { return static_cast<bool>(values[slot]); }) |
                   std::ranges::to<std::vector>();
        };
        const Schema unknown;
        const Schema& formal = schema ? *schema : unknown;
        heading("Inputs", slotsOf(node.inputs).size(), m_theme.entering);
        list(slotsOf(node.inputs), [&](std::size_t slot) {
            writeInput(slotNameIn(*m_model.dialect, node, schema, false, slot), node.inputs[slot]);
        });
        std::vector<ValueId> captured = readsOf(m_model, id);
        std::erase_if(captured, [&](ValueId value) { return std::ranges::contains(node.inputs, value); });
        heading("Read by its subgraphs", captured.size(), m_theme.entering);
        list(captured, [&](ValueId value) { writeInput("captured", value); });
        std::vector<std::size_t> results = slotsOf(node.outputs);
        const std::size_t hidden = std::erase_if(results, [&](std::size_t slot) {
            return m_model.dialect->isScratch(node, slot) && !m_model.value(node.outputs[slot]).isRead();
        });
        heading("Outputs", results.size(), m_theme.leaving);
        list(results, [&](std::size_t slot) {
            const ValueId value = node.outputs[slot];
            m_details.addCard(
                m_theme.leaving,
                {toLine(slotNameIn(*m_model.dialect, node, schema, true, slot) + ": " + m_model.value(value).name),
                 link(value).action},
                detailsOf(value, "to", readersOf(value), "the graph's output"));
        });
        if (hidden > 0)
            m_details.addNote(
                toQt(text("And {} that nothing reads.", counted(static_cast<std::int64_t>(hidden), "by-product"))));
        if (const std::vector<Property> properties = m_model.dialect->properties(node); !properties.empty()) {
            m_details.addHeading("Metadata");
            writeProperties(properties);
        }
        writeDocumentation(formal);
    }

    void writeSide(std::string_view title, std::span<const Crossing> side, bool entering) {
        const QColor& colour = entering ? m_theme.entering : m_theme.leaving;
        heading(title, valuesOf(side).size(), colour);
        const auto sameValue = [](const Crossing& a, const Crossing& b) { return a.value == b.value; };
        list(side | std::views::chunk_by(sameValue) | std::ranges::to<std::vector>(), [&](const auto& crossings) {
            const ValueId value = crossings.front().value;
            const auto nodes = crossings | std::views::transform(&Crossing::outside) | std::ranges::to<std::vector>();
            m_details.addCard(
                colour, link(value),
                detailsOf(value, entering ? "from" : "to", nodes, entering ? originOf(value) : "the graph's output"));
        });
    }

    void writeRegion(const std::vector<NodeId>& nodes) {
        const Perimeter perimeter =
            findPerimeter(m_model, m_document.viewState().topology(), nodes, Constants::AsWeights);
        m_details.addTitle(toQt(countOf(nodes, "node")));
        m_details.addNote(toQt(counted(parametersOf(m_model, nodes), "parameter")));
        writeCost(nodes);
        if (!perimeter.detours.empty()) {
            std::vector<Piece> details{{"It returns from "}};
            for (const NodeId node : perimeter.detours | std::views::take(8))
                details.append_range(std::array{Piece{details.size() > 1 ? ", " : ""}, link(node)});
            details.push_back(
                {", so the selection cannot run as one step. Select › Everything Between closes the gap."});
            m_details.addCard(m_theme.danger, {"A path leaves the selection and comes back"}, details);
        }
        writeSide("Enters", perimeter.inputs, true);
        writeSide("Leaves", perimeter.outputs, false);
        writeOperators(countOperators(m_model, nodes));
    }

    void writeOperators(const OperatorCounts& counts) {
        heading("Operators", counts.size());
        list(counts, [&](const auto& entry) { m_details.addFact(toLine(entry.first), {toQt(grouped(entry.second))}); });
    }

    void writeTensor(const Tensor& tensor) {
        m_details.addFact("elements", {toQt(grouped(tensor.elementCount()))});
        m_details.addFact("size", {toQt(humanBytes(tensor.storedBytes()))}, tensor.isSparse() ? "sparse" : "");
        if (tensor.external)
            m_details.addFact("stored in", {toLine(tensor.external->location)});
        if (const auto numbers = tensor.numbers(256))
            m_details.addFact("values", {toQt(describe(AttributeValue(*numbers), numbers->size()))});
        else if (!tensor.strings.empty())
            m_details.addFact("values", {toQt(describe(AttributeValue(tensor.strings), 64))});
    }

    void writeQuantization(ValueId id) {
        const std::optional<Quantization> found = id ? m_model.dialect->quantizationOf(m_model, id) : std::nullopt;
        if (!found)
            return;
        m_details.addHeading("Quantisation");
        for (const Property& fact : describe(*found))
            m_details.addFact(toQt(fact.name), {toQt(fact.value)});
        m_details.addFact("", {"See its histogram and numbers…", [document = QPointer(&m_document), id] {
                                   if (document)
                                       showDataOf(*document, id);
                               }});
    }

    void writeValue(ValueId id) {
        const Value& value = m_model.value(id);
        m_details.addTitle(value.weight              ? "Weight"
                           : !value.outputOf.empty() ? "Output"
                           : value.isInput           ? "Input"
                                                     : "Value");

        writeProblems([id](const Problem& problem) { return problem.value == id; });
        addValueFields(m_details, m_document, id);
        if (const TensorPtr tensor = constantOf(m_model, id)) {
            writeTensor(*tensor);
            m_details.addFact("", {"View the data…", [document = QPointer(&m_document), id] {
                                       if (document)
                                           document->messenger().showTensor(id);
                                   }});
        }
        writeQuantization(id);
        const auto writeCard = [&](const QColor& colour, NodeId node) {
            m_details.addCard(colour, link(node), {{toLine(m_model.node(node).name)}});
        };
        if (value.producer) {
            m_details.addHeading("Producer", m_theme.entering);
            writeCard(m_theme.entering, value.producer);
        }
        std::vector<NodeId> readers = readersOf(id);
        std::erase(readers, NodeId{});
        heading("Consumers", readers.size(), m_theme.leaving);
        list(readers, [&](NodeId reader) { writeCard(m_theme.leaving, reader); });
    }

    void writePorts(std::string_view title, const std::vector<ValueId>& ports, const QColor& colour) {
        heading(title, ports.size(), colour == m_theme.border ? QColor() : colour);
        list(ports, [&](ValueId port) { m_details.addCard(colour, link(port), {{typeOf(port)}}); });
    }

    void writeGraph(GraphId id) {
        const Graph& graph = m_model.graph(id);
        if (id == m_model.root) {
            m_details.addTitle(m_document.name());
            m_details.addNote("Click a node or an edge for its details. Shift+drag selects a region.");
            m_details.addFact("format", {toQt(describeFormat(m_model))});
            m_details.addFact("nodes", {toQt(grouped(std::ssize(graph.nodes)))});
            m_details.addFact("parameters", {toQt(grouped(countParameters(m_model)))});
            m_details.addFact("tensor data", {toQt(humanBytes(countTensorBytes(m_model)))});
            writeCost(graph.nodes);
            addMetadataFields(m_details, m_document);
        } else {
            m_details.addTitle(toLine(titleOf(m_model, id)));
            m_details.addNote(graph.function ? "A function. The shapes shown are those of its first call."
                                             : toLine("A subgraph of " + m_addresses.mention(graph.owner)));
            m_details.addFact("nodes", {toQt(grouped(std::ssize(graph.nodes)))});
        }
        writeOperators(countOperators(m_model, graph.nodes));
        writePorts("Inputs", fedInputs(m_model, id), m_theme.entering);
        writePorts("Captures", graph.parent ? capturesOf(m_model, id) : std::vector<ValueId>(), m_theme.entering);
        writePorts("Outputs", valuesOf(graph.outputs), m_theme.leaving);
        writePorts("Weights", graph.weights, m_theme.border);
    }

    DetailsView& m_details;
    Document& m_document;
    const Model& m_model;
    const Analysis& m_analysis;
    const Theme& m_theme;
    Addresses m_addresses;
};

} // namespace

void writeInspectorPage(DetailsView& details, Document& document) {
    PageWriter(details, document).write();
}

} // namespace netwright
