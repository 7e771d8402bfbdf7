#pragma once

#include "core/transform/new_nodes.h"
#include <unordered_set>

/// The operations that edits are made of.
namespace netwright {

/// The port that a value has among `ports`, or else a new one that states its known type.
Port portFor(Transaction& transaction, ValueId value, std::span<const Port> ports = {});

/// Makes the readers of `from` that can see `to` read that instead, unless `chosen` declines their node. Outputs of
/// graphs switch too and keep their names, by handing the name to `to` or through a new Identity node.
void replaceReaders(Transaction& transaction, ValueId from, ValueId to, const std::function<bool(NodeId)>& chosen = {});

/// The inputs, which callers may feed even if they have a default, and what a training graph reads.
std::vector<ValueId> valuesNeededOutside(const Model& model);
/// Those, and the scales and zero points that annotations name.
std::unordered_set<ValueId> valuesKeptUnread(const Model& model);
/// Removes those of `values` that are weights or constants and that nothing reads or needs.
void dropUnreadConstants(Model& model, std::span<const ValueId> values);

/// The same, and the nodes that only computed them, as far up as that goes.
void dropUnread(Model& model, std::span<const ValueId> values);
/// Gives a value's producer, if it has one, a spare output in its place, and returns that.
ValueId detachProducer(Transaction& transaction, ValueId value);
/// A new last input of the model, handed on through any functions, as nodes of `graph` can read it.
ValueId addInputFor(Transaction& transaction, GraphId graph, const std::string& name, const Type& type);
void prefixNames(Model& model, const std::string& prefix);
/// All that `nodes` read.
std::vector<ValueId> readsOf(const Model& model, std::span<const NodeId> nodes);

} // namespace netwright
