#pragma once

#include "core/graph/ids.h"
#include "core/graph/tensor.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace netwright {

/// What a value holds in one run. An optional value is its content or, with none, a datum of that kind.
struct Datum {
    Type::Kind kind = Type::Kind::Optional;
    /// In plain form.
    TensorPtr tensor;
    /// The items of a sequence, or a map's keys and its values as two tensors.
    std::vector<Datum> items;

    static Datum of(TensorPtr tensor) { return {Type::Kind::Tensor, std::move(tensor)}; }

    Type type() const;
    std::int64_t bytes() const;
    /// All that it holds, with a map's keys before its values.
    std::vector<TensorPtr> tensors() const;
};

/// Data by value: a model's inputs, and whatever else is to be taken as given.
using Feed = std::map<ValueId, Datum>;

/// The figures of a datum, gathered in one pass. The range and the sums leave out what is not finite.
struct Summary {
    /// With the real sizes.
    Type type;
    std::int64_t count = 0;
    std::int64_t zeros = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    double sum = 0;
    double sumOfSquares = 0;
    /// Those of the infinities that are −Inf.
    std::int64_t negativeInfinities = 0;

    void add(ElementType element, std::string_view packed, std::int64_t elements);
    /// Adds another time that the same value came about. Sizes that differ become unknown.
    void add(const Summary& other);

    std::int64_t nonFinite() const { return nans + infinities; }
    bool hasRange() const { return lowest <= highest; }
    /// The largest finite one.
    double magnitude() const { return hasRange() ? std::max(std::abs(lowest), std::abs(highest)) : 0; }
    double mean() const { return hasRange() ? sum / static_cast<double>(count - nonFinite()) : 0; }
    double deviation() const;
    double zeroShare() const { return count == 0 ? 0 : static_cast<double>(zeros) / static_cast<double>(count); }
};

Summary summaryOf(const Datum& datum);

/// "0 to 4.81 · mean 0.4 · 52% zero · finite".
std::string describe(const Summary& summary);
/// "2 Inf and 1 NaN", or nothing.
std::string describeNonFinite(const Summary& summary);

} // namespace netwright
