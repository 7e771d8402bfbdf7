#include "core/edits/onnx/precision/weight_codes.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"

#include <cfloat>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

template <class Visit>
void forEachNumber(const Tensor& tensor, const ScaleIndex& index, const std::stop_token& stop, Visit visit) {
    constexpr std::int64_t block = 1 << 16;
    for (std::int64_t done = 0; done < tensor.elementCount(); stopIfAsked(stop))
        for (const double number : readNumbers(tensor, done, std::min(block, tensor.elementCount() - done)))
            visit(index(done++), number);
}

/// With 16 codes, finer steps can be worth clipping the largest number of a block.
void refineScales(std::vector<double>& scales, const Tensor& weight, const ScaleIndex& index,
                  const std::stop_token& stop) {
    constexpr std::array shares{1.0, 0.94, 0.875, 0.81};
    std::vector<std::array<float, shares.size()>> errors(scales.size());
    forEachNumber(weight, index, stop, [&](std::int64_t at, double number) {
        for (std::size_t choice = 0; choice < shares.size(); ++choice) {
            const double steps = number / (scales[at] * shares[choice]);
            const double error = (steps - std::clamp(std::rint(steps), -8.0, 7.0)) * shares[choice];
            errors[at][choice] += static_cast<float>(error * error);
        }
    });
    for (auto&& [scale, own] : std::views::zip(scales, errors))
        scale *= shares[std::ranges::min_element(own) - own.begin()];
}

} // namespace

std::optional<QuantizedWeight> quantizeWeight(const TensorPtr& weight, ElementType codes, std::int64_t axis,
                                              std::int64_t blockSize, const std::stop_token& stop) {
    const TensorPtr plain = plainForm(weight);
    std::vector<std::int64_t> sizes{plain->sizes[axis]};
    if (blockSize > 0) {
        sizes = plain->sizes;
        sizes[axis] = (sizes[axis] - 1) / blockSize + 1;
    }
    std::vector<double> scales(Tensor{.sizes = sizes}.elementCount());
    const ScaleIndex index(plain->sizes, std::ssize(scales), axis, blockSize);
    bool isFinite = true;
    forEachNumber(*plain, index, stop, [&](std::int64_t at, double number) {
        isFinite = isFinite && std::isfinite(number);
        scales[at] = std::max(scales[at], std::abs(number));
    });
    if (!isFinite)
        return std::nullopt;
    const auto [lowest, highest] = rangeOfCodes(codes);
    // Any scale serves a channel of zeros, and the largest leaves its bias the most room.
    const double largest = std::ranges::max(scales);
    for (double& scale : scales)
        scale = std::max<double>((scale > 0 ? scale : largest > 0 ? largest : 1) / highest, FLT_MIN);
    if (codes == ElementType::Int4)
        refineScales(scales, *plain, index, stop);
    const auto stored = std::make_shared<const std::vector<float>>(std::from_range, scales);
    const auto round = [stored, index, lowest, highest](std::int64_t first, std::span<double> numbers) {
        for (double& number : numbers)
            number = std::clamp(std::rint(number / (*stored)[index(first++)]), lowest, highest);
    };
    // Runtimes fuse an int8 layer only if it states its zero points.
    const TensorPtr zeros = blockSize == 0 ? makeTensor(codes, sizes, std::vector<double>(scales.size())) : nullptr;
    return QuantizedWeight{derivedFrom(plain, codes, round),
                           {codes, makeTensor(ElementType::Float32, sizes, scales), zeros, axis, blockSize}};
}

std::optional<QuantizedWeight> quantizeBias(const TensorPtr& bias, double inputScale, const Tensor& weightScales) {
    if (bias->sizes != weightScales.sizes || bias->sizes.size() != 1)
        return std::nullopt;
    std::vector<double> scales = readNumbers(weightScales, 0, weightScales.elementCount());
    std::vector<double> codes = readNumbers(*plainForm(bias), 0, bias->elementCount());
    for (auto&& [code, scale] : std::views::zip(codes, scales)) {
        scale = static_cast<float>(scale * inputScale);
        code = std::rint(code / scale);
        if (!std::isfinite(code) || std::abs(code) >= 0x1p30)
            return std::nullopt;
    }
    return QuantizedWeight{makeTensor(ElementType::Int32, bias->sizes, codes),
                           {ElementType::Int32, makeTensor(ElementType::Float32, bias->sizes, scales)}};
}

} // namespace netwright
