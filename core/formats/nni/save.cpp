#include "core/base/error.h"
#include "core/formats/nni/nni.h"
#include "core/formats/nni/nodes.h"
#include "core/graph/address.h"
#include "core/graph/names.h"

#include <algorithm>
#include <ranges>

namespace netwright::nni_format {
namespace {

class Writer {
public:
    explicit Writer(const Model& model) : m_model(model), m_file(jsonIn(model.record)) {
        for (const auto& [name, member] : m_file.items())
            if (!isPlaceholder(member) || name == rootName)
                m_names.reserve(name);
        for (const GraphId function : model.functions)
            m_names.reserve(model.graph(function).function->op.type);
        add(std::string(rootName), model.root);
        for (const GraphId function : model.functions)
            add(model.graph(function).function->op.type, function);
        for (auto member = m_file.begin(); member != m_file.end();)
            member = isPlaceholder(*member) ? m_file.erase(member) : std::next(member);
    }

    std::string bytes() const { return m_file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

private:
    /// By their places in the file, with the new ones last.
    using Edges = std::multimap<std::size_t, Json>;

    static bool isPlaceholder(const Json& member) { return member == Json{{"nodes", nullptr}, {"edges", nullptr}}; }

    void add(const std::string& name, GraphId id) {
        Json graph = graphOf(id);
        m_file[name] = std::move(graph);
    }

    Json headOf(ValueId id, GraphId graph) const {
        const Value& value = m_model.value(id);
        if (value.graph != graph || (!value.producer && (!value.isInput || value.weight)))
            refuse("'{}' is a weight, or comes from nowhere in its graph, which NNI cannot express.", value.name);
        if (!value.producer)
            return Json::array({"_inputs", std::ranges::find(m_model.graph(graph).inputs, id, &Port::value) -
                                               m_model.graph(graph).inputs.begin()});
        const Node& maker = m_model.node(value.producer);
        const std::optional<std::int64_t> part =
            partsOf(maker)[std::ranges::find(maker.outputs, id) - maker.outputs.begin()];
        return Json::array({maker.name, part ? Json(*part) : Json()});
    }

    /// Slots stay null for as long as the edges' places put them in the right order.
    void addEdges(Edges& edges, GraphId graph, const std::string& tail, std::span<const ValueId> values,
                  std::vector<Json> recorded) const {
        recorded.resize(values.size(), Json::object());
        const auto placeOf = [](const Json& edge) { return edge.value("place", SIZE_MAX); };
        const bool isNumbered =
            !std::ranges::is_sorted(recorded, {}, placeOf) || (values.size() > 1 && recorded.front().empty()) ||
            std::ranges::any_of(recorded,
                                [](const Json& edge) { return edge.contains("tail") && !edge["tail"][1].is_null(); });
        for (std::size_t slot = 0; slot < values.size(); ++slot) {
            if (!values[slot])
                refuse("The node '{}' leaves out input {}, and NNI's slots must run from 0 with no gap.", tail, slot);
            Json edge = recorded[slot];
            edge.erase("place");
            edge["head"] = headOf(values[slot], graph);
            edge["tail"] = Json::array({tail, isNumbered ? Json(slot) : Json()});
            edges.emplace(placeOf(recorded[slot]), std::move(edge));
        }
    }

    Json nodeOf(const Node& node) {
        Json json = jsonIn(node.record).value("node", Json::object());
        const std::vector<GraphId> bodies = bodiesOf(node);
        const std::string cell = !bodies.empty()                ? m_names.fresh(m_model.graph(bodies.front()).name)
                                 : node.op.domain == cellDomain ? node.op.type
                                                                : "";
        json["operation"] = operationOf(node, cell);
        if (!bodies.empty()) {
            add(cell, bodies.front());
            json["operation"]["parameters"]["candidates"] = candidatesOf(m_model, node);
        }
        return json;
    }

    /// The file's own list, or the lack of one, stays until a port changes.
    void listNames(Json& graph, const char* key, std::span<const Port> ports) const {
        const Json earlier = graph.value(key, Json());
        Json names = Json::array();
        bool changed = false;
        for (const Port& port : ports) {
            const Json record = jsonIn(port.record);
            const std::string& name = m_model.value(port.value).name;
            const bool stays = record.value("shown", Json()) == name;
            const std::size_t slot = record.value("slot", SIZE_MAX);
            changed |= !stays || slot != names.size();
            names.push_back(stays && slot < earlier.size()
                                ? earlier.at(slot)
                                : Json(key == std::string_view("inputs") ? identifierFor(name) : name));
        }
        const bool lostSome = !earlier.empty() && ports.size() != earlier.size() &&
                              graph.value(key + std::string(" read"), SIZE_MAX) != ports.size();
        if (changed || lostSome)
            graph[key] = names;
    }

    Json graphOf(GraphId id) {
        const Graph& graph = m_model.graph(id);
        Json json = jsonIn(graph.record);
        Json nodes = Json::object();
        Edges edges;
        for (const NodeId nodeId : listedNodesOf(m_model, id)) {
            const Node& node = m_model.node(nodeId);
            nodes[node.name] = nodeOf(node);
            if (!graph.parent)
                addEdges(edges, id, node.name, node.inputs, jsonIn(node.record).value("edges", std::vector<Json>()));
            else if (node.inputs != valuesOf(graph.inputs))
                refuse("A choice gives its inputs to each candidate, so '{}' cannot be wired otherwise. Decide the "
                       "choice first.",
                       node.name);
        }
        if (nodes.size() != graph.nodes.size())
            refuse("Two nodes of {} have the same name, which NNI cannot express.", titleOf(m_model, id));
        if (!graph.parent) {
            std::vector<Json> recorded;
            for (const Port& port : graph.outputs)
                recorded.push_back(jsonIn(port.record).value("edge", Json::object()));
            addEdges(edges, id, "_outputs", valuesOf(graph.outputs), recorded);
            listNames(json, "inputs", graph.inputs);
            listNames(json, "outputs", graph.outputs);
        }
        json.erase("outputs read");
        json["nodes"] = std::move(nodes);
        json["edges"] = std::vector<Json>(std::from_range, edges | std::views::values);
        return json;
    }

    const Model& m_model;
    Json m_file;
    /// Of the graphs.
    Names m_names;
};

} // namespace

FilePlan planFiles(const SaveRequest& request) {
    if (lowercase(request.target.extension().string()) == ".onnx")
        refuse("An NNI graph is saved as .json.");
    return planFile(request.target, contentFrom(Writer(request.model).bytes()));
}

void checkSavable(const Model& before, const Model& after) {
    for (const NodeId id : after.allNodes())
        if (const std::string& name = after.node(id).name;
            (!before.find(id) || before.node(id).name != name) &&
            (name == "_inputs" || name == "_outputs" ||
             (identifierFor(name) != name && !(before.find(id) && name.ends_with(before.node(id).name)))))
            refuse("NNI makes a Python variable of each node's name, which '{}' cannot be.", name);
    // A gap between inputs may be on the way to another wiring, so it is a problem, and only a save refuses it.
    if (std::ranges::none_of(after.allNodes(),
                             [&](NodeId id) { return std::ranges::contains(after.node(id).inputs, ValueId{}); }))
        std::ignore = Writer(after);
}

} // namespace netwright::nni_format
