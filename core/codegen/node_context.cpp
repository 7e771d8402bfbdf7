#include "core/codegen/node_context.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright::codegen {
namespace {

constexpr std::size_t mostFolded = 40;

} // namespace

NodeContext::NodeContext(Scope& scope, NodeId id)
    : m_scope(scope), m_source(scope.shared().source), m_node(m_source.model().node(id)), m_note(m_source.noteOf(id)),
      m_device(scope.deviceFor(m_note.device)) {}

ValueId NodeContext::input(std::size_t slot) const {
    if (!has(slot))
        refuse("Its input {} is missing.", slot);
    return m_node.inputs[slot];
}

bool NodeContext::wants(std::size_t slot) const {
    return slot < m_node.outputs.size() && m_node.outputs[slot] && model().value(m_node.outputs[slot]).isRead();
}

std::optional<std::int64_t> NodeContext::rank(std::size_t slot) const {
    return type(slot).shape.transform([](const Shape& shape) { return std::ssize(shape); });
}

std::int64_t NodeContext::knownRank(std::size_t slot) const {
    if (!rank(slot))
        refuse("The rank of its input is not known.");
    return *rank(slot);
}

std::optional<std::int64_t> NodeContext::size(std::size_t slot, std::int64_t axis) const {
    const std::int64_t axes = rank(slot).value_or(0);
    return axis >= -axes && axis < axes ? (*type(slot).shape)[axis < 0 ? axis + axes : axis].size : std::nullopt;
}

Term NodeContext::term(std::size_t slot) {
    Term found = m_scope.termOf(input(slot), m_device);
    for (const NodeId node : found.folded)
        if (m_folded.size() < mostFolded && !std::ranges::contains(m_folded, node))
            m_folded.push_back(node);
    return found;
}

std::string NodeContext::x(std::size_t slot) {
    term(slot);
    return atom(m_scope.tensorOf(input(slot), m_device));
}

std::string NodeContext::optional(std::string_view name, std::size_t slot) {
    return has(slot) ? keyword(name, x(slot)) : "";
}

TensorPtr NodeContext::stored(std::size_t slot) const {
    return has(slot) ? constantOf(model(), input(slot)) : nullptr;
}

std::optional<std::vector<double>> NodeContext::numbers(std::size_t slot) const {
    constexpr std::int64_t most = 64;
    const TensorPtr tensor = stored(slot);
    return tensor && tensor->fault.empty() && tensor->elementCount() <= most ? plainForm(tensor)->numbers(most)
                                                                             : std::nullopt;
}

std::optional<std::string> NodeContext::literal(std::size_t slot, std::optional<std::int64_t> against) {
    if (!rank(slot) || *rank(slot) > against.value_or(0) || (stored(slot) && !isLiteral(model(), input(slot))))
        return std::nullopt;
    if (const auto all = element(slot) == ElementType::Int64 ? std::nullopt : numbers(slot))
        return all->size() == 1 ? std::optional(numberLiteral(all->front(), element(slot))) : std::nullopt;
    const Term found = term(slot);
    if (found.kind != Term::Kind::Sizes || found.items.size() != 1)
        return std::nullopt;
    return element(slot) == ElementType::Bool ? boolLiteral(found.items[0].number != 0) : found.items[0].code;
}

std::string NodeContext::scalar(std::size_t slot) {
    if (const auto all = isFloating(element(slot)) ? numbers(slot) : std::nullopt; all && all->size() == 1)
        return numberLiteral(all->front(), element(slot));
    if (const std::optional<std::string> number = literal(slot, INT64_MAX))
        return *number;
    return call(isFloating(element(slot))            ? "float"
                : element(slot) == ElementType::Bool ? "bool"
                                                     : "int",
                {term(slot).code});
}

std::optional<Integers> NodeContext::List::numbers() const {
    if (!items || !std::ranges::all_of(*items, [](const Int& item) { return item.number.has_value(); }))
        return std::nullopt;
    return Integers(std::from_range, *items | std::views::transform([](const Int& item) { return *item.number; }));
}

std::optional<NodeContext::List> NodeContext::list(std::size_t slot, std::string_view name) {
    constexpr std::int64_t mostItems = 32;
    if (!name.empty() && hasAttribute(name))
        return List{listOf(integers(name)), Ints(std::from_range, integers(name) | std::views::transform(Int::of))};
    if (!has(slot))
        return std::nullopt;
    const Term found = term(slot);
    if (found.kind == Term::Kind::Sizes)
        return List{found.listCode(), found.items};
    List data{atom(found.code) + (rank(slot) == 1 ? ".tolist()" : ".flatten().tolist()"), std::nullopt, true};
    if (const auto length = rank(slot) == 1 ? size(slot, 0) : std::nullopt; length && *length <= mostItems) {
        data.items.emplace();
        for (std::int64_t index = 0; index < *length; ++index)
            data.items->push_back({text("int({}[{}])", atom(found.code), index)});
    }
    return data;
}

Holding NodeContext::holding(std::string name, std::size_t slot, bool isLearnt) const {
    return holdingOf(model(), std::move(name), input(slot), isLearnt);
}

const AttributeValue* NodeContext::attribute(std::string_view name) {
    m_seen.emplace(name);
    const Attribute* found = findAttribute(m_node.attributes, name);
    return found ? &found->value : nullptr;
}

std::int64_t NodeContext::integer(std::string_view name, std::int64_t otherwise) {
    return integers(name, {otherwise}).at(0);
}

double NodeContext::real(std::string_view name, double otherwise) {
    const AttributeValue* value = attribute(name);
    return !value ? otherwise : std::vector(std::from_range, itemsOf<double>(*value)).at(0);
}

Integers NodeContext::integers(std::string_view name, const Integers& otherwise) {
    const AttributeValue* value = attribute(name);
    return value ? Integers(std::from_range, itemsOf<std::int64_t>(*value)) : otherwise;
}

std::string NodeContext::choice(std::string_view name, std::string_view choices) {
    const std::vector<std::string> words = split(choices, '|');
    const AttributeValue* value = attribute(name);
    const std::string chosen = value ? describe(*value) : words.front();
    if (!std::ranges::contains(words, chosen))
        refuse("Its {} '{}' has no counterpart.", name, chosen);
    return chosen;
}

std::string NodeContext::fill(std::string_view pattern) {
    std::string code;
    while (pattern.contains('{')) {
        const std::size_t open = pattern.find('{');
        const std::string_view field = pattern.substr(open + 1, pattern.find('}') - open - 1);
        const std::string_view name = field.substr(0, field.find('='));
        const std::string_view fallback = field.substr(std::min(name.size() + 1, field.size()));
        code += pattern.substr(0, open);
        code += name == field                               ? x(parseNumber<std::size_t>(name).value())
                : fallback == "True" || fallback == "False" ? boolLiteral(flag(name, fallback == "True"))
                : parseInteger(fallback)                    ? std::to_string(integer(name, *parseInteger(fallback)))
                : parseNumber(fallback)                     ? numberLiteral(real(name, *parseNumber(fallback)))
                                                            : stringLiteral(choice(name, fallback));
        pattern.remove_prefix(open + field.size() + 2);
    }
    return code + std::string(pattern);
}

std::string NodeContext::addModule(const std::string& type, Codes arguments, const std::vector<Holding>& holdings) {
    arguments.push_back(keyword("dtype", dtypeLiteral(holdings.at(0).type.element), "torch.float32"));
    return m_scope.addModule(m_note.name, call("nn." + type, arguments), holdings, m_note, m_device);
}

void NodeContext::write(std::string code) {
    std::vector<NodeId> nodes = m_note.origins;
    nodes.append_range(m_folded);
    m_scope.write(std::move(code), std::move(nodes));
}

std::string NodeContext::assign(const std::string& suffix, const std::string& code) {
    const std::string variable = m_scope.variable(m_note.name + "_" + suffix);
    write(variable + " = " + code);
    return variable;
}

std::string NodeContext::variableFor(std::size_t slot) {
    m_given.insert(slot);
    if (!wants(slot))
        return "_";
    const ValueId value = m_node.outputs[slot];
    const std::string variable = m_scope.variableFor(value, m_source.nameOf(value));
    m_scope.bind(value,
                 {.kind = m_source.typeOf(value).kind == Type::Kind::Sequence ? Term::Kind::List : Term::Kind::Tensor,
                  .code = variable,
                  .device = m_device});
    return variable;
}

/// `x.reshape(…).transpose(…)` reads better than two lines, if nothing else needs the first.
std::string NodeContext::chained(const std::string& code) {
    constexpr std::size_t longest = 72;
    std::vector<Statement>& written = m_scope.written().forward;
    const Value* read = has(0) ? &model().value(input(0)) : nullptr;
    if (!read || read->uses.size() != 1 || !read->outputOf.empty() || read->graph != m_node.graph || !read->producer ||
        written.empty() || written.back().depth != m_scope.depth() || m_node.outputs.size() != 1)
        return code;
    const Node& maker = model().node(read->producer);
    const auto onlyMoves = [this](const Node& node) {
        return node.op.type == "Cast" || model().dialect->kindOf(node.op) == OperatorKind::Movement;
    };
    if (!onlyMoves(maker) || !onlyMoves(m_node) || isStored(model(), input(0)) || !term(0).folded.empty())
        return code;
    const std::string variable = term(0).code;
    const std::string earlier = written.back().code;
    if (variable.empty() || !earlier.starts_with(variable + " = ") || !code.starts_with(variable + ".") ||
        code.find(variable, 1) != std::string::npos || earlier.size() + code.size() > longest)
        return code;
    m_folded.insert_range(m_folded.begin(), written.back().nodes);
    written.pop_back();
    return atom(earlier.substr(variable.size() + 3)) + code.substr(variable.size());
}

void NodeContext::give(const std::string& code, std::size_t slot) {
    if (!wants(slot))
        return;
    const std::string whole = chained(code);
    write(variableFor(slot) + " = " + whole);
}

void NodeContext::giveAll(const std::string& code, std::size_t results) {
    Codes variables;
    for (std::size_t slot = 0; slot < results; ++slot)
        variables.push_back(variableFor(slot));
    write((results == 1 ? "(" + variables[0] + ",)" : joined(variables, ", ")) + " = " + code);
}

void NodeContext::giveTerm(Term result, std::size_t slot) {
    constexpr std::size_t longestInline = 32;
    m_given.insert(slot);
    if (!wants(slot))
        return;
    const ValueId value = m_node.outputs[slot];
    result.folded = m_note.origins;
    result.folded.append_range(m_folded);
    if (result.kind == Term::Kind::Sizes && result.items.size() == 1 && !result.items[0].number) {
        Int& item = result.items[0];
        if (item.code.size() > longestInline || (item.code.contains(' ') && model().value(value).uses.size() > 1)) {
            const std::string variable = m_scope.variable(m_note.name);
            write(variable + " = " + std::exchange(item.code, variable));
            result.code.clear();
        }
    }
    m_scope.bind(value, std::move(result));
}

void NodeContext::checkDone() const {
    for (const Attribute& own : m_node.attributes)
        if (!m_seen.contains(own.name) && own.name != "consumed_inputs")
            refuse("Its attribute '{}' has no counterpart.", own.name);
    for (std::size_t slot = 0; slot < m_node.outputs.size(); ++slot)
        if (wants(slot) && !m_given.contains(slot))
            refuse("Its output {} has no counterpart.", slot);
}

bool applyRule(NodeContext& context, const Rules& rules, const Patterns& patterns) {
    if (const auto rule = rules.find(context.op()); rule != rules.end())
        rule->second(context);
    else if (const auto pattern = patterns.find(context.op()); pattern != patterns.end())
        context.give(context.fill(pattern->second));
    else
        return false;
    return true;
}

std::string indexed(const std::string& x, std::int64_t axis, std::optional<std::int64_t> rank,
                    const std::string& index) {
    constexpr std::int64_t highestRank = 64;
    if (axis < -rank.value_or(highestRank) || axis >= rank.value_or(highestRank))
        refuse("Its input has no axis {}.", axis);
    const std::int64_t own = rank && axis == *rank - 1 && axis > 1 ? -1
                             : rank && axis < -1                   ? axis + *rank
                             : rank == 1                           ? 0
                                                                   : axis;
    Codes parts(own < 0 ? -own - 1 : own, ":");
    own < 0 ? void(parts.insert(parts.begin(), {"...", index})) : parts.push_back(index);
    return x + listOf(parts);
}

} // namespace netwright::codegen
