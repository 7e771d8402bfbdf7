#pragma once

#include "core/graph/type.h"

#include <map>
#include <memory>
#include <set>
#include <span>

namespace netwright {

/// Numbers for size names.
using SizeValues = std::map<std::string, std::int64_t>;

/// A whole number as a simplified expression in size names, or unknown. Whatever is computed from an unknown is
/// unknown, and so is a result that overflows or grows too long to read.
///
/// A name is taken to be at least 1, which keeps formulas readable. It may be 0 if it speaks of a past or a cache,
/// which start out empty, or if `allowingZero` has marked it.
class Formula {
public:
    Formula() = default;
    Formula(std::int64_t number);
    /// Reads a name as a Python expression if it is one, and else as one name, whatever its letters.
    explicit Formula(const Dim& dim);

    Dim dim() const;
    bool known() const { return m_terms != nullptr; }
    std::optional<std::int64_t> number() const;
    std::set<std::string> names() const;
    /// Names that are not given stay, or become `otherwise`.
    Formula with(const SizeValues& values, std::optional<std::int64_t> otherwise = {}) const;
    /// With each min and max that has a number for one side replaced by its other side.
    Formula unclamped() const;
    /// False if it cannot be shown.
    bool isAtLeast(std::int64_t bound) const;
    bool hasMarkedName() const;

    friend Formula operator+(const Formula& a, const Formula& b);
    friend Formula operator-(const Formula& a, const Formula& b);
    friend Formula operator*(const Formula& a, const Formula& b);
    /// Rounds down, as Python's // does.
    friend Formula operator/(const Formula& a, const Formula& b);
    friend Formula minimum(const Formula& a, const Formula& b);
    friend Formula maximum(const Formula& a, const Formula& b);
    /// Whether both are known and the same.
    friend bool operator==(const Formula& a, const Formula& b);

    static Formula named(std::string name);
    /// Whether Python would take it for one name.
    static bool isPlainName(std::string_view name);

private:
    struct Factor;
    /// A product of factors, sorted; empty for the constant term.
    using Product = std::vector<Factor>;
    struct Terms;

    explicit Formula(Terms terms);
    explicit Formula(const Product& product, std::int64_t coefficient = 1);
    std::string spelling() const;
    bool isNeverNegative(int& effort) const;
    std::optional<Formula> dividedExactly(const Formula& divisor) const;
    Formula dividedBy(std::int64_t divisor) const;
    template <class Replace>
    Formula rebuilt(const Replace& replace) const;

    std::shared_ptr<const Terms> m_terms;
};

using Formulas = std::vector<Formula>;

Formulas sizesOf(const Shape& shape);
Shape shapeOf(const Formulas& sizes);
Formula productOf(std::span<const Formula> sizes);
/// With the given names replaced in each size.
Type withSizes(Type type, const SizeValues& values);

/// Marks each name, so that what is inferred from the type holds for empty tensors too. The second takes the marks off.
Type allowingZero(Type type);
Type withoutMarks(Type type);

/// Whether two sizes differ for all numbers from 1 up, as 2*n and n do.
bool alwaysDiffer(const Formula& a, const Formula& b);

} // namespace netwright
