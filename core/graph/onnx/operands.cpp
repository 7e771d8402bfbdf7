#include "core/graph/onnx/operands.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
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

bool isRandom(std::string_view type, std::size_t inputs) {
    // Dropout only drops anything if its third input says so.
    return type.starts_with("Random") || type == "Multinomial" || type == "Bernoulli" ||
           (type == "Dropout" && inputs > 2);
}

Element elementOf(double number) {
    if (number == 0 && std::signbit(number))
        return {};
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

std::vector<double> Operands::numbers(std::size_t slot) const {
    return unpackNumbers(fact(slot).type.element, fact(slot).data.value());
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
        // The runtime takes the largest integer for "to the end", in either direction.
        const bool runsOut = step < 0 && (ends.at(at) == INT64_MAX || ends[at] == INT32_MAX);
        const Formula end = runsOut ? -1 : positionOf(ends.at(at), size, step > 0 ? 0 : -1, highest);
        // With the same clamp at both ends, the end cannot come before the start.
        const Formula count = 0 - (start - end) / step;
        const bool ordered = step > 0 && starts[at].isAtLeast(0) && (ends[at] - starts[at]).isAtLeast(0);
        strides[axis] = {start, step, ordered ? count : maximum(count, 0)};
        if (step < 0 && !size.isAtLeast(1))
            strides[axis].count = minimum(strides[axis].count, size);
    }
    return strides;
}

std::vector<std::vector<int>> einsumLabelsOf(const Operands& einsum) {
    const std::string equation = replaced(replaced(einsum.word("equation"), " ", ""), "...", ".");
    const auto labelsOf = [](std::string_view term, std::ptrdiff_t hidden) {
        std::vector<int> labels;
        for (const char letter : term)
            if (letter == '.')
                labels.append_range(std::views::iota(0, static_cast<int>(hidden)) | std::views::reverse);
            else
                labels.push_back(letter);
        return labels;
    };
    const std::size_t arrow = equation.find("->");
    const std::string inputs = equation.substr(0, arrow);
    std::vector<std::vector<int>> all;
    std::ptrdiff_t mostHidden = 0;
    for (std::size_t start = 0; start <= inputs.size();) {
        const std::string term = inputs.substr(start, inputs.find(',', start) - start);
        const std::ptrdiff_t rank = std::ssize(einsum.shape(all.size()));
        const std::ptrdiff_t hidden = term.contains('.') ? std::max<std::ptrdiff_t>(rank + 1 - std::ssize(term), 0) : 0;
        if (std::ssize(all.emplace_back(labelsOf(term, hidden))) != rank || hidden >= 'A')
            throw std::out_of_range("the equation does not fit");
        mostHidden = std::max(mostHidden, hidden);
        start += term.size() + 1;
    }
    // With no arrow, the result has the ellipsis and then the letters that come only once, sorted.
    std::string implied = ".";
    for (char letter = 'A'; letter <= 'z'; ++letter)
        if (std::ranges::count(inputs, letter) == 1)
            implied += letter;
    all.push_back(labelsOf(arrow == std::string::npos ? implied : equation.substr(arrow + 2), mostHidden));
    return all;
}

} // namespace netwright::onnx_format
