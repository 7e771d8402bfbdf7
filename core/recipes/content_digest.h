#pragma once

#include "core/graph/model.h"

#include <stop_token>
#include <unordered_map>

namespace netwright {

/// Tells models apart by their operators, attributes, wiring and weights. Names and order do not count, since saving
/// changes them in some formats. Journals store digests, so the way to make one is part of their format.
class ContentDigests {
public:
    /// Nothing if the weights that it has not read before are more than `bytesLeft`, which it counts down. Another
    /// call goes on from there. Refuses if they cannot be read.
    std::optional<std::string> of(const Model& model, std::int64_t& bytesLeft, const std::stop_token& stop);
    std::string of(const Model& model, const std::stop_token& stop);

private:
    std::unordered_map<TensorPtr, std::uint64_t> m_tensors;
};

} // namespace netwright
