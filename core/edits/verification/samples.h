#pragma once

#include "core/runtime/tensor_error.h"

/// A batch that is made of samples which also run alone.
namespace netwright {

/// The batch sizes of the source's inputs and of the result's.
struct Rebatching {
    std::int64_t from = 1;
    std::int64_t to = 1;
};

/// `to` rows along an axis: those of the samples in turn, which have `from` each, and then the same again.
TensorPtr batchOf(std::span<const TensorPtr> samples, Rebatching sizes, std::size_t axis = 0);

/// How far each sample's part of a value is from what that sample gets alone, wherever the batch lies in its shape. One
/// that has no batch must be what every sample gets. Nothing if it fits neither.
std::optional<TensorError> errorBySample(const Datum& batched, std::span<const Datum> alone, Rebatching sizes);

} // namespace netwright
