#pragma once

#include "core/codegen/parts.h"
#include "core/codegen/scope.h"

namespace netwright::codegen {

/// Writes the statements for nodes that lie in the same `depth` parts. What cannot be written goes to the obstacles.
void writeNodes(Scope& scope, std::span<const NodeId> nodes, std::size_t depth);

/// One part, written as a class, and how it is called.
struct Call {
    /// "self.norm", or "self.layers" for one of a list.
    std::string holder;
    std::string name;
    std::optional<std::size_t> index;
    std::size_t listLength = 0;
    /// Where its arguments must be moved to, if anywhere.
    std::string device;
    std::vector<ValueId> arguments;
    std::vector<ValueId> results;
    std::vector<NodeId> nodes;
};

/// Calls that follow each other. Those of one list become a loop, as far as they are wired alike.
void writeCalls(Scope& scope, std::span<const Call> calls);

/// The return statement, and its type.
void writeReturn(Scope& scope, const Codes& results, const Codes& annotations);

Script exportNni(const Version& version, const ExportRequest& request, const std::stop_token& stop);

} // namespace netwright::codegen
