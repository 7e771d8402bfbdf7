#include "core/analysis/query/cost.h"

#include "core/analysis/groups/named_tree.h"
#include "core/analysis/inference/call_scope.h"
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

bool isTrue(const Fact& fact) {
    return fact.data && fact.data->find_first_not_of('\0') != std::string::npos;
}

class Accountant {
public:
    Accountant(const Version& version, const SizeValues& sizes, std::vector<Cost>& costs, const std::stop_token& stop)
        : m_model(version.model), m_outside(version.model, version.analysis), m_sizes(sizes), m_costs(costs),
          m_isCounted(costs.size()), m_stop(stop), m_counter(m_model.dialect->ability<CountsOperations>()) {}

    void run() {
        ofGraph(m_model.root, m_outside);
        for (const GraphId function : m_model.functions)
            if (const std::vector<NodeId>& nodes = m_model.graph(function).nodes;
                !nodes.empty() && !m_isCounted[nodes.front().index])
                ofGraph(function, m_outside);
    }

private:
    /// A value with numbers for all of its sizes.
    struct Sized {
        Fact fact;
        bool estimated = false;
    };

    /// A node of a function keeps the cost of its first call, as it does the shapes.
    Cost ofGraph(GraphId graph, const CallScope& scope) {
        Cost total;
        for (const NodeId node : m_model.graph(graph).nodes) {
            const Cost cost = ofNode(node, scope);
            addWork(total, cost);
            if (!m_isCounted[node.index])
                m_costs[node.index] = cost;
            m_isCounted[node.index] = true;
        }
        return total;
    }

    const Sized& sized(const Fact& known) {
        const auto [found, isNew] = m_sized.try_emplace(&known);
        auto& [fact, estimated] = found->second;
        if (!isNew)
            return found->second;
        fact = {withSizes(known.type, m_sizes), known.data, withSizes({.shape = known.elements}, m_sizes).shape};
        estimated = !fact.type.shape;
        if (fact.type.shape)
            for (Dim& dim : *fact.type.shape) {
                estimated |= !dim.size;
                dim = {std::max<std::int64_t>(Formula(dim).with({}, 1).number().value_or(1), 0)};
            }
        return found->second;
    }

    Cost ofNode(NodeId id, const CallScope& scope) {
        stopIfAsked(m_stop);
        const Node& node = m_model.node(id);
        if (m_model.dialect->isConstant(node))
            return {};
        Cost cost{.parameters = parametersOf(m_model, {&id, 1})};
        if (const std::optional<CallScope> inside = scope.inside(id)) {
            if (!m_calls.contains(inside->call()))
                m_calls.emplace(inside->call(), ofGraph(inside->call()->function, *inside));
            addWork(cost, m_calls.at(inside->call()));
        } else if (!bodiesOf(node).empty()) {
            addWork(cost, ofSubgraphs(node, scope));
        } else {
            addWork(cost, ofOperator(node, scope));
        }
        return cost;
    }

    /// Puts a question about a node to the format, and notes in `cost` if the answer rests on a guess.
    template <class Question>
    std::optional<std::int64_t> ask(const Node& node, const CallScope& scope, Cost& cost, Question question) {
        std::vector<const Fact*> inputs;
        for (const ValueId input : node.inputs) {
            const Sized* given = scope.isOmitted(input) ? nullptr : &sized(scope.factOf(input));
            inputs.push_back(given ? &given->fact : nullptr);
            cost.estimated |= given && given->estimated;
        }
        const std::vector<Attribute> attributes = scope.attributesOf(node);
        const std::optional<std::int64_t> answer =
            m_counter ? question({node, attributes, m_model.opsetsFor(node.graph), inputs}) : std::nullopt;
        cost.estimated |= !answer;
        return answer;
    }

    Cost ofOperator(const Node& node, const CallScope& scope) {
        Cost cost;
        for (const ValueId output : node.outputs)
            if (const Sized* made = output ? &sized(scope.factOf(output)) : nullptr)
                addWork(cost, {.activationBytes = estimatedBytes(made->fact.type), .estimated = made->estimated});
        if (m_model.dialect->kindOf(node.op) != OperatorKind::Layer || node.outputs.empty())
            return cost;
        const auto count = ask(node, scope, cost, [&](const InferenceRequest& request) {
            return m_counter->countMultiplyAccumulates(request, sized(scope.factOf(node.outputs.front())).fact.type);
        });
        cost.multiplyAccumulates = std::max<std::int64_t>(count.value_or(0), 0);
        return cost;
    }

    Cost ofSubgraphs(const Node& node, const CallScope& scope) {
        std::vector<Cost> bodies;
        for (const GraphId body : bodiesOf(node))
            bodies.push_back(ofGraph(body, scope));
        Cost cost = std::ranges::max(
            bodies, {}, [](const Cost& body) { return std::pair(body.multiplyAccumulates, body.activationBytes); });
        const bool mayEndSooner = m_model.dialect->traitsOf(node.op).loops && !runsAllRounds(node, scope);
        const auto rounds = ask(node, scope, cost, [&](const InferenceRequest& request) {
            return mayEndSooner ? std::nullopt : m_counter->countRounds(request);
        });
        cost.multiplyAccumulates = cappedProduct(cost.multiplyAccumulates, rounds.value_or(1));
        cost.activationBytes = cappedProduct(cost.activationBytes, rounds.value_or(1));
        return cost;
    }

    /// Whether a loop's condition starts out true, and its body only hands that on.
    bool runsAllRounds(const Node& loop, const CallScope& scope) const {
        const Graph& body = m_model.graph(bodiesOf(loop).front());
        if (loop.inputs.size() < 2 || body.inputs.size() < 2 || body.outputs.empty() ||
            (!scope.isOmitted(loop.inputs[1]) && !isTrue(scope.factOf(loop.inputs[1]))))
            return false;
        ValueId condition = body.outputs.front().value;
        for (std::size_t step = 0; step < body.nodes.size(); ++step)
            if (const Node* maker = condition ? m_model.find(m_model.value(condition).producer) : nullptr;
                maker && m_model.dialect->traitsOf(maker->op).passesOn && !maker->inputs.empty())
                condition = maker->inputs.front();
        return condition == body.inputs[1].value || isTrue(scope.factOf(condition));
    }

    const Model& m_model;
    CallScope m_outside;
    const SizeValues& m_sizes;
    std::vector<Cost>& m_costs;
    std::vector<bool> m_isCounted;
    const std::stop_token& m_stop;
    const CountsOperations* m_counter;
    std::unordered_map<const CallFacts*, Cost> m_calls;
    std::unordered_map<const Fact*, Sized> m_sized;
};

} // namespace

Costs::Costs(VersionPtr version, SizeValues sizes, const std::stop_token& stop)
    : m_version(std::move(version)), m_sizes(std::move(sizes)), m_costs(m_version->model.nodeCapacity()) {
    Accountant(*m_version, m_sizes, m_costs, stop).run();
}

Cost Costs::of(std::span<const NodeId> nodes) const {
    Cost total{.parameters = parametersOf(m_version->model, nodes)};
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
        const NamedTree groups(*costs.version(), graph);
        for (int group = 1; group < groups.size(); ++group) {
            const int parent = groups[group].parent;
            addRow((parent == 0 ? "" : rows[parent - 1].name + "/") + groups[group].name,
                   groups.operatorsIn(model, group));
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

void checkDimensions(const SizeValues& sizes, const std::vector<std::string>& names) {
    for (const auto& [name, size] : sizes) {
        if (!std::ranges::contains(names, name))
            refuse("The inputs have no dynamic dimension '{}'. They have {}.", name,
                   names.empty() ? "none with a name" : listed(names));
        if (size < 0)
            refuse("The dimension '{}' cannot be negative.", name);
    }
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
        if (was == 0 || humanCount(was) == humanCount(now))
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
        was.estimated ? ", counting unknown dimensions as 1" : "");
    return sentences;
}

} // namespace netwright
