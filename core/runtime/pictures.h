#pragma once

#include "core/graph/tensor.h"

#include <array>

/// Pictures as the inputs of a model.
namespace netwright {

struct PictureOptions {
    enum class Layout { FromShape, ChannelsFirst, ChannelsLast };
    /// By type means bytes for integers, and ImageNet's mean and deviation for floats.
    enum class Scaling { ByType, ImageNet, ZeroToOne, MinusOneToOne, Bytes };

    Layout layout = Layout::FromShape;
    Scaling scaling = Scaling::ByType;
    bool blueFirst = false;

    bool operator==(const PictureOptions&) const = default;
};

/// In the order of the enumerations.
constexpr std::array layoutNames{"auto", "nchw", "nhwc"};
constexpr std::array scalingNames{"auto", "imagenet", "0..1", "-1..1", "0..255"};

/// How one input takes a picture.
class PictureInput {
public:
    /// `usual` has a number for each size of the input. Refuses a shape with no place for 1, 3 or 4 channels.
    PictureInput(const Type& type, std::vector<std::int64_t> usual, PictureOptions options);

    std::int64_t height() const { return m_sizes[m_heightAxis]; }
    std::int64_t width() const { return m_sizes[m_heightAxis + 1]; }
    /// From rows of red, green, blue and alpha bytes at that size. Every item of a batch gets the picture.
    TensorPtr tensorOf(std::string_view rgba) const;

private:
    ElementType m_element;
    std::vector<std::int64_t> m_sizes;
    PictureOptions m_options;
    std::size_t m_heightAxis = 0;
    std::int64_t m_channels = 1;
};

} // namespace netwright
