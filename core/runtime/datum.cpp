#include "core/runtime/datum.h"

#include "core/analysis/tensors/tensor_view.h"
#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace netwright {
namespace {

constexpr std::int64_t blockElements = 4096;

template <class Number>
void addNumbers(Summary& summary, std::span<const Number> numbers) {
    // Copies, which the compiler can keep in registers.
    auto [lowest, highest, sum, squares] = std::array{summary.lowest, summary.highest, 0.0, 0.0};
    std::int64_t zeros = 0;
    for (const double number : numbers) {
        if (!std::isfinite(number)) {
            ++(std::isnan(number) ? summary.nans : summary.infinities);
            summary.negativeInfinities += number < 0 ? 1 : 0;
            continue;
        }
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
        sum += number;
        squares += number * number;
        zeros += number == 0 ? 1 : 0;
    }
    summary.lowest = lowest;
    summary.highest = highest;
    summary.sum += sum;
    summary.sumOfSquares += squares;
    summary.zeros += zeros;
}

/// The same, several times as fast, for a full block. Returns false, with nothing added, unless all are finite.
bool addFiniteFloats(Summary& summary, const std::array<float, blockElements>& numbers) {
    using Floats = float __attribute__((vector_size(16)));
    using Doubles = double __attribute__((vector_size(16)));
    using Counts = std::int32_t __attribute__((vector_size(16)));
    constexpr int lanes = 4;
    Floats lowest = Floats{} + numbers.front();
    Floats highest = lowest;
    Doubles sums{};
    Doubles squares{};
    Counts zeros{};
    for (std::size_t at = 0; at < numbers.size(); at += lanes) {
        Floats row;
        std::memcpy(&row, &numbers[at], sizeof row);
        lowest = row < lowest ? row : lowest;
        highest = row > highest ? row : highest;
        // A comparison that holds gives −1.
        zeros -= row == 0;
        const Doubles first{row[0], row[1]};
        const Doubles second{row[2], row[3]};
        sums += first + second;
        squares += first * first + second * second;
    }
    // A double cannot overflow here, so only a NaN or an Inf among the numbers leaves one in the sum.
    if (!std::isfinite(squares[0] + squares[1]))
        return false;
    summary.sum += sums[0] + sums[1];
    summary.sumOfSquares += squares[0] + squares[1];
    for (int lane = 0; lane < lanes; ++lane) {
        summary.lowest = std::min<double>(summary.lowest, lowest[lane]);
        summary.highest = std::max<double>(summary.highest, highest[lane]);
        summary.zeros += zeros[lane];
    }
    return true;
}

void addDatum(Summary& summary, const Datum& datum) {
    constexpr std::int64_t readAtOnce = 64 * blockElements;
    for (const Datum& item : std::span(datum.items).subspan(datum.kind == Type::Kind::Map ? 1 : 0))
        addDatum(summary, item);
    const Tensor* tensor = datum.tensor.get();
    for (std::int64_t done = 0; tensor && done < tensor->elementCount(); done += readAtOnce) {
        const std::int64_t count = std::min(readAtOnce, tensor->elementCount() - done);
        summary.add(tensor->element,
                    tensor->data.read(packedBytes(tensor->element, done), packedBytes(tensor->element, count)), count);
    }
}

} // namespace

Type Datum::type() const {
    if (tensor)
        return tensor->type();
    if (kind == Type::Kind::Map)
        return {kind, items.front().tensor->element, {}, {Type::tensor(items.back().tensor->element, {})}};
    Type type{kind};
    if (!items.empty()) {
        const bool alike =
            std::ranges::all_of(items, [&](const Datum& item) { return item.type() == items[0].type(); });
        type.contents = {alike ? items.front().type() : withoutShape(items.front().type())};
    }
    return type;
}

std::int64_t Datum::bytes() const {
    std::int64_t total = 0;
    for (const TensorPtr& part : tensors())
        total += part->storedBytes();
    return total;
}

std::vector<TensorPtr> Datum::tensors() const {
    std::vector<TensorPtr> all(tensor ? 1 : 0, tensor);
    for (const Datum& item : items)
        all.append_range(item.tensors());
    return all;
}

void Summary::add(ElementType element, std::string_view packed, std::int64_t elements) {
    count += elements;
    for (std::int64_t done = 0; isNumeric(element) && done < elements; done += blockElements) {
        const std::int64_t length = std::min(blockElements, elements - done);
        const std::string_view block = packed.substr(packedBytes(element, done), packedBytes(element, length));
        if (element == ElementType::Float32) {
            std::array<float, blockElements> numbers;
            std::memcpy(numbers.data(), block.data(), block.size());
            if (length < blockElements || !addFiniteFloats(*this, numbers))
                addNumbers<float>(*this, std::span(numbers).first(length));
        } else {
            const std::vector<double> numbers = unpackNumbers(element, block);
            addNumbers(*this, std::span(numbers).first(length));
        }
    }
}

void Summary::add(const Summary& other) {
    if (!type.known())
        type = other.type;
    if (!type.shape || !other.type.shape || type.shape->size() != other.type.shape->size())
        type.shape.reset();
    for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
        if ((*type.shape)[axis] != (*other.type.shape)[axis])
            (*type.shape)[axis] = {};
    count += other.count;
    zeros += other.zeros;
    nans += other.nans;
    infinities += other.infinities;
    negativeInfinities += other.negativeInfinities;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
    sum += other.sum;
    sumOfSquares += other.sumOfSquares;
}

double Summary::deviation() const {
    return hasRange()
               ? std::sqrt(std::max(0.0, sumOfSquares / static_cast<double>(count - nonFinite()) - mean() * mean()))
               : 0;
}

Summary summaryOf(const Datum& datum) {
    Summary summary{datum.type()};
    addDatum(summary, datum);
    return summary;
}

std::string describeNonFinite(const Summary& summary) {
    std::vector<std::string> parts;
    if (summary.infinities > 0)
        parts.push_back(grouped(summary.infinities) + " Inf");
    if (summary.nans > 0)
        parts.push_back(grouped(summary.nans) + " NaN");
    return joined(parts, " and ");
}

std::string describe(const Summary& summary) {
    const std::string broken = text("{} of {}", describeNonFinite(summary), grouped(summary.count));
    if (!summary.hasRange())
        return summary.nonFinite() > 0 ? broken : summary.count == 0 ? "empty" : counted(summary.count, "element");
    if (summary.count == 1)
        return isFloating(summary.type.element) ? text("= {:.6g}", summary.lowest) : text("= {:.0f}", summary.lowest);
    return text("{} to {} · mean {} · {:.0f}% zero · {}", humanNumber(summary.lowest), humanNumber(summary.highest),
                humanNumber(summary.mean()), 100 * summary.zeroShare(), summary.nonFinite() > 0 ? broken : "finite");
}

} // namespace netwright
