#pragma once

#include "core/transform/transaction.h"

namespace netwright {

/// Each domain that any of the lists imports, at its highest version.
Opsets highestOpsets(const std::vector<Opsets>& lists);

/// Brings the draft and `others` to the same, highest opsets and format version, keeping their results, so that nodes
/// can move between them. The draft's nodes in `doomed` are about to be removed, and are left as they are.
void harmonize(Transaction& transaction, std::vector<VersionPtr>& others, std::span<const NodeId> doomed = {});

/// Converts the nodes that are older than these opsets, in functions too.
void raiseOpsets(Transaction& transaction, const Opsets& opsets);
void raiseFormatVersion(Transaction& transaction, std::int64_t to);
/// Lets a graph use these opsets, if it lies in a function, which imports its own.
void importOpsets(Model& model, GraphId graph, const Opsets& opsets);
void dropImportIfUnused(Model& model, const std::string& domain);

} // namespace netwright
