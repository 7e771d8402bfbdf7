#include "core/edits/onnx/precision/retyping.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/transform/new_nodes.h"
#include "core/transform/stored.h"

#include <ranges>

namespace netwright {
namespace {

/// Carries a plan out, one value at a time.
class Retyper {
public:
    Retyper(Transaction& transaction, const RetypingPlan& plan)
        : m_transaction(transaction), m_model(transaction.model()), m_before(transaction.base()), m_plan(plan) {}

    std::int64_t run() {
        for (const NodeId node : m_plan.convertedNodes())
            renameTypeIn(node);
        for (const ValueId value : m_before.model.allValues())
            if (m_plan.isSource(value))
                convertValue(value);
        removeIdleCasts();
        m_transaction.settle();
        return m_casts;
    }

private:
    ElementType oldElementOf(ValueId value) const { return m_before.analysis.typeOf(value).element; }
    ElementType elementOf(ValueId value) const {
        return m_elements.contains(value) ? m_elements.at(value) : oldElementOf(value);
    }

    void setElement(ValueId value, ElementType element) {
        m_elements[value] = element;
        if (Type type = m_model.value(value).declared; type.known() && type.element != element) {
            type.element = element;
            m_model.retype(value, std::move(type));
        }
    }

    ValueId addTwin(ValueId value, ElementType element, GraphId graph) {
        const ValueId twin =
            m_model.addValue(graph, m_transaction.freshValueName(m_model.value(value).name + "_" + nameOf(element)));
        m_elements[twin] = element;
        return twin;
    }

    void renameTypeIn(NodeId id) {
        const Node& node = m_before.model.node(id);
        if (node.outputs.empty() || !node.outputs[0] || !m_plan.isMadeAnew(node.outputs[0]))
            return;
        if (node.op == Operator{"Cast"})
            setAttribute(m_model, id, "to", std::int64_t{std::to_underlying(m_plan.to())});
        if (node.op == Operator{"DequantizeLinear"} && findAttribute(node.attributes, "output_dtype"))
            setAttribute(m_model, id, "output_dtype", {});
        if (node.op == Operator{"ConstantOfShape"})
            setAttribute(m_model, id, "value",
                         m_plan.converted(node.attributes.empty()
                                              ? makeTensor(ElementType::Float32, {1}, std::array{0.0})
                                              : std::get<TensorPtr>(node.attributes.front().value)));
    }

    /// `value` is the one of the base that the Cast is for.
    void addCast(ValueId value, ValueId from, ValueId to) {
        const Value& old = m_before.model.value(value);
        const GraphId graph = m_model.value(to).graph;
        const NodeId beside =
            old.producer || old.uses.empty() ? old.producer : holderIn(m_before.model, graph, old.uses.front().node);
        const std::string stem = beside ? m_before.model.node(beside).name : "";
        const NodeId cast =
            addNamedNode(m_transaction, {.name = stem.empty() ? "" : stem + "_Cast",
                                         .op = {"Cast"},
                                         .inputs = {from},
                                         .outputs = {to},
                                         .attributes = {{"to", std::int64_t{std::to_underlying(elementOf(to))}}},
                                         .graph = graph});
        m_transaction.placeAt(cast, beside, static_cast<bool>(old.producer));
        ++m_casts;
    }

    bool isWantedAs(ValueId id, bool asNew) const {
        const Value& value = m_before.model.value(id);
        return std::ranges::any_of(value.uses, [&](Use use) { return m_plan.wantsNew(use) == asNew; }) ||
               std::ranges::any_of(value.outputOf,
                                   [&](GraphId graph) { return m_plan.convertsPortsOf(graph) == asNew; });
    }

    void moveReaders(ValueId from, ValueId to, const std::function<bool(std::optional<bool>)>& chosen) {
        m_model.moveUses(from, to,
                         [&](Use use) { return m_before.model.find(use.node) && chosen(m_plan.wantsNew(use)); });
    }

    /// Returns whether the value itself now has the new type.
    bool convertConstant(ValueId value, const TensorPtr& tensor) {
        // A larger one that is needed in both types is cast, and not stored twice.
        constexpr std::int64_t mostStoredTwice = 1024;
        if (!isWantedAs(value, true))
            return false;
        if (!isWantedAs(value, false)) {
            replaceConstant(m_model, value, m_plan.converted(tensor));
            return true;
        }
        if (tensor->elementCount() <= mostStoredTwice) {
            const ValueId copy = addTwin(value, m_plan.to(), m_model.value(value).graph);
            moveReaders(value, copy, [](std::optional<bool> wantsNew) { return wantsNew == true; });
            store(m_transaction, copy, m_plan.converted(tensor));
        }
        return false;
    }

    void convertValue(ValueId id) {
        const Value& old = m_before.model.value(id);
        const TensorPtr tensor = constantOf(m_before.model, id);
        const bool isNew = tensor && !tensor->isSparse() ? convertConstant(id, tensor)
                                                         : !isStored(m_before.model, id) && m_plan.isMadeAnew(id);
        const ElementType made = isNew ? m_plan.to() : oldElementOf(id);
        const ElementType other = isNew ? oldElementOf(id) : m_plan.to();
        const auto wantsOther = [&](std::optional<bool> wantsNew) { return wantsNew == !isNew; };
        const bool leavesAsOther =
            std::ranges::contains(old.outputOf, m_model.root) && m_plan.convertsPortsOf(m_model.root) != isNew;
        ValueId own = id;
        ValueId cast;
        if (leavesAsOther && old.producer) {
            // The model's output keeps its name, so the producer gets a new value.
            own = addTwin(id, made, old.graph);
            std::vector<ValueId> outputs = m_model.node(old.producer).outputs;
            std::ranges::replace(outputs, id, own);
            m_model.setOutputs(old.producer, std::move(outputs));
            moveReaders(id, own, std::not_fn(wantsOther));
            // A shape that was stated wrongly would now be the new Cast's fault.
            if (const Type& inferred = m_before.analysis.inferredOf(id).type; conflicts(old.declared, inferred))
                m_model.retype(id, withoutMadeUpSizes(inferred));
            setElement(cast = id, other);
            addCast(id, own, cast);
        } else {
            setElement(id, made);
            const auto wantsCast = [&](Use use) {
                return m_before.model.find(use.node) && wantsOther(m_plan.wantsNew(use));
            };
            if (std::ranges::any_of(m_model.value(id).uses, wantsCast)) {
                moveReaders(id, cast = addTwin(id, other, old.graph), wantsOther);
                addCast(id, id, cast);
            }
        }
        for (const GraphId graph : std::set(std::from_range, old.outputOf))
            if (graph != m_model.root)
                handOut(id, own, graph, m_plan.convertsPortsOf(graph) == isNew ? made : other);
    }

    /// Makes a subgraph or a function give a value in the type that its node now has.
    void handOut(ValueId id, ValueId own, GraphId graph, ElementType element) {
        ValueId given = own;
        if (elementOf(own) != element) {
            given = addTwin(id, element, graph);
            if (Type type = m_before.model.value(id).declared; type.known()) {
                type.element = element;
                m_model.retype(given, std::move(type));
            }
            addCast(id, own, given);
        }
        for (const std::size_t slot : given == id ? std::vector<std::size_t>() : m_transaction.outputSlotsOf(graph, id))
            m_transaction.setOutput(graph, slot, given);
    }

    void removeIdleCasts() {
        std::vector<NodeId> idle;
        for (const NodeId id : m_before.model.allNodes()) {
            const Node node = m_model.node(id);
            if (node.op != Operator{"Cast"} || !m_plan.converts(id) || elementOf(node.inputs[0]) != m_plan.to() ||
                elementOf(node.outputs[0]) != m_plan.to())
                continue;
            const auto [input, output] = std::pair(node.inputs[0], node.outputs[0]);
            const Value source = m_model.value(input);
            if (m_model.value(output).outputOf.empty()) {
                m_model.moveUses(output, input);
            } else if (source.producer && source.graph == node.graph && source.outputOf.empty()) {
                m_model.setOutputs(id, {});
                std::vector<ValueId> outputs = m_model.node(source.producer).outputs;
                std::ranges::replace(outputs, input, output);
                m_model.setOutputs(source.producer, std::move(outputs));
                m_model.moveUses(input, output);
            } else {
                m_model.setOperator(id, m_model.dialect->identity(), {});
                continue;
            }
            m_model.setInputs(id, {});
            idle.push_back(id);
        }
        m_model.removeNodes(idle);
    }

    Transaction& m_transaction;
    Model& m_model;
    const Version& m_before;
    const RetypingPlan& m_plan;
    std::unordered_map<ValueId, ElementType> m_elements;
    std::int64_t m_casts = 0;
};

} // namespace

std::int64_t retype(Transaction& transaction, const RetypingPlan& plan) {
    return Retyper(transaction, plan).run();
}

} // namespace netwright
