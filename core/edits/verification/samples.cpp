#include "core/edits/verification/samples.h"

#include <ranges>

namespace netwright {
namespace {

/// The last row and the first few show whether samples mix as well as all would.
std::vector<std::int64_t> rowsToCheck(std::int64_t count) {
    constexpr std::int64_t mostChecked = 8;
    std::vector<std::int64_t> rows(std::from_range,
                                   std::views::iota(std::int64_t{0}, std::min(count - 1, mostChecked)));
    rows.push_back(count - 1);
    return rows;
}

/// Which sample a row of the batch comes from.
std::size_t sampleOf(std::int64_t row, Rebatching sizes, std::size_t samples) {
    return static_cast<std::size_t>(row / sizes.from) % samples;
}

/// With the tensor seen as `outer` × `rows` × the rest, appends what lies in one row of one block.
void appendRow(Tensor& target, std::string& bytes, const Tensor& tensor, std::int64_t outer, std::int64_t rows,
               std::int64_t block, std::int64_t row) {
    const std::int64_t run = tensor.elementCount() / outer / rows;
    const std::int64_t start = (block * rows + row) * run;
    if (tensor.element == ElementType::String)
        target.strings.append_range(std::span(tensor.strings).subspan(start, run));
    else
        bytes += tensor.data.read(packedBytes(tensor.element, start), packedBytes(tensor.element, run));
}

Datum rowOf(const Tensor& tensor, std::int64_t outer, std::int64_t rows, std::int64_t row) {
    Tensor part{tensor.element, {tensor.elementCount() / rows}};
    std::string bytes;
    for (std::int64_t block = 0; block < outer; ++block)
        appendRow(part, bytes, tensor, outer, rows, block, row);
    part.data = Blob(std::move(bytes));
    return Datum::of(std::make_shared<const Tensor>(std::move(part)));
}

/// For each place at which the batch may lie, the count of elements in the sizes before it. An axis may hold the batch
/// merged with others.
std::vector<std::int64_t> placesOfBatch(const Tensor& batched, const Tensor& alone, std::int64_t size) {
    constexpr std::size_t mostPlaces = 64;
    std::vector<std::int64_t> places;
    std::int64_t before = 1;
    for (const auto& [axis, length] : std::views::enumerate(batched.sizes)) {
        const bool hasGrown = batched.sizes.size() != alone.sizes.size() || alone.sizes[axis] != length;
        for (std::int64_t ahead = 1; hasGrown && ahead * size <= length && places.size() < mostPlaces; ++ahead)
            if (length % (ahead * size) == 0)
                places.push_back(before * ahead);
        before *= length;
    }
    return places;
}

std::optional<TensorError> errorByRow(const Tensor& batched, std::span<const Datum> alone, Rebatching sizes) {
    const Tensor& first = *alone.front().tensor;
    if (batched.elementCount() == 0 || batched.elementCount() * sizes.from != first.elementCount() * sizes.to)
        return std::nullopt;
    std::optional<TensorError> least;
    for (const std::int64_t outer : placesOfBatch(batched, first, sizes.to)) {
        TensorError error;
        for (const std::int64_t row : rowsToCheck(sizes.to)) {
            const Tensor& sample = *alone[sampleOf(row, sizes, alone.size())].tensor;
            error = worseOf(error, errorBetween(rowOf(sample, outer, sizes.from, row % sizes.from),
                                                rowOf(batched, outer, sizes.to, row)));
        }
        if (!least || error.worstShare < least->worstShare)
            least = error;
        if (least->isWithin(usualTolerance))
            break;
    }
    return least;
}

std::optional<TensorError> errorByItem(const Datum& batched, std::span<const Datum> alone, Rebatching sizes) {
    const auto count = std::ssize(alone.front().items);
    TensorError error;
    if (count == sizes.from && std::ssize(batched.items) == sizes.to && batched.kind == Type::Kind::Sequence) {
        for (const std::int64_t row : rowsToCheck(sizes.to))
            error = worseOf(error, errorBetween(alone[sampleOf(row, sizes, alone.size())].items[row % sizes.from],
                                                batched.items[row]));
        return error;
    }
    if (count != std::ssize(batched.items))
        return std::nullopt;
    for (std::int64_t item = 0; item < count; ++item) {
        std::vector<Datum> items;
        for (const Datum& sample : alone)
            items.push_back(sample.items[item]);
        const std::optional<TensorError> found = errorBySample(batched.items[item], items, sizes);
        if (!found)
            return std::nullopt;
        error = worseOf(error, *found);
    }
    return error;
}

} // namespace

TensorPtr batchOf(std::span<const TensorPtr> samples, Rebatching sizes, std::size_t axis) {
    Tensor batch{samples.front()->element, samples.front()->sizes};
    batch.sizes.at(axis) = sizes.to;
    const std::int64_t outer =
        std::ranges::fold_left(std::span(batch.sizes).first(axis), std::int64_t{1}, std::multiplies());
    std::string bytes;
    for (std::int64_t block = 0; block < outer; ++block)
        for (std::int64_t row = 0; row < sizes.to; ++row)
            appendRow(batch, bytes, *samples[sampleOf(row, sizes, samples.size())], outer, sizes.from, block,
                      row % sizes.from);
    batch.data = Blob(std::move(bytes));
    return std::make_shared<const Tensor>(std::move(batch));
}

std::optional<TensorError> errorBySample(const Datum& batched, std::span<const Datum> alone, Rebatching sizes) {
    const Datum& first = alone.front();
    const auto isLikeFirst = [&](const Datum& sample) {
        return sample.type() == first.type() && sample.items.size() == first.items.size();
    };
    if (batched.kind != first.kind || !std::ranges::all_of(alone, isLikeFirst))
        return std::nullopt;
    if (!batched.tensor)
        return errorByItem(batched, alone, sizes);
    if (batched.tensor->sizes != first.tensor->sizes)
        return errorByRow(*batched.tensor, alone, sizes);
    TensorError error;
    for (const Datum& sample : alone)
        error = worseOf(error, errorBetween(sample, batched));
    return error;
}

} // namespace netwright
