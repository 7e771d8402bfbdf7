#pragma once

#include "core/edits/onnx/precision/calibration.h"
#include "core/edits/onnx/precision/search.h"
#include "core/edits/onnx/precision/weight_codes.h"

namespace netwright {

/// Puts QuantizeLinear and DequantizeLinear nodes around the layers of one version, for any choice of those to keep.
class Quantizer {
public:
    /// A static one also takes the products of two computed values.
    Quantizer(VersionPtr version, ElementType codes, std::int64_t blockSize, bool isStatic, std::stop_token stop);

    /// In the file's order.
    std::vector<NodeId> layers() const;
    /// What the layers take and give. Those that are given no range stay in float.
    std::set<ValueId> activations() const;
    void setRanges(std::map<ValueId, Range> ranges);

    /// The draft must be that version.
    void apply(Transaction& transaction, const NodeSet& kept);

private:
    struct Operand {
        std::size_t slot = 0;
        /// Of a weight: the axis of its channels, and the one that the layer sums over.
        std::int64_t channelAxis = 0;
        std::int64_t innerAxis = 0;
    };
    struct Layer {
        NodeId node;
        std::vector<Operand> weights;
        std::vector<std::size_t> activations;
        /// Its output, or that of the Relu or Clip which a runtime fuses into it.
        ValueId result;
    };
    /// A weight, with the axis and the block size of its scales.
    using WeightKey = std::tuple<ValueId, std::int64_t, std::int64_t>;
    class Writer;

    void addLayer(NodeId id, bool isStatic);
    WeightKey keyOf(const Layer& layer, const Operand& weight) const;
    const std::optional<QuantizedWeight>& codesOf(const WeightKey& key);

    VersionPtr m_version;
    ElementType m_codes;
    std::int64_t m_blockSize;
    std::stop_token m_stop;
    std::vector<Layer> m_layers;
    std::map<ValueId, Range> m_ranges;
    std::map<WeightKey, std::optional<QuantizedWeight>> m_weights;
};

/// Whether the operator is one whose weights are quantised.
bool isQuantizable(const Operator& op);

} // namespace netwright
