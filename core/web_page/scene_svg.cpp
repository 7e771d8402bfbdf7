#include "core/web_page/scene_svg.h"

#include "core/layout/colours.h"
#include "core/layout/metrics.h"
#include "core/web_page/markup.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

using namespace metrics;

constexpr double sceneMargin = 24;
constexpr double arrowLength = 7;
constexpr std::string_view emptyName = " name\"></text>";

double toHalfPixel(double length) {
    return std::round(length * 2) / 2;
}

std::string spelled(Point point) {
    return text("{} {}", toHalfPixel(point.x), toHalfPixel(point.y));
}

class SvgWriter {
public:
    SvgWriter(const Scene& scene, const Shares& shares, const UserMarks* marks)
        : m_scene(scene), m_shares(shares), m_marks(marks) {}

    SceneSvg write() {
        const Rect area = m_scene.bounds().grown(sceneMargin);
        add(text(R"(<svg viewBox="{0} {1} {2}" width="{1}" height="{2}">)", spelled({area.x, area.y}),
                 std::ceil(area.width), std::ceil(area.height)));
        addBoxes(true);
        for (const auto& [index, wire] : std::views::enumerate(m_scene.wires()))
            addWire(wire, index);
        addBoxes(false);
        add("</svg>");
        return std::move(m_svg);
    }

private:
    void add(std::string_view markup) { m_svg.withoutNames += markup; }

    void addRect(const Rect& rect, double radius, std::string_view style) {
        add(text(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="{}" class="{}"/>)", toHalfPixel(rect.x),
                 toHalfPixel(rect.y), toHalfPixel(rect.width), toHalfPixel(rect.height), radius, style));
    }

    void startText(Point at, std::string_view style) {
        add(text(R"(<text x="{}" y="{}" class="{})", toHalfPixel(at.x), toHalfPixel(at.y), style));
    }

    void addText(Point at, std::string_view style, const std::string& line) {
        if (line.empty())
            return;
        startText(at, style);
        add(text(R"(">{}</text>)", escapedForMarkup(line)));
    }

    void addName(Point at, std::string_view style, const std::string& name) {
        if (name.empty())
            return;
        startText(at, style);
        add(emptyName);
        m_svg.names.push_back(name);
    }

    void addWire(const Wire& wire, std::ptrdiff_t index) {
        std::vector<const Wire::Reader*> arrivals(wire.knots.size());
        std::string heads;
        for (const Wire::Reader& reader : wire.readers) {
            if (reader.tagged)
                continue;
            arrivals[reader.knot] = &reader;
            const Point tip = wire.knots[reader.knot].at;
            const Point along = wire.directionAt(reader.knot);
            const Point base = tip + along * -arrowLength;
            const Point across = Point{along.y, -along.x} * (wire.bundled.empty() ? 3.5 : 5);
            heads += text("M{}L{}L{}z", spelled(tip), spelled(base + across), spelled(base + across * -1));
        }
        std::string solid;
        std::string dashed;
        for (int knot = 1; knot < std::ssize(wire.knots); ++knot) {
            std::string& path = arrivals[knot] && arrivals[knot]->captured ? dashed : solid;
            for (const Curve& curve : wire.curvesTo(knot, arrivals[knot] ? arrowLength - 1 : 0))
                path += isStraight(curve) ? text("M{}L{}", spelled(curve[0]), spelled(curve[3]))
                                          : text("M{}C{} {} {}", spelled(curve[0]), spelled(curve[1]),
                                                 spelled(curve[2]), spelled(curve[3]));
        }
        add(text(R"(<g data-wire="{}">)", index));
        for (const auto& [path, style] : {std::pair(&solid, wire.bundled.empty() ? "line" : "line bundle"),
                                          std::pair(&dashed, "line captured"), std::pair(&heads, "head")})
            if (!path->empty())
                add(text(R"(<path d="{}" class="{}"/>)", *path, style));
        const Rect label = wire.labelRect();
        addText({label.x, label.centre().y}, "muted", wire.label);
        add("</g>");
    }

    std::uint32_t colourOf(const Box& box) const {
        if (m_marks && m_marks->contains(box.node))
            if (const auto* own = std::ranges::find(markColours, m_marks->at(box.node).colour);
                own != markColours.end())
                return colours::ofMarks.at(own - markColours.begin());
        return box.block ? colours::ofBlocks.at(std::to_underlying(box.block->contents))
                         : colours::ofOperators.at(std::to_underlying(box.family));
    }

    /// Frames go under the wires, and all else over them.
    void addBoxes(bool frames) {
        for (const auto& [index, box] : std::views::enumerate(m_scene.boxes())) {
            if ((box.kind == Box::Kind::Frame) != frames)
                continue;
            add(text(R"(<g data-box="{}" style="--colour:#{:06x}">)", index, colourOf(box)));
            if (frames)
                addFrame(box);
            else if (box.isPort())
                addPort(box);
            else if (box.node || box.block->isFused)
                addOperator(box);
            else
                addBlock(box);
            for (std::size_t row = 0; row < box.rows.size(); ++row)
                addRow(box, box.rows[row], box.rowRect(row));
            add("</g>");
        }
    }

    static Point startOfTitle(const Box& box) {
        return {box.rect.x + textPadding + (box.kind == Box::Kind::Group ? toggleWidth : 0),
                box.rect.y + headerHeight / 2};
    }

    void addOpeningArrow(const Box& box) {
        const Point top{box.rect.x + textPadding + 1.5, box.rect.y + headerHeight / 2 - 4};
        add(text(R"(<path d="M{}v8l5.5-4z" class="opens"/>)", spelled(top)));
    }

    void addFrame(const Box& box) {
        addRect(box.rect, 9, box.key.empty() ? "frame subgraph" : "frame");
        addText(startOfTitle(box), "title", box.title);
        const double taken =
            box.rows.empty() ? textPadding + textWidth(box.title, titleFont, true) : box.rows.back().place.right();
        addName({box.rect.x + taken + 6, startOfTitle(box).y}, "muted", box.detail);
    }

    void addPort(const Box& box) {
        if (!box.ports.empty())
            addRect(box.rect.moved({4, 3}), headerHeight / 2, "port");
        addRect(box.rect, headerHeight / 2,
                box.kind == Box::Kind::Missing     ? "port missing outline"
                : box.kind == Box::Kind::Elsewhere ? "port elsewhere outline"
                : box.kind == Box::Kind::Output    ? "port output outline"
                                                   : "port outline");
        addName(box.rect.centre(), "value centred", box.title);
    }

    void addOperator(const Box& box) {
        addRect(box.rect, 6, "body");
        addRect(box.headerRect(), 6, "header");
        if (!box.rows.empty())
            addRect({box.rect.x, box.rect.y + headerHeight / 2, box.rect.width, headerHeight / 2}, 0, "header");
        addRect(box.rect, 6, "ring outline");
        if (box.kind == Box::Kind::Group)
            addOpeningArrow(box);
        addText(startOfTitle(box), "title white", box.title);
    }

    void addBlock(const Box& box) {
        // A run is a stack of cards.
        for (int behind = box.run ? std::min(box.run->count - 1, 2) : 0; behind > 0; --behind)
            addRect(box.rect.moved({4.0 * behind, 3.0 * behind}), 8, "block");
        addRect(box.rect, 8, "block outline");
        addOpeningArrow(box);
        addText(startOfTitle(box), "title large", box.title);
        addName(startOfTitle(box) + Point{textWidth(box.title, blockFont, true) + 6, 1}, "muted", box.detail);
        if (const auto share = m_shares.find(box.key); share != m_shares.end() && box.showsShares()) {
            const Rect line{box.rect.right() - sharesWidth + 4, box.rect.y + 7, sharesWidth - 11, 14};
            addShare(line, share->second.parameters, " params");
            addShare(line.moved({0, 16}), share->second.operations, " ops");
        }
    }

    void addShare(const Rect& line, double part, const std::string& word) {
        if (part <= 0)
            return;
        addRect(line, 3, "whole");
        addRect({line.x, line.y, line.width * part, line.height}, 3, "part");
        addText({line.right() - 3, line.centre().y}, "share right", describeShare(part) + word);
    }

    void addRow(const Box& box, const Row& row, const Rect& rect) {
        const Point left{rect.x + textPadding, rect.centre().y};
        // The other blocks of a run open from the boxes beside its frame.
        if (row.kind == Row::Kind::Previous || row.kind == Row::Kind::Next)
            return;
        if (box.kind == Box::Kind::Frame) {
            addText(rect.centre(), "caption centred", row.label);
        } else if (row.kind == Row::Kind::Tag) {
            const Rect pill{left.x - 2, rect.y + 1.5,
                            std::min(textWidth(row.label, smallFont) + 14, rect.width - 2 * textPadding + 6),
                            rect.height - 3};
            addRect(pill, pill.height / 2, "pill");
            addName(pill.centre(), "tag centred", row.label);
        } else if (row.kind == Row::Kind::Pinned) {
            addRect({left.x - 4, rect.y + 1, rect.width - 2 * textPadding + 8, rect.height - 2}, 2, "note");
            addText(left, "plain", row.label);
        } else if (box.block && row.kind == Row::Kind::Note) {
            addText(left, "caption", row.label);
        } else {
            const bool opens = row.kind == Row::Kind::Graph;
            addText(left, opens ? "plain" : "muted", row.label);
            addText({rect.right() - textPadding, left.y}, opens ? "link right" : "plain right", row.detail);
        }
    }

    const Scene& m_scene;
    const Shares& m_shares;
    const UserMarks* m_marks;
    SceneSvg m_svg;
};

} // namespace

std::string SceneSvg::withNames() const {
    std::string whole;
    for (const auto& [index, piece] : std::views::enumerate(std::views::split(withoutNames, emptyName))) {
        whole += std::string_view(piece);
        if (index < std::ssize(names))
            whole += text(R"( name">{}</text>)", escapedForMarkup(names[index]));
    }
    return whole;
}

SceneSvg svgOfScene(const Scene& scene, const Shares& shares, const UserMarks* marks) {
    return SvgWriter(scene, shares, marks).write();
}

} // namespace netwright
