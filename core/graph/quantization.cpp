#include "core/graph/quantization.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

struct Steps {
    std::vector<double> scales;
    std::vector<double> zeroPoints;
};

Steps stepsOf(const Quantization& quantization) {
    const auto numbersOf = [](const TensorPtr& tensor) {
        return readNumbers(*plainForm(tensor), 0, tensor->elementCount());
    };
    Steps steps{numbersOf(quantization.scales)};
    steps.zeroPoints =
        quantization.zeroPoints ? numbersOf(quantization.zeroPoints) : std::vector<double>(steps.scales.size());
    if (steps.zeroPoints.size() != steps.scales.size())
        refuse("There are {} for {}.", countOf(steps.zeroPoints, "zero point"), countOf(steps.scales, "scale"));
    return steps;
}

} // namespace

std::pair<double, double> Quantization::range() const {
    const Steps steps = stepsOf(*this);
    const auto [first, last] = rangeOfCodes(codes);
    std::pair<double, double> found{HUGE_VAL, -HUGE_VAL};
    for (const auto [scale, zero] : std::views::zip(steps.scales, steps.zeroPoints))
        for (const double code : {first, last})
            found = {std::min(found.first, (code - zero) * scale), std::max(found.second, (code - zero) * scale)};
    return found;
}

ScaleIndex::ScaleIndex(const std::vector<std::int64_t>& sizes, std::int64_t scales, std::int64_t axis,
                       std::int64_t blockSize) {
    const std::int64_t count = Tensor{.sizes = sizes}.elementCount();
    if (scales == 1 || count == 0)
        return;
    const std::int64_t along = axis < 0 ? axis + std::ssize(sizes) : axis;
    if (along < 0 || along >= std::ssize(sizes) || blockSize < 0)
        refuse("The scales lie along axis {}, which the tensor does not have.", axis);
    m_length = sizes[along];
    m_inner = Tensor{.sizes = {sizes.begin() + along + 1, sizes.end()}}.elementCount();
    m_blockSize = blockSize;
    m_blocks = blockSize == 0 ? 1 : (m_length - 1) / blockSize + 1;
    if (scales != (blockSize == 0 ? m_length : count / m_length * m_blocks))
        refuse("{} do not fit a tensor of shape {}.", counted(scales, "scale"),
               describe(*Type::tensor({}, sizes).shape));
}

std::pair<double, double> rangeOfCodes(ElementType element) {
    const double count = std::ldexp(1.0, bitsOf(element));
    const double lowest = elementTraitsOf(element).kind == ElementTraits::Kind::Signed ? -count / 2 : 0;
    return {lowest, lowest + count - 1};
}

TensorPtr realNumbersOf(const TensorPtr& codes, const Quantization& quantization) {
    const auto steps = std::make_shared<const Steps>(stepsOf(quantization));
    const ScaleIndex index(codes->sizes, std::ssize(steps->scales), quantization.axis, quantization.blockSize);
    return derivedFrom(codes, quantization.scales->element,
                       [steps, index](std::int64_t first, std::span<double> numbers) {
                           for (double& number : numbers) {
                               const std::int64_t at = index(first++);
                               number = (number - steps->zeroPoints[at]) * steps->scales[at];
                           }
                       });
}

} // namespace netwright
