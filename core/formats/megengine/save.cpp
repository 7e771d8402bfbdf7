#include "core/formats/megengine/save.h"

#include "core/analysis/topology.h"
#include "core/base/error.h"
#include "core/formats/listing.h"
#include "core/formats/megengine/layouts.h"
#include "core/formats/megengine/operators.h"
#include "core/formats/megengine/tensors.h"
#include "core/graph/address.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include <utility>

namespace netwright::megengine_format {
namespace {

template <class Number>
std::string bytesOf(Number number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
    return {bytes.begin(), bytes.end()};
}

/// An input, or the weights that one operator holds.
struct Source {
    std::vector<ValueId> values;
    /// With the operator under "op", unless it is new.
    Json record;
    std::string type;
};

struct Sources {
    explicit Sources(const Model& model) {
        const Graph& graph = model.graph(model.root);
        for (const Port& port : graph.inputs)
            if (!model.value(port.value).weight)
                add(port.value, jsonIn(port.record), "Host2DeviceCopy");
        keepInOrder(standIns);
        for (const ValueId weight : graph.weights)
            add(weight, jsonIn(model.value(weight).record), "SharedDeviceTensor");
    }

    void add(ValueId value, Json record, const std::string& usual) {
        const std::string type = record.contains("op") ? record["op"].value("read_as", usual) : usual;
        const bool joins = type.starts_with("Multiple") && !all.empty() && all.back().type == type &&
                           all.back().record.at("place") == record.at("place");
        standIns.push_back({value, record.value("place", std::size_t{0})});
        if (!joins)
            all.push_back({{}, std::move(record), type});
        all.back().values.push_back(value);
        sourceAt.push_back(joins ? SIZE_MAX : all.size() - 1);
    }

    /// Null for a further weight of the operator before.
    const Source* at(const ListEntry& entry) const {
        return sourceAt[entry.standIn] == SIZE_MAX ? nullptr : &all[sourceAt[entry.standIn]];
    }

    std::vector<Source> all;
    std::vector<StandIn> standIns;
    std::vector<std::size_t> sourceAt;
};

class Writer {
public:
    /// Without `withData`, it only finds what cannot be written.
    Writer(const Model& model, bool withData, const std::stop_token& stop)
        : m_model(model), m_withData(withData), m_record(jsonIn(model.record)), m_graph(m_record.at("graph")),
          m_container(m_record.at("container")) {
        const Sources sources(model);
        for (const ListEntry& entry : interleave(model, sources.standIns, {})) {
            stopIfAsked(stop);
            if (entry.node)
                addNode(entry.node);
            else if (const Source* source = sources.at(entry))
                addSource(*source);
        }
        // A reader takes a last operator with no names and no output of the graph for a sign that it has miscounted.
        if (!m_lastOwnsOutput && !m_variables.empty())
            m_graph["operators"].back()["output_names"] = m_lastNames;
        addOutputs();
        // MegEngine's loader reads the name of each variable that is listed, whether it has one or not.
        for (const auto& [value, position] : m_ids)
            if (value && m_namesChanged && !m_variables[position].contains("name"))
                m_variables[position]["name"] = model.value(value).name;
        if (m_graph.contains("variables") || m_namesChanged)
            m_graph["variables"] = m_variables;
        if (const std::size_t shared = model.graph(model.root).weights.size(); shared > 0 || m_graph.contains("shared"))
            m_graph["shared"] = shared;
    }

    Content content() const {
        const std::string identifier = m_record.at("identifier");
        const std::string buffer = flat::encode(m_graph, layouts(), isVersion2() ? "Graph2" : "Graph1",
                                                identifier.c_str(), flat::Prefix::Size);
        std::vector<Blob> pieces{Blob(bytesIn(m_record.at("wrapper")))};
        if (!isVersion2())
            pieces.emplace_back(bytesIn(m_record.at("header")) + bytesOf(sizeOf(m_area)));
        pieces.append_range(m_area);
        pieces.emplace_back(buffer);
        pieces.emplace_back(bytesIn(m_record.at("tail")));
        return contentFrom(std::move(pieces));
    }

private:
    bool isVersion2() const { return m_container == Container::Mgv2; }

    bool isRenamed(ValueId id) const {
        return jsonIn(m_model.value(id).record).value("shown", "") != m_model.value(id).name;
    }

    /// Sets a slot, unless it is absent and would hold its default.
    static void update(Json& table, const char* slot, const Json& value, const Json& fallback) {
        if (table.contains(slot) || value != fallback)
            table[slot] = value;
    }

    /// What was read, if that was of this type. An operator from another container gets this one's id.
    Json operatorFor(Json op, const std::string& type) const {
        if (op.value("read_as", "") != type)
            op = Json::object();
        if (op.value("container", -1) == std::to_underlying(m_container))
            return op;
        const std::optional<TypeId> id = idOfType(type, m_container);
        if (!id)
            refuse("MegEngine has no operator '{}' that Netwright could write to this container.", type);
        op.update({{"id", id->id}, {"type", type}, {"revision", id->revision}});
        const bool convolves = type.contains("Conv") || type.starts_with("LocalShare");
        if (convolves && !isVersion2() && !op.contains("further"))
            op["further"] =
                Json::array({{{"tag", layouts().named("ExecutionPolicy")->tag}, {"fields", Json::object()}}});
        return op;
    }

    Json tensorFor(Json described, const Type& type, const Blob& data, const std::string& name) {
        describeIn(described, type, name);
        if (!described.contains("device"))
            described["device"] = m_record.value("device", Json{{"locator", "xpux:0"}});
        if (isVersion2()) {
            if (described.contains("data") || data.size() > 0)
                described["data"] = binaryOf(m_withData ? data.read() : "");
            return described;
        }
        const std::string prefix = bytesIn(described.value("prefix", Json()));
        if (!std::in_range<std::uint32_t>(data.size() + std::ssize(prefix)))
            refuse("'{}' holds over 4 GB, which MegEngine cannot store.", name);
        update(described, "size", data.size() + std::ssize(prefix), 0);
        m_area.insert(m_area.end(), {Blob(prefix), data});
        return described;
    }

    Json tensorFor(const TensorPtr& tensor, const std::string& name) {
        const bool isPlain = !tensor->isSparse() && tensor->encoding == Tensor::Encoding::Packed;
        return tensorFor(jsonIn(tensor->record), tensor->type(), (isPlain ? tensor : plainForm(tensor))->data, name);
    }

    Json variableFor(ValueId id) {
        if (!id)
            return {{"name", text("unused{}", m_variables.size())}};
        const Value& value = m_model.value(id);
        Json variable = jsonIn(value.record).value("variable", Json::object());
        m_namesChanged |= isRenamed(id);
        if (isRenamed(id) || (!isVersion2() && !variable.contains("name")))
            variable["name"] = value.name;
        const Type type = value.weight ? value.weight->type() : value.declared;
        if (variable.contains("shape") && (value.retyped || value.weight)) {
            const bool statesElement = variable.contains("dtype");
            hasAllSizes(type) && type.element != ElementType::Unknown ? describeIn(variable, type, value.name)
                                                                      : void(variable.erase("shape"));
            if (!statesElement)
                variable.erase("dtype");
        }
        return variable;
    }

    /// Version 1 has names for all of an operator's outputs or for none, and they are its only way to give a count.
    void finish(Json op, std::span<const ValueId> outputs, bool needsNames) {
        Json names = Json::array();
        op["outputs"] = Json::array();
        for (const ValueId output : outputs) {
            op["outputs"].push_back(m_ids[output] = m_variables.size());
            m_variables.push_back(variableFor(output));
            names.push_back(m_variables.back().value("name", ""));
            needsNames |= output && (isRenamed(output) ||
                                     (!m_model.value(output).outputOf.empty() && m_model.value(output).retyped));
        }
        if (needsNames || op.contains("output_names"))
            op["output_names"] = names;
        m_graph["operators"].push_back(std::move(op));
        m_lastNames = names;
        m_lastOwnsOutput = std::ranges::any_of(
            outputs, [this](ValueId output) { return output && !m_model.value(output).outputOf.empty(); });
    }

    void addSource(const Source& source) {
        Json op = operatorFor(source.record.value("op", Json::object()), source.type);
        op["tensors"] = Json::array();
        for (const ValueId id : source.values) {
            const Value& value = m_model.value(id);
            const Json described = source.record.value("tensor", Json::object());
            const Blob fallback(bytesIn(source.record.value("default", Json())));
            if (!value.weight && fallback.size() > 0 && typeIn(described) != value.declared)
                refuse("The input '{}' has a default value, so it keeps its type and shape.", value.name);
            Json tensor = value.weight ? tensorFor(value.weight, value.name)
                                       : tensorFor(described, value.declared, fallback, value.name);
            if (isRenamed(id) || !source.record.contains("op"))
                tensor["name"] = value.name;
            op["tensors"].push_back(std::move(tensor));
        }
        if (source.type == "Host2DeviceCopy" && !source.record.contains("op"))
            op["parameters"] = {{"tag", layouts().named("Host2DeviceCopy")->tag}, {"fields", Json::object()}};
        if (source.type.starts_with("Multiple"))
            op["blobs"][0]["content"] = binaryOf(bytesOf(static_cast<std::uint32_t>(source.values.size())));
        finish(std::move(op), source.values, false);
    }

    void addNode(NodeId id) {
        const Node& node = m_model.node(id);
        Json op = operatorFor(jsonIn(node.record), node.op.qualified());
        if (Json parameters = parametersFor(node, op.value("parameters", Json())); !parameters.is_null())
            op["parameters"] = std::move(parameters);
        if (!std::in_range<std::int32_t>(node.priority))
            refuse("MegEngine's priorities have 32 bits, which {} does not fit.", node.priority);
        update(op, "priority", node.priority, 0);
        update(op, "name", node.name, "");
        Json inputs = Json::array();
        for (const ValueId input : node.inputs) {
            if (!input || !m_ids.contains(input))
                refuse("{} leaves out an input, or reads what nothing produces, which MegEngine cannot express.",
                       Addresses(m_model).mention(id));
            inputs.push_back(m_ids.at(input));
        }
        update(op, "inputs", inputs, Json::array());
        Json tensors = Json::array();
        for (const Attribute& attribute : node.attributes)
            for (const TensorPtr& tensor : itemsOf<TensorPtr>(attribute.value))
                tensors.push_back(tensorFor(tensor, attribute.name));
        update(op, "tensors", tensors, Json::array());

        const std::size_t implied = impliedOutputsOf(node, tensors.size(), isRelease17OrLater(m_container, m_graph));
        std::vector<ValueId> outputs = node.outputs;
        if (!op.contains("read_as") || hasResultLast(node.op))
            outputs.resize(std::max(
                outputs.size(),
                op.contains("read_as") && node.attributes == attributesIn(op.value("parameters", Json())) ? 0
                                                                                                          : implied));
        if (hasResultLast(node.op) && !outputs.empty())
            std::ranges::rotate(outputs, outputs.begin() + 1);
        finish(std::move(op), outputs, outputs.size() != implied);
    }

    void addOutputs() {
        const std::vector<Port>& ports = m_model.graph(m_model.root).outputs;
        const bool hasAliases =
            std::ranges::any_of(ports, [](const Port& port) { return jsonIn(port.record).contains("alias"); });
        std::multimap<std::size_t, Json> outputs;
        std::map<std::uint32_t, ValueId> originals;
        for (const Port& port : ports) {
            if (!m_ids.contains(port.value))
                refuse("Nothing produces the output '{}', which MegEngine cannot express.",
                       m_model.value(port.value).name);
            Json output = jsonIn(port.record);
            std::uint32_t original = output.value("original", 0U);
            while (originals.contains(original) && originals[original] != port.value)
                ++original;
            update(output, "original", original, 0);
            update(output, "variable", m_ids.at(port.value), 0);
            if (hasAliases && (output.contains("alias") || port.record.empty()))
                m_graph["aliases"].push_back(
                    {{"original", original},
                     {"name", isRenamed(port.value) || port.record.empty() ? Json(m_model.value(port.value).name)
                                                                           : output["alias"]}});
            if (originals.emplace(original, port.value).second || !hasAliases)
                outputs.emplace(hasAliases ? output.value("place", SIZE_MAX) : 0, output);
        }
        m_graph["outputs"] = Json::array();
        for (const Json& output : outputs | std::views::values)
            if (isVersion2())
                m_graph["outputs"].push_back(output);
            else
                for (const char* member : {"variable", "original"})
                    m_graph["outputs"].push_back(output.value(member, 0U));
    }

    const Model& m_model;
    bool m_withData;
    Json m_record;
    Json m_graph;
    Container m_container;
    std::unordered_map<ValueId, std::size_t> m_ids;
    Json m_variables = Json::array();
    bool m_namesChanged = false;
    Json m_lastNames;
    bool m_lastOwnsOutput = true;
    /// The tensors of version 1, which lie before its graph.
    std::vector<Blob> m_area;
};

} // namespace

bool isSourceType(const std::string& type) {
    return type == "Host2DeviceCopy" || type.contains("SharedDeviceTensor") || type.starts_with("MultipleDeviceTensor");
}

bool isRelease17OrLater(Container container, const Json& graph) {
    return container != Container::Mgbs || graph.value("version", 0U) / 100 == 1007;
}

FilePlan planFiles(const SaveRequest& request) {
    const Model& model = request.model;
    if (lowercase(request.target.extension().string()) == ".onnx")
        refuse("A MegEngine model is saved as .mge. To get ONNX, convert it.");
    if (!isInOrder(model, model.root))
        refuse("MegEngine lists its operators in the order of their dependencies, so a cycle cannot be saved.");
    return planFile(request.target, Writer(model, true, request.stop).content());
}

void checkSavable(const Model& model) {
    if (isInOrder(model, model.root))
        std::ignore = Writer(model, false, {});
}

std::vector<Listed> listOperators(const Model& model) {
    const Sources sources(model);
    std::vector<Listed> listing;
    for (const ListEntry& entry : interleave(model, sources.standIns, {}))
        if (entry.node || sources.at(entry))
            listing.push_back({entry.node, entry.node ? model.node(entry.node).op.type : sources.at(entry)->type});
    return listing;
}

} // namespace netwright::megengine_format
