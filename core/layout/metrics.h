#pragma once

#include <cmath>
#include <string>
#include <string_view>

/// The sizes that layout reserves and the painter draws within, in pixels.
namespace netwright::metrics {

constexpr double headerHeight = 26;
constexpr double rowHeight = 17;
constexpr double rowsPadding = 3;
constexpr double textPadding = 9;
constexpr double labelHeight = 18;
constexpr double labelGap = 6;
/// Room in a header for the step number.
constexpr double stepWidth = 30;
/// Room in a header for the arrow that opens or closes a box.
constexpr double toggleWidth = 14;

/// Room at the right of a closed block for its shares of parameters and operations.
constexpr double sharesWidth = 84;

constexpr int blockFont = 14;
constexpr int captionFont = 11;
constexpr int titleFont = 12;
constexpr int smallFont = 10;

/// Coarse sizes make more pieces alike.
inline double roundedUp(double width) {
    return std::ceil(width / 8) * 8;
}

/// An estimate that needs no font, so that a layout is the same everywhere. The painter shortens what still overflows.
double textWidth(std::string_view utf8, int fontPixels, bool bold = false);

/// At most `most` characters, with an ellipsis in place of the middle ones.
std::string shortened(std::string_view utf8, std::size_t most);
/// The first line, or its start with an ellipsis.
std::string clipped(std::string_view utf8, std::size_t most);

} // namespace netwright::metrics
