#include "core/analysis/analysis.h"
#include "core/formats/tflite/operators.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/tflite.h"

#include <ranges>

namespace netwright::tflite_format {
namespace {

using flat::listIn;

constexpr std::int64_t bufferAlignment = 16;
/// With more, the buffers follow the FlatBuffer, which only newer runtimes read.
constexpr std::int64_t mostBytesInside = 1'800'000'000;

std::size_t indexIn(const Json& record) {
    return record.value("index", SIZE_MAX);
}

Json optionFor(const AttributeValue& value, const flat::Field& field, const Node& node) {
    if (const auto* word = std::get_if<std::string>(&value); word && !field.choices.empty()) {
        const auto choice = std::ranges::find(field.choices, *word);
        if (choice == field.choices.end())
            refuse("'{}' of {} is one of {}, and not '{}'.", field.name, node.op.type, listed(field.choices, 20),
                   *word);
        return choice - field.choices.begin();
    }
    const bool isText = field.type == "text" || field.type == "bytes";
    Json items = Json::array();
    for (const std::string& word : isText ? itemsOf<std::string>(value) : std::span<const std::string>())
        items.push_back(field.type == "bytes" ? flat::binaryOf(word) : Json(word));
    for (const std::int64_t number : isText ? std::span<const std::int64_t>() : itemsOf<std::int64_t>(value))
        items.push_back(number);
    for (const double number : field.type == "f32" ? itemsOf<double>(value) : std::span<const double>())
        items.push_back(number);
    if (!field.isVector && items.size() != 1)
        refuse("'{}' of {} cannot be {}.", field.name, node.op.type, describe(value));
    return field.isVector ? items : items.front();
}

/// Lays a model out as the tables of a file. All keeps its old number if nothing has moved.
class Writer {
public:
    explicit Writer(const Model& model) : m_model(model), m_analysis(analyze(model)), m_file(jsonIn(model.record)) {
        m_graphs = model.allGraphs();
        std::ranges::stable_sort(m_graphs, {}, [&](GraphId id) {
            return id == model.root ? 0 : std::max(indexIn(jsonIn(model.graph(id).record)), 1UZ);
        });
        // The first buffer stands for none.
        m_buffers.emplace_back();
        m_file["codes"] = Json::array();
        for (const GraphId graph : m_graphs)
            addGraph(graph);
        addMetadata();
    }

    /// Refuses what the layouts do not know.
    void checkKnown() {
        m_file["buffers"] = Json::array();
        flat::encode(m_file, layouts(), "Model", "TFL3");
    }

    std::vector<Blob> pieces() {
        const bool areInside = sizeOf(m_buffers) <= mostBytesInside;
        const auto encode = [&](std::int64_t place) {
            Json& buffers = m_file["buffers"] = Json::array();
            for (const Blob& buffer : m_buffers) {
                place += paddingAfter(place);
                buffers.push_back(buffer.size() == 0 ? Json::object()
                                  : areInside        ? Json{{"data", flat::binaryOf(buffer.read())}}
                                                     : Json{{"offset", place}, {"size", buffer.size()}});
                place += buffer.size();
            }
            return Blob(flat::encode(m_file, layouts(), "Model", "TFL3"));
        };
        // An offset takes the same room whatever it is.
        std::vector<Blob> pieces{encode(areInside ? 0 : encode(0).size())};
        for (std::int64_t place = pieces.front().size();
             const Blob& buffer : areInside ? std::span<const Blob>() : m_buffers) {
            place += pieces.emplace_back(std::string(paddingAfter(place), '\0')).size();
            place += pieces.emplace_back(buffer).size();
        }
        if (const Blob& archive = m_model.recordTensors.back()->data; archive.size() > 0)
            pieces.emplace_back(placedAt(archive, sizeOf(pieces)));
        return pieces;
    }

private:
    static std::int64_t paddingAfter(std::int64_t place) {
        return (bufferAlignment - place % bufferAlignment) % bufferAlignment;
    }

    std::size_t addBuffer(const Blob& data) {
        if (data.size() == 0)
            return 0;
        // Signatures share their weights.
        const auto [known, isNew] =
            m_sharedBuffers.try_emplace({data.file().get(), data.offset(), data.size()}, m_buffers.size());
        if (data.file() && !isNew)
            return known->second;
        m_buffers.push_back(data);
        return m_buffers.size() - 1;
    }

    Json tableOf(ValueId id) {
        const Value& value = m_model.value(id);
        Json table = jsonIn(value.record);
        if (table.value("shown_as", Json()) != value.name)
            table["name"] = value.name;
        const Type type = value.weight ? value.weight->type() : m_analysis.typeOf(id);
        if (type.element != ElementType::Unknown) {
            const std::optional<int> code = codeOf(type.element);
            if (!code)
                refuse("'{}' is {}, which TensorFlow Lite does not have.", value.name, nameOf(type.element));
            if (*code != table.value("type", 0))
                table.erase("quantization");
            table["type"] = *code;
        } else if (value.record.empty()) {
            refuse("The type of '{}' is not known, and the file must state it.", value.name);
        }
        if (value.retyped || value.record.empty() || value.weight)
            setShape(table, type);
        table["buffer"] =
            value.weight && !jsonIn(value.weight->record).contains("blank") ? addBuffer(bufferOf(value.weight)) : 0;
        if (value.weight && value.weight->fault.empty() && value.weight->isSparse() != table.contains("sparsity"))
            refuse("'{}' cannot change between a sparse weight and a dense one.", value.name);
        if (const auto steps = value.weight && value.weight->fault.empty() ? quantizationIn(m_model, id) : std::nullopt)
            ScaleIndex(value.weight->sizes, steps->scales->elementCount(), steps->axis, steps->blockSize)(0);
        return table;
    }

    static void setShape(Json& table, const Type& type) {
        const Json old = listIn(table, "shape");
        table.erase("signature");
        table["has_rank"] = type.shape.has_value();
        table["shape"] = Json::array();
        for (const Shape shape = type.shape.value_or(Shape()); const auto [axis, dim] : std::views::enumerate(shape)) {
            if (dim.size > INT32_MAX)
                refuse("A size of {} is too large for TensorFlow Lite.", *dim.size);
            table["shape"].push_back(dim.size                           ? Json(*dim.size)
                                     : old.size() == type.shape->size() ? old[axis]
                                                                        : Json(1));
            if (!hasAllSizes(type))
                table["signature"].push_back(dim.size.value_or(-1));
        }
    }

    std::size_t codeFor(const Node& node, const Json& record) {
        Json code = record.value("code", Json::object());
        if (code.empty() && !record.contains("index")) {
            const auto known = std::ranges::find(builtinNames(), node.op.type);
            const bool isCustom = node.op.domain == customDomain;
            if (!isCustom && (known == builtinNames().end() || !node.op.domain.empty()))
                refuse("TensorFlow Lite has no operator '{}'. A custom one is named custom.{}.", node.op.qualified(),
                       node.op.type);
            const std::int64_t number = isCustom ? customCode : known - builtinNames().begin();
            code = {{"small_code", std::min<std::int64_t>(number, INT8_MAX)}, {"code", number}};
            if (isCustom)
                code["custom"] = node.op.type;
        }
        Json& codes = m_file["codes"];
        const auto position = std::ranges::find(codes, code) - codes.begin();
        if (position == std::ssize(codes))
            codes.push_back(code);
        return position;
    }

    std::size_t numberOf(GraphId graph) const { return std::ranges::find(m_graphs, graph) - m_graphs.begin(); }

    void setOptions(Json& op, const Node& node) const {
        std::string field =
            op.contains(optionFields[1]) && op[optionFields[1]].at("tag") != 0 ? optionFields[1] : optionFields[0];
        const flat::Layout* layout =
            op.contains(field) ? layouts().memberOf("<" + field + ">", op[field].at("tag")) : nullptr;
        if (!layout && op.value(field, Json::object()).value("tag", 0) == 0 &&
            (!node.attributes.empty() || !op.contains("index"))) {
            layout = optionsOfType(node.op.type);
            field =
                layout && layouts().memberOf("<options>", layout->tag) != layout ? optionFields[1] : optionFields[0];
        }
        Json given = Json::object();
        if (op.contains(field) && op[field].at("fields").contains(flat::unknownMark))
            return;
        for (const Attribute& attribute : node.attributes) {
            const auto fields = layout ? std::span(layout->fields) : std::span<const flat::Field>();
            const auto known = std::ranges::find(fields, attribute.name, &flat::Field::name);
            if (known == fields.end())
                refuse("{} has no option '{}'.", node.op.type, attribute.name);
            const std::vector bodies(std::from_range,
                                     itemsOf<GraphId>(attribute.value) |
                                         std::views::transform(std::bind_front(&Writer::numberOf, this)));
            given[attribute.name] = bodies.empty()    ? optionFor(attribute.value, *known, node)
                                    : known->isVector ? Json(bodies)
                                                      : Json(bodies.front());
        }
        if (!op.contains("index"))
            completeNew(given, node);
        if (layout && (!op.contains(field) || !given.empty() || !op[field].at("fields").is_null()))
            op[field] = {
                {"tag", op.contains(field) && op[field].at("tag") != 0 ? op[field].at("tag") : Json(layout->tag)},
                {"fields", given}};
    }

    /// A FlatBuffer's default is 0, with which these would compute nothing.
    void completeNew(Json& given, const Node& node) const {
        const flat::Layout* layout = optionsOfType(node.op.type);
        for (const flat::Field& field : layout ? std::span(layout->fields) : std::span<const flat::Field>())
            if (!given.contains(field.name) &&
                (field.name.starts_with("stride") || field.name == "depth_multiplier" || node.op.type == "SOFTMAX"))
                given[field.name] = 1;
        if (node.op.type != "RESHAPE" || node.inputs.size() > 1 || given.contains("new_shape") || node.outputs.empty())
            return;
        Json shaped;
        setShape(shaped, m_analysis.typeOf(node.outputs.front()));
        given["new_shape"] = listIn(shaped, shaped.contains("signature") ? "signature" : "shape");
        if (std::ranges::count(given["new_shape"].get<std::vector<std::int64_t>>(), -1) > 1 ||
            shaped["has_rank"] == false)
            refuse("TensorFlow Lite can copy '{}' only if at most one of its sizes is dynamic.",
                   m_model.value(node.outputs.front()).name);
    }

    /// Of its operator as it is now.
    Json recordOfNode(NodeId id) const {
        Json record = jsonIn(m_model.node(id).record);
        return record.value("type", "") == m_model.node(id).op.qualified() ? record : Json::object();
    }

    struct Slot {
        Json table;
        ValueId value;
        NodeId holder;
    };

    std::vector<Slot> tensorsOf(GraphId id) {
        const Graph& graph = m_model.graph(id);
        std::set<ValueId> values(std::from_range, graph.weights);
        values.insert_range(valuesOf(graph.inputs));
        values.insert_range(valuesOf(graph.outputs));
        std::vector<Slot> slots;
        for (const NodeId node : graph.nodes) {
            values.insert_range(m_model.node(node).inputs);
            values.insert_range(m_model.node(node).outputs);
            for (const Json record = recordOfNode(node); const Json& table : listIn(record, "intermediates"))
                slots.push_back({table, {}, node});
        }
        for (const Json record = jsonIn(graph.record); const Json& table : listIn(record, "unused"))
            slots.push_back({table});
        for (Slot& slot : slots)
            slot.table["buffer"] = 0;
        for (const ValueId value : values) {
            if (value && m_model.value(value).graph != id)
                refuse("A subgraph of TensorFlow Lite cannot read '{}' from outside.", m_model.value(value).name);
            if (value && !isStateToken(m_model, value))
                slots.push_back({tableOf(value), value});
        }
        std::ranges::stable_sort(slots, {}, [](const Slot& slot) { return indexIn(slot.table); });
        return slots;
    }

    void addGraph(GraphId id) {
        const Graph& graph = m_model.graph(id);
        const std::vector<Slot> slots = tensorsOf(id);
        std::map<ValueId, int> numbers;
        std::map<std::pair<NodeId, std::size_t>, int> intermediates;
        Json table = jsonIn(graph.record);
        m_hasMoved = m_hasMoved || indexIn(table) != numberOf(id);
        for (int number = 0; const Slot& slot : slots) {
            m_hasMoved = m_hasMoved || std::cmp_not_equal(indexIn(slot.table), number) ||
                         (slot.value && m_model.value(slot.value).retyped);
            intermediates[{slot.holder, indexIn(slot.table)}] = numbers[slot.value] = number++;
            table["tensors"].push_back(slot.table);
        }
        numbers[{}] = -1;
        for (const Annotation& scales : graph.annotations)
            for (const auto& [field, mention] : std::views::zip(std::array{"scales", "zero_points"}, scales.mentions))
                if (numbers.contains(scales.subject) && numbers.contains(mention))
                    table["tensors"][numbers[scales.subject]]["quantization"]["details"]["fields"][field] =
                        numbers[mention];
        const auto numbered = [&](const std::vector<ValueId>& values) {
            Json list = Json::array();
            for (const ValueId value : values)
                if (!isStateToken(m_model, value))
                    list.push_back(numbers.at(value));
            return list;
        };
        table.update({{"inputs", numbered(valuesOf(graph.inputs))},
                      {"outputs", numbered(valuesOf(graph.outputs))},
                      {"operators", Json::array()}});
        if (!graph.name.empty())
            table["name"] = graph.name;
        for (const NodeId step : graph.nodes) {
            const Node& node = m_model.node(step);
            Json op = recordOfNode(step);
            m_hasMoved = m_hasMoved || indexIn(op) != table["operators"].size();
            setOptions(op, node);
            for (std::size_t at = 0; at < listIn(op, "intermediates").size(); ++at)
                op["intermediates"][at] = intermediates.at({step, indexIn(op["intermediates"][at])});
            op.update(
                {{"code", codeFor(node, op)}, {"inputs", numbered(node.inputs)}, {"outputs", numbered(node.outputs)}});
            checkCall(node, op["inputs"].size(), op["outputs"].size());
            table["operators"].push_back(std::move(op));
        }
        for (const Json& key : listIn(table, "signatures"))
            m_file["signatures"].push_back({{"key", key},
                                            {"graph", numberOf(id)},
                                            {"inputs", signatureOf(graph.inputs, key, numbers)},
                                            {"outputs", signatureOf(graph.outputs, key, numbers)}});
        m_file["graphs"].push_back(std::move(table));
    }

    /// An edit may have changed the ports of a subgraph, or of the operator that calls it.
    void checkCall(const Node& node, std::size_t inputs, std::size_t outputs) const {
        const bool isIf = node.op.type == "IF";
        if (!isIf && node.op.type != "WHILE" && node.op.type != "STABLEHLO_COMPOSITE")
            return;
        for (const GraphId body : bodiesOf(node)) {
            const Graph& graph = m_model.graph(body);
            const bool isCondition = body == NodeSettings(node).graph("cond_subgraph_index");
            if (graph.inputs.size() + (isIf ? 1 : 0) != inputs || graph.outputs.size() != (isCondition ? 1 : outputs))
                refuse("The inputs and outputs of '{}' ({}) do not fit those of its subgraph.", node.name,
                       node.op.type);
        }
    }

    /// A port that an edit has made goes by the name of its tensor.
    Json signatureOf(std::span<const Port> ports, const std::string& key, const std::map<ValueId, int>& numbers) const {
        std::map<std::string, int> byName;
        for (const Port& port : ports)
            if (numbers.contains(port.value))
                for (const Json& name : port.record.empty() ? Json(m_model.value(port.value).name)
                                                            : jsonIn(port.record).value(key, Json::array()))
                    byName[name] = numbers.at(port.value);
        Json list = Json::array();
        for (const auto& [name, tensor] : byName)
            list.push_back({{"name", name}, {"tensor", tensor}});
        return list;
    }

    void addMetadata() {
        const Json entries = std::exchange(m_file["metadata"], Json::array());
        for (const auto& [entry, bytes] : std::views::zip(entries, m_model.recordTensors)) {
            const std::string name = entry.value("name", "");
            if (m_hasMoved && (name == "OfflineMemoryAllocation" || name == "model_control_dependencies"))
                refuse("The metadata '{}' goes by the numbers and sizes of tensors and operators, which have changed. "
                       "Remove it first, "
                       "by setting it to nothing.",
                       name);
            Json own = entry;
            own["buffer"] = addBuffer(bytes->data);
            m_file[entry.contains("is_old") ? "old_metadata" : "metadata"].push_back(
                entry.contains("is_old") ? own["buffer"] : own);
        }
    }

    const Model& m_model;
    Analysis m_analysis;
    Json m_file;
    std::vector<GraphId> m_graphs;
    std::vector<Blob> m_buffers;
    std::map<std::tuple<const SourceFile*, std::int64_t, std::int64_t>, std::size_t> m_sharedBuffers;
    bool m_hasMoved = false;
};

} // namespace

void checkSavable(const Model& model) {
    Writer(model).checkKnown();
}

FilePlan planFiles(const SaveRequest& request) {
    return planFile(request.target, contentFrom(Writer(request.model).pieces()));
}

} // namespace netwright::tflite_format
