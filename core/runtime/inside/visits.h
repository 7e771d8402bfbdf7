#pragma once

#include "core/runtime/inside/watch.h"

/// Finding one's way through the visits of a run.
namespace netwright {

/// What a value is when it is read at a place, and the place that it belongs to. A function's input is what the call
/// gives it, which may be nothing.
std::pair<ValueId, PlaceView> homeOf(const Model& model, ValueId value, PlaceView place);

/// Null if it was not watched there.
const Summary* innerSummaryOf(const InnerRecord& record, ValueId value, PlaceView home);

/// Returns whether to go on.
using StepVisitor = std::function<bool(NodeId, PlaceView)>;

/// Visits what ran inside a node, by iteration and in the file's order, and then the node itself. Returns false once
/// the visitor has.
bool forEachStepOf(const Model& model, const InnerRecord& record, NodeId node, PlaceView place,
                   const StepVisitor& visit);

/// The visit in which `failed`, somewhere inside `holder`, made nothing. Empty if none is recorded.
Place placeOfFailure(const Model& model, const InnerRecord& record, NodeId holder, NodeId failed);

} // namespace netwright
