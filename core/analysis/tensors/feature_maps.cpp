#include "core/analysis/tensors/feature_maps.h"

#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <utility>

namespace netwright {

FeatureMaps::FeatureMaps(TensorPtr tensor) : m_tensor(std::move(tensor)) {
    const std::vector<std::int64_t>& sizes = m_tensor->sizes;
    const std::size_t rank = sizes.size();
    // Nothing says where the channels are. Pictures are mostly square, or have few channels.
    m_channelsLast = rank == 4 && ((sizes[1] == sizes[2] && sizes[2] != sizes[3] && sizes[1] > 3) ||
                                   (sizes[3] <= 4 && std::min(sizes[1], sizes[2]) >= 16 && sizes[2] > 4 * sizes[3]));
    const std::size_t across = rank - (m_channelsLast ? 2 : 1);
    m_width = rank > 0 ? sizes[across] : 1;
    m_height = rank > 1 ? sizes[across - 1] : 1;
    m_channels = m_channelsLast ? sizes.back() : rank > 2 ? sizes[rank - 3] : 1;
    m_count = m_tensor->elementCount() == 0 ? 0 : m_tensor->elementCount() / m_height / m_width;
}

std::string FeatureMaps::titleOf(std::int64_t map) const {
    const std::vector<std::int64_t>& sizes = m_tensor->sizes;
    std::vector<std::string> indices(sizes.size(), ":");
    for (std::size_t axis = sizes.size(); axis-- > 0;)
        if (m_channelsLast ? axis == 0 || axis == 3 : axis + 2 < sizes.size())
            indices[axis] = std::to_string(std::exchange(map, map / sizes[axis]) % sizes[axis]);
    return "[" + joined(indices, ", ") + "]";
}

TensorGrid::Sample FeatureMaps::sample(std::int64_t map, std::int64_t most) const {
    TensorGrid::Sample found{std::min(m_height, most), std::min(m_width, most)};
    const std::int64_t stride = m_channelsLast ? m_channels : 1;
    const std::int64_t start = map / stride * stride * m_height * m_width + map % stride;
    for (std::int64_t row = 0; row < found.rows; ++row)
        for (std::int64_t column = 0; column < found.columns; ++column) {
            const std::int64_t cell = row * m_height / found.rows * m_width + column * m_width / found.columns;
            found.numbers.push_back(readNumbers(*m_tensor, start + cell * stride, 1).front());
        }
    return found;
}

} // namespace netwright
