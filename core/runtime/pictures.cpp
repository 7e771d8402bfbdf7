#include "core/runtime/pictures.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/tensor_data.h"

#include "core/base/numbers.h"
#include <algorithm>
#include <cmath>

namespace netwright {

PictureInput::PictureInput(const Type& type, std::vector<std::int64_t> usual, PictureOptions options)
    : m_element(type.element == ElementType::Unknown ? ElementType::Float32 : type.element), m_sizes(std::move(usual)),
      m_options(std::move(options)) {
    using enum PictureOptions::Layout;
    const std::size_t rank = m_sizes.size();
    if (rank < 3 || rank > 4 || !isNumeric(m_element) || Tensor{.sizes = m_sizes}.elementCount() > limits::madeElements)
        refuse("An image does not fit an input of {}.", describe(type));
    const auto canBeChannels = [&](std::size_t axis) {
        return !type.shape->at(axis).size || m_sizes[axis] == 1 || m_sizes[axis] == 3 || m_sizes[axis] == 4;
    };
    if (m_options.layout == FromShape)
        m_options.layout = canBeChannels(rank - 1) && type.shape->back().size &&
                                   !(canBeChannels(rank - 3) && type.shape->at(rank - 3).size)
                               ? ChannelsLast
                               : ChannelsFirst;
    const std::size_t channelAxis = m_options.layout == ChannelsFirst ? rank - 3 : rank - 1;
    if (!canBeChannels(channelAxis))
        refuse("An image has 1, 3 or 4 channels, and in this layout an input of {} has {}.", describe(type),
               m_sizes[channelAxis]);
    m_heightAxis = m_options.layout == ChannelsFirst ? rank - 2 : rank - 3;
    if (!type.shape->at(channelAxis).size && m_sizes[channelAxis] != 1)
        m_sizes[channelAxis] = 3;
    m_channels = m_sizes[channelAxis];
    chooseScaling();
}

void PictureInput::chooseScaling() {
    using enum PictureOptions::Scaling;
    const bool hasOwn = !m_options.means.empty() || !m_options.deviations.empty();
    if (m_options.scaling == ByType && hasOwn)
        m_options.scaling =
            std::ranges::any_of(m_options.means, [](double mean) { return mean > 1; }) ? Bytes : ZeroToOne;
    else if (m_options.scaling == ByType && isFloating(m_element))
        m_options.scaling = m_channels == 3 ? ImageNet : ZeroToOne;
    else if (m_options.scaling == ImageNet && hasOwn)
        refuse("Give ImageNet's mean and deviation or your own, and not both.");
    for (auto [numbers, usual] : {std::pair(&m_options.means, 0.0), std::pair(&m_options.deviations, 1.0)}) {
        if (numbers->size() > 1 && std::ssize(*numbers) != m_channels)
            refuse("The input has {}, and there are {} means or deviations.", counted(m_channels, "channel"),
                   numbers->size());
        numbers->resize(m_channels, numbers->empty() ? usual : double{numbers->front()});
    }
    if (std::ranges::contains(m_options.deviations, 0.0))
        refuse("A deviation cannot be 0.");
}

double PictureInput::scaled(double sample, double white, std::size_t colour) const {
    constexpr std::array means{0.485, 0.456, 0.406, 0.0};
    constexpr std::array deviations{0.229, 0.224, 0.225, 1.0};
    const double byte = sample * 255 / white;
    switch (m_options.scaling) {
    case PictureOptions::Scaling::ImageNet: return (sample / white - means.at(colour)) / deviations.at(colour);
    case PictureOptions::Scaling::ZeroToOne: return sample / white;
    case PictureOptions::Scaling::MinusOneToOne: return byte / 127.5 - 1;
    case PictureOptions::Scaling::Bytes: return byte;
    case PictureOptions::Scaling::ByType: break;
    }
    const bool holdsSample = bitsOf(m_element) > 16 || m_element == ElementType::UInt16;
    return holdsSample ? sample : m_element == ElementType::Int8 ? byte - 128 : byte;
}

TensorPtr PictureInput::tensorOf(const Pixels& pixels) const {
    const std::int64_t area = height() * width();
    const bool planes = m_options.layout == PictureOptions::Layout::ChannelsFirst;
    std::vector<double> numbers(Tensor{.sizes = m_sizes}.elementCount());
    for (std::int64_t at = 0; at < std::ssize(numbers); ++at) {
        const std::int64_t pixel = (planes ? at : at / m_channels) % area;
        const std::int64_t channel = (planes ? at / area : at) % m_channels;
        const std::size_t colour = m_options.blueFirst && m_channels > 1 && channel < 3 ? 2 - channel : channel;
        const auto sample = [&](std::size_t of) -> double { return pixels.samples.at(4 * pixel + of); };
        // Grey is luma as in ITU-R BT.601.
        const double level =
            m_channels == 1 ? std::round(0.299 * sample(0) + 0.587 * sample(1) + 0.114 * sample(2)) : sample(colour);
        const double number =
            (scaled(level, pixels.white, colour) - m_options.means[channel]) / m_options.deviations[channel];
        numbers[at] = isFloating(m_element) ? number : std::round(number);
    }
    const bool isFractional = m_options.scaling != PictureOptions::Scaling::ByType &&
                              m_options.scaling != PictureOptions::Scaling::Bytes &&
                              std::ranges::all_of(m_options.deviations, [](double by) { return by == 1; });
    if (isFractional && !isFloating(m_element))
        refuse("That normalisation gives fractions, and the input takes {}.", nameOf(m_element));
    return makeTensor(m_element, m_sizes, numbers);
}

std::vector<double> parseChannelNumbers(std::string_view typed, std::string_view what) {
    std::vector<double> numbers;
    for (const std::string& word : split(replaced(replaced(std::string(typed), "[", ""), "]", ""), ',')) {
        const std::optional<double> number = parseNumber(word);
        if (!number || !std::isfinite(*number))
            refuse("{} is a number for each channel, as in 0.5,0.5,0.5, and not '{}'.", what, typed);
        numbers.push_back(*number);
    }
    return numbers;
}

} // namespace netwright
