#include "core/edits/verification/onnx/instruments.h"

#include "core/base/limits.h"
#include "core/graph/abilities.h"
#include "core/runtime/runtime.h"

#include "core/graph/onnx/operands.h"
#include <array>
#include <ranges>

namespace netwright {
namespace {

bool isStandard(const Node& node, std::initializer_list<std::string_view> types) {
    return node.op.domain.empty() && std::ranges::contains(types, node.op.type);
}

/// As the graph's first node, so that the order stays valid.
ValueId prependNode(Model& model, GraphId graph, Node node, std::ptrdiff_t position = 0) {
    const ValueId output = model.addValue(graph, text("netwright_instrument_{}", model.valueCapacity()));
    node.graph = graph;
    node.outputs = {output};
    const NodeId id = model.addNode(std::move(node));
    model.rename(id, markedNameOf(id));
    std::vector<NodeId>& nodes = model.editGraph(graph).nodes;
    std::rotate(nodes.begin() + position, nodes.end() - 1, nodes.end());
    return output;
}

/// Constant holds only floats before opset 9, and a runtime keeps it as a weight and never runs it.
ValueId prependTruth(Model& model, GraphId graph, bool truth) {
    const TensorPtr number = makeTensor(ElementType::Float32, {}, std::array{truth ? 1.0 : 0.0});
    const ValueId constant = prependNode(model, graph, constantNodeFor(model, number));
    const Attribute toBool{"to", std::int64_t{std::to_underlying(ElementType::Bool)}};
    return prependNode(model, graph, {.op = {"Cast"}, .inputs = {constant}, .attributes = {toBool}}, 1);
}

} // namespace

bool seedRandomOperators(Model& model, const Model& other) {
    bool hasAny = false;
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        if (!node.op.domain.empty() || !onnx_format::isRandom(node.op.type, node.inputs.size()))
            continue;
        hasAny = true;
        if (findAttribute(node.attributes, "seed"))
            continue;
        // Copies of a node, as inlining makes them, have other ids than it had.
        const std::int64_t seed =
            other.find(id) && !model.graph(model.outermost(node.graph)).function ? id.index + 2 : 1;
        std::vector<Attribute> attributes = node.attributes;
        attributes.push_back(
            {"seed", node.op.type == "Dropout" ? AttributeValue(seed) : AttributeValue(static_cast<double>(seed))});
        model.setOperator(id, node.op, std::move(attributes));
    }
    return hasAny;
}

bool listsFindings(const Model& model) {
    return std::ranges::any_of(model.allNodes(), [&](NodeId node) {
        return isStandard(model.node(node), {"NonMaxSuppression", "NonZero", "Unique", "Compress"});
    });
}

Coverage::Coverage(const Model& source, const Model& result, const EditReach& reach)
    : m_source(source), m_result(result), m_reach(reach), m_ran{result.root} {
    if (!reach.changedGraphs().empty())
        m_callers = callersByGraph(result);
}

std::set<NodeId> Coverage::addWitnesses(Model& result) {
    m_witnessed.clear();
    if (!result.dialect->ability<HasOnnxOperators>())
        return {};
    for (const auto& [graph, callers] : m_callers) {
        const NodeId owner = m_result.graph(graph).owner;
        if (owner && m_reach.holdsChange(owner) && !m_ran.contains(graph)) {
            const ValueId made = prependTruth(result, graph, true);
            m_witnessed.emplace(result.value(made).producer, graph);
        }
    }
    return {std::from_range, m_witnessed | std::views::keys};
}

void Coverage::noteRan(const std::set<NodeId>& witnesses) {
    for (const NodeId witness : witnesses)
        m_ran.insert(m_witnessed.at(witness));
}

bool Coverage::hasRun(GraphId graph, int depth) const {
    if (!m_result.graph(graph).function)
        return m_ran.contains(graph);
    const auto callers = m_callers.find(graph);
    if (callers == m_callers.end() || depth > limits::callNesting)
        return false;
    const std::set<GraphId> homes(std::from_range, callers->second | std::views::transform([this](NodeId caller) {
                                                       return m_result.node(caller).graph;
                                                   }));
    return std::ranges::any_of(homes, [&](GraphId home) { return home != graph && hasRun(home, depth + 1); });
}

GraphId Coverage::missed() const {
    for (const GraphId graph : m_reach.changedGraphs())
        if (!hasRun(graph))
            return graph;
    return {};
}

std::optional<std::map<NodeId, bool>> Coverage::wayTo(GraphId graph) const {
    std::map<NodeId, bool> way;
    for (int depth = 0; graph != m_result.root; ++depth) {
        const auto callers = m_callers.find(graph);
        if (callers == m_callers.end() || depth > limits::callNesting)
            return std::nullopt;
        const NodeId id = callers->second.front();
        const Node& caller = m_result.node(id);
        if (isStandard(caller, {"If"})) {
            if (!m_source.find(id) || m_source.node(id).op != caller.op)
                return std::nullopt;
            const Attribute* branch = findAttribute(caller.attributes, "then_branch");
            way[id] = branch && branch->value == AttributeValue(graph);
        }
        graph = caller.graph;
    }
    return way;
}

bool Coverage::steer(Model& source, Model& result) {
    if (!result.dialect->ability<HasOnnxOperators>())
        return false;
    std::map<NodeId, bool> fixed;
    for (const GraphId graph : m_reach.changedGraphs()) {
        const auto way = hasRun(graph) || m_steeredTo.contains(graph) ? std::nullopt : wayTo(graph);
        const auto agrees = [&](const auto& turn) {
            return !fixed.contains(turn.first) || fixed.at(turn.first) == turn.second;
        };
        if (way && std::ranges::all_of(*way, agrees)) {
            fixed.insert_range(*way);
            m_steeredTo.insert(graph);
        }
    }
    for (const auto& [choice, branch] : fixed)
        for (Model* model : {&source, &result})
            model->setInputs(choice, {prependTruth(*model, model->node(choice).graph, branch)});
    return !fixed.empty();
}

} // namespace netwright
