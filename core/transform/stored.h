#pragma once

#include "core/transform/transaction.h"

/// Weights and constants. Where a graph cannot hold weights, as in a function, a constant node takes their place.
namespace netwright {

/// Defines a value that has no producer.
void store(Transaction& transaction, ValueId value, TensorPtr tensor);
/// A new value for a node to read, named after the node and `purpose`.
ValueId addStored(Transaction& transaction, NodeId reader, std::string_view purpose, TensorPtr tensor);
/// Changes what a weight or a constant holds, for all its readers.
void replaceConstant(Model& model, ValueId value, TensorPtr tensor);
/// The same for some of its uses only, which get a copy if there are others.
void storeFor(Transaction& transaction, ValueId value, std::span<const Use> uses, TensorPtr tensor);
/// Makes one input of a node this tensor, and drops what only computed it before.
void setStoredInput(Transaction& transaction, NodeId node, std::size_t slot, TensorPtr tensor);

/// A copy in which only the model's inputs and the element types of its other values are stated, so that what is
/// inferred from it does not rest on an exporter's word.
Model withoutStatedShapes(Model model);

} // namespace netwright
