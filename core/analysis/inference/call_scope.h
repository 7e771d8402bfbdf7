#pragma once

#include "core/analysis/analysis.h"

namespace netwright {

/// A place from which a model is looked at: outside all functions, or within one call of one.
class CallScope {
public:
    CallScope(const Model& model, const Analysis& analysis) : m_model(&model), m_analysis(&analysis) {}

    const Fact& factOf(ValueId value) const;
    /// Whether it is left out: a hole, or an input of the function that the call does not give.
    bool isOmitted(ValueId value) const;
    /// With the values that the call gives to those that refer to the function's.
    std::vector<Attribute> attributesOf(const Node& node) const;

    /// The inside of a node of this scope, if it calls a function.
    std::optional<CallScope> inside(NodeId call) const;
    /// Null outside. Calls that are given the same share one.
    const CallFacts* call() const { return m_call; }

private:
    const Model* m_model;
    const Analysis* m_analysis;
    const CallFacts* m_call = nullptr;
};

} // namespace netwright
