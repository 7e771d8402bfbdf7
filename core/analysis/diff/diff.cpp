#include "core/analysis/diff/diff.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace netwright {
namespace {

using ValuePairs = std::vector<std::pair<ValueId, ValueId>>;

/// What a value is after being quantised and restored, if that is all that happens to it.
ValueId restoredFormOf(const Model& model, ValueId value) {
    ValueId form = value;
    for (const auto trait : {&OperatorTraits::quantizes, &OperatorTraits::dequantizes}) {
        const std::vector<Use>& uses = model.value(form).uses;
        if (uses.empty() || !model.value(form).outputOf.empty() ||
            !std::ranges::all_of(uses,
                                 [&](Use use) {
                                     return model.dialect->traitsOf(model.node(use.node).op).*trait &&
                                            model.node(use.node).graph == model.root && use.slot == 0;
                                 }) ||
            model.node(uses.front().node).outputs.empty() || !model.node(uses.front().node).outputs.front())
            return value;
        form = model.node(uses.front().node).outputs.front();
    }
    return form;
}

class Differ {
public:
    Differ(const Model& first, const Model& second, const std::stop_token& stop)
        : m_first(first), m_second(second), m_firstPrints(first, stop), m_secondPrints(second, stop),
          m_ports(pairPorts(first, second)) {
        m_diff.nodes = pairNodes(first, second, m_firstPrints, m_secondPrints, stop);
    }

    Diff run() {
        for (const NodeId node : m_second.graph(m_second.root).nodes)
            if (!m_diff.nodes.firstOf(node))
                m_diff.added.push_back(node);
        pairValuesByName();
        for (const NodeId node : m_first.graph(m_first.root).nodes) {
            const NodeId partner = m_diff.nodes.secondOf(node);
            if (!partner) {
                m_diff.removed.push_back(node);
                continue;
            }
            std::vector<std::string> reasons = compare(node, partner);
            if (reasons.empty())
                pairSlots(node, &Node::outputs);
            else
                m_diff.changed.push_back({node, std::move(reasons)});
        }
        // A node that has changed may have taken in its neighbours, so what it yields is told by who reads it.
        for (const NodeId node : m_first.graph(m_first.root).nodes)
            pairSlots(node, &Node::inputs);
        comparePorts("input", fedInputs(m_first, m_first.root), fedInputs(m_second, m_second.root));
        comparePorts("output", valuesOf(m_first.graph(m_first.root).outputs),
                     valuesOf(m_second.graph(m_second.root).outputs));
        for (const Opset& opset : m_first.opsets)
            if (const auto other = versionOf(m_second.opsets, opset.domain);
                other && other != opset.version && versionOf(m_first.opsets, opset.domain) == opset.version)
                m_diff.notes.push_back(text("The opset{} goes from {} to {}.",
                                            opset.domain.empty() ? "" : " of " + opset.domain, opset.version, *other));
        noteUnreadWeights();
        return std::move(m_diff);
    }

private:
    void noteUnreadWeights() {
        const std::vector<const Tensor*> ours = allTensors(m_first);
        const std::vector<const Tensor*> theirs = allTensors(m_second);
        const std::unordered_set<const Tensor*> held(std::from_range, ours);
        const auto isShared = [&](const Tensor* tensor) { return held.contains(tensor); };
        // Two versions of one model share what neither can read.
        if (ours.size() == theirs.size() && std::ranges::all_of(theirs, isShared))
            return;
        const auto isUnread = [](const Tensor* tensor) { return !tensor->fault.empty(); };
        for (const auto& [which, tensors] : {std::pair("first", &ours), std::pair("second", &theirs)})
            if (const auto unread = std::ranges::find_if(*tensors, isUnread); unread != tensors->end()) {
                m_diff.hasUnreadWeights = true;
                m_diff.notes.push_back(text("{} of the {} model could not be read. {}",
                                            counted(std::ranges::count_if(*tensors, isUnread), "weight"), which,
                                            (*unread)->fault));
            }
    }

    /// A Split in two is no Split in three, and a BatchNormalization with more outputs trains.
    static std::string compareOutputs(const Node& ours, const Node& theirs) {
        const auto slotsOf = [](const Node& node) {
            std::vector<std::string> slots;
            for (const auto& [slot, output] : std::views::enumerate(node.outputs))
                if (output)
                    slots.push_back(std::to_string(slot));
            return joined(slots, ", ");
        };
        const std::string was = slotsOf(ours);
        const std::string now = slotsOf(theirs);
        return was == now ? "" : text("outputs: {} → {}", was, now);
    }

    static std::vector<ValueId> unstoredValuesOf(const Model& model) {
        std::vector<ValueId> values = model.allValues();
        std::erase_if(values, [&](ValueId id) { return model.value(id).graph != model.root || isStored(model, id); });
        return values;
    }

    void pairValuesByName() {
        const std::vector<ValueId> ours = unstoredValuesOf(m_first);
        ValuePairs namesakes;
        pairByKey<Value>(
            ours, unstoredValuesOf(m_second), [this](ValueId id) { return std::string_view(m_first.value(id).name); },
            [this](ValueId id) { return std::string_view(m_second.value(id).name); },
            [&](ValueId a, ValueId b) { namesakes.emplace_back(a, b); });
        // An exporter that numbers its values shifts them all for one more node. That shows in namesakes whose makers
        // are both paired, but not with each other.
        const bool shifted = std::ranges::any_of(namesakes, [this](const auto& pair) {
            const NodeId partner = m_diff.nodes.secondOf(m_first.value(pair.first).producer);
            const NodeId maker = m_second.value(pair.second).producer;
            return partner && m_diff.nodes.firstOf(maker) && partner != maker;
        });
        for (const auto& [a, b] : namesakes)
            if (m_diff.nodes.secondOf(m_first.value(a).producer) == m_second.value(b).producer)
                m_diff.values.add(a, b);
            // A quantiser drops a Relu, gives its name to what went in, and leaves the clipping to the rounding.
            else if (!shifted)
                m_diff.values.add(restoredFormOf(m_first, a), restoredFormOf(m_second, b));
        for (const ValueId value : m_first.allValues())
            m_diff.values.add(value, m_ports.secondOf(value));
    }

    void pairSlots(NodeId node, std::vector<ValueId> Node::* side) {
        if (const NodeId partner = m_diff.nodes.secondOf(node))
            for (const auto& [a, b] : std::views::zip(m_first.node(node).*side, m_second.node(partner).*side))
                if (a && b && !isStored(m_first, a) && !isStored(m_second, b))
                    m_diff.values.add(a, b);
    }

    std::string compareTensors(const TensorPtr& a, const TensorPtr& b) {
        if (a->type() != b->type())
            return text("{} → {}", describe(a->type()), describe(b->type()));
        return a == b || m_firstPrints.of(a) == m_secondPrints.of(b) ? "" : "other numbers";
    }

    void compareAttributes(const Node& ours, const Node& theirs, std::vector<std::string>& reasons) {
        for (const Attribute& a : ours.attributes) {
            const Attribute* b = findAttribute(theirs.attributes, a.name);
            if (b ? m_firstPrints.of(a) == m_secondPrints.of(*b) : m_firstPrints.isDefault(ours, a))
                continue;
            const bool alike = b && kindOf(a.value) == kindOf(b->value);
            reasons.push_back(alike && kindOf(a.value) == AttributeKind::Graph ? a.name + ": the subgraph differs"
                              : alike && kindOf(a.value) == AttributeKind::Tensor
                                  ? a.name + ": " +
                                        compareTensors(std::get<TensorPtr>(a.value), std::get<TensorPtr>(b->value))
                                  : text("{}: {} → {}", a.name, describe(a.value), b ? describe(b->value) : "not set"));
        }
        for (const Attribute& b : theirs.attributes)
            if (!findAttribute(ours.attributes, b.name) && !m_secondPrints.isDefault(theirs, b))
                reasons.push_back(text("{}: not set → {}", b.name, describe(b.value)));
    }

    /// Whether another wire is a change of its own, and does not just follow from a node being added or removed.
    bool isRewired(ValueId a, ValueId b) const {
        const Value& ours = m_first.value(a);
        const Value& theirs = m_second.value(b);
        const NodeId partner = m_diff.nodes.secondOf(ours.producer);
        if ((ours.producer && !partner) || (theirs.producer && !m_diff.nodes.firstOf(theirs.producer)))
            return false;
        if (!ours.producer || !theirs.producer)
            return m_ports.secondOf(a) != b && ours.name != theirs.name;
        const auto slotOf = [](const Node& node, ValueId value) {
            return std::ranges::find(node.outputs, value) - node.outputs.begin();
        };
        return partner != theirs.producer ||
               slotOf(m_first.node(ours.producer), a) != slotOf(m_second.node(partner), b);
    }

    void compareInput(ValueId a, ValueId b, std::size_t slot, std::vector<std::string>& reasons) {
        if (!a || !b) {
            if (a || b)
                reasons.push_back(a ? text("no longer reads '{}'", m_first.value(a).name)
                                    : text("also reads '{}'", m_second.value(b).name));
            return;
        }
        const TensorPtr ours = constantOf(m_first, a);
        const TensorPtr theirs = constantOf(m_second, b);
        // A constant that is the same node in both models reports its own change.
        const NodeId constant = m_first.value(a).producer;
        if (ours && theirs &&
            !(constant && m_second.value(b).producer &&
              m_diff.nodes.secondOf(constant) == m_second.value(b).producer)) {
            if (const std::string how = compareTensors(ours, theirs); !how.empty())
                reasons.push_back(text("weight '{}': {}", m_first.value(a).name, how));
        } else if (const NodeId maker = m_second.value(b).producer; m_first.value(a).weight && maker) {
            reasons.push_back(text("weight '{}': now from {}", m_first.value(a).name, m_second.node(maker).op.type));
        } else if (m_second.value(b).weight && constant) {
            reasons.push_back(text("'{}': now a weight", m_first.value(a).name));
        } else if (isRewired(a, b)) {
            reasons.push_back(text("input {}: '{}' → '{}'", slot, m_first.value(a).name, m_second.value(b).name));
        }
    }

    /// For nodes whose bodies are the same.
    ValuePairs capturePairsOf(const Node& ours, const Node& theirs) const {
        ValuePairs pairs;
        for (const Attribute& attribute : ours.attributes)
            if (const Attribute* other = findAttribute(theirs.attributes, attribute.name))
                for (const auto& [a, b] :
                     std::views::zip(itemsOf<GraphId>(attribute.value), itemsOf<GraphId>(other->value)))
                    for (const auto& [x, y] : std::views::zip(capturesOf(m_first, a), capturesOf(m_second, b)))
                        pairs.emplace_back(x, y);
        return pairs;
    }

    std::vector<std::string> compare(NodeId a, NodeId b) {
        const Node& ours = m_first.node(a);
        const Node& theirs = m_second.node(b);
        std::vector<std::string> reasons;
        const std::uint64_t callee = m_firstPrints.ofCallee(ours);
        if (ours.op != theirs.op && (callee == 0 || callee != m_secondPrints.ofCallee(theirs)))
            reasons.push_back(text("{} → {}", ours.op.qualified(), theirs.op.qualified()));
        else if (callee != m_secondPrints.ofCallee(theirs))
            reasons.emplace_back("the function that it calls differs");
        compareAttributes(ours, theirs, reasons);
        const bool sameBodies = reasons.empty();
        if (const std::string outputs = compareOutputs(ours, theirs); !outputs.empty())
            reasons.push_back(outputs);
        const auto at = [](const std::vector<ValueId>& values, std::size_t slot) {
            return slot < values.size() ? values[slot] : ValueId{};
        };
        for (std::size_t slot = 0; slot < std::max(ours.inputs.size(), theirs.inputs.size()); ++slot)
            compareInput(at(ours.inputs, slot), at(theirs.inputs, slot), slot, reasons);
        for (std::size_t slot = ours.inputs.size();
             const auto& [x, y] : sameBodies ? capturePairsOf(ours, theirs) : ValuePairs())
            compareInput(x, y, slot++, reasons);
        return reasons;
    }

    void comparePorts(std::string_view side, const std::vector<ValueId>& ours, const std::vector<ValueId>& theirs) {
        std::vector<std::string> gone;
        std::vector<std::string> fresh;
        std::vector<ValueId> partners;
        for (const ValueId port : ours) {
            const Value& a = m_first.value(port);
            const ValueId partner = m_ports.secondOf(port);
            if (!std::ranges::contains(theirs, partner)) {
                gone.push_back("'" + a.name + "'");
                continue;
            }
            const Type& type = m_second.value(partner).declared;
            const auto isOpen = [](const Dim& dim) { return !dim.size; };
            if (conflicts(a.declared, type) ||
                (a.isInput && a.declared.shape && type.shape &&
                 !std::ranges::equal(*a.declared.shape, *type.shape, {}, isOpen, isOpen)))
                m_diff.notes.push_back(
                    text("The {} '{}' goes from {} to {}.", side, a.name, describe(a.declared), describe(type)));
            partners.push_back(partner);
            if (const TensorPtr stored = a.weight, other = m_second.value(partner).weight;
                stored && other && !compareTensors(stored, other).empty())
                m_diff.notes.push_back(
                    text("The {} '{}' is a weight: {}.", side, a.name, compareTensors(stored, other)));
            if (a.producer && isRewired(port, partner))
                m_diff.notes.push_back(text("The {} '{}' comes from another node.", side, a.name));
        }
        for (const ValueId port : theirs)
            if (!std::ranges::contains(ours, m_ports.firstOf(port)))
                fresh.push_back("'" + m_second.value(port).name + "'");
        if (!std::ranges::is_sorted(partners, {}, [&](ValueId port) { return std::ranges::find(theirs, port); }))
            m_diff.notes.push_back(text("The {}s are in another order.", side));
        for (const auto& [verb, names] : {std::pair("removed", &gone), std::pair("added", &fresh)})
            if (!names->empty())
                m_diff.notes.push_back(text("{} {}: {}.", countOf(*names, side), verb, listed(*names, 6)));
    }

    const Model& m_first;
    const Model& m_second;
    Fingerprints m_firstPrints;
    Fingerprints m_secondPrints;
    Pairs<Value> m_ports;
    Diff m_diff;
};

} // namespace

Diff diffModels(const Model& first, const Model& second, const std::stop_token& stop) {
    return Differ(first, second, stop).run();
}

std::string describe(const Diff& diff) {
    if (diff.added.empty() && diff.removed.empty() && diff.changed.empty())
        return diff.hasUnreadWeights ? "The nodes are the same, but not all weights could be compared."
                                     : "The nodes and weights are the same.";
    return text("{} added, {} removed, {} changed.", countOf(diff.added, "node"), grouped(std::ssize(diff.removed)),
                grouped(std::ssize(diff.changed)));
}

} // namespace netwright
