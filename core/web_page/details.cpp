#include "core/web_page/details.h"

#include "core/analysis/inference/operators.h"
#include "core/base/limits.h"
#include "core/formats/npy.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/layout/labels.h"
#include "core/layout/metrics.h"
#include "core/web_page/json_table.h"

#include <absl/strings/escaping.h>

namespace netwright {
namespace {

constexpr std::size_t longestText = 400;
constexpr std::int64_t mostNumbersShown = 24;

/// Classifiers and tree ensembles keep what they have learned in attributes, and so do constant nodes.
std::string describeWithoutWeights(const AttributeValue& value, bool isOfConstant) {
    constexpr std::size_t mostIntegers = 16;
    if (const auto* tensor = std::get_if<TensorPtr>(&value))
        return describe((*tensor)->type());
    if (const auto* tensors = std::get_if<std::vector<TensorPtr>>(&value))
        return countOf(*tensors, "tensor");
    if (const auto* reals = std::get_if<std::vector<double>>(&value))
        return countOf(*reals, "number");
    if (const auto integers = itemsOf<std::int64_t>(value); integers.size() > mostIntegers)
        return countOf(integers, "integer");
    return isOfConstant ? std::string(describe(kindOf(value))) : describe(value);
}

void refuseIfWeightsAreTooLarge(const Model& model) {
    std::int64_t bytes = 0;
    for (const ValueId id : model.allValues())
        if (const TensorPtr tensor = constantOf(model, id))
            bytes += packedBytes(tensor->element, tensor->elementCount());
    if (bytes > limits::webPageWeightBytes)
        refuse("The weights take {}, and a web page may hold {}. Write it without them.", humanBytes(bytes),
               humanBytes(limits::webPageWeightBytes));
}

class DetailWriter {
public:
    DetailWriter(const Version& version, const ViewOptions& options, const std::stop_token& stop)
        : m_version(version), m_model(version.model), m_options(options), m_stop(stop) {}

    Json write() {
        // Both go by id, and have null where an edit has removed one.
        Json nodes = Json::array();
        for (const NodeId id : m_model.allNodes())
            nodes[id.index] = jsonOf(id);
        Json values = Json::array();
        for (const ValueId id : m_model.allValues())
            values[id.index] = jsonOf(id);
        return {{"properties", properties()},
                {"inputs", idsOf(fedInputs(m_model, m_model.root))},
                {"outputs", idsOf(valuesOf(m_model.graph(m_model.root).outputs))},
                {"nodes", std::move(nodes)},
                {"values", std::move(values)},
                {"forms", m_forms.take()},
                {"types", m_types.take()},
                {"problems", problems()},
                {"notes", notes()}};
    }

private:
    static Json idsOf(std::span<const ValueId> values) {
        Json ids = Json::array();
        for (const ValueId value : values)
            ids.push_back(value ? Json(value.index) : Json());
        return ids;
    }

    Json properties() const {
        Json list = Json::array({Json::array({"Format", m_model.dialect->name()})});
        for (const auto& [name, value] : m_model.dialect->properties(m_model))
            list.push_back(Json::array({name, metrics::clipped(value, longestText)}));
        return list;
    }

    Json problems() const {
        Json list = Json::array();
        for (const Problem& problem : m_version.analysis.problems)
            list.push_back({{"message", problem.message},
                            {"node", problem.nodes.empty() ? Json() : Json(problem.nodes.front().index)}});
        return list;
    }

    Json notes() const {
        Json list = Json::array();
        for (const auto& [node, mark] : m_options.marks ? *m_options.marks : UserMarks())
            if (!mark.note.empty() && m_model.find(node))
                list.push_back({{"message", mark.note}, {"node", node.index}});
        return list;
    }

    /// What a node shares with its like in other layers.
    Json formOf(const Node& node) {
        const Schema* schema = m_operators.try_emplace(node.graph, m_model, node.graph).first->second.find(node.op);
        const auto slotNames = [&](bool areOutputs) {
            Json names = Json::array();
            for (std::size_t slot = 0; slot < (areOutputs ? node.outputs : node.inputs).size(); ++slot)
                names.push_back(slotNameIn(*m_model.dialect, node, schema, areOutputs, slot));
            return names;
        };
        Json attributes = Json::array();
        for (const Attribute& attribute : node.attributes) {
            if (!itemsOf<GraphId>(attribute.value).empty())
                continue;
            const std::string shown = !attribute.reference.empty() ? "@" + attribute.reference
                                      : m_options.hidesWeights
                                          ? describeWithoutWeights(attribute.value, m_model.dialect->isConstant(node))
                                          : describe(attribute.value);
            attributes.push_back(Json::array({attribute.name, metrics::clipped(shown, longestText)}));
        }
        Json graphs = Json::array();
        for (const GraphId body : bodiesOf(node))
            graphs.push_back(body.index);
        if (const auto called = m_functions.find(node.op); called != m_functions.end())
            graphs.push_back(called->second.index);
        return {{"op", node.op.qualified()},
                {"attributes", std::move(attributes)},
                {"inputs", slotNames(false)},
                {"outputs", slotNames(true)},
                {"graphs", std::move(graphs)}};
    }

    Json jsonOf(NodeId id) {
        stopIfAsked(m_stop);
        const Node& node = m_model.node(id);
        return Json::array({node.name, m_forms.positionOf(formOf(node)), idsOf(node.inputs), idsOf(node.outputs)});
    }

    static Json dataOf(const TensorPtr& constant) try {
        const TensorPtr plain = plainForm(constant);
        const std::int64_t count = std::min(plain->elementCount(), mostNumbersShown);
        Json data{{"npy", absl::Base64Escape(npyBytes(plain))}};
        if (isNumeric(plain->element))
            data["text"] =
                describe(AttributeValue(readNumbers(*plain, 0, count)), mostNumbersShown) +
                (count < plain->elementCount() ? text(" and {} more", grouped(plain->elementCount() - count)) : "");
        return data;
    } catch (const Refusal&) {
        // A model with a missing file of weights is worth showing to someone, too.
        return {{"text", "The data could not be read."}};
    }

    Json jsonOf(ValueId id) {
        stopIfAsked(m_stop);
        const Type type = withSizes(m_version.analysis.typeOf(id), m_options.sizes);
        Json value = Json::array({m_model.value(id).name, m_types.positionOf(describe(type))});
        const TensorPtr constant = constantOf(m_model, id);
        if (constant && !m_options.hidesWeights) {
            value.push_back(dataOf(constant));
        } else if (constant) {
            const std::string label = labelWithoutWeights(m_model, id, *constant);
            value.push_back(label == describe(*constant->type().shape) ? Json::object() : Json{{"text", label}});
        }
        return value;
    }

    const Version& m_version;
    const Model& m_model;
    const ViewOptions& m_options;
    const std::stop_token& m_stop;
    std::map<Operator, GraphId> m_functions = m_model.functionsByOperator();
    std::map<GraphId, Operators> m_operators;
    JsonTable m_forms;
    JsonTable m_types;
};

} // namespace

Json detailsOf(const Version& version, const ViewOptions& options, const std::stop_token& stop) {
    if (!options.hidesWeights)
        refuseIfWeightsAreTooLarge(version.model);
    return DetailWriter(version, options, stop).write();
}

} // namespace netwright
