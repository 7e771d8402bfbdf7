#include "core/transform/pattern.h"

#include "core/analysis/query/perimeter.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"

#include "core/graph/abilities.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

bool fitsAny(std::string_view alternatives, std::string_view subject) {
    return std::ranges::any_of(std::views::split(alternatives, '|'),
                               [&](auto one) { return fitsWildcard(trimmed(std::string_view(one)), subject); });
}

/// Files hold 32-bit floats, so numbers are compared as such. Integers keep all their digits.
std::vector<long double> numbersIn(const AttributeValue& value) {
    std::vector<long double> numbers(std::from_range, itemsOf<std::int64_t>(value));
    std::vector<double> reals(std::from_range, itemsOf<double>(value));
    for (const TensorPtr& tensor : itemsOf<TensorPtr>(value))
        reals.append_range(tensor->numbers(1024).value_or(std::vector{std::nan("")}));
    for (const double real : reals)
        numbers.push_back(real == std::trunc(real) ? real : static_cast<float>(real));
    return numbers;
}

bool fits(const AttributeValue& wanted, const AttributeValue& actual) {
    if (kindOf(wanted) == AttributeKind::None || kindOf(actual) == AttributeKind::None)
        return kindOf(wanted) == kindOf(actual);
    const auto patterns = itemsOf<std::string>(wanted);
    if (patterns.empty())
        return itemsOf<std::string>(actual).empty() && numbersIn(wanted) == numbersIn(actual);
    if (kindOf(actual) == AttributeKind::Texts && kindOf(wanted) == AttributeKind::Texts)
        return std::ranges::equal(patterns, itemsOf<std::string>(actual), fitsAny);
    const auto* code = std::get_if<std::int64_t>(&actual);
    return fitsAny(patterns.front(), describe(actual, SIZE_MAX)) ||
           (code && elementTypeNamed(patterns.front()) == static_cast<ElementType>(*code));
}

std::set<std::string> outputsOf(std::span<const NodeSpec> specs) {
    std::set<std::string> names(std::from_range, specs | std::views::transform(&NodeSpec::outputs) | std::views::join);
    names.erase("");
    return names;
}

class Matcher {
public:
    Matcher(const Model& model, const Pattern& pattern, std::span<const NodeSpec> replacement,
            std::span<const NodeId> within, const std::stop_token& stop)
        : m_model(model), m_pattern(pattern.specs), m_constants(pattern.constants),
          m_hasExactOrder(pattern.hasExactOrder), m_made(outputsOf(m_pattern)), m_kept(outputsOf(replacement)),
          m_stop(stop), m_free(model.nodeCapacity(), within.empty()) {
        for (const NodeId node : within)
            m_free[node.index] = true;
        plan();
    }

    std::vector<Occurrence> run() {
        std::vector<Occurrence> found;
        for (const GraphId graph : m_model.allGraphs()) {
            m_topology.reset();
            for (const NodeId node : m_model.graph(graph).nodes)
                if (std::optional<Occurrence> occurrence = extend({std::vector<NodeId>(m_pattern.size())}, 0, node)) {
                    for (const NodeId taken : occurrence->nodes)
                        m_free[taken.index] = m_model.dialect->isConstant(m_model.node(taken)) && m_pattern.size() > 1;
                    found.push_back(std::move(*occurrence));
                }
        }
        return found;
    }

private:
    /// Orders the specs so that each shares a name with an earlier one, by which its candidates are found.
    void plan() {
        constexpr std::size_t mostSpecs = 1000;
        if (m_pattern.empty() || m_pattern.size() > mostSpecs)
            refuse("The pattern must have between 1 and {} nodes.", mostSpecs);
        // A constant is reached from its reader, since it may have many.
        std::set<std::string> known;
        std::vector<std::size_t> rest(std::from_range, std::views::iota(std::size_t{0}, m_pattern.size()));
        std::ranges::stable_partition(rest, [this](std::size_t spec) { return !m_pattern[spec].inputs.empty(); });
        for (std::string link; !rest.empty();) {
            const auto namesOf = [&](std::size_t spec) {
                return std::array{m_pattern[spec].outputs, m_pattern[spec].inputs} | std::views::join |
                       std::ranges::to<std::vector>();
            };
            const auto isLinked = [&](std::size_t spec) {
                return std::ranges::any_of(namesOf(spec),
                                           [&](const std::string& name) { return known.contains(link = name); });
            };
            const auto next = m_order.empty() ? rest.begin() : std::ranges::find_if(rest, isLinked);
            if (next == rest.end())
                refuse("The pattern's {} shares no value with the rest of it.", m_pattern[rest.front()].op);
            m_order.emplace_back(*next, link);
            known.insert_range(namesOf(*next));
            std::erase_if(known,
                          [this](const std::string& name) { return name.empty() || m_constants.contains(name); });
            rest.erase(next);
        }
    }

    bool bind(Occurrence& occurrence, std::span<const std::string> names, std::span<const ValueId> values,
              bool isOutput) const {
        for (std::size_t slot = 0; slot < std::max(names.size(), values.size()); ++slot) {
            const ValueId value = slot < values.size() ? values[slot] : ValueId{};
            if (slot < names.size() && m_constants.contains(names[slot])) {
                if (!holds(value, m_constants.at(names[slot])))
                    return false;
            } else if (slot >= names.size() || names[slot].empty()
                           ? value && (!isOutput || m_model.value(value).isRead())
                           : !value || occurrence.values.try_emplace(names[slot], value).first->second != value) {
                return false;
            }
        }
        return true;
    }

    bool holds(ValueId value, const AttributeValue& wanted) const {
        const TensorPtr tensor = value ? constantOf(m_model, value) : nullptr;
        return tensor && numbersIn(tensor) == numbersIn(wanted) &&
               (listsWeightsAsInputs(m_model) || !m_model.value(value).isInput);
    }

    bool commutes(const Node& node) const {
        constexpr auto types =
            std::to_array<std::string_view>({"Add", "And", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal", "Max",
                                             "Mean", "Min", "Mul", "Or", "Sum", "Xor"});
        // Attributes, as before opset 7, tell one input from the other.
        return !m_hasExactOrder && node.inputs.size() == 2 && node.attributes.empty() && node.op.domain.empty() &&
               std::ranges::contains(types, node.op.type);
    }

    bool hasAttributes(const Node& node, const NodeSpec& spec) const {
        return std::ranges::all_of(spec.attributes, [&](const auto& wanted) {
            if (const Attribute* own = findAttribute(node.attributes, wanted.first))
                return own->reference.empty() && fits(wanted.second, own->value);
            const Schema* schema = m_model.dialect->schema(node.op, m_model.opsetsFor(node.graph));
            const Schema::Setting* setting = schema ? schema->attribute(wanted.first) : nullptr;
            return kindOf(wanted.second) == AttributeKind::None || (setting && fits(wanted.second, setting->fallback));
        });
    }

    std::optional<Occurrence> extend(const Occurrence& occurrence, std::size_t step, NodeId id) {
        stopIfAsked(m_stop);
        const NodeSpec& spec = m_pattern[m_order[step].first];
        const Node& node = m_model.node(id);
        if (!m_free[id.index] || std::ranges::contains(occurrence.nodes, id) ||
            !(fitsAny(spec.op, node.op.type) || fitsAny(spec.op, node.op.qualified())) || !hasAttributes(node, spec))
            return std::nullopt;
        std::optional<Occurrence> whole = extendWith(occurrence, step, id, node.inputs);
        return whole || !commutes(node) ? whole
                                        : extendWith(occurrence, step, id, std::array{node.inputs[1], node.inputs[0]});
    }

    std::optional<Occurrence> extendWith(Occurrence occurrence, std::size_t step, NodeId id,
                                         std::span<const ValueId> inputs) {
        const NodeSpec& spec = m_pattern[m_order[step].first];
        const Node& node = m_model.node(id);
        if (!bind(occurrence, spec.inputs, inputs, false) || !bind(occurrence, spec.outputs, node.outputs, true))
            return std::nullopt;
        occurrence.nodes[m_order[step].first] = id;
        if (++step == m_order.size())
            return canBeReplaced(occurrence) ? std::optional(std::move(occurrence)) : std::nullopt;
        const auto& [next, link] = m_order[step];
        const Value& shared = m_model.value(occurrence.values.at(link));
        const std::vector<Use> producer{{shared.producer}};
        for (const Use candidate : std::ranges::contains(m_pattern[next].outputs, link) ? producer : shared.uses)
            if (candidate.node && m_model.node(candidate.node).graph == node.graph)
                if (std::optional<Occurrence> whole = extend(occurrence, step, candidate.node))
                    return whole;
        return std::nullopt;
    }

    bool canBeReplaced(const Occurrence& occurrence) {
        const auto isInside = [&](NodeId node) { return std::ranges::contains(occurrence.nodes, node); };
        std::size_t leaving = 0;
        for (const auto& [name, id] : occurrence.values) {
            const Value& value = m_model.value(id);
            // A constant stays for as long as anything reads it.
            if (isStored(m_model, id) && m_pattern.size() > 1 && !m_kept.contains(name))
                continue;
            const bool readOutside = !value.outputOf.empty() || !std::ranges::all_of(value.uses, isInside, &Use::node);
            if (m_made.contains(name) ? readOutside && !m_kept.contains(name)
                                      : value.producer && isInside(value.producer))
                return false;
            leaving += m_made.contains(name) && readOutside ? 1 : 0;
        }
        if (leaving < 2 || occurrence.nodes.size() < 2)
            return true;
        // A path that leaves and comes back could close a cycle through the replacement.
        if (!m_topology)
            m_topology.emplace(m_model, m_model.node(occurrence.nodes.front()).graph);
        return findPerimeter(m_model, *m_topology, occurrence.nodes).detours.empty();
    }

    const Model& m_model;
    std::span<const NodeSpec> m_pattern;
    const std::map<std::string, AttributeValue>& m_constants;
    bool m_hasExactOrder;
    std::set<std::string> m_made;
    std::set<std::string> m_kept;
    const std::stop_token& m_stop;
    std::vector<bool> m_free;
    /// Each spec, with the name that leads to it.
    std::vector<std::pair<std::size_t, std::string>> m_order;
    std::optional<Topology> m_topology;
};

} // namespace

std::vector<Occurrence> findOccurrences(const Model& model, const Pattern& pattern,
                                        std::span<const NodeSpec> replacement, std::span<const NodeId> within,
                                        const std::stop_token& stop) {
    return Matcher(model, pattern, replacement, within, stop).run();
}

std::pair<std::vector<NodeSpec>, NodeSpec> patternOf(const Model& model, std::span<const NodeId> nodes) {
    std::vector<NodeId> members(std::from_range, nodes);
    if (members.size() > 1)
        std::erase_if(members, [&](NodeId node) { return isFolded(model, model.node(node)); });
    const auto isMember = [&](NodeId node) { return std::ranges::contains(members, node); };
    NodeSpec outer;
    std::map<ValueId, std::string> names{{{}, ""}};
    std::map<char, int> counts;
    const auto nameOf = [&](ValueId id) {
        const auto [found, isNew] = names.try_emplace(id);
        if (!isNew)
            return found->second;
        const Value& value = model.value(id);
        const bool leaves =
            !value.outputOf.empty() || value.uses.empty() || !std::ranges::all_of(value.uses, isMember, &Use::node);
        const char letter = isMember(value.producer) ? leaves ? 'y' : 't' : isStored(model, id) ? 'w' : 'x';
        found->second = ++counts[letter] == 1 ? std::string(1, letter) : text("{}{}", letter, counts[letter]);
        if (letter != 't')
            (letter == 'y' ? outer.outputs : outer.inputs).push_back(found->second);
        return found->second;
    };
    std::vector<NodeSpec> pattern;
    for (const NodeId id : members) {
        const Node& node = model.node(id);
        pattern.push_back({node.op.qualified(),
                           {std::from_range, node.inputs | std::views::transform(nameOf)},
                           {std::from_range, node.outputs | std::views::transform(nameOf)}});
    }
    return {pattern, outer};
}

} // namespace netwright
