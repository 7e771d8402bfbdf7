#pragma once

#include "core/graph/tensor.h"

#include <array>

/// Pictures as the inputs of a model.
namespace netwright {

struct PictureOptions {
    enum class Layout { FromShape, ChannelsFirst, ChannelsLast };
    /// By type means bytes for integers, and ImageNet's mean and deviation for floats.
    enum class Scaling { ByType, ImageNet, ZeroToOne, MinusOneToOne, Bytes };
    /// To cover the input and keep the middle, to fit inside it between grey bars, or to change its proportions.
    enum class Fit { Cover, Letterbox, Stretch };

    Layout layout = Layout::FromShape;
    Scaling scaling = Scaling::ByType;
    bool blueFirst = false;
    Fit fit = Fit::Cover;
    /// One for each channel in the model's order, or one for all. They apply after the scaling, which is then by
    /// default to 0..1, or to 0..255 if a mean is over 1.
    std::vector<double> means;
    std::vector<double> deviations;

    bool operator==(const PictureOptions&) const = default;
};

/// In the order of the enumerations.
constexpr std::array layoutNames{"auto", "nchw", "nhwc"};
constexpr std::array scalingNames{"auto", "imagenet", "0..1", "-1..1", "0..255"};
constexpr std::array fitNames{"cover", "letterbox", "stretch"};

/// Rows of red, green, blue and alpha. The colours are not multiplied by the alpha.
struct Pixels {
    std::vector<std::uint16_t> samples;
    /// 255 or 65,535.
    double white = 255;
};

/// "0.5, 0.5, 0.5". Refuses anything else, and calls it `what`.
std::vector<double> parseChannelNumbers(std::string_view typed, std::string_view what);

/// How one input takes a picture.
class PictureInput {
public:
    /// `usual` has a number for each size of the input. Refuses a shape with no place for 1, 3 or 4 channels.
    PictureInput(const Type& type, std::vector<std::int64_t> usual, PictureOptions options);

    std::int64_t height() const { return m_sizes[m_heightAxis]; }
    std::int64_t width() const { return m_sizes[m_heightAxis + 1]; }
    PictureOptions::Fit fit() const { return m_options.fit; }
    /// From pixels at that size. Every item of a batch gets the picture.
    TensorPtr tensorOf(const Pixels& pixels) const;

private:
    void chooseScaling();
    double scaled(double sample, double white, std::size_t colour) const;

    ElementType m_element;
    std::vector<std::int64_t> m_sizes;
    PictureOptions m_options;
    std::size_t m_heightAxis = 0;
    std::int64_t m_channels = 1;
};

} // namespace netwright
