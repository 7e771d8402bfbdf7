#pragma once

#include "core/graph/dialect.h"
#include "core/layout/flow.h"

#include <unordered_map>

namespace netwright {

/// A line inside a box, under its title.
struct Row {
    enum class Kind {
        /// A weight or a constant that the node reads.
        Constant,
        /// A value with many distant readers, named in place of a wire.
        Tag,
        /// A body or a function, to step into.
        Graph,
        Note,
    };
    Kind kind = Kind::Note;
    std::string label;
    std::string detail;
    ValueId value;
    GraphId graph;
};

struct Box {
    enum class Kind { Operator, Input, Output, Capture, Weight, Missing };
    Kind kind = Kind::Operator;
    OperatorKind family = OperatorKind::Other;
    /// An operator has a node, the other kinds a value.
    NodeId node;
    ValueId value;
    std::string title;
    std::vector<Row> rows;
    Rect rect;

    Rect rowRect(std::size_t row) const;
};

/// One value on its way from a box to its readers.
struct Wire {
    struct Reader {
        int box = 0;
        bool tagged = false;
        /// The reader's bodies read it, not the reader itself.
        bool captured = false;
    };
    ValueId value;
    int source = 0;
    /// The shape, shown just below the source.
    std::string label;
    std::vector<Reader> readers;
    Route route;
    Rect bounds;

    Rect labelRect() const;
    /// The curves of one branch, from where it leaves the trunk.
    std::vector<Curve> curvesOf(std::size_t reader) const;
    /// The whole way to one reader.
    std::vector<Point> polylineTo(std::size_t reader) const;
};

/// The finished drawing of one graph. It never changes, and is painted and searched through an index.
class Scene {
public:
    Scene() = default;
    /// `folded` gives the box that shows a node which has none of its own.
    Scene(std::vector<Box> boxes, std::vector<Wire> wires, std::unordered_map<NodeId, int> folded);

    std::span<const Box> boxes() const { return m_boxes; }
    std::span<const Wire> wires() const { return m_wires; }
    const Rect& bounds() const { return m_bounds; }

    Rect boundsOf(std::span<const int> boxes) const;

    /// Ascending positions in boxes() and wires().
    std::vector<int> boxesIn(const Rect& area) const;
    std::vector<int> wiresIn(const Rect& area) const;

    /// These give -1 for none.
    int boxOf(NodeId node) const;
    /// The box that a value comes from or, for a weight, the first that shows it.
    int boxOf(ValueId value) const;
    /// The box here that stands for the same thing as one of another scene.
    int counterpartOf(const Box& box) const;
    int wireOf(ValueId value) const;
    int wireNear(Point point, double tolerance) const;

private:
    /// Drawings are far taller than wide, so bands of height make a good index.
    class Bands {
    public:
        void add(int item, const Rect& rect);
        std::vector<int> candidates(const Rect& area) const;

    private:
        std::vector<std::vector<int>> m_bands;
        /// Items that span many bands are kept out of them.
        std::vector<int> m_tall;
    };

    std::vector<Box> m_boxes;
    std::vector<Wire> m_wires;
    Rect m_bounds;
    Bands m_boxBands;
    Bands m_wireBands;
    std::unordered_map<NodeId, int> m_boxOfNode;
    std::unordered_map<ValueId, int> m_wireOfValue;
};

} // namespace netwright
