#include "core/graph/tensor.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <cmath>

namespace netwright {
namespace {

std::string describeNumber(double number, bool isInteger) {
    // Slice bounds are often the extremes of int64, which have 19 digits and mean "to the end".
    if (std::abs(number) == 0x1p63)
        return number > 0 ? "max" : "min";
    return isInteger || (number == std::trunc(number) && std::abs(number) < 1e9) ? text("{:.0f}", number)
                                                                                 : text("{:.4g}", number);
}

} // namespace

std::int64_t Tensor::elementCount() const {
    std::int64_t count = 1;
    for (const std::int64_t size : sizes)
        count = cappedProduct(count, std::max<std::int64_t>(size, 0));
    return count;
}

std::int64_t Tensor::storedBytes() const {
    if (bytesInFile > 0)
        return bytesInFile;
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
    std::vector<double> found = unpackNumbers(element, packed());
    // The last byte of elements smaller than one may be partly unused.
    if (!isNumeric(element) || packedBytes(element, std::ssize(found)) != packedBytes(element, elementCount()))
        return std::nullopt;
    found.resize(elementCount());
    return found;
}

TensorPtr makeTensor(ElementType element, std::vector<std::int64_t> sizes, std::span<const double> numbers) {
    Tensor tensor{element, std::move(sizes), Blob(packNumbers(element, numbers))};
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
    constexpr int mostShown = 10;
    if (tensor.element == ElementType::Unknown)
        return "?";
    // A short list of integers is sizes or axes, but one of floats is as likely a bias, whose shape says more.
    const bool integer = tensor.element == ElementType::Int64 || tensor.element == ElementType::Int32;
    const auto numbers = tensor.sizes.size() <= 1 ? tensor.numbers(integer ? mostShown : 1) : std::nullopt;
    if (!numbers)
        return describe(*tensor.type().shape);
    std::vector<std::string> parts;
    for (const double number : *numbers)
        parts.push_back(describeNumber(number, integer));
    return tensor.sizes.empty() ? "= " + parts.front() : "[" + joined(parts, parts.size() > 6 ? "," : ", ") + "]";
}

} // namespace netwright
