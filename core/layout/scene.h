#pragma once

#include "core/analysis/overview/block.h"
#include "core/graph/dialect.h"
#include "core/layout/geometry.h"

#include <memory>
#include <ranges>
#include <unordered_map>

namespace netwright {

/// A line inside a box, under its title.
struct Row {
    enum class Kind {
        /// A weight, a constant or a hidden size that the node reads.
        Constant,
        /// A value with many distant readers, named in place of a wire.
        Tag,
        /// A body or a function, to step into.
        Graph,
        Note,
        /// A note of the user's.
        Pinned,
        /// The buttons that step through an open run.
        Previous,
        Next,
    };
    Kind kind = Kind::Note;
    std::string label;
    std::string detail;
    ValueId value;
    GraphId graph;
    /// From the box's top left.
    Rect place;
};

struct Box {
    enum class Kind {
        Operator,
        Input,
        Output,
        /// A value that comes from, or goes to, something that is not drawn.
        Elsewhere,
        Weight,
        Missing,
        /// A closed group.
        Group,
        /// An open group, a node with its bodies shown in place, or one of those bodies.
        Frame,
    };
    /// Of a group, open or closed.
    struct BlockFacts {
        BlockKind kind = BlockKind::Unknown;
        Contents contents = Contents::Other;
        /// How often the resolution has been halved by its end.
        int level = 0;
        /// It stands beside others, and so keeps its own width.
        bool isAbreast = false;
        /// It is drawn as small as a node.
        bool isFused = false;
        /// The user's own groups and fused steps are no part of the overview, and have none.
        std::optional<BlockInRoom> source;
    };
    /// The members of a run of alike blocks that it stands for. An open run shows one, between boxes for the rest.
    struct Run {
        std::string key;
        int first = 0;
        int count = 0;
        int total = 0;
        /// For each of a closed box's `members`, which of the run holds it.
        std::vector<int> placeOfMember;
    };

    Kind kind = Kind::Operator;
    OperatorKind family = OperatorKind::Other;
    /// What it stands for: a node, a value, or a group's members.
    NodeId node;
    ValueId value;
    std::vector<NodeId> members;
    /// Set if it can be opened or closed.
    std::string key;
    std::string title;
    std::string detail;
    std::vector<Row> rows;
    /// The frame around it, which comes earlier in the scene, or -1.
    int frame = -1;
    Rect rect;
    /// Few boxes have these, and every pass over a large drawing takes as long as its boxes are large.
    std::shared_ptr<const BlockFacts> block;
    std::shared_ptr<Run> run;
    /// All that it stands for, if it is a family of inputs or outputs.
    std::vector<ValueId> ports;

    bool isPort() const { return static_cast<bool>(value); }
    /// Whether it has room for its shares of parameters and operations.
    bool showsShares() const {
        return kind == Kind::Group && block && !block->isFused && block->contents <= Contents::Normalization;
    }
    Rect rowRect(std::size_t row) const;
    Rect headerRect() const;
    std::vector<NodeId> nodes() const { return node ? std::vector{node} : members; }
};

/// Where a wire points. Only a U-Net's U has wires that do not run along the flow.
enum class Heading : std::uint8_t { Along, Right, Up };

/// One value on its way from a box to its readers, as a tree of curves.
struct Wire {
    struct Knot {
        Point at;
        /// The knot that a curve leads here from. The first, at the source, has none.
        int previous = -1;
        /// The curve closes a cycle, and runs against the flow.
        bool backward = false;
        Heading heading = Heading::Along;
    };
    struct Reader {
        int box = 0;
        /// Wires arrive at a box in this order.
        int slot = 0;
        bool tagged = false;
        /// The reader's bodies read it, not the reader itself.
        bool captured = false;
        /// Where it arrives. A tagged reader has none.
        int knot = -1;
    };

    ValueId value;
    int source = 0;
    /// The shape, shown just after the source.
    std::string label;
    std::vector<Reader> readers;
    std::vector<Knot> knots;
    bool leftToRight = false;
    Rect bounds;
    /// All that it carries, if it is a bundle of several values.
    std::vector<ValueId> bundled;

    bool carries(ValueId id) const { return id && (id == value || std::ranges::contains(bundled, id)); }
    /// The unit vector in which it passes a knot.
    Point directionAt(int knot) const;
    Rect labelRect() const;
    /// What leads to a knot from the one before it, stopping short by `spare`.
    std::vector<Curve> curvesTo(int knot, double spare = 0) const;
    /// The whole way from the source to a knot.
    std::vector<Point> polylineTo(int knot) const;
};

/// Its readers without those that show a tag.
template <class AnyWire>
auto wiredReadersOf(AnyWire& wire) {
    return wire.readers | std::views::filter([](const Wire::Reader& reader) { return !reader.tagged; });
}

/// The finished drawing of one graph. It never changes, and is painted and searched through an index.
class Scene {
public:
    struct Parts {
        std::vector<Box> boxes;
        std::vector<Wire> wires;
        /// By node id, the box that shows it: its own, its reader's or its closed group's; else -1.
        std::vector<int> boxOfNode;
        bool grouped = false;
        bool leftToRight = false;
        /// Along the flow, where each piece begins and the last one ends. Only a finished drawing without frames has
        /// them.
        std::vector<double> seams;

        int boxOf(NodeId node) const { return node.index < boxOfNode.size() ? boxOfNode[node.index] : -1; }
    };

    Scene() = default;
    explicit Scene(Parts parts);

    std::span<const Box> boxes() const { return m_parts.boxes; }
    std::span<const Wire> wires() const { return m_parts.wires; }
    /// The positions of the boxes that have members or show a run.
    std::span<const int> groups() const { return m_groups; }
    bool isGrouped() const { return m_parts.grouped; }
    bool isLeftToRight() const { return m_parts.leftToRight; }
    std::span<const double> seams() const { return m_parts.seams; }
    const Rect& bounds() const { return m_bounds; }
    Rect boundsOf(std::span<const int> boxes) const;

    /// Ascending positions in boxes() and wires().
    std::vector<int> boxesIn(const Rect& area) const;
    std::vector<int> wiresIn(const Rect& area) const;

    /// These give -1 for none.
    int boxOf(NodeId node) const;
    /// The box that a value comes from or, for a weight, the first that shows it.
    int boxOf(ValueId value) const;
    /// The box here that stands for the same thing as one of another scene, or else holds some of it.
    int counterpartOf(const Box& box) const;
    int wireOf(ValueId value) const;
    int wireNear(Point point, double tolerance) const;

private:
    /// Drawings are far longer than wide, so bands along the flow make a good index.
    class Bands {
    public:
        void add(int item, const Rect& rect);
        std::vector<int> candidates(const Rect& area) const;

    private:
        std::vector<std::vector<int>> m_bands;
        /// Items that span many bands are kept out of them.
        std::vector<int> m_long;
    };

    Parts m_parts;
    Rect m_bounds;
    std::vector<int> m_groups;
    Bands m_boxBands;
    Bands m_wireBands;
    /// By value id.
    std::vector<int> m_wireOfValue;
};

} // namespace netwright
