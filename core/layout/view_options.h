#pragma once

#include "core/analysis/overview/block.h"
#include "core/graph/formula.h"
#include "core/recipes/user_marks.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace netwright {

class Precedent;

/// How to draw a graph.
struct ViewOptions {
    /// The overview, in place of every node.
    bool grouped = true;
    /// By Box::key, the groups and the nodes with bodies that were opened or closed by hand.
    std::map<std::string, bool> open;
    /// If not empty, only these nodes are drawn, and flat.
    std::vector<NodeId> focus;
    bool hideShapeArithmetic = false;
    bool leftToRight = false;
    /// Numbers to show in place of size names.
    SizeValues sizes;
    /// Leaves out the backward and optimiser operators.
    bool hideTraining = false;
    /// Draws each idiom as one box, and each layer with its normalisation and activation.
    bool fuse = false;
    /// By the key of a run, the member that it shows while it is open.
    std::map<std::string, int> shownInRun;
    /// How another model's main graph is divided, for a comparison.
    std::shared_ptr<const Precedent> groupedLike;
    /// Of these, the groups and the notes change the drawing.
    std::shared_ptr<const UserMarks> marks;
    /// Each edge shows its value's name in place of its shape, as lessons need.
    bool namesValues = false;
    /// The block whose nodes `focus` holds, in the overview's order. They are then drawn as its parts, and not flat.
    std::optional<BlockInRoom> focusedBlock;
    /// Shows the shape of each small constant that may have been learned, in place of its numbers.
    bool hidesWeights = false;

    bool operator==(const ViewOptions&) const = default;
};

constexpr std::string_view prefixOfHolderKeys = "node ";

/// The key under which a node with bodies is opened in place.
inline std::string keyOfHolder(NodeId node) {
    return std::string(prefixOfHolderKeys) + std::to_string(node.index);
}

/// For a class: flat, with every body open in place and every value named.
inline ViewOptions teachingView(const Model& model) {
    ViewOptions options{.grouped = false, .namesValues = true};
    for (const GraphId graph : model.allGraphs())
        if (const NodeId owner = model.graph(graph).owner)
            options.open[keyOfHolder(owner)] = true;
    return options;
}

} // namespace netwright
