#include "core/analysis/query/cost.h"

#include "core/analysis/groups/group_memory.h"
#include "core/analysis/query/summary.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/graph/names.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

namespace netwright {
namespace {

void addWork(Cost& total, const Cost& more) {
    total.multiplyAccumulates = cappedSum(total.multiplyAccumulates, more.multiplyAccumulates);
    total.activationBytes = cappedSum(total.activationBytes, more.activationBytes);
    total.estimated |= more.estimated;
}

/// The weights that nodes read, in their bodies too.
void collectWeights(const Model& model, std::span<const NodeId> nodes, std::unordered_set<ValueId>& weights) {
    for (const NodeId id : nodes) {
        for (const ValueId input : model.node(id).inputs)
            if (input && model.value(input).weight)
                weights.insert(input);
        for (const GraphId body : bodiesOf(model.node(id)))
            collectWeights(model, model.graph(body).nodes, weights);
    }
}

std::int64_t parametersIn(const Model& model, std::span<const NodeId> nodes) {
    std::unordered_set<ValueId> weights;
    collectWeights(model, nodes, weights);
    std::int64_t count = 0;
    for (const ValueId weight : weights)
        count = cappedSum(count, model.value(weight).weight->elementCount());
    return count;
}

class Accountant {
public:
    Accountant(const Version& version, const SizeValues& sizes, std::vector<Cost>& costs, const std::stop_token& stop)
        : m_model(version.model), m_analysis(version.analysis), m_sizes(sizes), m_costs(costs), m_stop(stop),
          m_functions(m_model.functionsByOperator()) {}

    Cost ofGraph(GraphId graph, int depth = 0) {
        constexpr int deepest = 200;
        // A function that calls itself finds its own entry, still empty.
        if (const auto [found, isNew] = m_graphs.try_emplace(graph); !isNew || depth > deepest)
            return found->second;
        Cost total;
        for (const NodeId node : m_model.graph(graph).nodes)
            addWork(total, m_costs[node.index] = ofNode(node, depth));
        return m_graphs[graph] = total;
    }

private:
    /// A value with numbers for all of its sizes.
    struct Sized {
        Fact fact;
        bool estimated = false;
    };

    const Sized& sized(ValueId value) {
        const auto [found, isNew] = m_sized.try_emplace(&m_analysis.factOf(value));
        auto& [fact, estimated] = found->second;
        if (!isNew)
            return found->second;
        fact.type = withSizes(found->first->type, m_sizes);
        estimated = !fact.type.shape;
        if (fact.type.shape)
            for (Dim& dim : *fact.type.shape) {
                estimated |= !dim.size;
                dim = {std::max<std::int64_t>(Formula(dim).with({}, 1).number().value_or(1), 0)};
            }
        return found->second;
    }

    Cost ofNode(NodeId id, int depth) {
        stopIfAsked(m_stop);
        const Node& node = m_model.node(id);
        if (m_model.dialect->isConstant(node))
            return {};
        Cost cost{.parameters = parametersIn(m_model, {&id, 1})};
        std::vector<GraphId> inner = bodiesOf(node);
        if (const auto called = m_functions.find(node.op); called != m_functions.end())
            inner.push_back(called->second);
        if (!inner.empty()) {
            std::vector<Cost> bodies;
            for (const GraphId graph : inner)
                bodies.push_back(ofGraph(graph, depth + 1));
            addWork(cost, std::ranges::max(bodies, {}, [](const Cost& body) {
                        return std::pair(body.multiplyAccumulates, body.activationBytes);
                    }));
            return cost;
        }
        for (const ValueId output : node.outputs)
            if (output)
                addWork(cost, {0, 0, estimatedBytes(sized(output).fact.type), sized(output).estimated});
        if (m_model.dialect->kindOf(node.op) != OperatorKind::Layer || node.outputs.empty())
            return cost;
        std::vector<const Fact*> inputs;
        for (const ValueId input : node.inputs)
            inputs.push_back(input ? &sized(input).fact : nullptr);
        const auto* counter = m_model.dialect->ability<CountsOperations>();
        const auto count =
            !counter ? std::nullopt
                     : counter->countMultiplyAccumulates({node, node.attributes, m_model.opsetsFor(node.graph), inputs},
                                                         sized(node.outputs.front()).fact.type);
        addWork(cost, {count.value_or(0), 0, 0, !count});
        return cost;
    }

    const Model& m_model;
    const Analysis& m_analysis;
    const SizeValues& m_sizes;
    std::vector<Cost>& m_costs;
    const std::stop_token& m_stop;
    std::map<Operator, GraphId> m_functions;
    std::map<GraphId, Cost> m_graphs;
    std::unordered_map<const Fact*, Sized> m_sized;
};

} // namespace

Costs::Costs(VersionPtr version, SizeValues sizes, const std::stop_token& stop)
    : m_version(std::move(version)), m_sizes(std::move(sizes)), m_costs(m_version->model.nodeCapacity()) {
    Accountant accountant(*m_version, m_sizes, m_costs, stop);
    for (const GraphId graph : m_version->model.allGraphs())
        accountant.ofGraph(graph);
}

Cost Costs::of(std::span<const NodeId> nodes) const {
    Cost total{.parameters = parametersIn(m_version->model, nodes)};
    for (const NodeId node : nodes)
        addWork(total, of(node));
    return total;
}

std::vector<CostRow> costRows(const Costs& costs, GraphId graph, CostGrouping grouping) {
    const Model& model = costs.version()->model;
    const auto withoutConstants = [&](std::vector<NodeId> nodes) {
        std::erase_if(nodes, [&](NodeId node) { return model.dialect->isConstant(model.node(node)); });
        return nodes;
    };
    std::vector<CostRow> rows;
    const auto addRow = [&](std::string name, std::vector<NodeId> nodes) {
        const Cost cost = costs.of(nodes);
        rows.push_back({std::move(name), countOf(nodes, "node"), std::move(nodes), cost});
    };
    if (grouping == CostGrouping::Group) {
        const std::shared_ptr<const Groups> groups = groupsOf(*costs.version(), graph);
        for (int group = 1; group < std::ssize(groups->all()); ++group) {
            const Groups::Group& own = (*groups)[group];
            addRow((own.parent == 0 ? "" : rows[own.parent - 1].name + "/") + own.name,
                   withoutConstants(groups->nodesIn(group)));
        }
        return rows;
    }
    Addresses addresses(model);
    std::map<std::string, std::vector<NodeId>> byOperator;
    for (const NodeId id : withoutConstants(model.graph(graph).nodes)) {
        const Node& node = model.node(id);
        if (grouping == CostGrouping::Operator)
            byOperator[node.op.type].push_back(id);
        else
            rows.push_back({node.name.empty() ? addresses.of(id) : node.name, node.op.type, {id}, costs.of(id)});
    }
    for (auto& [type, nodes] : byOperator)
        addRow(type, std::move(nodes));
    return rows;
}

std::vector<std::string> sizeNamesOf(const Version& version) {
    const auto& [model, analysis] = version;
    std::vector<std::string> names;
    Names seen;
    for (const ValueId input : fedInputs(model, model.root))
        for (const Formula& size : sizesOf(analysis.typeOf(input).shape.value_or(Shape())))
            for (const std::string& name : size.names())
                if (seen.reserve(name))
                    names.push_back(name);
    return names;
}

std::string humanCount(std::int64_t count) {
    auto scaled = static_cast<double>(count);
    std::size_t unit = 0;
    for (; scaled >= 999.5; ++unit)
        scaled /= 1000;
    return unit == 0 ? std::to_string(count) : text("{:.3g}{}", scaled, std::string_view(" kMGTPE").at(unit));
}

std::vector<std::string> describeSavings(const VersionPtr& before, const VersionPtr& after, const SizeValues& sizes,
                                         const std::stop_token& stop) {
    std::vector<std::string> sentences;
    const auto say = [&](std::string_view what, std::int64_t was, std::int64_t now, std::string_view remark) {
        if (was == 0 || was == now)
            return;
        const double share = static_cast<double>(now - was) / static_cast<double>(was);
        const std::string change = share < 9 ? text("{:+.3g}%", 100 * share) : grouped(now / was) + " times as many";
        sentences.push_back(text("{}: {} → {} ({}){}.", what, humanCount(was), humanCount(now), change, remark));
    };
    say("Parameters", countParameters(before->model), countParameters(after->model), "");
    if (sentences.empty())
        return sentences;
    const auto totalOf = [&](const VersionPtr& version) {
        return Costs(version, sizes, stop).of(version->model.graph(version->model.root).nodes);
    };
    const Cost was = totalOf(before);
    say("Multiply-accumulates", was.multiplyAccumulates, totalOf(after).multiplyAccumulates,
        was.estimated ? ", with open sizes as 1" : "");
    return sentences;
}

} // namespace netwright
