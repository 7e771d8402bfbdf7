#pragma once

#include "core/files/file_plan.h"
#include "core/graph/tensor.h"

#include <unordered_map>

namespace netwright::onnx_format {

/// Where tensors lie in a new file of external data. Those that shared bytes before still do, and it holds no others.
class WeightsFile {
public:
    struct Range {
        std::int64_t offset = 0;
        std::int64_t length = 0;
    };

    /// The tensors must outlive it.
    explicit WeightsFile(std::span<const Tensor* const> tensors = {});

    bool empty() const { return m_ranges.empty(); }
    /// Null for a tensor that it does not hold.
    const Range* find(const Tensor& tensor) const;
    void write(const Sink& sink) const;

private:
    /// A run of bytes that one or more tensors lie in.
    struct Block {
        /// The one that starts first.
        const Tensor* first = nullptr;
        std::int64_t length = 0;
        std::optional<std::int64_t> offset;
    };

    std::vector<Block> m_blocks;
    std::unordered_map<const Tensor*, Range> m_ranges;
};

} // namespace netwright::onnx_format
