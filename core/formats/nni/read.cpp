#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/nni/nni.h"
#include "core/formats/nni/nodes.h"
#include "core/graph/names.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::nni_format {
namespace {

constexpr std::size_t mostInputs = 100'000;
constexpr int deepestChoices = 50;

bool isGraph(const Json& member) {
    return member.is_object() && member.contains("nodes") && member.contains("edges");
}

/// The edges of one graph, checked.
struct Wiring {
    /// By node, in the order of its arguments. Each has its place in the file under "place".
    std::map<std::string, std::vector<Json>> into;
    /// The slots that are read, with -1 for the whole result.
    std::map<std::string, std::set<std::int64_t>> outOf;
};

/// Its refusals say only what is wrong.
class Reader {
public:
    Reader(Json file, const std::stop_token& stop) : m_file(std::move(file)), m_stop(stop) {
        m_model.dialect = &dialect();
    }

    Model read() {
        if (!m_file.contains(rootName) || !isGraph(m_file[rootName]))
            refuse("it has no graph '{}' with nodes and edges", rootName);
        std::set<std::string> choices;
        for (const auto& [name, member] : m_file.items())
            if (isGraph(member))
                m_wirings[name] = wiringOf(name, member);
        for (auto& [name, wiring] : m_wirings)
            for (const auto& [id, node] : m_file[name]["nodes"].items())
                if (const Json& operation = node.at("operation"); operation.at("type") == cellDomain) {
                    const std::string cell = operation.at("cell_name");
                    m_arguments[cell] = std::max(m_arguments[cell], wiring.into[id].size());
                    if (isChoice(operation))
                        choices.insert(cell);
                }
        m_model.root = addGraph(std::string(rootName), {});
        for (const auto& [name, member] : m_file.items())
            if (name != rootName && isGraph(member) && !choices.contains(name))
                m_model.functions.push_back(addGraph(name, {.function = Function{{name, std::string(cellDomain)}}}));
        for (const ValueId input : fedInputs(m_model, m_model.root))
            m_model.declare(input, {Type::Kind::Tensor, ElementType::Float32});
        // The graphs keep their places among the other members.
        for (const std::string& name : m_wirings | std::views::keys)
            m_file[name] = {{"nodes", nullptr}, {"edges", nullptr}};
        m_model.record = recordOf(m_file);
        return std::move(m_model);
    }

private:
    static Wiring wiringOf(const std::string& name, const Json& graph) {
        if (!graph["nodes"].is_object() || !graph["edges"].is_array())
            refuse("the nodes of '{}' must be an object, and its edges a list", name);
        std::set<std::string> nodes;
        for (const auto& [id, node] : graph["nodes"].items())
            if (nodes.insert(id); id == "_inputs" || id == "_outputs" || !node.contains("operation") ||
                                  !node["operation"].value("type", Json()).is_string())
                refuse("the node '{}' of '{}' has a reserved name, or no operation with a type", id, name);
        Wiring wiring;
        for (std::size_t place = 0; Json edge : graph["edges"]) {
            const std::string head = edge.at("head").at(0);
            const std::string tail = edge.at("tail").at(0);
            for (const auto& [end, port] : {std::pair(head, "_inputs"), std::pair(tail, "_outputs")})
                if (!nodes.contains(end) && end != port)
                    refuse("an edge from '{}' to '{}' names '{}', which is not a node of '{}'", head, tail, end, name);
            const Json& slot = edge["head"].at(1);
            if (slot.is_null() ? head == "_inputs" : !slot.is_number_unsigned() || slot > mostInputs)
                refuse("the node '{}' of '{}' reads slot {} of '{}', which is not a position", tail, name, slot.dump(),
                       head);
            wiring.outOf[head].insert(slot.is_null() ? -1 : slot.get<std::int64_t>());
            edge["place"] = place++;
            wiring.into[tail].push_back(std::move(edge));
        }
        for (auto& [tail, edges] : wiring.into)
            sortArguments(name, tail, edges);
        return wiring;
    }

    static void sortArguments(const std::string& graph, const std::string& node, std::vector<Json>& edges) {
        const auto slotOf = [](const Json& edge) { return edge["tail"].at(1); };
        if (std::ranges::all_of(edges, &Json::is_null, slotOf))
            return;
        std::ranges::stable_sort(edges, {}, slotOf);
        std::vector<std::string> slots;
        bool fit = true;
        for (const Json& edge : edges) {
            fit &= slotOf(edge).is_number_integer() && slotOf(edge) == slots.size();
            slots.push_back(slotOf(edge).dump());
        }
        if (!fit)
            refuse("the input slots of the node '{}' in '{}' are {}. They must be all null, or exactly 0 to {}", node,
                   graph, listed(slots), edges.size() - 1);
    }

    bool isChoice(const Json& operation) const {
        const std::string cell = operation.value("cell_name", "");
        const Json parameters = operation.value("parameters", Json());
        return parameters.contains("candidates") && parameters.value("mutation", Json()) == "layerchoice" &&
               cell != rootName && m_wirings.contains(cell) && m_file[cell]["edges"].empty() &&
               !m_file[cell]["nodes"].empty();
    }

    /// A call of a cell starts with what that gives, so that the two line up.
    std::vector<std::int64_t> partsFor(const Json& operation, std::set<std::int64_t> wanted) {
        std::vector<std::int64_t> parts;
        if (operation["type"] == cellDomain) {
            const auto cell = m_wirings.find(operation.at("cell_name"));
            const std::size_t results = cell == m_wirings.end() ? 1 : cell->second.into["_outputs"].size();
            parts = results > 1 ? std::vector<std::int64_t>(std::from_range, std::views::iota(std::size_t{0}, results))
                                : std::vector<std::int64_t>{-1};
        }
        for (const std::int64_t part : parts)
            wanted.erase(part);
        parts.append_range(wanted);
        return parts.empty() ? std::vector<std::int64_t>{-1} : parts;
    }

    Node nodeFrom(const std::string& name, const Json& json, GraphId graph, std::size_t arguments) {
        const Json& operation = json["operation"];
        const bool calls = operation["type"] == cellDomain;
        Node node{.name = name,
                  .op = calls ? Operator{operation.at("cell_name"), std::string(cellDomain)}
                              : operatorNamed(operation["type"].get<std::string>()),
                  .graph = graph};
        const Json parameters = operation.value("parameters", Json());
        if (!parameters.is_null() && !parameters.is_object())
            refuse("the parameters of the node '{}' are not an object", name);
        const bool chooses = calls && isChoice(operation);
        for (const auto& [key, value] : parameters.items())
            node.attributes.push_back(chooses && key == "candidates"
                                          ? Attribute{key, addGraph(node.op.type, {.parent = graph}, arguments)}
                                          : attributeFrom(key, value));
        if (chooses)
            node.op = {std::string(layerChoice)};
        return node;
    }

    std::vector<ValueId> addInputs(GraphId id, const std::string& name, std::size_t arguments, Names& names) {
        const Json given = m_file[name].value("inputs", Json());
        const std::set<std::int64_t>& used = m_wirings.at(name).outOf["_inputs"];
        const std::size_t needed = used.empty() ? 0 : static_cast<std::size_t>(*used.rbegin()) + 1;
        if (!given.empty() && needed > given.size())
            refuse("an edge of '{}' reads input {}, and it has only {}", name, needed - 1, countOf(given, "input"));
        std::vector<Port> ports;
        for (std::size_t slot = 0; slot < (given.empty() ? std::max(needed, arguments) : given.size()); ++slot) {
            const ValueId value = m_model.addValue(
                id, names.fresh(given.empty() ? text("_inputs[{}]", slot) : given.at(slot).get<std::string>()));
            ports.push_back({value, recordOf(Json{{"shown", m_model.value(value).name}, {"slot", slot}})});
        }
        m_model.setInputs(id, ports);
        return valuesOf(ports);
    }

    /// The candidates of a choice have no edges. Each is drawn with the choice's inputs, and as one of its results.
    GraphId addGraph(const std::string& name, Graph graph, std::size_t arguments = 0) {
        int depth = 0;
        for (GraphId outer = graph.parent; outer; outer = m_model.graph(outer).parent)
            if (++depth > deepestChoices || m_model.graph(outer).name == name || m_model.nodeCapacity() > limits::nodes)
                refuse("the choice '{}' holds itself, or choices are nested too deep", name);
        const bool holdsCandidates = depth > 0;
        const Json& json = m_file[name];
        Wiring& wiring = m_wirings.at(name);
        Json shell = json;
        shell["nodes"] = shell["edges"] = nullptr;
        // Labels need not be as many as the outputs.
        shell["outputs read"] = wiring.into["_outputs"].size();
        graph.name = name;
        graph.record = recordOf(shell);
        const GraphId id = m_model.addGraph(std::move(graph));

        Names names;
        const std::vector<ValueId> inputs = addInputs(id, name, holdsCandidates ? arguments : m_arguments[name], names);
        std::map<std::pair<std::string, std::int64_t>, ValueId> results;
        std::vector<Port> outputs;
        std::vector<std::pair<NodeId, Json>> records;
        for (const auto& [nodeName, nodeJson] : json["nodes"].items()) {
            stopIfAsked(m_stop);
            Node node =
                nodeFrom(nodeName, nodeJson, id, holdsCandidates ? inputs.size() : wiring.into[nodeName].size());
            Json record{
                {"node", nodeJson}, {"name", nodeName}, {"place", records.size()}, {"edges", wiring.into[nodeName]}};
            for (const std::int64_t part : partsFor(nodeJson["operation"], wiring.outOf[nodeName])) {
                node.outputs.push_back(results[{nodeName, part}] = m_model.addValue(
                                           id, names.fresh(part < 0 ? nodeName : text("{}[{}]", nodeName, part))));
                record["parts"].push_back(part < 0 ? Json() : Json(part));
            }
            if (holdsCandidates) {
                node.inputs = inputs;
                outputs.push_back({node.outputs.front()});
            }
            records.emplace_back(m_model.addNode(std::move(node)), std::move(record));
        }
        const auto sourceOf = [&](const Json& edge) {
            const Json& head = edge["head"];
            return head[0] == "_inputs" ? inputs.at(head[1])
                                        : results.at({head[0], head[1].is_null() ? -1 : head[1].get<std::int64_t>()});
        };
        for (const auto& [node, record] : records)
            if (!holdsCandidates)
                m_model.setInputs(
                    node, {std::from_range, wiring.into[m_model.node(node).name] | std::views::transform(sourceOf)});
        const Json labels = json.value("outputs", Json());
        for (const Json& edge : wiring.into["_outputs"]) {
            const ValueId value = sourceOf(edge);
            const bool isLabelled = labels.is_array() && labels.size() == wiring.into["_outputs"].size();
            if (isLabelled && m_model.value(value).producer && !std::ranges::contains(outputs, value, &Port::value) &&
                labels[outputs.size()] != m_model.value(value).name)
                m_model.rename(value, names.fresh(labels[outputs.size()]));
            outputs.push_back(
                {value,
                 recordOf(Json{{"edge", edge}, {"shown", m_model.value(value).name}, {"slot", outputs.size()}})});
        }
        m_model.setOutputs(id, std::move(outputs));
        sortNodes(id, records);
        return id;
    }

    /// NNI lists nodes in any order.
    void sortNodes(GraphId graph, std::vector<std::pair<NodeId, Json>>& records) {
        const Topology topology(m_model, graph);
        std::vector<int> order = fileOrder(topology);
        if (std::ssize(order) < topology.size())
            order.assign_range(std::views::iota(0, topology.size()));
        m_model.editGraph(graph).nodes = topology.nodes(order);
        for (std::size_t rank = 0; const int position : order) {
            records[position].second["rank"] = rank++;
            m_model.setRecord(records[position].first, recordOf(records[position].second));
        }
    }

    Json m_file;
    const std::stop_token& m_stop;
    Model m_model;
    std::map<std::string, Wiring> m_wirings;
    /// The most that any call gives each cell.
    std::map<std::string, std::size_t> m_arguments;
};

bool recognises(std::string_view start) {
    const auto hasKey = [&](std::string_view key) { return start.contains(text("\"{}\"", key)); };
    return trimmed(withoutByteOrderMark(start)).starts_with('{') && !hasKey("graph") &&
           (hasKey(rootName) || hasKey("_evaluator") || hasKey("_training_config") || hasKey("python_class") ||
            hasKey("edges") || (hasKey("nodes") && hasKey("operation")));
}

Model read(const SourceFile& file, const std::stop_token& stop) {
    Json content = readJson(file);
    try {
        return Reader(std::move(content), stop).read();
    } catch (const Refusal& refusal) {
        refuse("'{}' is not a valid NNI graph: {}.", file.path().string(), refusal.what());
    } catch (const Json::exception& error) {
        refuse("'{}' is not a valid NNI graph: {}", file.path().string(), errorTextOf(error));
    }
}

} // namespace

Format format() {
    return {.id = "nni",
            .dialect = dialect,
            .kinds = {{"NNI Retiarii", {"*.json"}}},
            .recognises = recognises,
            .read = [](const SourceFilePtr& file, const std::stop_token& stop) { return read(*file, stop); },
            .planSave = planFiles};
}

} // namespace netwright::nni_format
