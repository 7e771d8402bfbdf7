#include "core/layout/measure.h"

#include "core/base/text.h"
#include "core/layout/metrics.h"

namespace netwright {
namespace {

using namespace metrics;

constexpr std::size_t mostRows = 8;
constexpr std::size_t mostTagsOfAGroup = 4;
constexpr double narrowestOperator = 104;
constexpr double narrowestBlock = 140;
constexpr double stepperWidth = 20;
constexpr double narrowestPort = 56;

void limitRows(Box& box, std::size_t most) {
    if (box.rows.size() <= most)
        return;
    const std::size_t hidden = box.rows.size() - most + 1;
    box.rows.resize(most);
    box.rows.back() = {Row::Kind::Note, text("and {} more", hidden)};
}

double widthOf(const Row& row) {
    return textWidth(row.label, smallFont) + textWidth(row.detail, smallFont) + 14;
}

void measureNode(Box& box) {
    limitRows(box, mostRows);
    double width = textWidth(box.title, titleFont, box.ports.empty()) + (box.key.empty() ? 0 : toggleWidth) +
                   (box.node || box.block ? stepWidth : textPadding);
    for (const Row& row : box.rows)
        width = std::max(width, widthOf(row));
    width = roundedUp(std::max(width + 2 * textPadding, box.isPort() ? narrowestPort : narrowestOperator));
    double top = headerHeight + rowsPadding;
    for (Row& row : box.rows) {
        row.place = {0, top, width, rowHeight};
        top += rowHeight;
    }
    box.rect = {0, 0, width, box.rows.empty() ? headerHeight : top + rowsPadding};
}

/// The title, then the buttons and the count of a run, then the module.
void measureFrame(Box& box) {
    double left = textPadding + toggleWidth + textWidth(box.title, titleFont, true) + 4;
    for (Row& row : box.rows) {
        // As wide as the last count, so that the buttons stay under the pointer.
        const double width = row.kind == Row::Kind::Note && box.run
                                 ? textWidth(text("{0} of {0}", box.run->total), captionFont) + 10
                                 : stepperWidth;
        row.place = {left, 3, width, headerHeight - 6};
        left += width;
    }
    box.rect = {0, 0, roundedUp(left + textWidth(box.detail, smallFont) + 2 * textPadding), headerHeight};
}

/// Its tags share one line, so that a stack of blocks stays short.
void measureBlock(Box& box) {
    const auto tags =
        std::ranges::stable_partition(box.rows, [](const Row& row) { return row.kind != Row::Kind::Tag; });
    limitRows(box, box.rows.size() - tags.size() + mostTagsOfAGroup);
    const double indent = textPadding + toggleWidth;
    double width =
        textWidth(box.title, blockFont, true) + (box.detail.empty() ? 0 : textWidth(box.detail, smallFont) + 8);
    double top = headerHeight - 2;
    double left = 0;
    for (Row& row : box.rows) {
        if (row.kind == Row::Kind::Tag || left > 0) {
            row.place = {toggleWidth + left, top, widthOf(row) + 2 * textPadding - 6, rowHeight};
            left += widthOf(row) + 6;
            width = std::max(width, left);
            continue;
        }
        const double needed = textWidth(row.label, captionFont) + 8;
        row.place = {toggleWidth, top, needed + 2 * textPadding, rowHeight};
        width = std::max(width, needed);
        top += rowHeight - 1;
    }
    const double shares = box.showsShares() ? sharesWidth : textPadding;
    box.rect = {0, 0, roundedUp(std::max(indent + width + shares, narrowestBlock)),
                std::max(box.rows.empty() ? 0 : box.rows.back().place.bottom(), box.showsShares() ? 40 : headerHeight) +
                    4};
}

} // namespace

void measure(std::span<Box> boxes) {
    std::map<int, double> columnWidths;
    const auto isInColumn = [](const Box& box) {
        return box.kind == Box::Kind::Group && box.block && !box.block->isAbreast && !box.block->isFused;
    };
    for (Box& box : boxes) {
        if (box.kind == Box::Kind::Frame && !box.node)
            measureFrame(box);
        else if (box.block && !box.block->isFused)
            measureBlock(box);
        else
            measureNode(box);
        if (isInColumn(box))
            columnWidths[box.frame] = std::max(columnWidths[box.frame], box.rect.width);
    }
    for (Box& box : boxes)
        if (isInColumn(box))
            box.rect.width = columnWidths[box.frame];
}

} // namespace netwright
