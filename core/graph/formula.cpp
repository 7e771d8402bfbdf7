#include "core/graph/formula.h"

#include "core/base/text.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t longestSpelling = 400;
constexpr std::size_t mostTerms = 32;
constexpr std::string_view zeroMark = "__or0";

std::int64_t flooredQuotient(std::int64_t a, std::int64_t positive) {
    return a / positive - (a % positive < 0 ? 1 : 0);
}

} // namespace

struct Formula::Factor {
    enum class Kind { Name, Quotient, Minimum, Maximum };

    Kind kind = Kind::Name;
    /// Factors are told apart and sorted by this alone.
    std::string spelling;
    Formula left;
    Formula right;

    static Formula of(Kind kind, const Formula& a, const Formula& b) {
        const auto operand = [](const Formula& part) {
            const std::string plain = part.spelling();
            return plain.find_first_of("*/+-") == std::string::npos ? plain : "(" + plain + ")";
        };
        const std::string first = std::max(a.spelling(), b.spelling());
        const std::string second = std::min(a.spelling(), b.spelling());
        std::string spelling = kind == Kind::Quotient
                                   ? operand(a) + "//" + operand(b)
                                   : text("{}({}, {})", kind == Kind::Minimum ? "min" : "max", first, second);
        if (spelling.size() > longestSpelling)
            return {};
        return Formula(Product{{kind, std::move(spelling), a, b}});
    }
    std::string name() const { return spelling.starts_with('`') ? spelling.substr(1, spelling.size() - 2) : spelling; }
    bool mayBeZero() const {
        return spelling.contains(zeroMark) || lowercase(spelling).contains("past") ||
               lowercase(spelling).contains("cache");
    }

    bool operator==(const Factor& other) const { return spelling == other.spelling; }
    auto operator<=>(const Factor& other) const { return spelling <=> other.spelling; }
};

struct Formula::Terms : std::map<Product, std::int64_t> {
    /// Returns false on overflow. The lowest number is refused too, so that every coefficient can be negated.
    bool add(const Product& product, std::int64_t coefficient) {
        std::int64_t& sum = (*this)[product];
        if (__builtin_add_overflow(sum, coefficient, &sum) || (sum == INT64_MIN && !product.empty()))
            return false;
        if (sum == 0)
            erase(product);
        return true;
    }
    /// The term of the highest degree.
    const value_type& leading() const {
        return *std::ranges::max_element(*this, [](const value_type& a, const value_type& b) {
            return a.first.size() != b.first.size() ? a.first.size() < b.first.size() : b.first < a.first;
        });
    }
};

Formula::Formula(Terms terms)
    : m_terms(terms.size() > mostTerms ? nullptr : std::make_shared<const Terms>(std::move(terms))) {}

Formula::Formula(const Product& product, std::int64_t coefficient) {
    constexpr std::size_t highestDegree = 12;
    if (Terms terms; product.size() <= highestDegree && terms.add(product, coefficient))
        *this = Formula(std::move(terms));
}

Formula::Formula(std::int64_t number) : Formula(Product(), number) {}

Formula Formula::named(std::string name) {
    if (name.contains('`'))
        return {};
    return Formula(Product{{.spelling = isPlainName(name) ? std::move(name) : "`" + name + "`"}});
}

std::optional<std::int64_t> Formula::number() const {
    if (!known() || m_terms->size() > 1 || (m_terms->size() == 1 && !m_terms->begin()->first.empty()))
        return std::nullopt;
    return m_terms->empty() ? 0 : m_terms->begin()->second;
}

std::string Formula::spelling() const {
    std::vector<const Terms::value_type*> sorted;
    for (const auto& term : *m_terms)
        sorted.push_back(&term);
    std::ranges::stable_sort(sorted, {},
                             [](const auto* term) { return std::pair(term->second < 0, term->first.empty()); });
    std::string whole;
    for (const auto* term : sorted) {
        const auto& [product, coefficient] = *term;
        const std::string digits = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
        std::vector<std::string> parts(digits != "1" || product.empty() ? 1 : 0, digits);
        const bool alone = parts.size() + product.size() == 1 && (coefficient > 0 || !whole.empty());
        for (const Factor& factor : product)
            parts.push_back(factor.kind == Factor::Kind::Quotient && !alone ? "(" + factor.spelling + ")"
                                                                            : factor.spelling);
        whole += (whole.empty() ? coefficient < 0 ? "-" : "" : coefficient < 0 ? " - " : " + ") + joined(parts, "*");
    }
    return whole.empty() ? "0" : whole;
}

Dim Formula::dim() const {
    if (!known() || number())
        return {number()};
    const std::string whole = spelling();
    if (const Product& first = m_terms->begin()->first; first.size() == 1 && first.front().spelling == whole)
        return {.name = first.front().kind == Factor::Kind::Name ? first.front().name() : whole};
    return {.name = whole.size() > longestSpelling ? "" : whole};
}

template <class Replace>
Formula Formula::rebuilt(const Replace& replace) const {
    if (!known())
        return {};
    Formula sum = 0;
    for (const auto& [product, coefficient] : *m_terms) {
        Formula term = coefficient;
        for (const Factor& factor : product) {
            const std::optional<Formula> replaced = replace(factor);
            if (replaced || factor.kind == Factor::Kind::Name) {
                term = term * replaced.value_or(Formula(Product{factor}));
                continue;
            }
            const Formula a = factor.left.rebuilt(replace);
            const Formula b = factor.right.rebuilt(replace);
            term = term * (factor.kind == Factor::Kind::Quotient  ? a / b
                           : factor.kind == Factor::Kind::Minimum ? minimum(a, b)
                                                                  : maximum(a, b));
        }
        sum = sum + term;
    }
    return sum;
}

std::set<std::string> Formula::names() const {
    std::set<std::string> found;
    if (known())
        for (const Factor& factor : *m_terms | std::views::keys | std::views::join) {
            if (factor.kind == Factor::Kind::Name)
                found.insert(factor.name());
            found.merge(factor.left.names());
            found.merge(factor.right.names());
        }
    return found;
}

Formula Formula::with(const SizeValues& values, std::optional<std::int64_t> otherwise) const {
    return rebuilt([&](const Factor& factor) -> std::optional<Formula> {
        if (factor.kind != Factor::Kind::Name)
            return std::nullopt;
        const auto given = values.find(factor.name());
        return given == values.end() ? otherwise : given->second;
    });
}

Formula Formula::unclamped() const {
    return rebuilt([](const Factor& factor) -> std::optional<Formula> {
        if (factor.kind == Factor::Kind::Quotient || (!factor.left.number() && !factor.right.number()))
            return std::nullopt;
        return (factor.left.number() ? factor.right : factor.left).unclamped();
    });
}

bool Formula::isNeverNegative(int& effort) const {
    if (!known() || --effort < 0)
        return false;
    // A quotient, min or max that stands alone is replaced by the bounds that its operands give it.
    for (const auto& [product, coefficient] : *m_terms) {
        if (product.size() != 1 || product.front().kind == Factor::Kind::Name)
            continue;
        const Factor& factor = product.front();
        const Formula rest = *this - Formula(product, coefficient);
        const auto holdsWith = [&](const Formula& part) { return (rest + part * coefficient).isNeverNegative(effort); };
        if (factor.kind != Factor::Kind::Quotient)
            return (factor.kind == Factor::Kind::Minimum) == (coefficient > 0)
                       ? holdsWith(factor.left) && holdsWith(factor.right)
                       : holdsWith(factor.left) || holdsWith(factor.right);
        if (const std::int64_t divisor = factor.right.number().value_or(0); divisor > 0)
            return (rest * divisor + (factor.left - (coefficient > 0 ? divisor - 1 : 0)) * coefficient + (divisor - 1))
                .isNeverNegative(effort);
    }
    Formula least = 0;
    for (const auto& [product, coefficient] : *m_terms) {
        bool mayVanish = false;
        for (const Factor& factor : product) {
            const bool isName = factor.kind == Factor::Kind::Name;
            if (coefficient < 0 ||
                (!isName && !(factor.left.isNeverNegative(effort) && factor.right.isNeverNegative(effort))))
                return false;
            mayVanish |= !isName || factor.mayBeZero();
        }
        least = least + (mayVanish ? 0 : coefficient);
    }
    return least.number().value_or(-1) >= 0;
}

bool Formula::isAtLeast(std::int64_t bound) const {
    int effort = 64;
    return number() ? *number() >= bound : (*this - bound).isNeverNegative(effort);
}

bool Formula::hasMarkedName() const {
    return known() && spelling().contains(zeroMark);
}

Formula operator+(const Formula& a, const Formula& b) {
    if (!a.known() || !b.known())
        return {};
    Formula::Terms sum = *a.m_terms;
    for (const auto& [product, coefficient] : *b.m_terms)
        if (!sum.add(product, coefficient))
            return {};
    return Formula(std::move(sum));
}

Formula operator-(const Formula& a, const Formula& b) {
    return a + b * -1;
}

Formula operator*(const Formula& a, const Formula& b) {
    if (!a.known() || !b.known())
        return {};
    Formula sum = 0;
    for (const auto& [first, one] : *a.m_terms)
        for (const auto& [second, other] : *b.m_terms) {
            Formula::Product product;
            std::ranges::merge(first, second, std::back_inserter(product));
            std::int64_t coefficient = 0;
            sum = __builtin_mul_overflow(one, other, &coefficient) ? Formula() : sum + Formula(product, coefficient);
        }
    return sum;
}

std::optional<Formula> Formula::dividedExactly(const Formula& divisor) const {
    const auto& [factors, scale] = divisor.m_terms->leading();
    Formula quotient = 0;
    Formula rest = *this;
    for (std::size_t step = 0; step <= mostTerms && rest.known(); ++step) {
        if (rest == 0)
            return quotient;
        const auto& [product, coefficient] = rest.m_terms->leading();
        if (!std::ranges::includes(product, factors) || coefficient % scale != 0)
            break;
        Product others;
        std::ranges::set_difference(product, factors, std::back_inserter(others));
        const Formula part(others, coefficient / scale);
        quotient = quotient + part;
        rest = rest - part * divisor;
    }
    return std::nullopt;
}

Formula Formula::dividedBy(std::int64_t divisor) const {
    // What divides evenly is taken out, and leaves a rest whose constant lies between 0 and the divisor.
    Formula whole = 0;
    Terms rest;
    std::int64_t common = divisor;
    for (const auto& [product, coefficient] : *m_terms) {
        const bool splits = product.empty() || coefficient % divisor == 0;
        whole = whole + Formula(product, splits ? flooredQuotient(coefficient, divisor) : 0);
        const std::int64_t remainder = coefficient % divisor;
        rest.add(product, !splits ? coefficient : remainder < 0 ? remainder + divisor : remainder);
        common = splits ? common : std::gcd(common, coefficient);
    }
    const Formula numerator(rest);
    if (numerator.number())
        return whole;
    if (common > 1)
        return whole + numerator.dividedBy(common).dividedBy(divisor / common);
    for (const auto& [product, coefficient] : rest)
        if (product.size() == 1 && coefficient == 1 && product.front().kind == Factor::Kind::Quotient)
            if (const Factor& inner = product.front(); inner.right.number().value_or(0) > 0)
                return whole + (inner.left + (numerator - Formula(product)) * inner.right) / (inner.right * divisor);
    return whole + Factor::of(Factor::Kind::Quotient, numerator, divisor);
}

Formula operator/(const Formula& a, const Formula& b) {
    if (!a.known() || !b.known() || b == 0)
        return {};
    if (const auto divisor = b.number())
        return *divisor > 0 ? a.dividedBy(*divisor) : (a * -1) / (b * -1);
    const std::optional<Formula> exact = a.dividedExactly(b);
    return exact ? *exact : Formula::Factor::of(Formula::Factor::Kind::Quotient, a, b);
}

Formula minimum(const Formula& a, const Formula& b) {
    if (!a.known() || !b.known())
        return {};
    return (b - a).isAtLeast(0)   ? a
           : (a - b).isAtLeast(0) ? b
                                  : Formula::Factor::of(Formula::Factor::Kind::Minimum, a, b);
}

Formula maximum(const Formula& a, const Formula& b) {
    if (!a.known() || !b.known())
        return {};
    return (b - a).isAtLeast(0)   ? b
           : (a - b).isAtLeast(0) ? a
                                  : Formula::Factor::of(Formula::Factor::Kind::Maximum, a, b);
}

bool operator==(const Formula& a, const Formula& b) {
    return a.known() && b.known() && *a.m_terms == *b.m_terms;
}

Formulas sizesOf(const Shape& shape) {
    return {std::from_range, shape | std::views::transform([](const Dim& dim) { return Formula(dim); })};
}

Shape shapeOf(const Formulas& sizes) {
    return {std::from_range, sizes | std::views::transform(&Formula::dim)};
}

Formula productOf(std::span<const Formula> sizes) {
    return std::ranges::fold_left(sizes, Formula(1), std::multiplies());
}

Type allowingZero(Type type) {
    for (Dim& dim : type.shape ? std::span(*type.shape) : std::span<Dim>()) {
        if (dim.size || !Formula(dim).known())
            continue;
        if (Formula(dim).names().contains(dim.name)) {
            dim.name += zeroMark;
            continue;
        }
        // Reading "min(1, n)" would already make it 1, so the marks go into the text.
        std::string marked;
        std::string word;
        for (const char letter : dim.name + ' ') {
            if (Formula::isPlainName(word + letter)) {
                word += letter;
                continue;
            }
            marked += word.empty() || letter == '(' ? word + letter : word + std::string(zeroMark) + letter;
            word.clear();
        }
        dim.name = trimmed(marked);
    }
    for (Type& inner : type.contents)
        inner = allowingZero(std::move(inner));
    return type;
}

Type withoutMarks(Type type) {
    for (Dim& dim : type.shape ? std::span(*type.shape) : std::span<Dim>())
        dim.name = replaced(std::move(dim.name), zeroMark, "");
    for (Type& inner : type.contents)
        inner = withoutMarks(std::move(inner));
    return type;
}

bool alwaysDiffer(const Formula& a, const Formula& b) {
    return (a - b).isAtLeast(1) || (b - a).isAtLeast(1);
}

Type withSizes(Type type, const SizeValues& values) {
    if (type.shape && !values.empty())
        for (Dim& dim : *type.shape)
            if (const Formula size(dim);
                std::ranges::any_of(size.names(), [&](const std::string& name) { return values.contains(name); }))
                dim = size.with(values).dim();
    for (Type& inner : type.contents)
        inner = withSizes(std::move(inner), values);
    return type;
}

} // namespace netwright
