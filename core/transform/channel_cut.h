#pragma once

#include "core/analysis/tensors/channel_map.h"
#include "core/transform/transaction.h"

namespace netwright {

/// Takes the marked units out of every weight and stated shape, and adjusts the nodes that spell out sizes.
void cutChannels(Transaction& transaction, ChannelMap& map, const std::vector<bool>& removed);

} // namespace netwright
