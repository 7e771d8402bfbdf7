#include "core/analysis/analysis.h"
#include "core/analysis/topology.h"
#include "core/base/error.h"
#include "core/formats/paddle/operators.h"
#include "core/formats/paddle/pir.h"
#include "core/formats/paddle/save.h"
#include "core/formats/paddle/types.h"
#include "core/formats/paddle/weights.h"
#include "core/graph/address.h"
#include "core/graph/names.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::paddle_format {
namespace {

/// The operators that stand for the inputs, the weights and the outputs, each as it was read or else null.
struct PirEnds {
    explicit PirEnds(const Model& model) {
        const Graph& graph = model.graph(model.root);
        const auto add = [](std::vector<StandIn>& side, std::vector<Json>& ops, ValueId value, const Record& record,
                            std::size_t otherwise) {
            const Json json = jsonIn(record);
            side.push_back({value, json.value("place", otherwise)});
            ops.push_back(json.value("op", Json()));
        };
        for (const Port& port : graph.inputs)
            add(sources, sourceOps, port.value, port.record, 0);
        keepInOrder(sources);
        for (const ValueId value : model.allValues())
            if (model.value(value).weight)
                add(sources, sourceOps, value, model.value(value).record, 0);
        for (const Port& port : graph.outputs)
            add(sinks, sinkOps, port.value, port.record, SIZE_MAX);
        // Those that keep their columns keep their places too.
        if (!std::ranges::all_of(std::views::enumerate(sinkOps), [](const auto& entry) {
                return !std::get<1>(entry).is_null() && attributeIn(std::get<1>(entry), "col") == std::get<0>(entry);
            }))
            keepInOrder(sinks);
    }

    std::vector<StandIn> sources;
    std::vector<StandIn> sinks;
    std::vector<Json> sourceOps;
    std::vector<Json> sinkOps;
};

class PirWriter {
public:
    PirWriter(const Model& model, const std::stop_token& stop)
        : m_model(model), m_analysis(analyze(model, stop)), m_file(jsonIn(model.record)), m_stop(stop) {
        // Values keep their numbers, and so their names.
        for (const ValueId value : model.allValues())
            reserve(jsonIn(model.value(value).record).value("%", 0));
        for (const Port& port : model.graph(model.root).outputs)
            if (!port.record.empty())
                reserve(jsonIn(port.record).at("op").at("O").at(0).at("%"));
        Json& region = m_file["program"]["regions"][0];
        m_labels.reserve(region.value("#", ""));
        region["blocks"].push_back(blockOf(model.root));
    }

    std::string bytes() const { return m_file.dump(); }
    const Weights& weights() const { return m_weights; }

private:
    void reserve(std::int64_t number) {
        constexpr std::int64_t limit = INT64_MAX / 2;
        m_highest = std::clamp(number, m_highest, limit);
        m_lowest = std::clamp(number, -limit, m_lowest);
    }

    std::int64_t numberFor(std::int64_t wanted, bool isArgument) {
        const bool fits = isArgument ? wanted < 0 : wanted > 0;
        return fits && m_taken.insert(wanted).second ? wanted : isArgument ? --m_lowest : ++m_highest;
    }

    Json typeOf(ValueId id) {
        const Value& value = m_model.value(id);
        const Json earlier = jsonIn(value.record).value("TT", Json());
        const Node* maker = m_model.find(value.producer);
        if (maker && maker->op == Operator{"combine", "builtin"}) {
            Json items = Json::array();
            for (const ValueId input : maker->inputs)
                items.push_back(input ? typeOf(input) : Json());
            return {{"#", "0.t_vec"}, {"D", items}};
        }
        if (value.record.empty() && m_analysis.typeOf(id).kind == Type::Kind::Sequence)
            refuse("Netwright cannot state the types in the new list '{}'.", value.name);
        const Type& type = value.weight ? value.weight->type() : value.isInput ? value.declared : m_analysis.typeOf(id);
        const bool stands =
            !typeIn(earlier).known() || (!value.retyped && !(value.weight && conflicts(type, typeIn(earlier))));
        return !value.record.empty() && stands ? earlier : pirTypeOf(type, earlier);
    }

    Json define(ValueId id, const char* key = "%") {
        if (!id)
            return {{key, 0}, {"TT", {{"#", "NULL"}}}};
        return {
            {key, m_numbers[id] = numberFor(jsonIn(m_model.value(id).record).value("%", std::int64_t{0}), *key == '#')},
            {"TT", typeOf(id)}};
    }

    Json operandsOf(std::span<const ValueId> values) const {
        Json operands = Json::array();
        for (const ValueId value : values) {
            if (value && !m_numbers.contains(value))
                refuse("Nothing produces '{}', which a PIR program cannot express.", m_model.value(value).name);
            operands.push_back({{"%", value ? m_numbers.at(value) : 0}});
        }
        return operands;
    }

    /// With its keys in Paddle's order, and a flag for each result if the program is for training.
    Json finished(Json op, const std::string& type) const {
        op["#"] = type;
        if (m_file.at("base_code").value("trainable", false) && type != "p") {
            if (!op.contains("OA"))
                op["OA"] = Json::parse(R"([{"AT":{"#":"0.a_array","D":[]},"N":"stop_gradient"}])");
            for (Json& entry : op["OA"])
                if (Json& flags = entry.at("AT")["D"];
                    flags.is_array() && (entry.at("N") == "stop_gradient" || entry["N"] == "persistable"))
                    flags.get_ref<Json::array_t&>().resize(op["O"].size(), {{"#", "0.a_bool"}, {"D", false}});
        }
        return op.get<std::map<std::string, Json>>();
    }

    Json sourceOf(ValueId id, Json op) {
        const Value& value = m_model.value(id);
        if (value.weight) {
            if (!m_weights.emplace(value.name, value.weight).second)
                refuse("Two parameters are called '{}'.", value.name);
            op = op.is_null() ? Json::parse(R"({"A":[0,1,1,""]})") : op;
            if (!op.contains("#") && m_file.at("base_code").value("trainable", false))
                op["OA"] = {1, 0, 1};
            op["A"][3] = value.name;
            op["O"] = define(id);
            return finished(op, "p");
        }
        const bool isNew = op.is_null();
        if (isNew && !typeIn(typeOf(id)).known())
            refuse("'{}' is not a tensor, so it cannot be an input.", value.name);
        op["I"] = Json::array();
        op["O"] = Json::array({define(id)});
        setAttributeIn(op, "name", "0.a_str", value.name);
        if (isNew || (value.retyped && op["#"] == "1.data")) {
            const Type type = typeIn(op["O"][0]["TT"]);
            setAttributeIn(op, "shape", "1.a_intarray", dimsFor(type, {}));
            setAttributeIn(op, "dtype", "1.a_dtype", nameOf(type.element));
        }
        if (isNew)
            setAttributeIn(op, "place", "1.a_place", Json::array({0, 0, ""}));
        return finished(op, op.value("#", "1.data"));
    }

    /// An input, a weight, or what is fetched twice, has a name of its own beside that of the fetch.
    Json sinkOf(ValueId id, Json op, std::size_t column) {
        const Value& value = m_model.value(id);
        const bool namesIt = value.producer && m_fetched.insert(id).second;
        const std::int64_t number = op.is_null() ? 0 : op["O"][0].value("%", std::int64_t{0});
        if (namesIt || op.is_null())
            setAttributeIn(op, "name", "0.a_str", namesIt ? value.name : text("fetch_name_{}", column));
        setAttributeIn(op, "col", "0.a_i32", column);
        op["I"] = operandsOf({&id, 1});
        op["O"] = Json::array({{{"%", numberFor(number, false)}, {"TT", typeOf(id)}}});
        return finished(op, "1.fetch");
    }

    Json operatorOf(const Node& node) {
        stopIfAsked(m_stop);
        const std::string type = pirSpellingOf(node.op);
        Json op = jsonIn(node.record);
        if (op.value("#", "") != type)
            op = Json::object();
        // An operator takes a fixed number of operands, omitted ones included.
        std::vector<ValueId> inputs = node.inputs;
        const Schema* schema = pirOperators().find(node.op);
        const bool isVariadic = schema && !schema->inputs.empty() && schema->inputs.back().variadic;
        inputs.resize(std::max(inputs.size(), isVariadic         ? 0
                                              : op.contains("I") ? op["I"].size()
                                              : schema           ? schema->inputs.size()
                                                                 : 0));
        writeAttributes(node, op);
        op["I"] = operandsOf(inputs);
        op["O"] = Json::array();
        for (const ValueId output : node.outputs)
            op["O"].push_back(define(output));
        std::size_t region = 0;
        for (const Attribute& attribute : node.attributes)
            if (kindOf(attribute.value) == AttributeKind::Graph || kindOf(attribute.value) == AttributeKind::Graphs) {
                Json& own = op["regions"][region++];
                own = {{"#", m_labels.fresh(own.is_null() ? "region" : own.value("#", "region"))},
                       {"blocks", Json::array()}};
                for (const GraphId body : itemsOf<GraphId>(attribute.value))
                    own["blocks"].push_back(blockOf(body));
            }
        return finished(std::move(op), type);
    }

    Json blockOf(GraphId id) {
        const Graph& graph = m_model.graph(id);
        const Json record = jsonIn(graph.record);
        Json block{{"#", m_labels.fresh(record.value("#", "block"))}, {"args", Json::array()}, {"ops", Json::array()}};
        Json& ops = block["ops"];
        if (id == m_model.root) {
            const PirEnds ends(m_model);
            for (const auto& [node, isSink, index] : interleave(m_model, ends.sources, ends.sinks))
                ops.push_back(node     ? operatorOf(m_model.node(node))
                              : isSink ? sinkOf(ends.sinks[index].value, ends.sinkOps[index], index)
                                       : sourceOf(ends.sources[index].value, ends.sourceOps[index]));
            return block;
        }
        for (const Port& port : graph.inputs)
            block["args"].push_back(define(port.value, "#"));
        for (const NodeId node : graph.nodes)
            ops.push_back(operatorOf(m_model.node(node)));
        if (record.contains("yield")) {
            ops.push_back(record.at("yield"));
            ops.back()["I"] = operandsOf(valuesOf(graph.outputs));
        }
        return block;
    }

    const Model& m_model;
    Analysis m_analysis;
    Json m_file;
    const std::stop_token& m_stop;
    Weights m_weights;
    std::unordered_map<ValueId, std::int64_t> m_numbers;
    std::set<std::int64_t> m_taken;
    std::set<ValueId> m_fetched;
    Names m_labels;
    std::int64_t m_highest = 0;
    std::int64_t m_lowest = 0;
};

/// Whether a reader of what an operator overwrites comes after it.
bool readsTooLate(const Model& model, NodeId writer, NodeId reader) {
    const std::vector<NodeId>& nodes = model.graph(model.node(writer).graph).nodes;
    return std::ranges::find(nodes, holderIn(model, model.node(writer).graph, reader)) >
           std::ranges::find(nodes, writer);
}

} // namespace

FilePlan planPir(const SaveRequest& request) try {
    if (const std::string extension = lowercase(request.target.extension().string());
        extension == ".onnx" || extension == ".pdmodel")
        refuse("A Paddle 3 program is saved as .json. To get ONNX, convert it.");
    const PirWriter writer(request.model, request.stop);
    return planWithWeights(request, writer.bytes(), writer.weights(), {});
} catch (const Json::exception& error) {
    refuse("The program cannot be written: {}", errorTextOf(error));
}

void checkPir(const Model& before, const Model& after) try {
    for (const NodeId id : after.allNodes()) {
        const Node& node = after.node(id);
        if (!node.op.type.ends_with('_') || node.op.type == "batch_norm_" || node.inputs.empty() || !node.inputs[0])
            continue;
        for (const Use use : after.value(node.inputs[0]).uses) {
            const bool didSo = before.find(id) && before.find(use.node) && readsTooLate(before, id, use.node);
            if (readsTooLate(after, id, use.node) != didSo)
                refuse("{} works in place, so {} cannot move past it.", Addresses(after).mention(id),
                       Addresses(after).mention(use.node));
        }
    }
    if (std::ranges::all_of(after.allGraphs(), [&](GraphId graph) { return isInOrder(after, graph); }))
        std::ignore = PirWriter(after, {});
} catch (const Json::exception& error) {
    refuse("The program could not be written: {}", errorTextOf(error));
}

std::vector<Listed> listPir(const Model& model) {
    const PirEnds ends(model);
    std::vector<Listed> listing;
    for (const auto& [node, isSink, index] : interleave(model, ends.sources, ends.sinks))
        listing.push_back({node, node                                            ? model.node(node).op.qualified()
                                 : isSink                                        ? "fetch"
                                 : model.value(ends.sources[index].value).weight ? "parameter"
                                                                                 : "data"});
    return listing;
}

} // namespace netwright::paddle_format
