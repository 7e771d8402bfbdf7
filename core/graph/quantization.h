#pragma once

#include "core/graph/tensor.h"

namespace netwright {

/// How codes stand for real numbers: (code − zero point) × scale.
struct Quantization {
    ElementType codes = ElementType::Unknown;
    /// One number, one for each position along the axis, or one for each block along it and all other positions.
    TensorPtr scales;
    /// In the shape of the scales. Null means zeros.
    TensorPtr zeroPoints;
    std::int64_t axis = 0;
    std::int64_t blockSize = 0;

    bool isPerTensor() const { return scales->elementCount() == 1; }
    /// The real numbers of the lowest and the highest code, over all scales. What lies outside is clipped.
    std::pair<double, double> range() const;
};

/// Finds the scale that belongs to each element of a tensor.
class ScaleIndex {
public:
    /// Refuses scales that do not fit the shape.
    ScaleIndex(const std::vector<std::int64_t>& sizes, std::int64_t scales, std::int64_t axis, std::int64_t blockSize);

    std::int64_t operator()(std::int64_t element) const {
        const std::int64_t along = element / m_inner % m_length;
        return m_blockSize == 0
                   ? along
                   : (element / m_inner / m_length * m_blocks + along / m_blockSize) * m_inner + element % m_inner;
    }

private:
    std::int64_t m_inner = 1;
    std::int64_t m_length = 1;
    std::int64_t m_blockSize = 0;
    std::int64_t m_blocks = 1;
};

/// The lowest and the highest number of an integer type.
std::pair<double, double> rangeOfCodes(ElementType element);

/// In the type of the scales.
TensorPtr realNumbersOf(const TensorPtr& codes, const Quantization& quantization);

} // namespace netwright
