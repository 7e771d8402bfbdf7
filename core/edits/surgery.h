#pragma once

#include "core/edits/step.h"
#include "core/edits/transaction.h"
#include "core/graph/schema.h"

/// The operations that edits are made of.
namespace netwright {

/// The port that a value has among `ports`, or else a new one that states its known type.
Port portFor(Transaction& transaction, ValueId value, std::span<const Port> ports = {});

/// Makes the readers of `from` that can see `to` read that instead, unless `chosen` declines their node. Outputs of
/// graphs switch too and keep their names, by handing the name to `to` or through a new Identity node.
void replaceReaders(Transaction& transaction, ValueId from, ValueId to, const std::function<bool(NodeId)>& chosen = {});

/// Removes those of `values` that are weights or constants and that nothing reads.
void dropUnreadConstants(Model& model, std::span<const ValueId> values);

/// All that `nodes` read.
std::vector<ValueId> readsOf(const Model& model, std::span<const NodeId> nodes);

/// An operator by name with attributes of the types that its schema asks for.
struct TypedOperator {
    Operator op;
    std::vector<Attribute> attributes;
    /// Absent for an operator that the format does not define.
    std::optional<Schema> schema;
};

/// Imports the operator's domain into the model if need be.
TypedOperator makeOperator(Model& model, GraphId graph, std::string_view name, const Literals& literals);

/// Adds a node, naming it after its operator if it has no name.
NodeId addNamedNode(Transaction& transaction, Node node);

} // namespace netwright
