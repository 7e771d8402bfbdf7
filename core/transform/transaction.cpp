#include "core/transform/transaction.h"

#include "core/analysis/schedule/orders.h"
#include "core/graph/abilities.h"

#include "core/analysis/inference/namesakes.h"
#include "core/graph/dialect.h"
#include <algorithm>
#include <ranges>
#include <set>

namespace netwright {
namespace {

/// Whether a node or an output of the inner value's graph means the outer one.
bool hidesOuter(const Model& model, const Namesake& namesake) {
    const Value& outer = model.value(namesake.outer);
    const auto isInside = [&](GraphId graph) { return model.encloses(model.value(namesake.inner).graph, graph); };
    return std::ranges::any_of(outer.outputOf, isInside) ||
           std::ranges::any_of(outer.uses, [&](Use use) { return isInside(model.node(use.node).graph); });
}

/// A file may use a name in a subgraph and again outside it. After a move or a rewiring, its readers could get the
/// wrong one of the two, or ONNX would forbid the second. Then the subgraph's gives way.
void renameShadows(Transaction& transaction) {
    Model& model = transaction.model();
    const std::vector<Namesake> namesakes = findNamesakes(model);
    std::set<std::pair<ValueId, ValueId>> old;
    for (const Namesake& namesake : namesakes.empty() ? namesakes : findNamesakes(transaction.base().model))
        old.emplace(namesake.inner, namesake.outer);
    for (const Namesake& namesake : namesakes) {
        const Value& inner = model.value(namesake.inner);
        const bool redefines =
            inner.producer && (namesake.isOuterEarlier || !old.contains({namesake.inner, namesake.outer}));
        if (inner.name == model.value(namesake.outer).name &&
            ((redefines && !isKnownByName(model, namesake.inner)) || hidesOuter(model, namesake)))
            model.rename(namesake.inner, transaction.freshValueName(inner.name));
    }
}

bool isInUse(const Node&) {
    return true;
}

bool isInUse(const Value& value) {
    return value.isDefined() || value.isRead();
}

void listWeightsAsInputs(Model& model, GraphId graph) {
    std::vector<Port> inputs = model.graph(graph).inputs;
    for (const ValueId weight : std::vector(model.graph(graph).weights))
        if (!model.value(weight).isInput) {
            model.retype(weight, model.value(weight).weight->type());
            inputs.push_back({weight});
        }
    if (inputs.size() != model.graph(graph).inputs.size())
        model.setInputs(graph, std::move(inputs));
}

} // namespace

Transaction::Transaction(VersionPtr base, std::stop_token stop, const Runtime* runtime)
    : m_base(std::move(base)), m_stop(std::move(stop)), m_runtime(runtime), m_model(m_base->model) {}

const Runtime& Transaction::runtime() const {
    if (!m_runtime)
        refuse("This edit has to run the model, and no runtime was given.");
    return *m_runtime;
}

template <class Element>
std::string Transaction::NameSource::fresh(const Model& model, std::size_t capacity, const std::string& wanted) {
    constexpr int mostScans = 8;
    asked.insert(wanted);
    if (scans <= mostScans) {
        const std::string_view start = scans++ < mostScans ? std::string_view(wanted) : "";
        for (Id<Element> id{0}; id.index < capacity; ++id.index)
            if (const Element* element = model.find(id); element && element->name.starts_with(start))
                names.reserve(element->name);
    }
    return names.fresh(wanted);
}

template <class Element>
bool Transaction::NameSource::hasFreedAskedName(const Model& before, const Model& after,
                                                std::span<const Id<Element>> changed) const {
    std::unordered_set<std::string> freed;
    for (const Id<Element> id : changed)
        if (const Element* element = before.find(id))
            freed.insert(element->name);
    for (const Id<Element> id : changed)
        if (const Element* element = after.find(id); element && isInUse(*element))
            freed.erase(element->name);
    return std::ranges::any_of(freed, [this](const std::string& name) {
        return asked.contains(name) || asked.contains(name.substr(0, name.rfind('_')));
    });
}

bool Transaction::hasFreedWantedName() const {
    const Difference difference = m_model.differenceFrom(m_base->model);
    return m_nodeNames.hasFreedAskedName<Node>(m_base->model, m_model, difference.nodes) ||
           m_valueNames.hasFreedAskedName<Value>(m_base->model, m_model, difference.values);
}

std::vector<std::size_t> Transaction::outputSlotsOf(GraphId graph, ValueId value) {
    const std::vector<Port>& outputs = m_model.graph(graph).outputs;
    const auto lookUp = [&] {
        std::vector<std::size_t> slots(std::from_range, m_outputSlots[value]);
        std::erase_if(slots, [&](std::size_t slot) { return slot >= outputs.size() || outputs[slot].value != value; });
        return slots;
    };
    if (std::ssize(lookUp()) != std::ranges::count(m_model.value(value).outputOf, graph))
        for (std::size_t slot = 0; slot < outputs.size(); ++slot)
            m_outputSlots[outputs[slot].value].insert(slot);
    return lookUp();
}

void Transaction::setOutput(GraphId graph, std::size_t slot, ValueId value) {
    m_model.setOutput(graph, slot, value);
    m_outputSlots[value].insert(slot);
}

std::string Transaction::freshValueName(const std::string& wanted) {
    return m_valueNames.fresh<Value>(m_model, m_model.valueCapacity(), wanted);
}

std::string Transaction::freshNodeName(const std::string& wanted) {
    return m_nodeNames.fresh<Node>(m_model, m_model.nodeCapacity(), wanted);
}

void Transaction::placeAt(NodeId added, NodeId anchor, bool after) {
    if (m_base->model.find(anchor) && m_base->model.node(anchor).graph == m_model.node(added).graph)
        m_placements[added] = {anchor, after};
}

void Transaction::applyPlacements() {
    std::set<GraphId> graphs;
    for (const auto& [node, place] : m_placements)
        if (m_model.find(node))
            graphs.insert(m_model.node(node).graph);
    if (graphs.empty())
        return m_placements.clear();
    // Three places for each node of the base: before it, its own, and after it.
    std::vector<std::size_t> places(m_model.nodeCapacity(), SIZE_MAX);
    for (const GraphId graph : graphs)
        for (std::size_t position = 0; const NodeId node : m_base->model.graph(graph).nodes)
            places[node.index] = 3 * position++ + 1;
    for (const auto& [node, place] : m_placements)
        places[node.index] = place.second ? places[place.first.index] + 1 : places[place.first.index] - 1;
    for (const GraphId graph : graphs)
        std::ranges::stable_sort(m_model.editGraph(graph).nodes, {}, [&](NodeId node) { return places[node.index]; });
    m_placements.clear();
}

void Transaction::tidy() {
    applyPlacements();
    m_model.dialect->mend(m_base->model, m_model);
    const std::vector<GraphId> graphs = m_model.allGraphs();
    const Difference difference = m_model.differenceFrom(m_base->model);
    const bool ordered =
        std::ranges::none_of(m_base->analysis.problems, isAboutOrder) && keepsOrder(m_model, m_base->model, difference);
    // A graph that is gone may leave values behind that no edit touched.
    m_model.removeLooseValues(graphs == m_base->model.allGraphs() ? difference.values : m_model.allValues());
    for (const GraphId graph : graphs) {
        if (listsWeightsAsInputs(m_model))
            listWeightsAsInputs(m_model, graph);
        if (ordered || isInOrder(m_model, graph))
            continue;
        const Topology topology(m_model, graph);
        // A graph with a cycle has no valid order, and keeps the one that it has.
        if (const std::vector<int> order = fileOrder(topology); std::ssize(order) == topology.size())
            m_model.editGraph(graph).nodes = topology.nodes(order);
    }
    renameShadows(*this);
    m_valueNames = {};
    m_nodeNames = {};
}

void Transaction::settle() {
    tidy();
    m_base = makeVersion(m_model, m_stop);
}

void Transaction::advance() {
    continueFrom(commit());
}

void Transaction::continueFrom(VersionPtr version) {
    m_base = std::move(version);
    m_model = m_base->model;
    m_placements.clear();
    m_valueNames = {};
    m_nodeNames = {};
}

VersionPtr Transaction::commit() {
    tidy();
    Analysis analysis = reanalyze(m_model, m_base->model, m_base->analysis, m_stop);
    return std::make_shared<const Version>(std::move(m_model), std::move(analysis));
}

} // namespace netwright
