#include "core/analysis/tensors/tensor_view.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::int64_t longestSide = 1 << 20;

std::int64_t countOfAxes(std::span<const std::int64_t> sizes) {
    return std::ranges::fold_left(sizes, std::int64_t{1}, cappedProduct);
}

std::string indexAlong(std::span<const std::int64_t> sizes, std::int64_t flat) {
    std::vector<std::string> parts;
    for (const std::int64_t size : std::views::reverse(sizes))
        parts.insert(parts.begin(), std::to_string(std::exchange(flat, flat / size) % size));
    return joined(parts, ",");
}

} // namespace

std::string humanNumber(double number) {
    const bool isWhole = number == std::trunc(number) && std::abs(number) < 1e15;
    return isWhole || (std::abs(number) >= 1e3 && std::abs(number) < 1e7) ? text("{:.0f}", number)
                                                                          : text("{:.4g}", number);
}

TensorGrid::TensorGrid(TensorPtr tensor) : m_tensor(std::move(tensor)) {
    const std::span<const std::int64_t> sizes = m_tensor->sizes;
    for (std::size_t axis = 1; axis < sizes.size() && !m_across; ++axis) {
        m_rows = countOfAxes(sizes.first(axis));
        m_columns = countOfAxes(sizes.subspan(axis));
        if (m_rows <= longestSide && m_columns <= longestSide && (m_rows > 1 || axis + 1 == sizes.size()))
            m_across = axis;
    }
    if (m_across)
        return;
    const std::int64_t count = m_tensor->elementCount();
    m_columns = count <= 16 ? 1 : 10;
    while (count / m_columns > longestSide)
        m_columns *= 10;
    m_rows = (count + m_columns - 1) / m_columns;
}

std::string TensorGrid::rowTitle(std::int64_t row) const {
    return m_across ? indexAlong(std::span(m_tensor->sizes).first(*m_across), row) : std::to_string(row * m_columns);
}

std::string TensorGrid::columnTitle(std::int64_t column) const {
    return m_across         ? indexAlong(std::span(m_tensor->sizes).subspan(*m_across), column)
           : m_columns == 1 ? "value"
                            : text("+{}", column);
}

std::string TensorGrid::textAt(std::int64_t row, std::int64_t column, bool exact) const {
    const std::int64_t at = row * m_columns + column;
    const ElementType element = m_tensor->element;
    if (at >= m_tensor->elementCount())
        return "";
    if (element == ElementType::String)
        return m_tensor->strings.at(at);
    if (element == ElementType::Int64)
        return std::to_string(unpackIntegers(m_tensor->data.read(8 * at, 8)).front());
    const double number = readNumbers(*m_tensor, at, 1).front();
    if (!isFloating(element))
        return text("{:.0f}", number);
    return !exact                            ? text("{:.5g}", number)
           : element == ElementType::Float64 ? text("{}", number)
                                             : text("{}", static_cast<float>(number));
}

TensorGrid TensorGrid::with(std::int64_t row, std::int64_t column, std::string_view typed) const {
    const std::string digits = replaced(std::string(trimmed(typed)), ",", ".");
    const std::optional<std::int64_t> integer = parseInteger(digits);
    const std::optional<double> real = parseNumber(digits);
    if (!real)
        refuse("'{}' is not a number.", typed);
    const std::string element = integer && m_tensor->element == ElementType::Int64
                                    ? makeTensor({}, std::array{*integer})->packed()
                                    : packNumbers(m_tensor->element, std::array{*real});
    if (bitsOf(m_tensor->element) < 8) {
        std::vector<double> numbers = readNumbers(*m_tensor, 0, m_tensor->elementCount());
        numbers.at(row * m_columns + column) = *real;
        return TensorGrid(makeTensor(m_tensor->element, m_tensor->sizes, numbers));
    }
    std::string bytes = m_tensor->packed();
    bytes.replace((row * m_columns + column) * element.size(), element.size(), element);
    return TensorGrid(
        std::make_shared<const Tensor>(Tensor{m_tensor->element, m_tensor->sizes, Blob(std::move(bytes))}));
}

TensorGrid::Sample TensorGrid::sample(std::int64_t most, const std::stop_token& stop) const {
    Sample found{std::min(m_rows, most), std::min(m_columns, most)};
    for (std::int64_t line = 0; line < found.rows; ++line) {
        stopIfAsked(stop);
        const std::int64_t start = line * m_rows / found.rows * m_columns;
        const std::int64_t length = std::min(m_columns, m_tensor->elementCount() - start);
        if (found.columns == m_columns)
            found.numbers.append_range(readNumbers(*m_tensor, start, length));
        else
            for (std::int64_t cell = 0; cell < found.columns && cell * m_columns / found.columns < length; ++cell)
                found.numbers.append_range(readNumbers(*m_tensor, start + cell * m_columns / found.columns, 1));
    }
    return found;
}

TensorStatistics statisticsOf(const Tensor& tensor, std::int64_t most, const std::stop_token& stop) {
    constexpr std::int64_t run = 4096;
    constexpr std::int64_t binCount = 64;
    const std::int64_t count = tensor.elementCount();
    const std::int64_t stride = count <= most ? run : std::max(run, count / std::max<std::int64_t>(most / run, 1));
    const auto forEachFinite = [&](const auto& visit) {
        std::int64_t read = 0;
        for (std::int64_t start = 0; start < count; start += stride) {
            stopIfAsked(stop);
            for (const double number : readNumbers(tensor, start, std::min(run, count - start)))
                if (++read; std::isfinite(number))
                    visit(number);
        }
        return read;
    };
    TensorStatistics found{.lowest = HUGE_VAL, .highest = -HUGE_VAL};
    std::int64_t finite = 0;
    found.read = forEachFinite([&](double number) {
        found.lowest = std::min(found.lowest, number);
        found.highest = std::max(found.highest, number);
        found.mean += (number - found.mean) / static_cast<double>(++finite);
        found.zeros += number == 0 ? 1 : 0;
    });
    if (finite == 0)
        return {.nonFinite = found.read, .read = found.read};
    found.nonFinite = found.read - finite;
    // Halved, since the full range of doubles has no width that is one.
    const double width = found.highest / 2 - found.lowest / 2;
    found.bins.resize(width == 0 ? 1 : binCount);
    forEachFinite([&](double number) {
        found.deviation += (number - found.mean) * (number - found.mean) / static_cast<double>(finite);
        const double share = width == 0 ? 0 : (number / 2 - found.lowest / 2) / width;
        ++found.bins[std::min(std::ssize(found.bins) - 1, static_cast<std::int64_t>(share * binCount))];
    });
    found.deviation = std::sqrt(found.deviation);
    return found;
}

std::vector<Property> describe(const Quantization& quantization) try {
    const auto spread = [](const TensorPtr& tensor) {
        const TensorStatistics found = statisticsOf(*plainForm(tensor), INT64_MAX);
        return humanNumber(found.lowest) + (found.lowest == found.highest ? "" : " to " + humanNumber(found.highest));
    };
    const std::string granularity =
        quantization.isPerTensor() ? ""
        : quantization.blockSize > 0
            ? text(", in blocks of {} along axis {}", quantization.blockSize, quantization.axis)
            : text(", by channel along axis {}", quantization.axis);
    std::vector<Property> facts{{"codes", nameOf(quantization.codes) + granularity},
                                {"scale", spread(quantization.scales)},
                                {"zero point", quantization.zeroPoints ? spread(quantization.zeroPoints) : "0"}};
    if (const auto [lowest, highest] = quantization.range();
        !isFloating(quantization.codes) && bitsOf(quantization.codes) <= 16)
        facts.push_back({"range", humanNumber(lowest) + " to " + humanNumber(highest)});
    return facts;
} catch (const Refusal& refusal) {
    return {{"scale", refusal.what()}};
}

std::optional<std::pair<double, double>> clippedRangeOf(const Model& model, ValueId value, ElementType element) try {
    const std::optional<Quantization> found = model.dialect->quantizationOf(model, value);
    if (!found || isFloating(found->codes) || bitsOf(found->codes) > 16)
        return std::nullopt;
    return isFloating(element) ? found->range() : rangeOfCodes(element);
} catch (const Refusal&) {
    return std::nullopt;
}

TensorPtr sliced(const TensorPtr& tensor, std::string_view indices) {
    const std::vector<std::string> parts = split(replaced(replaced(std::string(indices), "[", ""), "]", ""), ',');
    if (parts.size() > tensor->sizes.size())
        refuse("The tensor has {} axes, and {} are indexed.", tensor->sizes.size(), parts.size());
    TensorPtr part = tensor;
    for (const auto& [axis, typed] : std::views::enumerate(parts)) {
        const std::int64_t size = tensor->sizes[axis];
        std::vector<std::optional<std::int64_t>> bounds;
        for (const auto piece : std::views::split(typed, ':')) {
            const std::string_view digits = trimmed(std::string_view(piece));
            if (!bounds.emplace_back(parseInteger(digits)) && !digits.empty())
                refuse("'{}' is neither a number nor a range such as 2:8.", typed);
        }
        const auto place = [size](std::int64_t at) {
            return std::clamp<std::int64_t>(at < 0 ? at + size : at, 0, size);
        };
        if (bounds.size() == 1 && (*bounds[0] >= size || *bounds[0] < -size))
            refuse("Axis {} has {}, so it has no index {}.", axis, counted(size, "place"), typed);
        const std::int64_t first = place(bounds[0].value_or(0));
        const std::int64_t end = bounds.size() == 1 ? first + 1 : place(bounds[1].value_or(size));
        const std::int64_t step = bounds.size() > 2 ? bounds[2].value_or(1) : 1;
        if (step < 1 || bounds.size() > 3)
            refuse("In '{}', the step must be one number above 0.", typed);
        const std::vector kept(std::from_range,
                               std::views::iota(first, std::max(first, end)) | std::views::stride(step));
        if (std::ssize(kept) < size)
            part = takeAlong(part, axis, kept);
    }
    return part;
}

} // namespace netwright
