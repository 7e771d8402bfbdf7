#include "core/edits/edit.h"

#include "core/base/error.h"

#include "core/edits/parameters/typed_arguments.h"
#include <unordered_set>

namespace netwright {
namespace {

template <class Resolve>
auto resolveEach(const std::vector<std::string>& addresses, Resolve resolve) {
    using Element = decltype(resolve(std::string()));
    std::vector<Element> elements;
    std::unordered_set<Element> seen;
    for (const std::string& address : addresses)
        if (const Element element = resolve(address); seen.insert(element).second)
            elements.push_back(element);
    return elements;
}

} // namespace

std::vector<NodeId> Arguments::nodes(std::string_view name) {
    return resolveEach(get<std::vector<std::string>>(name), [&](const std::string& a) { return m_addresses->node(a); });
}

std::vector<ValueId> Arguments::values(std::string_view name) {
    return resolveEach(get<std::vector<std::string>>(name),
                       [&](const std::string& a) { return m_addresses->value(a); });
}

const Parameter& Edit::parameter(std::string_view name) const {
    std::vector<std::string> names;
    for (const Parameter& candidate : parameters) {
        if (candidate.name == name)
            return candidate;
        names.push_back(candidate.name);
    }
    refuse("{} has no parameter '{}'. It takes {}.", id, name, names.empty() ? "none" : listed(names));
}

ValueId Arguments::valueSeenFrom(GraphId graph, const std::string& address) {
    const ValueId visible = m_addresses->visibleValue(graph, address);
    const ValueId found = visible || address.empty() ? visible : m_addresses->value(address);
    if (found && !m_model.encloses(m_model.value(found).graph, graph))
        refuse("'{}' lies in another graph, and cannot be read from here.", address);
    return found;
}

Operand Arguments::operandSeenFrom(GraphId graph, const std::string& input) {
    if (std::optional<AttributeValue> constant =
            m_addresses->visibleValue(graph, input) ? std::nullopt : constantIn(input, true))
        return std::move(*constant);
    return valueSeenFrom(graph, input);
}

std::vector<Operand> Arguments::operands(std::string_view name, GraphId graph) {
    std::vector<Operand> all;
    for (const std::string& input : get<std::vector<std::string>>(name))
        all.push_back(operandSeenFrom(graph, input));
    return all;
}

std::string plainTitleOf(const Entry& entry) {
    std::string title = entry.title.substr(0, entry.title.find("…"));
    std::erase(title, '&');
    return title;
}

} // namespace netwright
