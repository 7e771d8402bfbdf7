#include "core/layout/nesting.h"

#include "core/layout/metrics.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

using namespace metrics;

constexpr double boxMargin = 12;
constexpr double framePadding = 16;
constexpr double directInletSpacing = 18;
constexpr std::size_t fewestPiecesInView = 8;

/// The net of each wire on one level. Wires are routed in turn, so it stays sorted.
class NetIndex {
public:
    /// -1 for none.
    int find(int wire) const {
        if (m_pairs.empty() || m_pairs.back().first < wire)
            return -1;
        const auto found = std::ranges::lower_bound(m_pairs, std::pair(wire, 0));
        return found->first == wire ? found->second : -1;
    }
    int add(int wire, int net) { return m_pairs.emplace_back(wire, net).second; }

private:
    std::vector<std::pair<int, int>> m_pairs;
};

/// The whole graph, or the inside of one frame. Until the end, all is in flow coordinates, in which wires run down.
struct Level {
    /// Where a net's reader leads: to one of the wire's readers, or into a frame.
    struct Target {
        int reader = -1;
        int level = -1;
    };
    struct Net {
        /// -1 for one that only keeps tagged readers below their source.
        int wire = -1;
        std::vector<Target> targets;
        /// The level inside the frame that it comes out of, if it does.
        int from = -1;
    };

    int frame = -1;
    int parent = -1;
    std::vector<int> boxes;
    Flow flow;
    /// In step with the flow's.
    std::vector<Net> nets;
    NetIndex netOfWire;
    std::unordered_map<int, int> constraintFrom;

    Placement placement;
    /// Of the frame, in this level's coordinates.
    Rect outline;
    Point origin;
};

class Nesting {
public:
    Nesting(Scene::Parts& parts, std::span<const Passage> passages) : m_parts(parts), m_levels(1) {
        for (int index = 0; index < std::ssize(parts.boxes); ++index) {
            const Box& box = parts.boxes[index];
            const int level = box.frame < 0 ? 0 : m_levelInside.at(box.frame);
            m_places.emplace_back(level, static_cast<int>(m_levels[level].boxes.size()));
            m_levels[level].boxes.push_back(index);
            const Rect size = box.rect.turned(parts.leftToRight);
            m_levels[level].flow.boxes.push_back({size.width, size.height, (size.width + boxMargin) / 2,
                                                  (size.width + boxMargin) / 2, labelHeight, 0,
                                                  box.kind != Box::Kind::Group});
            if (box.kind == Box::Kind::Frame) {
                m_levelInside.emplace(index, static_cast<int>(m_levels.size()));
                m_levels.push_back({.frame = index, .parent = level});
            }
        }
        if (m_levels.size() == 1) {
            m_levels[0].flow.nets.reserve(parts.wires.size());
            m_levels[0].nets.reserve(parts.wires.size());
        }
        for (int wire = 0; wire < std::ssize(parts.wires); ++wire)
            route(wire);
        for (const auto& [wire, passage] : std::views::enumerate(passages)) {
            Flow::Net& net = m_levels[0].flow.nets[m_levels[0].netOfWire.find(static_cast<int>(wire))];
            net.entry = passage.entry;
            net.exit = passage.exit;
            net.leaves = passage.exit.has_value();
        }
    }

    void run(Layouter& layouter, int inView, Allowance& allowance, const std::stop_token& stop) {
        // A level comes after the one around it.
        for (Level& level : std::views::reverse(m_levels)) {
            fitPorts(level);
            const int index = static_cast<int>(&level - m_levels.data());
            const bool seen = commonLevel(index, inView < 0 ? 0 : levelOf(inView)) == index;
            if (seen)
                allowance.pieces = std::max(allowance.pieces, fewestPiecesInView);
            level.placement = layouter.place(level.flow, seen && inView >= 0 ? localOf(ancestorOn(index, inView)) : -1,
                                             allowance, stop);
            if (level.frame >= 0)
                fitFrame(level);
        }
        for (Level& level : m_levels) {
            if (level.frame >= 0) {
                const Rect frame = m_parts.boxes[level.frame].rect.turned(m_parts.leftToRight);
                level.origin = {frame.x - level.outline.x, frame.y - level.outline.y};
            }
            for (const auto& [box, rect] : std::views::zip(level.boxes, level.placement.boxes))
                m_parts.boxes[box].rect = rect.moved(level.origin).turned(m_parts.leftToRight);
        }
        for (int wire = 0; wire < std::ssize(m_parts.wires); ++wire) {
            m_parts.wires[wire].leftToRight = m_parts.leftToRight;
            int knot = -1;
            for (int level = levelOf(m_parts.wires[wire].source); level >= 0;
                 level = knot < 0 ? -1 : m_levels[level].parent)
                knot = addKnots(m_levels[level], wire, knot);
        }
        if (m_levels.size() == 1 && allowance.deferred.empty())
            m_parts.seams = std::move(m_levels[0].placement.seams);
    }

private:
    int levelOf(int box) const { return box == Flow::outside ? 0 : m_places[box].first; }
    int localOf(int box) const { return m_places[box].second; }

    int commonLevel(int a, int b) const {
        while (a != b)
            a > b ? a = m_levels[a].parent : b = m_levels[b].parent;
        return a;
    }

    /// The box on `level` that is `box` or holds it.
    int ancestorOn(int level, int box) const {
        while (levelOf(box) != level)
            box = m_parts.boxes[box].frame;
        return box;
    }

    /// The wire's net on a level. If it is new, it is connected back to the source through the frames between.
    int netOn(int index, int wire) {
        Level& level = m_levels[index];
        if (const int known = level.netOfWire.find(wire); known >= 0)
            return known;
        const int source = m_parts.wires[wire].source;
        Flow::Net net{Flow::outside};
        Level::Net info{wire};
        if (commonLevel(index, levelOf(source)) != index) {
            addReader(level.parent, wire, {localOf(level.frame)}, {.level = index});
        } else if (source != Flow::outside) {
            const int holder = ancestorOn(index, source);
            net.source = localOf(holder);
            if (holder != source) {
                info.from = m_levelInside.at(holder);
                const int inner = netOn(info.from, wire);
                m_levels[info.from].flow.nets[inner].leaves = true;
            }
        }
        level.flow.nets.push_back(std::move(net));
        level.nets.push_back(std::move(info));
        return level.netOfWire.add(wire, static_cast<int>(level.nets.size()) - 1);
    }

    void addReader(int level, int wire, Flow::Reader reader, Level::Target target) {
        const int net = netOn(level, wire);
        m_levels[level].flow.nets[net].readers.push_back(reader);
        m_levels[level].nets[net].targets.push_back(target);
    }

    void route(int index) {
        const Wire& wire = m_parts.wires[index];
        netOn(levelOf(wire.source), index);
        for (int reader = 0; reader < std::ssize(wire.readers); ++reader) {
            const int box = wire.readers[reader].box;
            if (!wire.readers[reader].tagged) {
                addReader(levelOf(box), index, {localOf(box), wire.readers[reader].slot}, {.reader = reader});
                continue;
            }
            const int common = commonLevel(levelOf(box), levelOf(wire.source));
            Level& level = m_levels[common];
            const int above = localOf(ancestorOn(common, wire.source));
            const auto [found, isNew] = level.constraintFrom.try_emplace(above, static_cast<int>(level.nets.size()));
            if (isNew) {
                level.flow.nets.push_back({above});
                level.nets.emplace_back();
            }
            level.flow.nets[found->second].readers.push_back(
                {localOf(ancestorOn(common, box)), wire.readers[reader].slot, true});
        }
    }

    /// Decides where wires leave and reach each box of a level. At a frame, its inside has decided that already.
    void fitPorts(Level& level) {
        std::vector<std::vector<int>> outputs(level.boxes.size());
        std::vector<int> directInlets(level.boxes.size());
        for (int index = 0; index < std::ssize(level.nets); ++index) {
            Flow::Net& net = level.flow.nets[index];
            const Level::Net& info = level.nets[index];
            const auto trunkIn = [&](const Level& inner) {
                return inner.placement.routes[inner.netOfWire.find(info.wire)].trunk;
            };
            if (info.from >= 0)
                net.offset = trunkIn(m_levels[info.from]).back().x - m_levels[info.from].placement.axis;
            else if (info.wire >= 0 && net.source != Flow::outside)
                outputs[net.source].push_back(index);
            for (auto&& [reader, target] : std::views::zip(net.readers, info.targets)) {
                const auto inside = m_levelInside.find(level.boxes[reader.box]);
                if (inside == m_levelInside.end())
                    continue;
                const Level& inner = m_levels[inside->second];
                const double x = target.level >= 0
                                     ? trunkIn(inner).front().x
                                     : inner.placement.bounds.right() + ++directInlets[reader.box] * directInletSpacing;
                reader.inlet = x - inner.placement.axis;
                reader.slot = static_cast<int>(*reader.inlet);
            }
        }
        for (std::size_t box = 0; box < outputs.size(); ++box)
            if (!outputs[box].empty())
                spreadOutputs(level, level.flow.boxes[box], outputs[box]);
    }

    /// Grows a box so that each of its outputs has room for its label.
    void spreadOutputs(Level& level, Flow::Box& box, std::span<const int> nets) {
        double labelWidth = 0;
        for (const int net : nets)
            labelWidth =
                std::max(labelWidth, textWidth(m_parts.wires[level.nets[net].wire].label, smallFont) + labelGap);
        const double across = m_parts.leftToRight ? labelHeight - labelGap : labelWidth;
        const auto gaps = static_cast<double>(nets.size() - 1);
        const double spacing = std::min(roundedUp(std::max(across + labelGap, 16.0)), 480 / std::max(gaps, 1.0));
        box.width = std::max(box.width, gaps == 0 ? 0 : roundedUp(gaps * spacing + 2 * textPadding));
        box.left = std::max(box.left, (box.width + boxMargin) / 2);
        box.right = std::max({box.right, box.left, roundedUp(gaps * spacing / 2 + across)});
        if (m_parts.leftToRight)
            box.tail = labelWidth + labelGap;
        for (std::size_t output = 0; output < nets.size(); ++output)
            level.flow.nets[nets[output]].offset = (static_cast<double>(output) - gaps / 2) * spacing;
    }

    /// Wraps a frame around its placed level, with room for its title clear of the wires that enter.
    void fitFrame(Level& level) {
        const Box& frame = m_parts.boxes[level.frame];
        const Rect& content = level.placement.bounds;
        const double titleWidth = frame.rect.width;
        double left = content.x - framePadding;
        double top = content.y - (m_parts.leftToRight ? 0 : headerHeight - 8);
        double bottom = content.bottom() + 4;
        if (m_parts.leftToRight) {
            left -= headerHeight - 8;
            bottom = std::max(bottom, top + titleWidth);
        } else {
            left = std::min(left, content.right() - titleWidth);
            for (const auto& [net, route] : std::views::zip(level.flow.nets, level.placement.routes))
                if (net.source == Flow::outside)
                    left = std::min(left, route.trunk.front().x - titleWidth);
        }
        const auto ownInputs = frame.node ? countWiresInto(level.parent, localOf(level.frame)) : 0;
        level.outline = {left, top, content.right() + framePadding + ownInputs * directInletSpacing - left,
                         bottom - top};

        const double axis = level.placement.axis;

        m_levels[level.parent].flow.boxes[localOf(level.frame)] = {
            level.outline.width,          level.outline.height,
            axis - left + boxMargin / 2,  level.outline.right() - axis + boxMargin / 2,
            frame.node ? labelHeight : 0, level.outline.centre().x - axis};
    }

    int countWiresInto(int index, int box) const {
        int count = 0;
        for (const auto& [net, info] : std::views::zip(m_levels[index].flow.nets, m_levels[index].nets))
            for (const auto& [reader, target] : std::views::zip(net.readers, info.targets))
                count += reader.box == box && target.reader >= 0 ? 1 : 0;
        return count;
    }

    /// Adds a wire's stretch on one level, and those inside the frames that it enters. Returns the knot at which it
    /// leaves the level, or -1.
    int addKnots(const Level& level, int index, int previous) {
        Wire& wire = m_parts.wires[index];
        const int net = level.netOfWire.find(index);
        const Route& route = level.placement.routes[net];
        const auto add = [&](Point at, int from, bool backward = false) {
            wire.knots.push_back({(at + level.origin).turned(m_parts.leftToRight), from, backward});
            return static_cast<int>(wire.knots.size()) - 1;
        };
        const auto& targets = level.nets[net].targets;
        std::vector<Point> trunk;
        trunk.reserve(route.trunk.size() + route.branches.size());
        trunk.append_range(route.trunk);
        for (const Route::Branch& branch : route.branches)
            trunk.push_back(branch.start);
        std::ranges::sort(trunk, {}, &Point::y);
        trunk.erase(std::ranges::unique(trunk).begin(), trunk.end());
        const int first = static_cast<int>(wire.knots.size());
        if (first == 0)
            wire.knots.reserve(trunk.size() + targets.size());
        for (const Point point : trunk)
            previous = add(point, previous);

        for (const auto& [branch, target] : std::views::zip(route.branches, targets)) {
            const auto start = std::ranges::lower_bound(trunk, branch.start.y, {}, &Point::y) - trunk.begin();
            const int end = add(branch.end, first + static_cast<int>(start), branch.upward);
            if (target.level >= 0)
                addKnots(m_levels[target.level], index, end);
            else
                wire.readers[target.reader].knot = end;
        }
        return level.flow.nets[net].leaves ? previous : -1;
    }

    Scene::Parts& m_parts;
    std::vector<Level> m_levels;
    /// For each box, its level and its number there.
    std::vector<std::pair<int, int>> m_places;
    std::unordered_map<int, int> m_levelInside;
};

} // namespace

std::vector<int> countOutputs(const Scene::Parts& parts) {
    std::vector<int> outputs(parts.boxes.size());
    for (const Wire& wire : parts.wires)
        ++outputs[wire.source];
    return outputs;
}

void dropCrowdedLabels(Scene::Parts& parts) {
    const std::vector<int> outputs = countOutputs(parts);
    for (Wire& wire : parts.wires)
        if (outputs[wire.source] > mostLabelledOutputs)
            wire.label.clear();
}

void placeAll(Scene::Parts& parts, Layouter& layouter, int inView, Allowance& allowance, const std::stop_token& stop) {
    Nesting(parts, {}).run(layouter, inView, allowance, stop);
}

void placeBand(Scene::Parts& band, std::span<const Passage> passages, Layouter& layouter, const std::stop_token& stop) {
    Allowance unlimited;
    Nesting(band, passages).run(layouter, -1, unlimited, stop);
}

} // namespace netwright
