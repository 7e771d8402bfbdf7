#include "core/analysis/inference/call_scope.h"

namespace netwright {

const Fact& CallScope::factOf(ValueId value) const {
    if (m_call)
        if (const auto found = m_call->facts.find(value); found != m_call->facts.end())
            return *found->second;
    return m_analysis->factOf(value);
}

bool CallScope::isOmitted(ValueId value) const {
    return !value || (m_call && std::ranges::contains(m_call->omitted, value));
}

std::vector<Attribute> CallScope::attributesOf(const Node& node) const {
    if (!m_call)
        return node.attributes;
    return bound(node.attributes, m_call->arguments, m_model->graph(m_call->function).function->parameters);
}

std::optional<CallScope> CallScope::inside(NodeId call) const {
    const Calls& calls = m_call ? m_call->calls : m_analysis->calls;
    const auto found = calls.find(call);
    if (found == calls.end())
        return std::nullopt;
    CallScope inner = *this;
    inner.m_call = found->second.get();
    return inner;
}

} // namespace netwright
