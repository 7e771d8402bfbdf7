#include "core/graph/tensor.h"

#include "core/base/error.h"
#include "core/base/numbers.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace netwright {
namespace {

static_assert(std::endian::native == std::endian::little, "packed tensors are read with memcpy");

/// Calls `visit` with a zero of the C++ type for `element`. Returns false if there is none.
template <class Visit>
bool withNativeType(ElementType element, Visit visit) {
    switch (element) {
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

template <class Native, class Convert>
std::vector<double> unpack(std::string_view bytes, Convert convert) {
    std::vector<double> numbers;
    for (; bytes.size() >= sizeof(Native); bytes.remove_prefix(sizeof(Native))) {
        Native number;
        std::memcpy(&number, bytes.data(), sizeof number);
        numbers.push_back(convert(number));
    }
    return numbers;
}

double fromFloat16(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double special = fraction == 0 ? HUGE_VAL : std::nan("");
    const double normal = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return std::copysign(exponent == 31 ? special : normal, bits >> 15 ? -1.0 : 1.0);
}

std::string describeNumber(double number) {
    // Slice bounds are often the extremes of int64, which have 19 digits and mean "to the end".
    if (std::abs(number) == 0x1p63)
        return number > 0 ? "max" : "min";
    return number == std::trunc(number) && std::abs(number) < 1e9 ? text("{:.0f}", number) : text("{:.4g}", number);
}

} // namespace

std::int64_t Tensor::elementCount() const {
    std::int64_t count = 1;
    for (const std::int64_t size : sizes)
        count = cappedProduct(count, std::max<std::int64_t>(size, 0));
    return count;
}

std::int64_t Tensor::storedBytes() const {
    if (isSparse())
        return cappedSum(sparseValues->storedBytes(), sparseIndices->storedBytes());
    std::int64_t bytes = fault.empty() ? data.size() : packedBytes(element, elementCount());
    for (const std::string& string : strings)
        bytes += std::ssize(string);
    return bytes;
}

std::string Tensor::packed() const {
    if (!fault.empty())
        throw Refusal(fault);
    std::string bytes = data.read();
    if (encoding == Encoding::Packed)
        return bytes;
    const auto width = static_cast<std::size_t>(std::clamp(bitsOf(element) / 8, 1, 8));
    std::string elements;
    std::uint64_t number = 0;
    int shift = 0;
    for (const char byte : bytes) {
        if (shift < 64)
            number |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
        shift = std::min(shift + 7, 64);
        if ((byte & 0x80) == 0) {
            elements.append(reinterpret_cast<const char*>(&number), width);
            number = 0;
            shift = 0;
        }
    }
    return elements;
}

std::optional<std::vector<double>> Tensor::numbers(std::int64_t most) const {
    constexpr int longestVarint = 10;
    if (isSparse() || !fault.empty() || elementCount() > most || data.size() > most * longestVarint ||
        (data.file() && data.file()->wasRewritten()))
        return std::nullopt;
    std::optional<std::vector<double>> found;
    if (element == ElementType::Float16)
        found = unpack<std::uint16_t>(packed(), fromFloat16);
    else if (element == ElementType::BFloat16)
        found = unpack<std::uint16_t>(packed(), [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    else
        withNativeType(element, [&]<class Native>(Native) {
            found = unpack<Native>(packed(), [](Native number) { return static_cast<double>(number); });
        });
    return found && std::ssize(*found) == elementCount() ? found : std::nullopt;
}

TensorPtr makeTensor(ElementType element, std::vector<std::int64_t> sizes, std::span<const double> numbers) {
    std::string bytes;
    const bool native = withNativeType(element, [&]<class Native>(Native) {
        for (const double number : numbers) {
            if constexpr (std::is_integral_v<Native>)
                if (number != std::trunc(number) || number < static_cast<double>(std::numeric_limits<Native>::min()) ||
                    number >= std::ldexp(1.0, std::numeric_limits<Native>::digits))
                    refuse("{} does not fit the type {}.", number, nameOf(element));
            const auto converted = static_cast<Native>(number);
            bytes.append(reinterpret_cast<const char*>(&converted), sizeof converted);
        }
    });
    if (!native)
        refuse("A tensor of {} cannot be written as a list of numbers.", nameOf(element));
    Tensor tensor{element, std::move(sizes), Blob(std::move(bytes))};
    if (tensor.elementCount() != std::ssize(numbers))
        refuse("A tensor of shape {} needs {}, not {}.", describe(*tensor.type().shape),
               counted(tensor.elementCount(), "number"), numbers.size());
    return std::make_shared<const Tensor>(std::move(tensor));
}

TensorPtr makeTensor(std::vector<std::int64_t> sizes, std::span<const std::int64_t> integers) {
    std::string bytes(reinterpret_cast<const char*>(integers.data()), integers.size_bytes());
    return std::make_shared<const Tensor>(Tensor{ElementType::Int64, std::move(sizes), Blob(std::move(bytes))});
}

std::string summarize(const Tensor& tensor) {
    constexpr int mostShown = 4;
    // A short list of integers is sizes or axes, but one of floats is as likely a bias, whose shape says more.
    const bool integer = tensor.element == ElementType::Int64 || tensor.element == ElementType::Int32;
    const auto numbers = tensor.sizes.size() <= 1 ? tensor.numbers(integer ? mostShown : 1) : std::nullopt;
    if (!numbers)
        return describe(*tensor.type().shape);
    std::vector<std::string> parts;
    for (const double number : *numbers)
        parts.push_back(describeNumber(number));
    return tensor.sizes.empty() ? "= " + parts.front() : "[" + joined(parts, ", ") + "]";
}

} // namespace netwright
