#include "core/analysis/groups/group_memory.h"
#include "core/analysis/inference/fact_pool.h"
#include "core/analysis/inference/inference_worklist.h"
#include "core/analysis/inference/stale_types.h"
#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/formula.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <ranges>
#include <set>
#include <utility>

namespace netwright {
namespace {

using Doubt = StaleTypes::Doubt;
using Need = InferenceWorklist::Need;

/// Each level of loops multiplies the guesses.
constexpr int deepestGuesses = 4;

/// Whether a constant's elements might be sizes, axes or scales. Others are not read, so they stay on disk and
/// layers that differ only in their weights look the same.
bool maySteerShapes(const Tensor& tensor) {
    const bool integer = tensor.element == ElementType::Int64 || tensor.element == ElementType::Int32;
    return !tensor.isSparse() && tensor.fault.empty() && tensor.elementCount() <= (integer ? 1024 : 8) &&
           tensor.data.size() <= 16384 && bitsOf(tensor.element) >= 8 &&
           !(tensor.data.file() && tensor.data.file()->wasRewritten());
}

/// Formulas beat the names that a file states, which exporters often make up for want of one.
Type combined(const Type& stated, const Type& inferred) {
    return inferred.known() ? merged(inferred, stated) : stated;
}

struct Outcome {
    std::vector<const Fact*> outputs;
    std::string schemaViolation;
    std::string shapeConflict;
    std::string kernelConflict;
    std::string disputedSize;
    bool isTolerated = false;
    std::shared_ptr<const CallFacts> call;
};

/// The function being inferred, if any, and the call that it is inferred for.
struct Frame {
    const Opsets* opsets = nullptr;
    const Function* function = nullptr;
    /// Null for a function that nothing calls.
    const std::vector<Attribute>* arguments = nullptr;
    /// The values of the function's inputs that the call leaves out.
    std::vector<ValueId> omitted;
};

/// Walks the model in dependency order and asks its dialect about each node. Nodes that pose the same request, as
/// those of repeated layers do, are answered once.
class Inference {
public:
    /// `before` is the analysis of the version before, or an empty one with the stores for a new model.
    Inference(const Model& model, const Analysis& before, InferenceWorklist worklist, StaleTypes* staleTypes,
              const std::stop_token& stop)
        : m_model(model), m_before(before), m_worklist(std::move(worklist)), m_staleTypes(staleTypes), m_stop(stop),
          m_addresses(model), m_functions(model.functionsByOperator()), m_pool(*before.facts),
          m_unknown(m_pool.intern({})), m_settled(model.valueCapacity()) {
        static std::atomic<std::uint64_t> serials;
        m_result.entries = m_worklist.takeEntries();
        m_result.facts = before.facts;
        m_result.groups = before.groups;
        m_result.serial = ++serials;
        m_current.reserve(model.valueCapacity());
        for (const Analysis::Entry& entry : m_result.entries)
            m_current.push_back(entry.known ? entry.known : m_unknown);
    }

    Analysis run(std::vector<Problem> structuralProblems, FactFilter filter = {}) {
        m_filter = std::move(filter);
        m_result.problems = std::move(structuralProblems);
        for (const Problem& problem : m_result.problems)
            if (isAboutOrder(problem))
                m_orders.try_emplace(problem.graph, orderOf(problem.graph));
        for (const ValueId input : fedInputs(m_model, m_model.root)) {
            setSource(input, {m_pool.withAllSizesNamed(input, m_model.value(input).declared)});
            for (const Dim& dim : m_model.value(input).declared.shape.value_or(Shape()))
                if (!dim.name.empty())
                    m_inputDimensions.insert(dim.name);
        }
        inferGraph(m_model.root, {&m_model.opsets});
        for (const GraphId function : m_model.functions)
            if (!m_called.contains(function))
                call(function, nullptr, {}, Doubt::None);
        return std::move(m_result);
    }

private:
    void report(ProblemKind kind, NodeId node, ValueId value, const std::string& message,
                Severity severity = Severity::Error) {
        if (m_guessing || message.empty() ||
            !m_reported.emplace(node, value, kind == ProblemKind::DisputedDimension).second)
            return;
        m_result.problems.push_back({kind, node ? m_model.node(node).graph : m_model.value(value).graph,
                                     node ? std::vector{node} : std::vector<NodeId>(),
                                     node && kind != ProblemKind::DisputedDimension ? ValueId{} : value,
                                     node ? text("Node {}: {}", m_addresses.mention(node), message) : message,
                                     severity});
    }

    /// The runtime insists on a declared element type, but passes over a declared shape that does not fit.
    static Severity severityOfDeclaring(const Type& declared, const Type& real) {
        return conflicts(withoutShape(declared), withoutShape(real)) ? Severity::Error : Severity::Warning;
    }

    /// Whether a node lies in a branch. Exporters write branches for shapes that the inputs never have.
    bool mayNeverRun(NodeId id) const {
        for (GraphId graph = m_model.node(id).graph; m_model.graph(graph).owner; graph = m_model.graph(graph).parent) {
            const Node& owner = m_model.node(m_model.graph(graph).owner);
            const bool isGiven = !owner.inputs.empty() && owner.inputs[0] && m_model.value(owner.inputs[0]).isInput;
            if (bodiesOf(owner).size() > 1 && !isGiven)
                return true;
        }
        return false;
    }

    void setSource(ValueId id, Fact fact) {
        const Fact* interned = m_current[id.index] = m_pool.intern(std::move(fact));
        m_result.entries[id.index] = {interned, interned};
        if (m_staleTypes)
            m_staleTypes->noteSource(id, *interned);
        passOn(id);
    }

    void passOn(ValueId id) {
        if (m_staleTypes && m_current[id.index] != &m_before.factOf(id))
            m_worklist.askReaders(m_model.value(id), Need::Inference);
        else if (m_staleTypes && m_staleTypes->doubtOf(id) != Doubt::None)
            m_worklist.askReaders(m_model.value(id), Need::Review);
    }

    static Fact factOf(const Tensor& tensor) {
        Fact fact{tensor.type()};
        if (maySteerShapes(tensor))
            if (std::string data = tensor.packed();
                std::ssize(data) == packedBytes(tensor.element, tensor.elementCount()))
                fact.data = std::move(data);
        return fact;
    }

    /// Combines what was inferred with what the file states.
    void settle(ValueId id, const Fact* inferred, Doubt doubt) {
        const Value& value = m_model.value(id);
        if (std::optional<Fact> other =
                m_filter && !m_guessing && !m_recording ? m_filter(id, *inferred) : std::nullopt)
            inferred = m_pool.intern(std::move(*other));
        m_current[id.index] = inferred;
        if (m_recording && !m_guessing)
            m_recording->facts[id] = inferred;
        if (m_guessing || m_settled[id.index])
            return; // A later call of a function, whose stated types need only fit the first.
        m_settled[id.index] = true;
        const Type stated = m_staleTypes ? m_staleTypes->revise(id, *inferred, doubt) : value.declared;
        if (conflicts(stated, inferred->type))
            report(ProblemKind::ShapeConflict, value.producer, id,
                   text("'{}' is declared as {}, but works out as {}.", value.name, describe(stated),
                        describe(inferred->type)),
                   severityOfDeclaring(stated, inferred->type));
        else if (stated.known())
            m_current[id.index] = m_pool.intern({combined(stated, inferred->type), inferred->data, inferred->elements});
        m_result.entries[id.index] = {inferred, m_current[id.index]};
        if (m_recording)
            m_recording->facts[id] = m_current[id.index];
        if (misnamesDimension(stated, inferred->type))
            report(ProblemKind::DisputedDimension, value.producer, id,
                   text("'{}' is declared as {}, but works out as {}. ONNX Runtime takes dimensions of one name to be "
                        "equal, and may fail. Storing all shapes fixes this.",
                        value.name, describe(stated), describe(inferred->type)),
                   Severity::Warning);
        passOn(id);
    }

    /// Whether a dimension has the name of an input's, and never its size.
    bool misnamesDimension(const Type& stated, const Type& inferred) const {
        if (!stated.shape || !inferred.shape || stated.shape->size() != inferred.shape->size())
            return false;
        return std::ranges::any_of(std::views::zip(*stated.shape, *inferred.shape), [this](const auto& pair) {
            const auto& [named, real] = pair;
            return named.name != real.name && m_inputDimensions.contains(named.name) &&
                   alwaysDiffer(Formula(named), Formula(real));
        });
    }

    /// For a graph whose nodes are not listed in a valid order.
    std::vector<NodeId> orderOf(GraphId graph) const {
        const Topology topology(m_model, graph);
        std::vector<int> order = fileOrder(topology);
        std::vector<bool> ordered(topology.size());
        for (const int position : order)
            ordered[position] = true;
        for (int position = 0; position < topology.size(); ++position)
            if (!ordered[position])
                order.push_back(position);
        return topology.nodes(order);
    }

    std::vector<const Fact*> inferGraph(GraphId id, const Frame& frame) {
        const Graph& graph = m_model.graph(id);
        for (const ValueId weight : graph.weights) {
            if (m_result.entries[weight.index].known)
                continue;
            const Value& value = m_model.value(weight);
            if (value.declared.kind == Type::Kind::Tensor && conflicts(value.declared, value.weight->type()))
                report(ProblemKind::ShapeConflict, {}, weight,
                       text("The weight '{}' is declared as {}, but is {}.", value.name, describe(value.declared),
                            describe(value.weight->type())),
                       value.isInput ? Severity::Error : severityOfDeclaring(value.declared, value.weight->type()));
            setSource(weight, factOf(*value.weight));
        }
        const auto reordered = m_orders.find(id);
        for (const NodeId node : reordered == m_orders.end() ? graph.nodes : reordered->second)
            if (frame.function || m_guessing || m_worklist.needOf(node) != Need::Nothing)
                inferNode(node, frame);
        std::vector<const Fact*> outputs;
        outputs.reserve(graph.outputs.size());
        for (const Port& port : graph.outputs)
            outputs.push_back(m_current[port.value.index]);
        return outputs;
    }

    void inferNode(NodeId id, const Frame& frame) {
        stopIfAsked(m_stop);
        const Node& node = m_model.node(id);
        // A guess overwrites what is known of its outputs.
        if (m_guessing)
            m_worklist.ask(id);
        std::vector<const Fact*> inputs;
        inputs.reserve(node.inputs.size());
        for (const ValueId input : node.inputs)
            inputs.push_back(input && !std::ranges::contains(frame.omitted, input) ? m_current[input.index] : nullptr);
        Doubt doubt = m_staleTypes ? m_staleTypes->doubtOf(id, inputs) : Doubt::None;

        if (!frame.function && m_worklist.needOf(id) == Need::Review) {
            for (const ValueId output : node.outputs)
                if (output)
                    settle(output, &m_before.inferredOf(output), doubt);
            return;
        }

        const std::vector<Attribute> given = frame.arguments
                                                 ? bound(node.attributes, *frame.arguments, frame.function->parameters)
                                                 : std::vector<Attribute>();
        const std::vector<Attribute>& attributes = frame.arguments ? given : node.attributes;
        for (const Attribute& attribute : attributes)
            if (!frame.function && !attribute.reference.empty())
                report(ProblemKind::SchemaViolation, id, {},
                       text("Its attribute '{}' refers to a function's, outside any function.", attribute.name));
        Outcome withBodies;
        const Outcome* outcome = &withBodies;
        if (bodiesOf(node).empty())
            outcome = &remembered(node, attributes, inputs, frame, doubt);
        else
            withBodies = answer(node, attributes, inputs, frame, doubt);

        std::vector<GraphId> innerGraphs = m_staleTypes ? bodiesOf(node) : std::vector<GraphId>();
        if (outcome->call && !m_guessing)
            (m_recording ? m_recording->calls : m_result.calls)[id] = outcome->call;
        if (outcome->call && m_staleTypes)
            innerGraphs.push_back(outcome->call->function);
        for (const GraphId inner : innerGraphs)
            for (const Port& port : m_model.graph(inner).outputs)
                doubt = std::max(doubt, m_staleTypes->doubtOf(port.value));
        report(ProblemKind::SchemaViolation, id, {}, outcome->schemaViolation,
               outcome->isTolerated ? Severity::Warning : Severity::Error);
        report(ProblemKind::ShapeConflict, id, {}, outcome->shapeConflict);
        // A branch is often there for just the sizes that it has baked in.
        if (!outcome->kernelConflict.empty() && !(outcome->isTolerated && mayNeverRun(id)))
            report(ProblemKind::ShapeConflict, id, {}, outcome->kernelConflict,
                   outcome->isTolerated || mayNeverRun(id) ? Severity::Warning : Severity::Error);
        report(ProblemKind::DisputedDimension, id, {}, outcome->disputedSize, Severity::Warning);
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
            if (node.outputs[slot])
                settle(node.outputs[slot], slot < outcome->outputs.size() ? outcome->outputs[slot] : m_unknown, doubt);
    }

    const Outcome& remembered(const Node& node, const std::vector<Attribute>& attributes,
                              const std::vector<const Fact*>& inputs, const Frame& frame, Doubt doubt) {
        m_key.clear();
        appendSignature(m_key, node.op.type);
        appendSignature(m_key, node.op.domain);
        appendSignature(m_key, node.op.overload);
        appendSignature(m_key, versionOf(*frame.opsets, node.op.domain).value_or(-1));
        appendSignature(m_key, std::ssize(inputs));
        for (const Fact* input : inputs)
            appendSignature(m_key, reinterpret_cast<std::intptr_t>(input));
        appendSignature(m_key, std::ssize(node.outputs));
        for (const ValueId output : node.outputs)
            m_key += output ? 'o' : '-';
        for (const Attribute& attribute : attributes)
            appendSignature(m_key, attribute);
        for (const bool outputs : {false, true})
            for (const std::string& name : m_model.dialect->slotNamesOf(node, outputs))
                appendSignature(m_key, name);
        // A call that was only guessed at has recorded nothing of its function.
        m_key += m_guessing ? 'g' : '-';
        if (const auto found = m_outcomes.find(m_key); found != m_outcomes.end())
            return found->second;
        std::string key = m_key;
        Outcome outcome = answer(node, attributes, inputs, frame, doubt);
        return m_outcomes.emplace(std::move(key), std::move(outcome)).first->second;
    }

    Outcome answer(const Node& node, const std::vector<Attribute>& attributes, const std::vector<const Fact*>& inputs,
                   const Frame& frame, Doubt doubt) {
        std::vector<GraphId> unvisited = bodiesOf(node);
        std::string mismatch;
        const auto inferBody = [&](GraphId body, std::span<const Type> types) {
            const std::vector<ValueId> formals = fedInputs(m_model, body);
            if (std::erase(unvisited, body) > 0 && formals.size() != types.size())
                mismatch = text("Its {} has {}, and is given {}.", titleOf(m_model, body), countOf(formals, "input"),
                                types.size());
            for (std::size_t slot = 0; slot < formals.size(); ++slot)
                settle(formals[slot], slot < types.size() ? m_pool.intern({types[slot]}) : m_unknown, doubt);
            std::vector<Type> outputs;
            for (const Fact* output : inferGraph(body, frame))
                outputs.push_back(output->type);
            return outputs;
        };

        const auto tryBody = [&](GraphId body, std::span<const Type> types) {
            int depth = 0;
            for (GraphId graph = body; graph; graph = m_model.graph(graph).parent)
                ++depth;
            if (depth > deepestGuesses || fedInputs(m_model, body).size() != types.size())
                return std::vector<Type>();
            const bool wasGuessing = std::exchange(m_guessing, true);
            std::vector<Type> outputs = inferBody(body, types);
            m_guessing = wasGuessing;
            unvisited.push_back(body);
            return outputs;
        };

        Outcome outcome;
        if (const auto function = m_functions.find(node.op); function != m_functions.end()) {
            outcome = call(function->second, &attributes, inputs, doubt);
            // A call that names its own outputs may also give parts of the function's.
            if (const Graph& callee = m_model.graph(function->second);
                node.inputs.size() > callee.inputs.size() ||
                (node.outputs.size() > callee.outputs.size() && m_model.dialect->slotNamesOf(node, true).empty()))
                outcome.schemaViolation = text("The function has only {} and {}.", countOf(callee.inputs, "input"),
                                               countOf(callee.outputs, "output"));
        } else {
            InferenceResult result =
                m_model.dialect->infer({node, attributes, *frame.opsets, inputs, inferBody, tryBody});
            if (m_model.dialect->isConstant(node) && !result.outputs.empty())
                if (const TensorPtr tensor = m_model.dialect->constantOf({.op = node.op, .attributes = attributes}))
                    result.outputs.front() = factOf(*tensor);
            for (Fact& output : result.outputs)
                outcome.outputs.push_back(m_pool.intern(std::move(output)));
            outcome.schemaViolation = mismatch.empty() ? result.schemaViolation : mismatch;
            outcome.shapeConflict = result.shapeConflict;
            outcome.kernelConflict = result.kernelConflict;
            outcome.disputedSize = result.disputedSize;
            outcome.isTolerated = result.isTolerated;
        }
        for (const GraphId body : std::exchange(unvisited, {}))
            inferBody(body, {});
        return outcome;
    }

    Outcome call(GraphId id, const std::vector<Attribute>* arguments, std::span<const Fact* const> inputs,
                 Doubt doubt) {
        if (std::ranges::contains(m_calls, id))
            return {.schemaViolation = "The function calls itself, which never ends."};
        if (m_calls.size() >= limits::callNesting)
            return {.schemaViolation = text("Functions call each other more than {} deep.", limits::callNesting)};
        const Graph& graph = m_model.graph(id);
        Frame frame{&graph.function->opsets, &*graph.function, arguments};
        const auto facts = std::make_shared<CallFacts>(id, arguments ? *arguments : std::vector<Attribute>());
        CallFacts* const outer = std::exchange(m_recording, facts.get());
        for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
            const Fact* given = slot < inputs.size() ? inputs[slot] : nullptr;
            settle(graph.inputs[slot].value, given ? given : m_unknown, doubt);
            if (!given && arguments)
                frame.omitted.push_back(graph.inputs[slot].value);
        }
        if (!m_guessing)
            m_called.insert(id);
        m_calls.push_back(id);
        Outcome outcome{.outputs = inferGraph(id, frame), .call = facts};
        m_calls.pop_back();
        facts->omitted = std::move(frame.omitted);
        m_recording = outer;
        return outcome;
    }

    const Model& m_model;
    const Analysis& m_before;
    InferenceWorklist m_worklist;
    StaleTypes* m_staleTypes;
    const std::stop_token& m_stop;
    FactFilter m_filter;
    Addresses m_addresses;
    std::map<Operator, GraphId> m_functions;

    FactPool& m_pool;
    const Fact* m_unknown;
    /// By value id. In a function, what holds in the call being inferred.
    std::vector<const Fact*> m_current;
    std::vector<bool> m_settled;
    bool m_guessing = false;
    std::set<GraphId> m_called;
    std::unordered_map<GraphId, std::vector<NodeId>> m_orders;
    std::unordered_map<std::string, Outcome> m_outcomes;
    std::string m_key;
    std::vector<GraphId> m_calls;
    /// Of the innermost of those.
    CallFacts* m_recording = nullptr;
    std::set<std::string> m_inputDimensions;
    /// One problem for each place, but a disputed dimension hides no other.
    std::set<std::tuple<NodeId, ValueId, bool>> m_reported;
    Analysis m_result;
};

} // namespace

Analysis analyze(const Model& model, const std::stop_token& stop, const FactFilter& filter) {
    Analysis nothing;
    nothing.facts = std::make_shared<FactPool>();
    nothing.groups = std::make_shared<GroupMemory>();
    const auto infer = [&](std::vector<Problem> structural) {
        return Inference(model, nothing, InferenceWorklist(model), nullptr, stop).run(std::move(structural), filter);
    };
    // Inference needs only the problems of order, so a large model that is in order is inspected meanwhile.
    constexpr std::size_t fewestNodesForTwoThreads = 5000;
    if (model.nodeCapacity() < fewestNodesForTwoThreads)
        return infer(findStructuralProblems(model));
    auto inspection = std::async(std::launch::async, [&] { return findStructuralProblems(model); });
    if (!std::ranges::all_of(model.allGraphs(), [&](GraphId graph) { return isInOrder(model, graph); }))
        return infer(inspection.get());
    Analysis analysis = infer({});
    analysis.problems.insert_range(analysis.problems.begin(), inspection.get());
    return analysis;
}

Analysis reanalyze(Model& edited, const Model& before, const Analysis& analysisBefore, const std::stop_token& stop) {
    StaleTypes staleTypes(edited, before, analysisBefore);
    const Difference difference = edited.differenceFrom(before);
    std::vector<Problem> problems = findStructuralProblems(edited, before, difference, analysisBefore.problems);
    InferenceWorklist worklist(edited, before, analysisBefore, difference, problems);
    Analysis analysis =
        Inference(edited, analysisBefore, std::move(worklist), &staleTypes, stop).run(std::move(problems));
    for (const auto& [id, type] : staleTypes.revisions())
        edited.retype(id, type);
    return analysis;
}

} // namespace netwright
