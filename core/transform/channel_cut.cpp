#include "core/transform/channel_cut.h"

#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

using Positions = std::vector<std::int64_t>;

/// What one reader keeps of a weight.
struct Cut {
    std::map<std::size_t, Positions> axes;
    /// Of a convolution in groups: for each of them, what it keeps along the first two axes.
    std::vector<std::pair<Positions, Positions>> groups;

    auto operator<=>(const Cut&) const = default;

    TensorPtr appliedTo(TensorPtr tensor) const {
        if (groups.empty()) {
            for (const auto& [axis, kept] : axes)
                tensor = takeAlong(tensor, axis, kept);
            return tensor;
        }
        Tensor whole{tensor->element, tensor->sizes};
        whole.sizes[0] = 0;
        std::string bytes;
        for (const auto& [rows, columns] : groups) {
            bytes += takeAlong(takeAlong(tensor, 0, rows), 1, columns)->packed();
            whole.sizes[0] += std::ssize(rows);
            whole.sizes[1] = std::ssize(columns);
        }
        whole.data = Blob(std::move(bytes));
        return std::make_shared<const Tensor>(std::move(whole));
    }
};

class Cutter {
public:
    Cutter(Transaction& transaction, ChannelMap& map, const std::vector<bool>& removed)
        : m_transaction(transaction), m_model(transaction.model()), m_before(transaction.base().model), m_map(map),
          m_removed(removed) {}

    void run() {
        for (const ChannelMap::Track& track : m_map.tracks())
            noteCut(track);
        for (const NodeId node : m_map.nodes())
            if (const auto& grouping = m_map.ruleOf(node).grouping)
                noteGroups(node, *grouping);
        for (const auto& [value, cuts] : m_cuts)
            cutWeight(value, cuts);

        std::vector<std::pair<NodeId, Adjustment>> computed;
        for (const NodeId node : nodesToAdjust())
            for (const Adjustment& adjustment :
                 m_map.adjustmentsOf(node, std::bind_front(&Cutter::countKept, this, node)))
                if (!adjust(node, adjustment))
                    computed.emplace_back(node, adjustment);
        // Sizes that are computed from shapes may follow by themselves, or follow the wrong value.
        const Analysis now = computed.empty() ? Analysis() : analyze(withNewShapesRead(), m_transaction.stop());
        for (const auto& [node, adjustment] : computed)
            if (m_model.find(node) && !agrees(now.factOf(m_model.node(node).inputs[adjustment.slot]), adjustment))
                overrule(node, adjustment);
    }

private:
    std::set<NodeId> nodesToAdjust() const {
        std::set<NodeId> nodes(std::from_range, m_map.nodes());
        for (const ValueId id : m_before.allValues())
            if (const Fact& fact = m_transaction.base().analysis.factOf(id);
                (fact.data || fact.elements) && !isStored(m_before, id))
                nodes.insert_range(m_before.value(id).uses | std::views::transform(&Use::node));
        return nodes;
    }

    /// A copy in which each node that reads a shape gets the one that its value is to have.
    Model withNewShapesRead() const {
        Model model = m_model;
        std::vector<Port> inputs = model.graph(model.root).inputs;
        for (const NodeId id : m_before.allNodes()) {
            const Node& node = m_before.node(id);
            if (!model.dialect->readsOnlyShapes(node) || node.inputs.size() != 1)
                continue;
            Type type = m_transaction.base().analysis.typeOf(node.inputs.front());
            for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
                if (std::optional<std::int64_t>& size = (*type.shape)[axis].size)
                    size = countKept(id, {false, 0, axis}, *size);
            inputs.push_back({model.addValue(model.root, "")});
            model.declare(inputs.back().value, std::move(type));
            model.setInputs(id, {inputs.back().value});
        }
        model.setInputs(model.root, std::move(inputs));
        return model;
    }

    Positions keptOf(const ChannelMap::Track& track, std::int64_t from, std::int64_t to) const {
        Positions kept;
        for (std::int64_t channel = from; channel < to; ++channel)
            if (!m_removed[m_map.unitOf(track, channel)])
                kept.push_back(channel);
        return kept;
    }

    std::int64_t countKept(NodeId node, const ChannelEnd& end, std::int64_t first) const {
        const ChannelMap::Track* track = m_map.find(node, end);
        return track ? std::ssize(keptOf(*track, 0, std::min(first, track->size))) : first;
    }

    void noteCut(const ChannelMap::Track& track) {
        Positions kept = keptOf(track, 0, track.size);
        if (std::ssize(kept) == track.size)
            return;
        if (track.use.node) {
            m_cuts[track.value][{track.use.node, track.use.slot}].axes[track.axis] = std::move(kept);
        } else if (Type type = m_model.value(track.value).declared; type.shape && track.axis < type.shape->size()) {
            (*type.shape)[track.axis] = {std::ssize(kept)};
            m_model.retype(track.value, std::move(type));
        }
    }

    void noteGroups(NodeId node, const ChannelRule::Grouping& grouping) {
        const ChannelMap::Track* major = m_map.find(node, grouping.major);
        const ChannelMap::Track* minor = m_map.find(node, grouping.minor);
        if (!major || !minor || std::ssize(keptOf(*minor, 0, minor->size)) == minor->size)
            return;
        Cut& cut = m_cuts[m_before.node(node).inputs[grouping.weights]][{node, static_cast<int>(grouping.weights)}];
        const std::int64_t rows = major->size / grouping.groups;
        const std::int64_t columns = minor->size / grouping.groups;
        for (std::int64_t group = 0; group < grouping.groups; ++group) {
            Positions kept = keptOf(*minor, group * columns, (group + 1) * columns);
            for (std::int64_t& column : kept)
                column -= group * columns;
            if (!kept.empty())
                cut.groups.emplace_back(keptOf(*major, group * rows, (group + 1) * rows), kept);
        }
    }

    /// Readers that keep the same go on sharing.
    void cutWeight(ValueId value, const std::map<std::pair<NodeId, int>, Cut>& cuts) {
        const TensorPtr whole = constantOf(m_before, value);
        std::map<Cut, std::vector<Use>> readers;
        for (const auto& [use, cut] : cuts)
            readers[cut].push_back({use.first, use.second});
        for (const auto& [cut, uses] : readers)
            storeFor(m_transaction, value, uses, cut.appliedTo(whole));
    }

    static std::vector<std::int64_t> laidOver(std::vector<std::int64_t> numbers, const Adjustment& adjustment) {
        numbers.resize(adjustment.numbers.size());
        for (auto&& [number, given] : std::views::zip(numbers, adjustment.numbers))
            number = given.value_or(number);
        return numbers;
    }

    /// Returns false for an input that is computed.
    bool adjust(NodeId id, const Adjustment& adjustment) {
        const Node& node = m_before.node(id);
        const auto given = std::ranges::count_if(adjustment.numbers, &std::optional<std::int64_t>::has_value);
        if (!adjustment.attribute.empty()) {
            const Attribute* old = findAttribute(node.attributes, adjustment.attribute);
            const auto numbers =
                laidOver({std::from_range, old ? itemsOf<std::int64_t>(old->value) : std::span<const std::int64_t>()},
                         adjustment);
            setAttribute(m_model, id, adjustment.attribute,
                         numbers.empty()                                       ? AttributeValue()
                         : old && kindOf(old->value) == AttributeKind::Integer ? AttributeValue(numbers.front())
                                                                               : numbers);
            return true;
        }
        const ValueId input = adjustment.slot < node.inputs.size() ? node.inputs[adjustment.slot] : ValueId{};
        const TensorPtr old = input ? constantOf(m_before, input) : nullptr;
        if (given == 0 || (input && !old))
            return given == 0;
        const Positions stated = old ? unpackIntegers(converted(old, ElementType::Int64)->packed()) : Positions();
        if (const Positions numbers = laidOver(stated, adjustment); numbers != stated)
            setStoredInput(
                m_transaction, id, adjustment.slot,
                converted(makeTensor({std::ssize(numbers)}, numbers), old ? old->element : ElementType::Int64));
        return true;
    }

    static bool agrees(const Fact& fact, const Adjustment& adjustment) {
        Shape elements = fact.elements.value_or(Shape());
        if (fact.data)
            for (const std::int64_t number :
                 unpackIntegers(converted(std::make_shared<const Tensor>(Tensor{
                                              fact.type.element, {std::ssize(adjustment.numbers)}, Blob(*fact.data)}),
                                          ElementType::Int64)
                                    ->packed()))
                elements.push_back({number});
        return std::ranges::equal(elements, adjustment.numbers, [](const Dim& dim, std::optional<std::int64_t> wanted) {
            return !wanted || dim.size == wanted;
        });
    }

    /// Multiplies the computed numbers by 0 or 1, and adds the new ones.
    void overrule(NodeId id, const Adjustment& adjustment) {
        std::vector<ValueId> inputs = m_model.node(id).inputs;
        ValueId& sizes = inputs[adjustment.slot];
        const ElementType element = m_transaction.base().analysis.typeOf(sizes).element;
        if (std::ranges::all_of(adjustment.numbers, &std::optional<std::int64_t>::has_value))
            return setStoredInput(
                m_transaction, id, adjustment.slot,
                converted(makeTensor({std::ssize(adjustment.numbers)}, laidOver({}, adjustment)), element));
        Positions stays;
        for (const std::optional<std::int64_t>& number : adjustment.numbers)
            stays.push_back(number ? 0 : 1);
        for (const auto& [op, numbers] : {std::pair("Mul", stays), std::pair("Add", laidOver({}, adjustment))}) {
            const TensorPtr operand = converted(makeTensor({std::ssize(numbers)}, numbers), element);
            sizes = addHelper(m_transaction, id, op, {sizes, addStored(m_transaction, id, "sizes", operand)});
        }
        m_model.setInputs(id, std::move(inputs));
    }

    Transaction& m_transaction;
    Model& m_model;
    const Model& m_before;
    ChannelMap& m_map;
    const std::vector<bool>& m_removed;
    std::map<ValueId, std::map<std::pair<NodeId, int>, Cut>> m_cuts;
};

} // namespace

void cutChannels(Transaction& transaction, ChannelMap& map, const std::vector<bool>& removed) {
    Cutter(transaction, map, removed).run();
}

} // namespace netwright
