// Reads a size's name as a formula.

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/formula.h"

#include <algorithm>

namespace netwright {
namespace {

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool isNameLetter(char letter) {
    return isDigit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           static_cast<unsigned char>(letter) >= 0x80;
}

/// Python's + - * // min max. A name that Python would not take stands between backticks.
class Parser {
public:
    explicit Parser(std::string_view source) : m_rest(source) {}

    Formula whole() {
        const Formula result = sum();
        return trimmed(m_rest).empty() ? result : Formula();
    }

private:
    bool take(std::string_view token) {
        m_rest = trimmed(m_rest);
        const bool found = m_rest.starts_with(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    std::string_view takeWhile(bool (*belongs)(char)) {
        const std::string_view word(m_rest.begin(), std::ranges::find_if_not(m_rest, belongs));
        m_rest.remove_prefix(word.size());
        return word;
    }

    Formula before(std::string_view token, const Formula& inner) { return take(token) ? inner : Formula(); }

    Formula sum() {
        Formula result = product();
        for (bool plus = false; (plus = take("+")) || take("-");)
            result = plus ? result + product() : result - product();
        return result;
    }

    Formula product() {
        Formula result = operand();
        for (bool times = false; (times = take("*")) || take("//");)
            result = times ? result * operand() : result / operand();
        return result;
    }

    Formula operand() {
        if (take("-"))
            return 0 - operand();
        if (take("("))
            return before(")", sum());
        if (take("`"))
            return before("`", Formula::named(std::string(takeWhile([](char letter) { return letter != '`'; }))));
        const std::string word(takeWhile(isNameLetter));
        if (const auto number = parseInteger(word))
            return *number;
        if (!take("("))
            return Formula::isPlainName(word) ? Formula::named(word) : Formula();
        const Formula first = before(",", sum());
        const Formula second = before(")", sum());
        return lowercase(word) == "min"   ? minimum(first, second)
               : lowercase(word) == "max" ? maximum(first, second)
                                          : Formula();
    }

    std::string_view m_rest;
};

} // namespace

bool Formula::isPlainName(std::string_view name) {
    return !name.empty() && !isDigit(name.front()) && std::ranges::all_of(name, isNameLetter);
}

Formula::Formula(const Dim& dim) {
    constexpr std::size_t longestName = 400;
    const std::string& name = dim.name;
    if (dim.size)
        *this = *dim.size;
    // Some exporters give every unknown size the same such name, which does not make them equal.
    if (dim.size || name.empty() || name.size() > longestName || name == "?" || name == "None" || name == "-1" ||
        name == "*")
        return;
    const bool hyphenated =
        isNameLetter(name.front()) && !isDigit(name.back()) &&
        std::ranges::all_of(name, [](char letter) { return isNameLetter(letter) || letter == '-'; });
    if (!hyphenated)
        *this = Parser(name).whole();
    if (!known())
        *this = named(name);
}

} // namespace netwright
