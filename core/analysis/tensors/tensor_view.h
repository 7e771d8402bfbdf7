#pragma once

#include "core/graph/dialect.h"

#include <stop_token>

/// Ways to look at a tensor that read no more of it than they show. It must be in plain form.
namespace netwright {

/// Four digits, or all of those before the point if they are few: "0.01272", "57824", "3.403e+38".
std::string humanNumber(double number);

/// Its elements as a table: the leading axes down, and the others across.
class TensorGrid {
public:
    explicit TensorGrid(TensorPtr tensor);

    const TensorPtr& tensor() const { return m_tensor; }
    std::int64_t rows() const { return m_rows; }
    std::int64_t columns() const { return m_columns; }
    std::string rowTitle(std::int64_t row) const;
    std::string columnTitle(std::int64_t column) const;
    /// With all the digits that tell it from its neighbours, or rounded for the eye. Empty past the last element.
    std::string textAt(std::int64_t row, std::int64_t column, bool exact) const;
    /// The same tensor with one element changed. Refuses what its type cannot hold.
    TensorGrid with(std::int64_t row, std::int64_t column, std::string_view typed) const;

    struct Sample {
        std::int64_t rows = 0;
        std::int64_t columns = 0;
        std::vector<double> numbers;
    };
    /// Evenly spaced cells, at most `most` each way.
    Sample sample(std::int64_t most, const std::stop_token& stop = {}) const;

private:
    TensorPtr m_tensor;
    /// The first axis that runs across. If there is none, the elements are wrapped into lines.
    std::optional<std::size_t> m_across;
    std::int64_t m_rows = 0;
    std::int64_t m_columns = 0;
};

/// Of the elements that were read. All but the last two counts leave out those that are not finite.
struct TensorStatistics {
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    double deviation = 0;
    /// Equal steps from the lowest to the highest.
    std::vector<std::int64_t> bins;
    std::int64_t zeros = 0;
    std::int64_t nonFinite = 0;
    std::int64_t read = 0;
};

/// Of a tensor with more than `most` elements, it reads that many, in runs spread over all of it.
TensorStatistics statisticsOf(const Tensor& tensor, std::int64_t most, const std::stop_token& stop = {});

/// Its type, scale, zero point and range, as far as they can be read.
std::vector<Property> describe(const Quantization& quantization);
/// The numbers outside which a tensor of this type is clipped, in its own terms: codes, or real numbers.
std::optional<std::pair<double, double>> clippedRangeOf(const Model& model, ValueId value, ElementType element);

/// The part that NumPy's indexing would take, such as "0, :, 2:8". Axes that get one number keep a size of 1.
TensorPtr sliced(const TensorPtr& tensor, std::string_view indices);

} // namespace netwright
