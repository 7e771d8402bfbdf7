#pragma once

#include "core/graph/elements.h"

#include <paddle_program.pb.h>

/// The attributes of a ProgramDesc's operators. Flags are the integers 0 and 1.
namespace netwright::paddle_format {

/// Nothing for one that is not shown: bookkeeping, a fusion that is off, a complex number, a variable or a block.
AttributeValue valueOf(const Setting& setting);

/// Lays a node's attributes, its bodies aside, over those that were read. Each keeps its place and its type.
void writeSettings(const Node& node, Op& op);

std::vector<int> blocksOf(const Setting& setting);

} // namespace netwright::paddle_format
