#pragma once

#include "core/analysis/tensors/tensor_view.h"

#include <algorithm>

namespace netwright {

/// A tensor as pictures: two axes down and across, and a picture for each place along the others.
class FeatureMaps {
public:
    explicit FeatureMaps(TensorPtr tensor);

    std::int64_t count() const { return m_count; }
    std::int64_t height() const { return m_height; }
    std::int64_t width() const { return m_width; }
    /// Whether the first three are likely to be red, green and blue.
    bool isColour() const { return m_channels == 3 && std::min(m_height, m_width) >= 16; }
    /// Its index, as in "[0, 5, :, :]".
    std::string titleOf(std::int64_t map) const;
    /// At most `most` cells each way.
    TensorGrid::Sample sample(std::int64_t map, std::int64_t most) const;

private:
    TensorPtr m_tensor;
    bool m_channelsLast = false;
    std::int64_t m_count = 1;
    std::int64_t m_channels = 1;
    std::int64_t m_height = 1;
    std::int64_t m_width = 1;
};

} // namespace netwright
