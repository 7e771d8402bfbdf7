#include "core/graph/type.h"

#include "core/base/numbers.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace netwright {
namespace {

using enum ElementTraits::Kind;
using Specials = ElementTraits::Specials;

constexpr auto elements = std::to_array<ElementTraits>({
    {"?"},
    {"float32", 32, Real},
    {"uint8", 8, Unsigned},
    {"int8", 8, Signed},
    {"uint16", 16, Unsigned},
    {"int16", 16, Signed},
    {"int32", 32, Signed},
    {"int64", 64, Signed},
    {"string"},
    {"bool", 8, Unsigned},
    {"float16", 16, Real},
    {"float64", 64, Real},
    {"uint32", 32, Unsigned},
    {"uint64", 64, Unsigned},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16, Real},
    {"float8e4m3fn", 8, Real, 4, Specials::HighestIsNan},
    {"float8e4m3fnuz", 8, Real, 4, Specials::NegativeZeroIsNan},
    {"float8e5m2", 8, Real, 5, Specials::AsIeee},
    {"float8e5m2fnuz", 8, Real, 5, Specials::NegativeZeroIsNan},
    {"uint4", 4, Unsigned},
    {"int4", 4, Signed},
    {"float4e2m1", 4, Real, 2},
    {"float8e8m0", 8, Real, 8, Specials::HighestIsNan},
    {"uint2", 2, Unsigned},
    {"int2", 2, Signed},
});

/// "2*past + seq" reads as "(2·past+seq)" between the other sizes.
std::string forReading(const std::string& name) {
    const bool isSum = name.contains('+') || name.contains(" - ") || name.contains('/');
    if (!isSum && !name.contains('*') && !name.contains('('))
        return name;
    std::string compact;
    for (bool quoted = false; const char letter : name) {
        quoted ^= letter == '`';
        if (letter != '`' && (letter != ' ' || quoted))
            compact += letter == '*' ? "·" : std::string(1, letter);
    }
    return isSum ? "(" + compact + ")" : compact;
}

const ElementTraits* factsOf(ElementType element) {
    const auto index = static_cast<std::size_t>(element);
    return index < elements.size() ? &elements[index] : nullptr;
}

} // namespace

const ElementTraits& elementTraitsOf(ElementType element) {
    return factsOf(element) ? *factsOf(element) : elements.front();
}

std::string nameOf(ElementType element) {
    const ElementTraits* facts = factsOf(element);
    return facts ? std::string(facts->name) : text("type {}", static_cast<int>(element));
}

std::optional<ElementType> elementTypeNamed(std::string_view name) {
    const auto* found = std::ranges::find(elements.begin() + 1, elements.end(), name, &ElementTraits::name);
    return found == elements.end() ? std::nullopt : std::optional(static_cast<ElementType>(found - elements.begin()));
}

int bitsOf(ElementType element) {
    const ElementTraits* facts = factsOf(element);
    return facts ? facts->bits : 0;
}

Type Type::tensor(ElementType element, const std::vector<std::int64_t>& sizes) {
    Shape shape;
    shape.reserve(sizes.size());
    for (const std::int64_t size : sizes)
        shape.push_back(size < 0 ? Dim{} : Dim{size});
    return {Kind::Tensor, element, std::move(shape)};
}

std::string describe(const Shape& shape) {
    std::vector<std::string> parts;
    for (const Dim& dim : shape) {
        // Exporters number the sizes that they could not work out; the numbers tell a reader nothing.
        const bool named = !dim.name.empty() && !dim.name.starts_with("unk__");
        parts.push_back(dim.size ? std::to_string(*dim.size) : named ? forReading(dim.name) : "?");
    }
    return shape.empty() ? "scalar" : joined(parts, "×");
}

std::string describe(const Type& type) {
    const auto contents = [&] { return type.contents.empty() ? "?" : describe(type.contents[0]); };
    const auto tensor = [&] { return nameOf(type.element) + (type.shape ? " " + describe(*type.shape) : ""); };
    switch (type.kind) {
    case Type::Kind::Tensor: return tensor();
    case Type::Kind::SparseTensor: return "sparse " + tensor();
    case Type::Kind::Sequence: return "sequence of " + contents();
    case Type::Kind::Map: return text("map from {} to {}", nameOf(type.element), contents());
    case Type::Kind::Optional: return "optional " + contents();
    case Type::Kind::Opaque: return "opaque";
    case Type::Kind::Unknown: break;
    }
    return "unknown type";
}

bool conflicts(const Type& a, const Type& b) {
    if (!a.known() || !b.known())
        return false;
    if (a.kind != b.kind)
        return true;
    if (a.element != b.element && a.element != ElementType::Unknown && b.element != ElementType::Unknown)
        return true;
    const auto agree = [](const Dim& x, const Dim& y) { return !x.size || !y.size || x.size == y.size; };
    if (a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, agree))
        return true;
    return !a.contents.empty() && !b.contents.empty() && conflicts(a.contents[0], b.contents[0]);
}

Type merged(const Type& preferred, const Type& other) {
    if (!preferred.known())
        return other;
    Type both = preferred;
    if (both.element == ElementType::Unknown)
        both.element = other.element;
    if (!both.shape)
        both.shape = other.shape;
    else if (other.shape && other.shape->size() == both.shape->size())
        for (std::size_t axis = 0; axis < both.shape->size(); ++axis)
            if ((*other.shape)[axis].size || !(*both.shape)[axis].known())
                (*both.shape)[axis] = (*other.shape)[axis];
    if (!other.contents.empty())
        both.contents = {both.contents.empty() ? other.contents[0] : merged(both.contents[0], other.contents[0])};
    return both;
}

Type withoutSizes(Type type) {
    if (type.shape)
        std::ranges::fill(*type.shape, Dim{});
    for (Type& inner : type.contents)
        inner = withoutSizes(std::move(inner));
    return type;
}

Type withoutMadeUpSizes(Type type) {
    if (type.shape)
        std::ranges::replace_if(*type.shape, &Dim::isMadeUp, Dim{});
    for (Type& inner : type.contents)
        inner = withoutMadeUpSizes(std::move(inner));
    return type;
}

Type withoutShape(Type type) {
    type.shape.reset();
    for (Type& inner : type.contents)
        inner = withoutShape(std::move(inner));
    return type;
}

std::int64_t packedBytes(ElementType element, std::int64_t count) {
    const int bits = bitsOf(element);
    return bits % 8 == 0 ? cappedProduct(count, bits / 8) : cappedSum(cappedProduct(count, bits), 7) / 8;
}

std::int64_t estimatedBytes(const Type& type) {
    if (!type.contents.empty())
        return estimatedBytes(type.contents[0]);
    std::int64_t count = 1;
    if (type.shape)
        for (const Dim& dim : *type.shape)
            count = cappedProduct(count, dim.size.value_or(1));
    return bitsOf(type.element) == 0 ? count : packedBytes(type.element, count);
}

bool hasAllSizes(const Type& type) {
    return type.shape && std::ranges::all_of(*type.shape, [](const Dim& dim) { return dim.size.has_value(); });
}

} // namespace netwright
