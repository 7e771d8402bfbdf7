#pragma once

#include "core/formats/proto/proto_file.h"
#include "core/graph/elements.h"

#include <paddle_program.pb.h>

/// Between the named slots of a ProgramDesc's operator and the positions of a node.
namespace netwright::paddle_format {

using Slots = google::protobuf::RepeatedPtrField<Slot>;

constexpr std::string_view noVariable = "@EMPTY@";
/// Before the name of a slot that is really an attribute which names variables.
constexpr char attributeMark = '@';
/// A slot of ours, for the earlier state of an array that an operator writes into.
constexpr std::string_view earlierArray = "(array)";

/// A slot's name and a variable's, which is empty for a hole.
using Argument = std::pair<std::string, std::string>;

/// The schema's slots come first and in its order, so that a position means the same in every node.
std::vector<Argument> argumentsOf(const Op& op, bool outputs);

/// What was read, if the node still has that operator. Otherwise only the attributes about its place in the program.
NodeRecord recordFor(const Node& node);
/// It may be longer than the node's list, or shorter if the node has more than its operator takes.
std::vector<std::string> slotNamesOf(const Node& node, bool outputs);
bool yieldsScalar(const Node& node);

/// The pairs of an input and an output that must be one variable: a weight and its update, or a loop's state.
std::vector<std::pair<std::size_t, std::size_t>> updatesOf(const Node& node);

/// The slots in which `while` and `conditional_block` list what their block uses, and take their condition.
struct BlockSlots {
    std::string reads;
    std::string condition;
};
std::optional<BlockSlots> blockSlotsOf(const std::string& type);

/// Adds it if need be.
Slot& slotNamed(Slots& slots, std::string_view name);

} // namespace netwright::paddle_format
