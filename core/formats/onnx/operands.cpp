#include "core/formats/onnx/operands.h"

#include "core/base/numbers.h"
#include "core/graph/tensor_data.h"

#include <cmath>
#include <ranges>

namespace netwright::onnx_format {
namespace {

/// Where a start or an end lands on an axis, between `lowest` and `highest`.
Formula positionOf(const Formula& index, const Formula& size, const Formula& lowest, const Formula& highest) {
    constexpr std::int64_t beyondAnySize = INT32_MAX;
    if (const auto number = index.number(); number && (*number >= beyondAnySize || *number <= -beyondAnySize))
        return *number > 0 ? highest : lowest;
    if (index == 0 && lowest == 0)
        return 0;
    if (index.isAtLeast(0))
        return minimum(index, highest);
    return (0 - index).isAtLeast(1) ? maximum(size + index, lowest) : Formula();
}

} // namespace

const Fact& Operands::fact(std::size_t slot) const {
    if (!has(slot))
        throw std::out_of_range("no such input");
    return *m_request.inputs[slot];
}

Element elementOf(double number) {
    for (std::int64_t denominator = 1; denominator <= 1024; denominator *= 2)
        if (const double scaled = number * static_cast<double>(denominator);
            scaled == std::trunc(scaled) && std::abs(scaled) < 0x1p53)
            return {static_cast<std::int64_t>(scaled), denominator};
    return {};
}

std::vector<Element> Operands::elements(std::size_t slot) const {
    const Fact& input = fact(slot);
    const std::int64_t size = productOf(shape(slot)).number().value();
    if (size < 0 || size > mostFollowed)
        throw std::out_of_range("too large to follow");
    std::vector<Element> found;
    if (input.data && input.type.element == ElementType::Int64) {
        for (const std::int64_t number : unpackIntegers(*input.data))
            found.push_back({number});
    } else if (input.data) {
        for (const double number : unpackNumbers(input.type.element, *input.data))
            found.push_back(elementOf(number));
    } else if (input.elements) {
        for (const Dim& dim : *input.elements) {
            const std::size_t bar = dim.name.rfind(" / ");
            found.push_back(bar == std::string::npos ? Element{Formula(dim)}
                                                     : Element{Formula(Dim{.name = dim.name.substr(0, bar)}),
                                                               parseInteger(dim.name.substr(bar + 3)).value()});
        }
    }
    found.resize(size);
    return found;
}

Formulas Operands::wholes(std::size_t slot) const {
    return {std::from_range, elements(slot) | std::views::transform(&Element::whole)};
}

std::int64_t Operands::integer(std::string_view name, std::int64_t fallback) const {
    return list(name, SIZE_MAX, {fallback}).at(0).number().value();
}

std::string Operands::word(std::string_view name) const {
    return attribute(name) ? describe(attribute(name)->value) : "";
}

Formulas Operands::list(std::string_view name, std::size_t slot, Formulas fallback) const {
    if (const Attribute* given = attribute(name))
        return {std::from_range, itemsOf<std::int64_t>(given->value)};
    return has(slot) ? wholes(slot) : std::move(fallback);
}

std::size_t axisIn(std::size_t rank, const Formula& axis) {
    const auto count = static_cast<std::int64_t>(rank);
    const std::int64_t number = axis.number().value();
    if (number < -count || number >= count)
        throw std::out_of_range("no such axis");
    return static_cast<std::size_t>(number < 0 ? number + count : number);
}

Formulas firstNumbers(std::size_t count) {
    return {std::from_range, std::views::iota(0, static_cast<int>(count))};
}

std::vector<std::int64_t> numbersOf(const Formulas& sizes) {
    return {std::from_range, sizes | std::views::transform([](const Formula& size) { return size.number().value(); })};
}

std::vector<Stride> stridesOf(const Operands& slice) {
    const Formulas shape = slice.shape(0);
    const Formulas starts = slice.list("starts", 1);
    const Formulas ends = slice.list("ends", 2);
    const Formulas axes = slice.list("axes", 3, firstNumbers(starts.size()));
    const Formulas steps = slice.list("steps", 4, Formulas(starts.size(), 1));
    std::vector<Stride> strides;
    for (const Formula& size : shape)
        strides.push_back({0, 1, size});
    for (std::size_t at = 0; at < starts.size(); ++at) {
        const std::size_t axis = axisIn(shape.size(), axes.at(at));
        const Formula& size = shape[axis];
        const std::int64_t step = steps.at(at).number().value();
        const Formula highest = step > 0 ? size : size - 1;
        const Formula start = positionOf(starts[at], size, 0, highest);
        const Formula end = positionOf(ends.at(at), size, step > 0 ? 0 : -1, highest);
        // With the same clamp at both ends, the end cannot come before the start.
        const Formula count = 0 - (start - end) / step;
        const bool ordered = step > 0 && starts[at].isAtLeast(0) && (ends[at] - starts[at]).isAtLeast(0);
        strides[axis] = {start, step, ordered ? count : maximum(count, 0)};
    }
    return strides;
}

} // namespace netwright::onnx_format
