#include "core/runtime/pictures.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <cmath>

namespace netwright {

PictureInput::PictureInput(const Type& type, std::vector<std::int64_t> usual, PictureOptions options)
    : m_element(type.element == ElementType::Unknown ? ElementType::Float32 : type.element), m_sizes(std::move(usual)),
      m_options(options) {
    using enum PictureOptions::Layout;
    const std::size_t rank = m_sizes.size();
    if (rank < 3 || rank > 4 || !isNumeric(m_element) || Tensor{.sizes = m_sizes}.elementCount() > limits::madeElements)
        refuse("A picture does not fit an input of {}.", describe(type));
    const auto canBeChannels = [&](std::size_t axis) {
        return !type.shape->at(axis).size || m_sizes[axis] == 1 || m_sizes[axis] == 3 || m_sizes[axis] == 4;
    };
    if (options.layout == FromShape)
        m_options.layout = canBeChannels(rank - 1) && type.shape->back().size &&
                                   !(canBeChannels(rank - 3) && type.shape->at(rank - 3).size)
                               ? ChannelsLast
                               : ChannelsFirst;
    const std::size_t channelAxis = m_options.layout == ChannelsFirst ? rank - 3 : rank - 1;
    if (!canBeChannels(channelAxis))
        refuse("A picture has 1, 3 or 4 channels, and in this layout an input of {} has {}.", describe(type),
               m_sizes[channelAxis]);
    m_heightAxis = m_options.layout == ChannelsFirst ? rank - 2 : rank - 3;
    if (!type.shape->at(channelAxis).size && m_sizes[channelAxis] != 1)
        m_sizes[channelAxis] = 3;
    m_channels = m_sizes[channelAxis];
    if (options.scaling == PictureOptions::Scaling::ByType)
        m_options.scaling = !isFloating(m_element) ? PictureOptions::Scaling::Bytes
                            : m_channels == 3      ? PictureOptions::Scaling::ImageNet
                                                   : PictureOptions::Scaling::ZeroToOne;
}

TensorPtr PictureInput::tensorOf(std::string_view rgba) const {
    constexpr std::array means{0.485, 0.456, 0.406, 0.0};
    constexpr std::array deviations{0.229, 0.224, 0.225, 1.0};
    const auto scaled = [&](double byte, std::size_t colour) {
        switch (m_options.scaling) {
        case PictureOptions::Scaling::ImageNet: return (byte / 255 - means.at(colour)) / deviations.at(colour);
        case PictureOptions::Scaling::ZeroToOne: return byte / 255;
        case PictureOptions::Scaling::MinusOneToOne: return byte / 127.5 - 1;
        default: return byte;
        }
    };
    const std::int64_t pixels = height() * width();
    std::vector<double> numbers(Tensor{.sizes = m_sizes}.elementCount());
    for (std::int64_t at = 0; at < std::ssize(numbers); ++at) {
        const bool planes = m_options.layout == PictureOptions::Layout::ChannelsFirst;
        const std::int64_t pixel = (planes ? at : at / m_channels) % pixels;
        const std::int64_t channel = (planes ? at / pixels : at) % m_channels;
        const std::size_t colour = m_options.blueFirst && m_channels > 1 && channel < 3 ? 2 - channel : channel;
        const auto byte = [&](std::size_t of) { return static_cast<unsigned char>(rgba.at(4 * pixel + of)); };
        // Grey is luma as in ITU-R BT.601.
        numbers[at] = scaled(
            m_channels == 1 ? std::round(0.299 * byte(0) + 0.587 * byte(1) + 0.114 * byte(2)) : byte(colour), colour);
    }
    return makeTensor(m_element, m_sizes, numbers);
}

} // namespace netwright
