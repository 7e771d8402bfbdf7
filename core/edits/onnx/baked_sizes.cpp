#include "core/edits/onnx/baked_sizes.h"
#include "core/base/text.h"
#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/dialect.h"
#include "core/graph/onnx/operands.h"
#include "core/transform/node_builder.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"
#include <ranges>

namespace netwright {
namespace {

using Positions = std::vector<std::size_t>;

/// A dimension that the graph has somewhere, in terms of the input's new sizes.
struct Sighting {
    Formula size;
    Formula old;
    ValueId value;
    std::int64_t axis = 0;
};

/// Infers the main graph again with a name for each size that changes, and mends each node as it comes to it.
class SizeFollower {
public:
    explicit SizeFollower(Transaction& transaction)
        : m_transaction(transaction), m_model(transaction.model()), m_before(transaction.base()),
          m_facts(transaction, m_model.root) {}

    void run(ValueId input, const Shape& wanted) {
        Type type = m_before.analysis.typeOf(input);
        for (auto&& [axis, dim, now] : std::views::zip(std::views::iota(0), type.shape.value(), wanted))
            if (dim.size > 0 && dim != now) {
                const std::string name = text("netwright_axis_{}", axis);
                m_old[name] = *std::exchange(dim, {.name = name}).size;
                if (now.size)
                    m_new[name] = *now.size;
            }
        if (m_old.empty())
            return;
        m_facts.assume(input, {type});
        for (const ValueId port : fedInputs(m_before.model, m_model.root))
            sight(port);
        for (const NodeId id : m_before.model.graph(m_model.root).nodes)
            visit(id);
        dropUnread(m_model, m_replaced);
        if (m_mended > 0)
            m_transaction.note(text("Updates {} that had the old size baked in.", counted(m_mended, "node")));
    }

private:
    bool changes(const Formula& size) const {
        return std::ranges::any_of(size.names(), [this](const std::string& name) { return m_old.contains(name); });
    }

    Formulas shapeNow(ValueId value) const { return sizesOf(m_facts.typeOf(value).shape.value()); }
    Formulas shapeBefore(ValueId value) const { return sizesOf(m_before.analysis.typeOf(value).shape.value()); }

    void sight(ValueId value) {
        for (const auto [axis, size] : std::views::enumerate(sizesOf(m_facts.typeOf(value).shape.value_or(Shape()))))
            if (size.known() && !size.number() && !std::ranges::contains(m_sightings, size, &Sighting::size))
                m_sightings.push_back({size, size.with(m_old), value, axis});
    }

    void visit(NodeId id) {
        const Node& node = m_before.model.node(id);
        const auto isOther = [this](ValueId read) { return m_facts.factOf(read) != m_before.analysis.factOf(read); };
        const bool isReached = std::ranges::any_of(readsOf(m_before.model, id), isOther);
        if (isReached)
            m_facts.infer(id);
        if (node.op.domain.empty() && !node.inputs.empty() && !node.outputs.empty())
            onnx_format::attempt([&] {
                if (node.op.type == "Resize")
                    mendResize(id, node);
                else if (isReached && node.op.type == "Reshape")
                    mendReshape(id, node);
                else if (isReached && node.op.type == "Expand")
                    mendExpand(id, node);
                else if (isReached && m_model.dialect->kindOf(node.op) == OperatorKind::Arithmetic)
                    keepChangedSizes(node);
            });
        for (const ValueId output : node.outputs)
            if (output && isOther(output))
                sight(output);
    }

    /// Against another input that still has the old size, a name would give way to that number.
    void keepChangedSizes(const Node& node) {
        Formulas result = shapeNow(node.outputs[0]);
        for (const ValueId input : node.inputs) {
            const Formulas own = shapeNow(input);
            for (auto&& [size, given] : std::views::zip(result | std::views::reverse, own | std::views::reverse))
                size = size.number() && changes(given) && given.with(m_old) == size ? given : size;
        }
        if (result != shapeNow(node.outputs[0]))
            assumeShape(node.outputs[0], result);
    }

    void assumeShape(ValueId value, const Formulas& shape) {
        m_facts.assume(value, {{Type::Kind::Tensor, m_before.analysis.typeOf(value).element, shapeOf(shape)}});
    }

    Formulas elementsOf(ValueId value) const {
        const std::array facts{&m_facts.factOf(value)};
        const Node none;
        return onnx_format::Operands({none, {}, m_model.opsets, facts}).wholes(0);
    }

    /// Gives each of the parts its old size or one that was seen with that size, so that they multiply to `whole`.
    bool assignSeen(std::span<Formula> parts, std::size_t next, const Formula& whole, int& effort) const {
        if (next == parts.size() || --effort < 0)
            return productOf(parts) == whole;
        Formula old = parts[next];
        for (const Sighting& seen : m_sightings)
            if (seen.old == old && changes(seen.size) && old != 1) {
                parts[next] = seen.size;
                if (assignSeen(parts, next + 1, whole, effort))
                    return true;
            }
        parts[next] = std::move(old);
        return assignSeen(parts, next + 1, whole, effort);
    }

    /// What some axes become that hold the same elements as `from`. `open` is the one that the graph leaves to a -1.
    void follow(const Formulas& from, std::span<Formula> to, std::size_t open) {
        const Formula whole = productOf(from);
        const auto isReal = [](const Formula& size) { return size != 1; };
        const Formulas factors(std::from_range, from | std::views::filter(isReal));
        if (factors.size() > 1)
            m_merged.try_emplace(whole.dim().name, factors);
        // Axes that were merged come apart in their old order, which tells a square's height from its width.
        auto parts = to | std::views::filter(isReal);
        if (const auto merged = m_merged.find(whole.dim().name);
            merged != m_merged.end() &&
            std::ranges::equal(merged->second, parts, {}, [this](const Formula& size) { return size.with(m_old); })) {
            std::ranges::copy(merged->second, parts.begin());
            return;
        }
        if (int effort = 2000;
            std::ranges::distance(parts) > 1 && open >= to.size() && assignSeen(to, 0, whole, effort))
            return;
        if (std::ranges::count_if(factors, [this](const Formula& size) { return changes(size); }) > 1 &&
            open >= to.size() && std::ranges::distance(parts) > 1)
            throw std::out_of_range("it cannot be told how the sizes are shared out");
        // An axis that is cut into blocks gets more blocks, and not larger ones.
        Formula& absorber = open < to.size() ? to[open] : parts.empty() ? to.back() : parts.front();
        absorber = 1;
        absorber = whole / productOf(to);
    }

    /// Pairs runs of axes that had the same number of elements, and follows each.
    Formulas reshaped(const Formulas& from, Formulas to, std::size_t open) {
        const Formulas old(std::from_range,
                           from | std::views::transform([this](const Formula& size) { return size.with(m_old); }));
        for (std::size_t source = 0, target = 0; source < from.size();) {
            std::size_t sourceEnd = source + 1;
            std::size_t targetEnd = target + (old[source] == 1 && (target == to.size() || to[target] != 1) ? 0 : 1);
            while (true) {
                const Formula a =
                    productOf(Formulas(std::from_range, old | std::views::take(sourceEnd) | std::views::drop(source)));
                const Formula b =
                    productOf(Formulas(std::from_range, to | std::views::take(targetEnd) | std::views::drop(target)));
                if (sourceEnd > from.size() || targetEnd > to.size())
                    throw std::out_of_range("the shapes do not hold the same elements");
                if (a == b)
                    break;
                constexpr std::int64_t likelySize = 7;
                ++(a.with({}, likelySize).number().value() < b.with({}, likelySize).number().value() ? sourceEnd
                                                                                                     : targetEnd);
            }
            const Formulas run(std::from_range, from | std::views::take(sourceEnd) | std::views::drop(source));
            if (changes(productOf(run)) && targetEnd == target)
                throw std::out_of_range("an axis of 1 that grows was dropped");
            if (changes(productOf(run)))
                follow(run, std::span(to).subspan(target, targetEnd - target), open - target);
            source = sourceEnd;
            target = targetEnd;
        }
        return to;
    }

    void mendReshape(NodeId id, const Node& node) {
        const Formulas from = shapeNow(node.inputs[0]);
        const Formulas target = elementsOf(node.inputs.at(1));
        const bool isComputed = std::ranges::any_of(target, [this](const Formula& size) { return changes(size); });
        const std::optional<Shape> inferred = m_facts.typeOf(node.outputs[0]).shape;
        const bool holdsAll = inferred && productOf(sizesOf(*inferred)) == productOf(from);
        if (isComputed &&
            (holdsAll || std::ranges::none_of(target, [](const Formula& size) { return size.number() > 0; })))
            return;
        const Formulas to =
            reshaped(from, shapeBefore(node.outputs[0]), std::ranges::find(target, Formula(-1)) - target.begin());
        if (!inferred || sizesOf(*inferred) != to)
            setSizes(id, 1, to, from);
        assumeShape(node.outputs[0], to);
    }

    void mendExpand(NodeId id, const Node& node) {
        const Formulas from = shapeNow(node.inputs[0]);
        Formulas target = elementsOf(node.inputs.at(1));
        const Formulas given = target;
        for (auto&& [size, own] : std::views::zip(target | std::views::reverse, from | std::views::reverse))
            size = size.number() && changes(own) && own.with(m_old) == size ? 1 : size;
        if (target == given)
            return;
        setSizes(id, 1, target, {});
        m_facts.infer(id);
    }

    /// It follows a size that the graph has elsewhere, as a skip connection's, or else keeps a whole factor.
    void mendResize(NodeId id, const Node& node) {
        const Formulas from = shapeNow(node.inputs[0]);
        const Formulas given = elementsOf(node.inputs.at(3));
        if (given.size() != from.size() || findAttribute(node.attributes, "axes"))
            return;
        Formulas to = given;
        for (auto&& [axis, size, own] : std::views::zip(std::views::iota(0), to, from)) {
            const auto seen = std::ranges::find_if(m_sightings, [&](const Sighting& one) {
                return one.old == size && one.axis == axis && changes(one.size) &&
                       shapeNow(one.value).size() == from.size();
            });
            const Formula old = own.with(m_old);
            if (size.number() && old == size)
                size = own;
            else if (size.number() && seen != m_sightings.end() && (changes(own) || own == 1))
                size = seen->size;
            else if (size.number() && changes(own) && size / old * old == size)
                size = size / old * own;
        }
        if (to == given)
            return;
        setSizes(id, 3, to, {});
        assumeShape(node.outputs[0], to);
    }

    /// The dimension from which a size follows by a whole factor or divisor, if the graph has one.
    const Sighting* sourceOf(const Formula& size) const {
        const auto found = std::ranges::find_if(m_sightings, [&](const Sighting& seen) { return seen.size == size; });
        const auto scaled = std::ranges::find_if(m_sightings, [&](const Sighting& seen) {
            const Formula old = size.with(m_old);
            return ((old / seen.old).number() && seen.size * (old / seen.old) == size) ||
                   ((seen.old / old).number() && seen.size / (seen.old / old) == size);
        });
        return found != m_sightings.end() ? &*found : scaled != m_sightings.end() ? &*scaled : nullptr;
    }

    /// With `copied`, it is the target of a Reshape, where a 0 copies a size and a -1 stands for the rest.
    void setSizes(NodeId id, std::size_t slot, const Formulas& sizes, const Formulas& copied) {
        const Node node = m_model.node(id);
        const bool mayCopy = simplification::integerOf(node, "allowzero", 0) == 0;
        Formulas list;
        for (const auto [axis, size] : std::views::enumerate(sizes)) {
            const Formula now = size.with(m_new);
            list.push_back(now.number()                                                   ? now
                           : mayCopy && axis < std::ssize(copied) && copied[axis] == size ? 0
                                                                                          : size);
        }
        const auto isOpen = [](const Formula& size) { return !size.number(); };
        const auto hardest =
            std::ranges::find_if(list, [&](const Formula& size) { return isOpen(size) && !sourceOf(size); });
        if (const auto open = hardest != list.end() ? hardest : std::ranges::find_if(list, isOpen);
            open != list.end() && !copied.empty())
            *open = -1;
        if (std::ranges::any_of(list, [&](const Formula& size) { return isOpen(size) && !sourceOf(size); }))
            throw std::out_of_range("the graph has no such size");
        ++m_mended;
        if (std::ranges::none_of(list, isOpen)) {
            const TensorPtr tensor = makeTensor({std::ssize(list)}, onnx_format::numbersOf(list));
            setStoredInput(m_transaction, id, slot, tensor);
            return m_facts.assume(m_model.node(id).inputs[slot], {tensor->type(), tensor->packed()});
        }
        std::vector<ValueId> inputs = node.inputs;
        m_replaced.push_back(std::exchange(inputs[slot], computedList(id, list)));
        m_model.setInputs(id, std::move(inputs));
    }

    ValueId computedList(NodeId reader, const Formulas& list) {
        const auto listOf = [](const Formula& number) { return AttributeValue(std::vector{number.number().value()}); };
        const Node& node = m_before.model.node(reader);
        NodeBuilder builder(m_transaction, m_model.root, (node.name.empty() ? node.op.type : node.name) + "_");
        std::vector<Operand> parts;
        for (const Formula& size : list) {
            const Sighting* seen = size.number() ? nullptr : sourceOf(size);
            if (!seen) {
                parts.emplace_back(listOf(size));
                continue;
            }
            ValueId part = builder.add("Gather", {builder.add("Shape", {seen->value}), listOf(seen->axis)});
            builder.assume(part, {Type::tensor(ElementType::Int64, {1})});
            if (const Formula old = size.with(m_old); seen->size != size)
                part = seen->size * (old / seen->old) == size ? builder.add("Mul", {part, listOf(old / seen->old)})
                                                              : builder.add("Div", {part, listOf(seen->old / old)});
            parts.emplace_back(part);
        }
        const ValueId whole = builder.add("Concat", parts, {{"axis", std::int64_t{0}}});
        for (const NodeId added : builder.nodes())
            m_transaction.placeAt(added, reader);
        return whole;
    }

    Transaction& m_transaction;
    Model& m_model;
    const Version& m_before;
    NodeBuilder m_facts;
    /// What each name stood for, and what it is to stand for unless it stays open.
    SizeValues m_old;
    SizeValues m_new;
    std::vector<Sighting> m_sightings;
    /// The axes that a Reshape has merged, by the spelling of their product.
    std::map<std::string, Formulas> m_merged;
    std::vector<ValueId> m_replaced;
    std::int64_t m_mended = 0;
};

} // namespace

void followNewShape(Transaction& transaction, ValueId input, const Shape& shape) {
    SizeFollower(transaction).run(input, shape);
}

} // namespace netwright
