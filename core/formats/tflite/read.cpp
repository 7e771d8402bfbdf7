// A value's record is its tensor's table, and a node's its operator's, each with the `index` that it had. The model's
// record has the rest, and its record tensors are the buffers of its metadata and then the attached archive.

#include "core/base/limits.h"
#include "core/formats/open.h"
#include "core/formats/tflite/operators.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/tflite.h"

#include <ranges>

namespace netwright::tflite_format {
namespace {

using flat::listIn;

bool touchesState(const std::string& type) {
    return type == "CALL_ONCE" || type.ends_with("_VARIABLE") || type.starts_with("HASHTABLE_");
}

/// A shape of its own is for the runtime's first allocation. The signature, if there is one, says which sizes may
/// change.
Type typeIn(const Json& tensor) {
    Type type = typeOfCode(tensor.value("type", 0));
    const Json& sizes = listIn(tensor, listIn(tensor, "signature").empty() ? "shape" : "signature");
    if (type.kind != Type::Kind::Tensor || (sizes.empty() && tensor.value("has_rank", 0) == 0))
        return type;
    type.shape.emplace();
    for (const std::int64_t size : sizes)
        type.shape->push_back(size < 0 ? Dim{} : Dim{size});
    return type;
}

AttributeValue optionIn(const Json& value, const flat::Field& field) {
    if (field.type == "text" || field.type == "bytes")
        return value.is_string() ? value.get<std::string>() : flat::bytesIn(value);
    if (field.isVector)
        return field.type == "f32" ? AttributeValue(value.get<std::vector<double>>())
                                   : value.get<std::vector<std::int64_t>>();
    if (field.type == "f32")
        return value.get<double>();
    const auto number = value.get<std::int64_t>();
    return number >= 0 && number < std::ssize(field.choices) ? AttributeValue(field.choices[number]) : number;
}

class Reader {
public:
    Reader(const SourceFilePtr& file, const std::stop_token& stop)
        : m_file(file), m_stop(stop), m_source(flat::decode(m_file, layouts(), "Model")) {}

    Model read() {
        m_model.dialect = &dialect();
        const Json& graphs = listIn(m_source, "graphs");
        if (graphs.empty())
            refuse("It has no graph.");
        m_model.root = addGraph(0, {});
        std::set<std::size_t> entries;
        for (const Json& signature : listIn(m_source, "signatures"))
            entries.insert(signature.value("graph", 0U));
        // A subgraph that is called only by a later one must not be taken for an entry.
        const std::set<std::size_t> called = calledGraphs();
        for (std::size_t index = 1; index < graphs.size(); ++index)
            if (entries.contains(index) || !called.contains(index))
                addGraph(index, {});
        for (std::size_t index = 1; index < graphs.size(); ++index)
            if (!m_read.contains(index))
                refuse("Its subgraphs call each other in a ring.");
        keepTheRest();
        return std::move(m_model);
    }

private:
    Blob rangeIn(const Json& table, const char* inside, const char* offset, const char* size) const {
        const auto place =
            table.contains(inside) ? table[inside].get<std::array<std::int64_t, 2>>() : std::array<std::int64_t, 2>();
        // An offset of 1 is a placeholder.
        const bool isOutside = table.value<std::int64_t>(offset, 0) > 1;
        const auto [start, length] =
            isOutside ? std::array{table[offset].get<std::int64_t>(), table.value<std::int64_t>(size, 0)} : place;
        if (!m_file.holds(start, length))
            refuse("It is truncated: the data of a tensor is not all there.");
        return m_file.part(start, length);
    }

    Blob bufferAt(std::size_t index) const {
        const Json& buffers = listIn(m_source, "buffers");
        return index == 0 && buffers.empty() ? Blob() : rangeIn(buffers.at(index), "data", "offset", "size");
    }

    /// Visits each option that is given, with its field.
    template <class Visit>
    static void forEachOption(const Json& op, Visit visit) {
        for (const char* name : optionFields)
            if (const flat::Layout* layout =
                    op.contains(name) ? layouts().memberOf(text("<{}>", name), op[name].at("tag")) : nullptr)
                for (const Json& given = op[name].at("fields"); const flat::Field& field : layout->fields)
                    if (given.contains(field.name) ||
                        (!field.isVector && (namesSubgraph(field) || field.name == "padding")))
                        visit(field, given.contains(field.name) ? given[field.name] : Json(0));
    }

    std::set<std::size_t> calledGraphs() const {
        std::set<std::size_t> called;
        for (const Json& graph : m_source.at("graphs"))
            for (const Json& op : listIn(graph, "operators"))
                forEachOption(op, [&](const flat::Field& field, const Json& value) {
                    for (const Json& index : namesSubgraph(field) ? value : Json::array())
                        called.insert(index.get<std::size_t>());
                });
        return called;
    }

    Operator operatorIn(const Json& code) const {
        const int number = std::max(code.value("code", 0), code.value("small_code", 0));
        if (number == customCode)
            return {code.value("custom", ""), std::string(customDomain)};
        return {number >= 0 && number < std::ssize(builtinNames()) ? builtinNames()[number]
                                                                   : text("BUILTIN_{}", number)};
    }

    GraphId addGraph(std::size_t index, GraphId parent) {
        const Json& source = m_source.at("graphs").at(index);
        if (!m_open.insert(index).second || std::ssize(m_open) > limits::callNesting)
            refuse("Its subgraphs call each other in a ring, or more than {} deep.", limits::callNesting);
        m_read.insert(index);
        checkNodeCount(static_cast<std::int64_t>(m_model.nodeCapacity() + m_model.valueCapacity() / 4 + ++m_graphs),
                       "the model");
        Json rest = source;
        for (const char* field : {"tensors", "inputs", "outputs", "operators", "name"})
            rest.erase(field);
        rest["index"] = index;
        std::vector<const Json*> signatures;
        for (const Json& signature : listIn(m_source, "signatures"))
            if (!parent && signature.value("graph", 0U) == index) {
                signatures.push_back(&signature);
                rest["signatures"].push_back(signature.value("key", ""));
            }
        Graph graph{.name = source.value("name", ""), .parent = parent};
        if (!parent && index > 0)
            graph.function = Function{{m_entryNames.fresh(signatures.empty() ? text("subgraph_{}", index)
                                                                             : signatures.front()->value("key", "")),
                                       "signature"}};
        const GraphId id = m_model.addGraph(std::move(graph));
        if (m_model.graph(id).function)
            m_model.functions.push_back(id);
        const std::vector<ValueId> values = addValues(source, id);
        m_model.setInputs(id, portsFor(source, "inputs", values, signatures));
        addNodes(source, id, values);
        m_model.setOutputs(id, portsFor(source, "outputs", values, signatures));
        rest["unused"] = addWeights(source, id, values);
        m_model.editGraph(id).record = recordOf(rest);
        m_open.erase(index);
        return id;
    }

    std::vector<ValueId> addValues(const Json& source, GraphId graph) {
        std::vector<ValueId> values;
        const Json& tensors = listIn(source, "tensors");
        Names names;
        for (const auto [index, tensor] : std::views::enumerate(tensors)) {
            // Names may be missing or repeated. One that was made up is not saved.
            const std::string name =
                names.fresh(tensor.value("name", "").empty() ? text("tensor_{}", index) : tensor.value("name", ""));
            Json record = tensor;
            record["index"] = index;
            if (name != tensor.value("name", ""))
                record["shown_as"] = name;
            const ValueId value = values.emplace_back(m_model.addValue(graph, name));
            m_model.setRecord(value, recordOf(record));
            m_model.declare(value, typeIn(tensor));
        }
        return values;
    }

    /// A port's record has its name in each signature.
    std::vector<Port> portsFor(const Json& source, const char* side, const std::vector<ValueId>& values,
                               std::span<const Json* const> signatures) {
        std::vector<Port> ports;
        for (const std::size_t index : listIn(source, side)) {
            const ValueId value = values.at(index);
            // Older converters do not say that a scalar has a rank.
            if (Type type = m_model.value(value).declared;
                !type.shape && type.kind == Type::Kind::Tensor && side == std::string_view("inputs")) {
                type.shape.emplace();
                m_model.declare(value, std::move(type));
            }
            Json names = Json::object();
            for (const Json* signature : signatures)
                for (const Json& port : listIn(*signature, side))
                    if (port.value("tensor", 0U) == index)
                        names[signature->value("key", "")].push_back(port.value("name", ""));
            ports.push_back({value, recordOf(names)});
        }
        return ports;
    }

    void addNodes(const Json& source, GraphId graph, const std::vector<ValueId>& values) {
        ValueId state;
        for (const auto [index, op] : std::views::enumerate(listIn(source, "operators"))) {
            stopIfAsked(m_stop);
            const Json& code = m_source.at("codes").at(op.value("code", 0U));
            Node node{.op = operatorIn(code), .graph = graph};
            for (const std::int64_t input : listIn(op, "inputs"))
                node.inputs.push_back(input < 0 ? ValueId{} : values.at(input));
            for (const std::int64_t written : listIn(op, "outputs")) {
                const ValueId output = written < 0 ? ValueId{} : values.at(written);
                if (output && (m_model.value(output).isDefined() || std::ranges::contains(node.outputs, output)))
                    refuse("It writes '{}' twice.", m_model.value(output).name);
                node.outputs.push_back(output);
            }
            // Operators have no names. A converter names a fused one's output after all its parts.
            const std::string made =
                !node.outputs.empty() && node.outputs[0] ? m_model.value(node.outputs[0]).name : node.op.type;
            node.name = m_nodeNames.fresh(made.substr(0, made.find(';')));
            addOptions(op, node);
            node.record = recordOf(recordFor(op, code, source, index, node));
            const auto hasEffects = [this](GraphId body) { return m_withEffects.contains(body); };
            if (touchesState(node.op.type) || std::ranges::any_of(bodiesOf(node), hasEffects)) {
                if (state)
                    node.inputs.push_back(state);
                node.outputs.push_back(state = m_model.addValue(graph, m_nodeNames.fresh("state")));
                m_model.setRecord(state, stateTokenRecord());
                m_withEffects.insert(graph);
            }
            m_model.addNode(std::move(node));
        }
    }

    void addOptions(const Json& op, Node& node) {
        forEachOption(op, [&](const flat::Field& field, const Json& value) {
            std::vector<GraphId> bodies;
            for (const Json& index : namesSubgraph(field) ? value : Json::array())
                bodies.push_back(addGraph(index, node.graph));
            node.attributes.push_back({field.name, !namesSubgraph(field) ? optionIn(value, field)
                                                   : field.isVector      ? AttributeValue(bodies)
                                                                         : bodies.at(0)});
        });
    }

    Json recordFor(Json op, const Json& code, const Json& graph, std::int64_t index, const Node& node) const {
        const Blob custom = rangeIn(op, "custom_options", "large_options_offset", "large_options_size");
        for (const char* field : {"inputs", "outputs", "custom_options", "large_options_offset", "large_options_size"})
            op.erase(field);
        if (custom.size() > 0)
            op["custom_options"] = flat::binaryOf(custom.read());
        for (std::size_t at = 0; at < listIn(op, "intermediates").size(); ++at) {
            Json& intermediate = op["intermediates"][at];
            const std::size_t position = intermediate;
            intermediate = graph.at("tensors").at(position);
            intermediate["index"] = position;
        }
        op.update({{"code", code}, {"type", node.op.qualified()}, {"index", index}});
        return op;
    }

    /// Returns the tables of the tensors that nothing uses.
    Json addWeights(const Json& source, GraphId graph, const std::vector<ValueId>& values) {
        std::set<std::size_t> intermediates;
        for (const Json& op : listIn(source, "operators"))
            intermediates.insert_range(listIn(op, "intermediates").get<std::vector<std::size_t>>());
        Json unused = Json::array();
        for (const auto [index, tensor] : std::views::enumerate(listIn(source, "tensors"))) {
            const Value value = m_model.value(values[index]);
            const Blob data = bufferAt(tensor.value("buffer", 0U));
            if (std::ranges::any_of(listIn(tensor, "shape"), [](const Json& size) { return size < 0; }) &&
                !value.isDefined())
                refuse("'{}' has a negative size.", value.name);
            if (value.isDefined() || (data.size() == 0 && intermediates.contains(index) && !value.isRead()))
                continue;
            if (data.size() == 0 && !value.isRead())
                unused.push_back(jsonIn(value.record));
            else
                m_model.addWeight(values[index], data.size() == 0 ? blankFor(tensor, value) : tensorFrom(tensor, data));
            if (const Json details = tensor.value("quantization", Json::object()).value("details", Json::object());
                details.value("tag", 0) == 2) {
                Annotation scales{values[index]};
                for (const char* field : {"scales", "zero_points"})
                    if (const int mentioned = details["fields"].value(field, 0); mentioned >= 0)
                        scales.mentions.push_back(values.at(mentioned));
                m_model.editGraph(graph).annotations.push_back(std::move(scales));
            }
        }
        m_model.removeLooseValues(values);
        return unused;
    }

    /// State starts as zeros, and a custom operator may be given room to work in.
    TensorPtr blankFor(const Json& tensor, const Value& value) const {
        Tensor blank = *tensorFrom(tensor, {});
        const auto isCustom = [this](Use use) { return m_model.node(use.node).op.domain == customDomain; };
        const bool isRoom = tensor.value("is_variable", 0) != 0 || std::ranges::all_of(value.uses, isCustom);
        if (!isRoom || blank.isSparse() || bitsOf(blank.element) == 0 || blank.elementCount() > limits::madeElements ||
            tensor.contains(flat::unknownMark))
            return std::make_shared<const Tensor>(std::move(blank));
        blank.fault.clear();
        blank.data = Blob(packedBytes(blank.element, blank.elementCount()),
                          [](std::int64_t, std::int64_t length) { return std::string(length, '\0'); });
        blank.record = recordOf(Json{{"blank", true}});
        return std::make_shared<const Tensor>(std::move(blank));
    }

    void keepTheRest() {
        Json rest = m_source;
        for (const char* field : {"codes", "graphs", "buffers", "signatures", "old_metadata"})
            rest.erase(field);
        Json metadata = listIn(m_source, "metadata");
        for (const Json& buffer : listIn(m_source, "old_metadata"))
            metadata.push_back({{"buffer", buffer}, {"is_old", true}});
        for (const Json& entry : metadata)
            m_model.recordTensors.push_back(bytesAsTensor(bufferAt(entry.value("buffer", 0U))));
        for (const char* list : {"buffers", "signatures"})
            for (const Json& table : listIn(m_source, list))
                if (table.contains(flat::unknownMark))
                    rest[flat::unknownMark] = table[flat::unknownMark];
        const Attachments attachments = attachmentsOf(m_file);
        m_model.recordTensors.push_back(bytesAsTensor(attachments.archive));
        rest.update({{"metadata", metadata}, {"attached", attachments.names}});
        m_model.record = recordOf(rest);
    }

    Blob m_file;
    const std::stop_token& m_stop;
    Json m_source;
    Model m_model;
    Names m_nodeNames;
    Names m_entryNames;
    std::set<std::size_t> m_open;
    std::set<std::size_t> m_read;
    std::set<GraphId> m_withEffects;
    std::size_t m_graphs = 0;
};

} // namespace

Model read(const SourceFilePtr& file, const std::stop_token& stop) {
    return readAs("a TensorFlow Lite model", *file, [&] { return Reader(file, stop).read(); });
}

} // namespace netwright::tflite_format
