#pragma once

#include "core/transform/transaction.h"

namespace netwright {

/// Copies a graph of another model, or of the same one, into a draft, with its bodies, weights and stated types.
class Importer {
public:
    /// Each name gets `prefix`, and a number if it is still taken. With no prefix, names are kept exactly.
    Importer(Transaction& transaction, const Model& source, std::optional<std::string> prefix)
        : m_transaction(transaction), m_model(transaction.model()), m_source(source), m_prefix(std::move(prefix)) {}

    /// Copies all of the source's functions, renaming those whose names are taken. Call it first.
    void copyFunctions();

    /// Another importer that knows the same functions and values.
    Importer withPrefix(std::string prefix) const {
        Importer copy = *this;
        copy.m_prefix = std::move(prefix);
        return copy;
    }
    /// For a function's contents that are to leave it. Otherwise its names are its own affair.
    void prefixInsideFunctions() { m_prefixesFunctions = true; }
    /// Says that a value of the source is one that the draft has already.
    void bind(ValueId theirs, ValueId ours) { m_values[theirs] = ours; }

    /// Appends the nodes and weights of `from` to `into`, and returns the new nodes. Ports are left to the caller.
    /// `adjust` sees each node of `from` before it is added.
    std::vector<NodeId> copyContents(GraphId from, GraphId into, const std::function<void(Node&)>& adjust = {});

    ValueId copyOf(ValueId theirs) const { return m_values.at(theirs); }
    std::vector<Port> copyOf(std::vector<Port> theirs) const;

private:
    GraphId copyGraph(GraphId from, GraphId parent);
    ValueId valueFor(ValueId theirs, GraphId into);
    bool keepsNames(GraphId from) const;

    Transaction& m_transaction;
    Model& m_model;
    const Model& m_source;
    std::optional<std::string> m_prefix;
    bool m_prefixesFunctions = false;
    std::unordered_map<ValueId, ValueId> m_values;
    std::map<Operator, Operator> m_renamedFunctions;
};

} // namespace netwright
