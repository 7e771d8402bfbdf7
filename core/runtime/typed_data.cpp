#include "core/runtime/typed_data.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

struct Nested {
    std::vector<std::string> words;
    /// One for each level of brackets.
    std::vector<std::int64_t> sizes;
};

Nested splitNested(std::string_view typed) {
    constexpr std::size_t deepest = 64;
    Nested found;
    std::vector<std::int64_t> counts{0};
    const auto uneven = [] {
        refuse("The brackets do not make a grid: they are unbalanced, or rows differ in length.");
    };
    for (std::size_t at = 0; at < typed.size();) {
        const std::size_t end = std::min(typed.find_first_of("[](),; \t\r\n", at), typed.size());
        if (end > at) {
            found.words.emplace_back(typed.substr(at, end - at));
            ++counts.back();
        } else if (typed[at] == '[' || typed[at] == '(') {
            ++counts.back();
            counts.push_back(0);
            found.sizes.resize(std::max(found.sizes.size(), counts.size() - 1), -1);
            if (counts.size() > deepest)
                uneven();
        } else if (typed[at] == ']' || typed[at] == ')') {
            if (counts.size() < 2)
                uneven();
            if (const std::int64_t before = std::exchange(found.sizes[counts.size() - 2], counts.back());
                before >= 0 && before != counts.back())
                uneven();
            counts.pop_back();
        }
        at = std::max(end, at + 1);
    }
    if (counts.size() > 1 ||
        (!found.sizes.empty() && Tensor{.sizes = found.sizes}.elementCount() != std::ssize(found.words)))
        uneven();
    return found;
}

std::vector<std::int64_t> sizesFor(std::int64_t count, const Type& type, std::vector<std::int64_t> usual) {
    if (count == 1 || Tensor{.sizes = usual}.elementCount() == count)
        return usual;
    std::optional<std::size_t> open;
    for (const auto& [axis, dim] : std::views::enumerate(type.shape.value_or(Shape{})))
        if (!dim.size)
            usual.at(open.emplace(axis)) = 1;
    const std::int64_t rest = Tensor{.sizes = usual}.elementCount();
    if (!open || rest == 0 || count % rest != 0)
        return {count};
    usual[*open] = count / rest;
    return usual;
}

std::string packWord(const std::string& word, ElementType element) {
    const std::string lower = lowercase(word.starts_with('+') ? word.substr(1) : word);
    if (const std::optional<std::int64_t> integer = parseInteger(lower); integer && element == ElementType::Int64)
        return makeTensor({}, std::array{*integer})->packed();
    const std::optional<double> number = lower == "true"    ? 1
                                         : lower == "false" ? 0
                                                            : parseNumber(replaced(lower, "−", "-"));
    if (!number)
        refuse("'{}' is not a number.", word);
    return packNumbers(element, std::array{*number});
}

/// "a,b", or a JSON list for strings that hold commas.
Nested splitStrings(std::string_view typed) {
    if (!trimmed(typed).starts_with("[\"") && trimmed(typed) != "[]")
        return {split(typed, ',')};
    try {
        return {nlohmann::json::parse(typed).get<std::vector<std::string>>()};
    } catch (const nlohmann::json::exception&) {
        refuse(R"(That is not a list of strings, such as ["a", "b"].)");
    }
}

} // namespace

TensorPtr parseTensor(std::string_view typed, const Type& type, const std::vector<std::int64_t>& usual) {
    const ElementType element = type.element == ElementType::Unknown ? ElementType::Float32 : type.element;
    const Nested found = element == ElementType::String ? splitStrings(typed) : splitNested(typed);
    if (found.words.empty() && found.sizes.empty())
        refuse("Type a number, or a list of them.");
    const bool shaped = found.sizes.size() > 1 || (found.sizes.size() == 1 && usual.size() == 1);
    Tensor tensor{element, shaped ? found.sizes : sizesFor(std::ssize(found.words), type, usual)};
    std::string bytes;
    for (const std::string& word : found.words)
        element == ElementType::String ? tensor.strings.push_back(word) : void(bytes += packWord(word, element));
    if (found.words.size() == 1) {
        tensor.strings.resize(tensor.strings.empty() ? 0 : tensor.elementCount(), found.words.front());
        bytes = std::views::repeat(bytes, tensor.elementCount()) | std::views::join | std::ranges::to<std::string>();
    }
    tensor.data = Blob(std::move(bytes));
    return std::make_shared<const Tensor>(std::move(tensor));
}

} // namespace netwright
