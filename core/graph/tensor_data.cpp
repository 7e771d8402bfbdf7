#include "core/graph/tensor_data.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <ranges>

namespace netwright {
namespace {

static_assert(std::endian::native == std::endian::little, "packed tensors are read with memcpy");

/// Calls `visit` with a zero of the C++ type for `element`. Returns false if there is none.
template <class Visit>
bool withNativeType(ElementType element, Visit visit) {
    switch (element) {
    case ElementType::Float16: visit(_Float16{}); return true;
    case ElementType::Float32: visit(float{}); return true;
    case ElementType::Float64: visit(double{}); return true;
    case ElementType::Bool:
    case ElementType::UInt8: visit(std::uint8_t{}); return true;
    case ElementType::Int8: visit(std::int8_t{}); return true;
    case ElementType::UInt16: visit(std::uint16_t{}); return true;
    case ElementType::Int16: visit(std::int16_t{}); return true;
    case ElementType::UInt32: visit(std::uint32_t{}); return true;
    case ElementType::Int32: visit(std::int32_t{}); return true;
    case ElementType::UInt64: visit(std::uint64_t{}); return true;
    case ElementType::Int64: visit(std::int64_t{}); return true;
    default: return false;
    }
}

template <class Native>
std::vector<Native> unpack(std::string_view bytes) {
    std::vector<Native> numbers(bytes.size() / sizeof(Native));
    std::ranges::copy(bytes.substr(0, numbers.size() * sizeof(Native)), reinterpret_cast<char*>(numbers.data()));
    return numbers;
}

/// The value of each code of a type of 8 bits or fewer that C++ does not have.
double decodeSmall(ElementType element, int code) {
    using enum ElementTraits::Specials;
    const auto& [name, bits, kind, exponentBits, specials] = elementTraitsOf(element);
    const int sign = 1 << (bits - 1);
    if (kind != ElementTraits::Kind::Real)
        return kind == ElementTraits::Kind::Unsigned || code < sign ? code : code - 2 * sign;
    if (exponentBits == bits)
        return code == 255 ? std::nan("") : std::ldexp(1.0, code - 127);
    const int fractionBits = bits - 1 - exponentBits;
    const int magnitude = code & (sign - 1);
    const int exponent = magnitude >> fractionBits;
    const int fraction = magnitude & ((1 << fractionBits) - 1);
    if ((specials == NegativeZeroIsNan && code == sign) || (specials == HighestIsNan && magnitude == sign - 1))
        return std::nan("");
    const int bias = (1 << (exponentBits - 1)) - (specials == NegativeZeroIsNan ? 0 : 1);
    const double size = specials == AsIeee && exponent == (1 << exponentBits) - 1
                            ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                            : std::ldexp(fraction + (exponent == 0 ? 0 : 1 << fractionBits),
                                         std::max(exponent, 1) - bias - fractionBits);
    return code >= sign ? -size : size;
}

bool isWithin(double number, double lowest, double highest) {
    return number >= lowest && number <= highest;
}

/// Each number as the code whose value is nearest, or the even one of two.
std::string packSmall(ElementType element, std::span<const double> numbers) {
    const int bits = bitsOf(element);
    std::map<double, int> codes;
    int codeOfNan = -1;
    for (int code = 0; code < 1 << bits; ++code)
        if (const double value = decodeSmall(element, code); std::isnan(value))
            codeOfNan = code;
        else
            codes.emplace(value, code);
    const bool isReal = isFloating(element);
    const auto codeOf = [&](double number) {
        if (std::isnan(number) && codeOfNan >= 0)
            return codeOfNan;
        if (!isWithin(number, codes.begin()->first, codes.rbegin()->first))
            return -1;
        const auto above = codes.lower_bound(number);
        if (above->first == number)
            return above->second;
        const auto below = std::prev(above);
        const double lead = (above->first - number) - (number - below->first);
        if (!isReal || !std::isfinite(lead))
            return -1;
        return lead < 0 || (lead == 0 && above->second % 2 == 0) ? above->second : below->second;
    };
    std::string bytes(packedBytes(element, std::ssize(numbers)), '\0');
    for (const auto& [at, number] : std::views::enumerate(numbers)) {
        const int code = codeOf(number);
        if (code < 0)
            refuse("{} does not fit the type {}.", number, nameOf(element));
        char& byte = bytes[at * bits / 8];
        byte = static_cast<char>(byte | (code << (at * bits % 8)));
    }
    return bytes;
}

bool isWideInteger(ElementType element) {
    return element == ElementType::Int64 || element == ElementType::UInt64;
}

TensorPtr share(Tensor tensor) {
    return std::make_shared<const Tensor>(std::move(tensor));
}

TensorPtr densified(const Tensor& sparse) {
    const std::size_t width = bitsOf(sparse.element) / 8;
    if (width == 0 || sparse.elementCount() > limits::madeElements)
        refuse("This sparse tensor of {} cannot be made dense.", describe(sparse.type()));
    const std::string values = plainForm(sparse.sparseValues)->packed();
    // ONNX Runtime saves indices in the narrowest type that holds them.
    const std::vector<std::int64_t> indices =
        unpackIntegers(plainForm(converted(sparse.sparseIndices, ElementType::Int64))->packed());
    // An index is either one position in row-major order, or one for each axis.
    const std::size_t parts = sparse.sparseIndices->sizes.size() == 2 ? sparse.sizes.size() : 1;
    std::string bytes(sparse.elementCount() * width, '\0');
    if (indices.size() != values.size() / width * parts)
        refuse("The sparse tensor does not have an index for each of its values.");
    for (std::size_t at = 0; at < values.size() / width; ++at) {
        std::uint64_t flat = 0;
        for (std::size_t axis = 0; axis < parts; ++axis)
            flat = flat * (axis == 0 ? 1 : sparse.sizes[axis]) + indices[at * parts + axis];
        if (flat >= bytes.size() / width)
            refuse("An index of the sparse tensor lies outside it.");
        bytes.replace(flat * width, width, values, at * width, width);
    }
    return share({sparse.element, sparse.sizes, Blob(std::move(bytes))});
}

} // namespace

bool isFloating(ElementType element) {
    return elementTraitsOf(element).kind == ElementTraits::Kind::Real;
}

bool isNumeric(ElementType element) {
    return elementTraitsOf(element).kind != ElementTraits::Kind::Other;
}

std::vector<std::int64_t> unpackIntegers(std::string_view packedInt64) {
    return unpack<std::int64_t>(packedInt64);
}

std::vector<double> unpackNumbers(ElementType element, std::string_view packed) {
    std::vector<double> numbers;
    const auto widen = [&]<class Native>(Native) { numbers.assign_range(unpack<Native>(packed)); };
    if (element == ElementType::BFloat16) {
        for (const std::uint32_t bits : unpack<std::uint16_t>(packed))
            numbers.push_back(std::bit_cast<float>(bits << 16));
    } else if (!withNativeType(element, widen) && isNumeric(element)) {
        const int bits = bitsOf(element);
        std::vector<double> table;
        for (int code = 0; code < 1 << bits; ++code)
            table.push_back(decodeSmall(element, code));
        for (const unsigned char byte : packed)
            for (int shift = 0; shift < 8; shift += bits)
                numbers.push_back(table[(byte >> shift) & ((1 << bits) - 1)]);
    }
    return numbers;
}

std::string packNumbers(ElementType element, std::span<const double> numbers) {
    std::string bytes;
    const auto append = [&](auto number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof number); };
    const auto refuseOverflow = [&](double number, double stored) {
        if (std::isinf(stored) && std::isfinite(number))
            refuse("{} does not fit the type {}.", number, nameOf(element));
    };
    const auto narrow = [&]<class Native>(Native) {
        for (const double number : numbers) {
            if constexpr (std::is_integral_v<Native>)
                if (number != std::trunc(number) || number < static_cast<double>(std::numeric_limits<Native>::min()) ||
                    number >= std::ldexp(1.0, element == ElementType::Bool ? 1 : std::numeric_limits<Native>::digits))
                    refuse("{} does not fit the type {}.", number, nameOf(element));
            refuseOverflow(number, static_cast<double>(static_cast<Native>(number)));
            append(static_cast<Native>(number));
        }
    };
    if (!isNumeric(element))
        refuse("A tensor of {} cannot be written from a list of numbers.", nameOf(element));
    if (element != ElementType::BFloat16)
        return withNativeType(element, narrow) ? bytes : packSmall(element, numbers);
    for (const double number : numbers) {
        const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(number));
        const std::uint32_t rounded = std::isnan(number) ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
        refuseOverflow(number, std::bit_cast<float>(rounded << 16));
        append(static_cast<std::uint16_t>(rounded));
    }
    return bytes;
}

std::vector<double> readNumbers(const Tensor& tensor, std::int64_t first, std::int64_t count) {
    const std::int64_t bits = bitsOf(tensor.element);
    if (!isNumeric(tensor.element))
        refuse("Elements of {} cannot be shown as numbers.", nameOf(tensor.element));
    const std::int64_t start = first * bits / 8;
    std::vector<double> numbers =
        unpackNumbers(tensor.element, tensor.data.read(start, packedBytes(tensor.element, first + count) - start));
    numbers.erase(numbers.begin(), numbers.begin() + (first - start * 8 / bits));
    numbers.resize(count);
    return numbers;
}

TensorPtr plainForm(const TensorPtr& tensor) {
    if (tensor->isSparse())
        return densified(*tensor);
    if (!tensor->fault.empty())
        throw Refusal(tensor->fault);
    const TensorPtr plain = tensor->encoding == Tensor::Encoding::Packed
                                ? tensor
                                : share({tensor->element, tensor->sizes, Blob(tensor->packed())});
    if (tensor->element == ElementType::String
            ? std::ssize(tensor->strings) != tensor->elementCount()
            : plain->data.size() != packedBytes(tensor->element, tensor->elementCount()))
        refuse("The tensor's data does not fit its shape, {}.", describe(tensor->type()));
    return plain;
}

TensorPtr bareFormOf(const TensorPtr& tensor) {
    const TensorPtr plain = plainForm(tensor);
    return share({.element = plain->element, .sizes = plain->sizes, .data = plain->data, .strings = plain->strings});
}

TensorPtr takeAlong(const TensorPtr& tensor, std::size_t axis, std::span<const std::int64_t> kept) {
    if (bitsOf(tensor->element) < 8)
        refuse("A tensor of {} cannot be cut.", nameOf(tensor->element));
    const std::string source = plainForm(tensor)->packed();
    std::vector<std::int64_t> sizes = tensor->sizes;
    const std::int64_t run = packedBytes(
        tensor->element,
        Tensor{.sizes = {sizes.begin() + static_cast<std::ptrdiff_t>(axis) + 1, sizes.end()}}.elementCount());
    std::string bytes;
    for (std::int64_t block = 0; block < std::ssize(source); block += run * sizes[axis])
        for (const std::int64_t position : kept)
            bytes.append(source, block + position * run, run);
    sizes[axis] = std::ssize(kept);
    return share({tensor->element, std::move(sizes), Blob(std::move(bytes))});
}

TensorPtr derivedFrom(const TensorPtr& source, ElementType element, const Derivation& derive) {
    constexpr std::int64_t mostKeptInMemory = 1 << 18;
    const TensorPtr plain = plainForm(source);
    const auto compute = [plain, element, derive](std::int64_t start, std::int64_t length) {
        constexpr std::int64_t block = 1 << 16;
        const std::int64_t bits = bitsOf(element);
        const std::int64_t first = start * 8 / bits;
        const std::int64_t end = std::min(((start + length) * 8 + bits - 1) / bits, plain->elementCount());
        std::string bytes;
        for (std::int64_t done = first; done < end; done += block) {
            std::vector<double> numbers = readNumbers(*plain, done, std::min(block, end - done));
            derive(done, numbers);
            bytes += packNumbers(element, numbers);
        }
        bytes.erase(0, start - first * bits / 8).resize(length);
        return bytes;
    };
    const std::int64_t size = packedBytes(element, plain->elementCount());
    return share({element, plain->sizes, size <= mostKeptInMemory ? Blob(compute(0, size)) : Blob(size, compute)});
}

TensorPtr converted(const TensorPtr& tensor, ElementType to) {
    if (tensor->element == to)
        return tensor;
    const auto kindOf = [](ElementType element) {
        return element == ElementType::Bool ? 0 : isFloating(element) ? 2 : 1;
    };
    if (!isNumeric(tensor->element) || !isNumeric(to) || kindOf(tensor->element) > kindOf(to))
        refuse("Data of {} cannot be turned into {}.", nameOf(tensor->element), nameOf(to));
    const TensorPtr plain = plainForm(tensor);
    // These would lose digits on their way through a double.
    if (isWideInteger(tensor->element) && isWideInteger(to)) {
        if (std::ranges::any_of(unpackIntegers(plain->packed()), [](std::int64_t number) { return number < 0; }))
            refuse("One of its numbers does not fit the type {}.", nameOf(to));
        return share({to, tensor->sizes, plain->data});
    }
    constexpr std::int64_t block = 1 << 20;
    std::string bytes;
    for (std::int64_t done = 0; done < plain->elementCount(); done += block)
        bytes += packNumbers(to, readNumbers(*plain, done, std::min(block, plain->elementCount() - done)));
    return share({to, tensor->sizes, Blob(std::move(bytes))});
}

} // namespace netwright
