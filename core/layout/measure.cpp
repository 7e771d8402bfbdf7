#include "core/layout/measure.h"

#include "core/base/text.h"
#include "core/layout/metrics.h"

namespace netwright {
namespace {

using namespace metrics;

constexpr std::size_t mostRows = 8;
constexpr std::size_t mostTagsOfAGroup = 4;
constexpr double narrowestOperator = 104;
constexpr double narrowestGroup = 176;
constexpr double narrowestPort = 56;

void limitRows(Box& box, std::size_t most) {
    if (box.rows.size() <= most)
        return;
    const std::size_t hidden = box.rows.size() - most + 1;
    box.rows.resize(most);
    box.rows.back() = {Row::Kind::Note, text("and {} more", hidden)};
}

} // namespace

void measure(Box& box) {
    const bool isGroup = box.kind == Box::Kind::Group;
    const bool hasNote = isGroup && !box.rows.empty() && box.rows.front().kind == Row::Kind::Note;
    limitRows(box, isGroup ? mostTagsOfAGroup + (hasNote ? 1 : 0) : mostRows);
    double width = textWidth(box.title, titleFont, true) + (box.key.empty() ? 0 : toggleWidth) +
                   (!box.detail.empty() ? textWidth(box.detail, smallFont) + 14
                    : box.node          ? stepWidth
                                        : textPadding);

    // A group's tags share one line, so that a stack of layers stays short.
    double top = headerHeight + (isGroup ? -rowsPadding : rowsPadding);
    double left = 0;
    for (Row& row : box.rows) {
        const double needed = textWidth(row.label, smallFont) + textWidth(row.detail, smallFont) + 14;
        const bool inLine = isGroup && &row != (hasNote ? box.rows.data() : nullptr);
        row.place = {left, top, inLine ? needed + 2 * textPadding - 6 : 0, rowHeight};
        width = std::max(width, left + needed);
        inLine ? left += needed + 6 : top += rowHeight;
    }
    width = roundedUp(std::max(width + 2 * textPadding, isGroup    ? narrowestGroup
                                                        : box.node ? narrowestOperator
                                                                   : narrowestPort));
    for (Row& row : box.rows)
        row.place.width = row.place.width == 0 ? width : row.place.width;
    box.rect = {0, 0, width,
                box.rows.empty() ? headerHeight + (isGroup ? 4 : 0)
                                 : box.rows.back().place.bottom() + rowsPadding + (isGroup ? 2 : 0)};
}

} // namespace netwright
