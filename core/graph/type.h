#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netwright {

/// Numbered as in ONNX. Numbers without a name here are kept as they are.
enum class ElementType : std::int32_t {
    Unknown,
    Float32,
    UInt8,
    Int8,
    UInt16,
    Int16,
    Int32,
    Int64,
    String,
    Bool,
    Float16,
    Float64,
    UInt32,
    UInt64,
    Complex64,
    Complex128,
    BFloat16,
    Float8E4M3,
    Float8E4M3Uz,
    Float8E5M2,
    Float8E5M2Uz,
    UInt4,
    Int4,
};

/// What the bits of an element stand for.
struct ElementTraits {
    enum class Kind { Other, Unsigned, Signed, Real };
    /// The codes of a small float that are no numbers.
    enum class Specials { None, AsIeee, HighestIsNan, NegativeZeroIsNan };

    std::string_view name;
    int bits = 0;
    Kind kind = Kind::Other;
    /// These two are for floats of 8 bits or fewer.
    int exponentBits = 0;
    Specials specials = Specials::None;
};

const ElementTraits& elementTraitsOf(ElementType element);

std::string nameOf(ElementType element);
std::optional<ElementType> elementTypeNamed(std::string_view name);

/// Zero for strings and unknown types.
int bitsOf(ElementType element);

/// A size: a number, a name such as "batch" or a formula in names (see Formula), or unknown.
struct Dim {
    std::optional<std::int64_t> size;
    std::string name;

    bool known() const { return size || !name.empty(); }
    /// Whether it rests on a name that inference made up or had to quote. Such a size is never stated in a model.
    bool isMadeUp() const { return (name.size() > 1 && name.starts_with('?')) || name.contains('`'); }
    bool operator==(const Dim&) const = default;
};

using Shape = std::vector<Dim>;

struct Type {
    enum class Kind { Unknown, Tensor, SparseTensor, Sequence, Map, Optional, Opaque };

    Kind kind = Kind::Unknown;
    /// Of a tensor, or of a map's keys.
    ElementType element = ElementType::Unknown;
    /// Absent if even the rank is unknown.
    std::optional<Shape> shape;
    /// What a sequence, map or optional holds: one type at most.
    std::vector<Type> contents;

    static Type tensor(ElementType element, const std::vector<std::int64_t>& sizes);

    bool known() const { return kind != Kind::Unknown; }
    bool operator==(const Type&) const = default;
};

/// "batch×3×?", or "scalar".
std::string describe(const Shape& shape);
/// "float32 1×3", "sequence of int64 4".
std::string describe(const Type& type);

/// Whether no value can have both types: their kinds, elements, ranks or fixed sizes differ.
bool conflicts(const Type& a, const Type& b);

/// What two types that do not conflict say together. Numbers beat names, and `preferred` gives the names.
Type merged(const Type& preferred, const Type& other);

/// The type with its rank but no sizes, and with neither.
Type withoutSizes(Type type);
Type withoutShape(Type type);
Type withoutMadeUpSizes(Type type);

/// Whether it has a shape of numbers alone.
bool hasAllSizes(const Type& type);

/// Bytes of a value of this type, with each unknown size counted as 1.
std::int64_t estimatedBytes(const Type& type);

/// Bytes that `count` packed elements take.
std::int64_t packedBytes(ElementType element, std::int64_t count);

} // namespace netwright
