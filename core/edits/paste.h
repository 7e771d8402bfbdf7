#pragma once

#include "core/analysis/version.h"
#include "core/transform/step.h"

namespace netwright {

/// The nodes as a model of their own, with their weights and constants, for the `paste` edit.
ModelPtr copyNodes(const VersionPtr& version, std::span<const NodeId> nodes, const std::stop_token& stop = {});

} // namespace netwright
