#include "core/base/error.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/pir.h"
#include "core/formats/paddle/read.h"
#include "core/formats/paddle/weights.h"

#include <algorithm>
#include <ranges>

namespace netwright::paddle_format {
namespace {

class PirReader {
public:
    PirReader(const Path& path, const std::stop_token& stop) : m_path(path), m_stop(stop) {
        m_model.dialect = &pirDialect();
    }

    Model read(Json file) {
        Json& regions = file.at("program").at("regions");
        if (file.at("base_code").at("magic") != "pir" || regions.size() != 1 || regions.at(0).at("blocks").size() != 1)
            refuse("'{}' is not a PIR program with one main block.", m_path.string());
        m_model.root = addGraph(regions[0]["blocks"][0], {});
        Weights weights;
        for (const auto& [name, value] : m_parameters)
            weights[name] = placeholderFor(typeIn(jsonIn(m_model.value(value).record).at("TT")));
        readWeights(m_path, weights);
        for (const ValueId value : std::vector(m_model.graph(m_model.root).weights))
            m_model.replaceWeight(value, weights.at(m_model.value(value).name));
        regions[0]["blocks"] = Json::array();
        m_model.record = recordOf(file);
        return std::move(m_model);
    }

private:
    ValueId define(GraphId graph, const Json& result, const char* key) {
        const auto number = result.at(key).get<std::int64_t>();
        if (number == 0)
            return {};
        const ValueId value = m_model.addValue(graph, text("%{}", number));
        if (!m_values.emplace(number, value).second)
            refuse("'{}' is damaged: value {} is defined twice, or after it is read.", m_path.string(), number);
        m_model.setRecord(value, recordOf(Json{{"%", number}, {"TT", result.value("TT", Json())}}));
        m_model.declare(value, typeIn(result.value("TT", Json())));
        return value;
    }

    std::vector<ValueId> operandsOf(const Json& op, GraphId graph) {
        std::vector<ValueId> values;
        for (const Json& operand : op.value("I", Json::array())) {
            const auto number = operand.at("%").get<std::int64_t>();
            const auto found = m_values.find(number);
            if (number != 0 &&
                (found == m_values.end() || !m_model.encloses(m_model.value(found->second).graph, graph)))
                refuse("'{}' is damaged: {} reads value {}, which nothing before it defines.", m_path.string(),
                       op.at("#").get<std::string>(), number);
            values.push_back(number == 0 ? ValueId{} : found->second);
        }
        return values;
    }

    static Json standInFor(Json op, std::size_t place) { return {{"op", std::move(op)}, {"place", place}}; }

    void addParameter(GraphId graph, const Json& op, std::size_t place) {
        const auto name = op.at("A").at(3).get<std::string>();
        if (const auto found = m_parameters.find(name); found != m_parameters.end()) {
            m_values.emplace(op.at("O").at("%").get<std::int64_t>(), found->second);
            return;
        }
        const ValueId value = m_parameters[name] = define(graph, op.at("O"), "%");
        if (!value)
            refuse("'{}' is damaged: the parameter '{}' has no number.", m_path.string(), name);
        Json record = jsonIn(m_model.value(value).record);
        record.update(standInFor(op, place));
        m_model.setRecord(value, recordOf(record));
        m_model.rename(value, name);
        m_model.declare(value, {});
        m_model.addWeight(value, placeholderFor({}));
    }

    void addNode(GraphId graph, Json& op) {
        Node node{.op = pirOperatorNamed(op.at("#")),
                  .inputs = operandsOf(op, graph),
                  .attributes = attributesIn(op),
                  .graph = graph};
        for (std::size_t index = 0; op.contains("regions") && index < op["regions"].size(); ++index) {
            std::vector<GraphId> blocks;
            for (Json& block : op["regions"].at(index).at("blocks"))
                blocks.push_back(addGraph(block, graph));
            const std::string name = node.op.type == "if" && index < 2 ? (index == 0 ? "then" : "else")
                                     : index == 0                      ? "body"
                                                                       : text("region {}", index);
            node.attributes.push_back({name, blocks.size() == 1 ? AttributeValue(blocks.front()) : blocks});
            op["regions"][index]["blocks"] = Json::array();
        }
        for (const Json& result : op.at("O").is_array() ? op["O"] : Json::array({op["O"]}))
            node.outputs.push_back(define(graph, result, "%"));
        node.record = recordOf(op);
        m_model.addNode(std::move(node));
    }

    GraphId addGraph(Json& block, GraphId parent) {
        const GraphId graph = m_model.addGraph({.name = block.value("#", ""), .parent = parent});
        std::vector<Port> inputs;
        std::multimap<std::int64_t, Port> outputs;
        for (const Json& argument : block.value("args", Json::array()))
            if (const ValueId value = define(graph, argument, "#"))
                inputs.push_back({value});
        Json record{{"#", block.value("#", "")}};
        for (std::size_t place = 0; Json& op : block.at("ops")) {
            stopIfAsked(m_stop);
            const std::vector<ValueId> operands = operandsOf(op, graph);
            const bool isWhole = !std::ranges::contains(operands, ValueId{});
            const Json name = op.at("#") == "p" ? Json() : attributeIn(op, "name");
            if (op.at("#") == "p" && !parent) {
                addParameter(graph, op, place);
            } else if (op["#"] == "p") {
                refuse("'{}' declares a parameter inside a subgraph, which is not read.", m_path.string());
            } else if ((op["#"] == "1.data" || op["#"] == "1.feed") && !parent && op.at("O").at(0).at("%") != 0) {
                inputs.push_back({define(graph, op["O"][0], "%"), recordOf(standInFor(op, place))});
                m_model.rename(inputs.back().value, name.get<std::string>());
            } else if (op["#"] == "1.fetch" && !parent && isWhole && operands.size() == 1) {
                if (m_model.value(operands[0]).name.starts_with('%'))
                    m_model.rename(operands[0], name.get<std::string>());
                m_values.emplace(op.at("O").at(0).at("%").get<std::int64_t>(), operands[0]);
                outputs.emplace(attributeIn(op, "col").get<std::int64_t>(),
                                Port{operands[0], recordOf(standInFor(op, place))});
            } else if (op["#"] == "2.yield" && parent && isWhole && &op == &block["ops"].back()) {
                record["yield"] = op;
                for (const ValueId operand : operands)
                    outputs.emplace(0, Port{operand});
            } else {
                addNode(graph, op);
            }
            ++place;
        }
        m_model.setInputs(graph, std::move(inputs));
        m_model.setOutputs(graph, {std::from_range, outputs | std::views::values});
        m_model.editGraph(graph).record = recordOf(record);
        return graph;
    }

    const Path& m_path;
    const std::stop_token& m_stop;
    Model m_model;
    std::map<std::int64_t, ValueId> m_values;
    std::map<std::string, ValueId> m_parameters;
};

} // namespace

bool recognisesPir(std::string_view start) {
    return trimmed(withoutByteOrderMark(start)).starts_with('{') &&
           (start.contains("\"base_code\"") || (start.contains("\"program\"") && start.contains("\"regions\"")));
}

Model readPir(const SourceFile& file, const std::stop_token& stop) try {
    return PirReader(file.path(), stop).read(readJson(file));
} catch (const Json::exception& error) {
    refuse("'{}' is damaged, or not a Paddle program: {}", file.path().string(), errorTextOf(error));
}

} // namespace netwright::paddle_format
