#include "core/analysis/inference/problems.h"

#include "core/analysis/inference/namesakes.h"
#include "core/analysis/topology.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/graph/tensor_data.h"
#include "core/graph/tensors.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <algorithm>
#include <set>

namespace netwright {
namespace {

/// Why a tensor's data is unusable, or nothing.
std::string faultOf(const Tensor& tensor) {
    if (!tensor.fault.empty())
        return tensor.fault;
    if (std::ranges::any_of(tensor.sizes, [](std::int64_t size) { return size < 0; }))
        return "Its shape has a negative dimension.";
    if (tensor.element == ElementType::String)
        return std::ssize(tensor.strings) == tensor.elementCount()
                   ? ""
                   : text("It has {}, and its shape needs {}.", countOf(tensor.strings, "string"),
                          tensor.elementCount());
    const std::int64_t needed = packedBytes(tensor.element, tensor.elementCount());
    const bool fits = tensor.encoding == Tensor::Encoding::Varints || needed == 0 || tensor.data.size() == needed;
    return fits ? ""
                : text("It has {} of data, and its shape needs {}.", counted(tensor.data.size(), "byte"),
                       grouped(needed));
}

bool isFaulty(const Tensor* tensor) {
    return !faultOf(*tensor).empty();
}

/// The kinds of problem that the changed elements may have brought.
std::set<ProblemKind> suspectsAmong(const Model& model, const Model& before, const Difference& difference) {
    std::set<ProblemKind> suspects;
    const auto suspect = [&](ProblemKind kind, bool reason) { reason ? void(suspects.insert(kind)) : void(); };
    suspect(ProblemKind::OutOfOrder, !keepsOrder(model, before, difference));
    NameIndex<Node> nodes(model);
    for (const NodeId id : difference.nodes)
        if (const Node *now = model.find(id), *was = before.find(id); now) {
            suspect(ProblemKind::MissingData, std::ranges::any_of(tensorsOf(*now), isFaulty));
            suspect(ProblemKind::RepeatedName, (!was || was->name != now->name) && nodes.find(now->name).size() > 1);
            suspect(ProblemKind::RepeatedName, now->outputs.size() > 1 && (!was || was->outputs != now->outputs));
        }
    NameIndex<Value> values(model);
    for (const ValueId id : difference.values)
        if (const Value *now = model.find(id), *was = before.find(id); now) {
            suspect(ProblemKind::MissingProducer, !now->isDefined() && now->isRead());
            suspect(ProblemKind::MissingData, now->weight && std::ranges::any_of(partsOf(*now->weight), isFaulty));
            suspect(ProblemKind::RepeatedName, now->producer && (now->weight || now->isInput));
            suspect(ProblemKind::RepeatedName,
                    (!was || !was->isDefined() || was->name != now->name) && values.find(now->name).size() > 1);
        }
    return suspects;
}

class Inspection {
public:
    explicit Inspection(const Model& model) : m_model(model), m_addresses(model) {}

    /// Looks for the kinds among the suspects, and for bad ports.
    std::vector<Problem> run(const std::set<ProblemKind>& suspects) {
        for (const GraphId graph : m_model.allGraphs()) {
            if (suspects.contains(ProblemKind::OutOfOrder) || suspects.contains(ProblemKind::Cycle))
                checkOrder(graph);
            if (suspects.contains(ProblemKind::RepeatedName))
                checkNames(graph);
            if (suspects.contains(ProblemKind::MissingData))
                checkData(graph);
        }
        if (suspects.contains(ProblemKind::MissingProducer))
            checkProducers();
        if (m_model.dialect->ability<HasOnnxOperators>())
            checkScopes();
        checkPorts();
        return std::move(m_problems);
    }

private:
    void checkOrder(GraphId graph) {
        if (isInOrder(m_model, graph))
            return;
        const Topology topology(m_model, graph);
        int early = 0;
        while (early < topology.size() && (topology.parents(early).empty() || topology.parents(early).back() < early))
            ++early;

        const auto cycles = findCycles(topology);
        for (const std::vector<int>& cycle : cycles) {
            constexpr std::size_t mostInCycle = 20;
            std::vector<std::string> names(cycle.size());
            for (std::size_t i = 0; i < std::min(mostInCycle, cycle.size()); ++i)
                names[i] = m_addresses.mention(topology.node(cycle[i]));
            m_problems.push_back({ProblemKind::Cycle,
                                  graph,
                                  topology.nodes(cycle),
                                  {},
                                  text("There is a cycle through {}.", listed(names, mostInCycle))});
        }
        if (cycles.empty())
            m_problems.push_back(
                {ProblemKind::OutOfOrder,
                 graph,
                 {topology.node(early)},
                 {},
                 text("Node {} is listed before {}, whose output it reads. Storing any order fixes this.",
                      m_addresses.mention(topology.node(early)),
                      m_addresses.mention(topology.node(topology.parents(early).back()))),
                 // The runtime sorts the main graph itself, but not a subgraph or a function.
                 graph == m_model.root ? Severity::Warning : Severity::Error});
    }

    void checkNames(GraphId id) {
        const Graph& graph = m_model.graph(id);
        absl::flat_hash_set<std::string_view> nodeNames(graph.nodes.size());
        absl::flat_hash_map<std::string_view, ValueId> valuesByName(graph.nodes.size());
        const auto define = [&](ValueId value, std::vector<NodeId> nodes) {
            const std::string& name = m_model.value(value).name;
            const auto [first, isNew] = valuesByName.emplace(name, value);
            // Of two constants, the runtime just takes the last.
            if (!isNew)
                m_problems.push_back({ProblemKind::RepeatedName, id, std::move(nodes), value,
                                      text("The value '{}' is defined more than once.", name),
                                      isStored(m_model, value) && isStored(m_model, first->second) ? Severity::Warning
                                                                                                   : Severity::Error});
        };
        for (const ValueId input : fedInputs(m_model, id))
            define(input, {});
        for (const ValueId weight : graph.weights)
            define(weight, {});
        for (const NodeId node : graph.nodes) {
            const Node& found = m_model.node(node);
            if (!found.name.empty() && !nodeNames.insert(found.name).second)
                m_problems.push_back(
                    {ProblemKind::RepeatedName,
                     id,
                     {node},
                     {},
                     text("More than one node is called '{}', which ONNX Runtime refuses.", found.name)});
            for (const ValueId output : found.outputs)
                if (output)
                    define(output, {node});
        }
    }

    /// ONNX's rules for what a subgraph shares with the graphs around it.
    void checkScopes() {
        for (const Namesake& namesake : findNamesakes(m_model))
            if (const Value& value = m_model.value(namesake.inner); value.producer && namesake.isOuterEarlier)
                m_problems.push_back({ProblemKind::RepeatedName,
                                      value.graph,
                                      {value.producer},
                                      namesake.inner,
                                      text("Node {} defines '{}' again, which it can already see outside its subgraph.",
                                           m_addresses.mention(value.producer), value.name)});
        for (const GraphId id : m_model.allGraphs())
            if (const Graph& graph = m_model.graph(id); graph.owner)
                for (const Port& port : graph.outputs)
                    if (m_model.value(port.value).graph != id)
                        m_problems.push_back(
                            {ProblemKind::BadPort,
                             id,
                             {graph.owner},
                             port.value,
                             text(
                                 "The {} of {} gives the outer value '{}' as its output, which needs an Identity node.",
                                 titleOf(m_model, id), m_addresses.mention(graph.owner),
                                 m_model.value(port.value).name)});
    }

    /// A file that is missing is reported once, not for each of its weights.
    void checkTensor(const Tensor& tensor, GraphId graph, ValueId value, NodeId node) {
        const std::string fault = faultOf(tensor);
        if (fault.empty() || (tensor.external && !tensor.fault.empty() && !m_reportedFaults.insert(fault).second))
            return;
        const std::string subject =
            value ? text("The weight '{}'", m_model.value(value).name) : "A tensor of " + m_addresses.mention(node);
        m_problems.push_back({ProblemKind::MissingData, graph, node ? std::vector{node} : std::vector<NodeId>(), value,
                              text("{} has no usable data. {}", subject, fault)});
    }

    void checkData(GraphId graph) {
        for (const ValueId weight : m_model.graph(graph).weights) {
            const Value& value = m_model.value(weight);
            for (const Tensor* part : partsOf(*value.weight))
                checkTensor(*part, graph, weight, value.uses.empty() ? NodeId{} : value.uses.front().node);
        }
        for (const NodeId node : m_model.graph(graph).nodes)
            for (const Tensor* tensor : tensorsOf(m_model.node(node)))
                checkTensor(*tensor, graph, {}, node);
    }

    void checkProducers() {
        for (const ValueId id : m_model.allValues()) {
            const Value& value = m_model.value(id);
            if (value.isDefined() || !value.isRead())
                continue;
            if (value.uses.empty()) {
                m_problems.push_back({ProblemKind::MissingProducer,
                                      value.outputOf.front(),
                                      {},
                                      id,
                                      text("Nothing produces the output '{}'.", value.name)});
            } else {
                const NodeId reader = value.uses.front().node;
                m_problems.push_back(
                    {ProblemKind::MissingProducer,
                     m_model.node(reader).graph,
                     {reader},
                     id,
                     text("Node {} reads '{}', which nothing produces.", m_addresses.mention(reader), value.name)});
            }
        }
    }

    void checkPorts() {
        if (m_model.graph(m_model.root).outputs.empty() && !m_model.dialect->ability<HoldsOnlyWeights>())
            m_problems.push_back({ProblemKind::BadPort, m_model.root, {}, {}, "The model has no outputs."});
        for (const ValueId input : fedInputs(m_model, m_model.root)) {
            const Type& type = m_model.value(input).declared;
            if (!type.known() || (type.kind == Type::Kind::Tensor && type.element == ElementType::Unknown))
                m_problems.push_back({ProblemKind::BadPort,
                                      m_model.root,
                                      {},
                                      input,
                                      text("The type of the input '{}' is not known.", m_model.value(input).name)});
        }
    }

    const Model& m_model;
    Addresses m_addresses;
    std::set<std::string> m_reportedFaults;
    std::vector<Problem> m_problems;
};

} // namespace

std::string_view nameOf(ProblemKind kind) {
    constexpr auto names = std::to_array<std::string_view>({"cycle", "missing producer", "schema violation",
                                                            "shape conflict", "missing data", "repeated name",
                                                            "out of order", "bad port", "disputed dimension"});
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view nameOf(Severity severity) {
    return severity == Severity::Error ? "error" : "warning";
}

std::string describeCounts(std::span<const Problem> problems) {
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::Error, Severity::Warning})
        if (const auto count = std::ranges::count(problems, severity, &Problem::severity); count > 0)
            parts.push_back(counted(count, nameOf(severity)));
    return listed(parts);
}

std::vector<Problem> findStructuralProblems(const Model& model) {
    return Inspection(model).run(
        {ProblemKind::OutOfOrder, ProblemKind::RepeatedName, ProblemKind::MissingData, ProblemKind::MissingProducer});
}

std::vector<Problem> findStructuralProblems(const Model& model, const Model& before, const Difference& difference,
                                            std::span<const Problem> problemsBefore) {
    std::set<ProblemKind> suspects = suspectsAmong(model, before, difference);
    for (const Problem& problem : problemsBefore)
        suspects.insert(problem.kind);
    if (std::ranges::any_of(model.allGraphs(), [&](GraphId graph) {
            const std::vector<ValueId> inputs = valuesOf(model.graph(graph).inputs);
            return std::set(inputs.begin(), inputs.end()).size() < inputs.size();
        }))
        suspects.insert(ProblemKind::RepeatedName);
    return Inspection(model).run(suspects);
}

std::vector<Problem> newProblems(std::span<const Problem> before, std::span<const Problem> after) {
    std::map<std::pair<ProblemKind, NodeId>, Severity> nodes;
    std::set<std::pair<ProblemKind, ValueId>> values;
    std::set<std::string_view> repeats;
    bool lackedData = false;
    for (const Problem& problem : before) {
        for (const NodeId node : problem.nodes)
            nodes.try_emplace({problem.kind, node}, problem.severity);
        if (problem.value || problem.nodes.empty())
            values.emplace(problem.kind, problem.value);
        if (problem.kind == ProblemKind::RepeatedName)
            repeats.insert(problem.message);
        lackedData |= problem.kind == ProblemKind::MissingData;
    }
    // Which of two namesakes is the repeat, and which weight stands for a missing file, depends on their order.
    const auto isOld = [&](const Problem& problem) {
        if (repeats.contains(problem.message) || (lackedData && problem.kind == ProblemKind::MissingData))
            return true;
        if (problem.value || problem.nodes.empty())
            return values.contains({problem.kind, problem.value});
        return std::ranges::any_of(problem.nodes, [&](NodeId node) {
            const auto old = nodes.find({problem.kind, node});
            return old != nodes.end() && (old->second == Severity::Error || problem.severity == Severity::Warning);
        });
    };
    std::vector<Problem> added;
    std::ranges::remove_copy_if(after, std::back_inserter(added), isOld);
    return added;
}

} // namespace netwright
