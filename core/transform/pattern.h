#pragma once

#include "core/analysis/version.h"
#include "core/transform/step.h"

#include <map>

namespace netwright {

/// One place where a pattern fits.
struct Occurrence {
    /// In step with the pattern's specs. A constant node may be in several.
    std::vector<NodeId> nodes;
    /// What each of the pattern's names stands for.
    std::map<std::string, ValueId> values;
};

/// What to look for.
struct Pattern {
    std::vector<NodeSpec> specs;
    /// The inputs that stand for any constant that holds these numbers.
    std::map<std::string, AttributeValue> constants;
    /// Otherwise the two inputs of a sum or a product may be either way round.
    bool hasExactOrder = false;
};

/// In the file's order, and without overlaps. A place does not count if a result that the
/// replacement does not produce again is read from outside. With `within`, only those nodes may take part.
std::vector<Occurrence> findOccurrences(const Model& model, const Pattern& pattern,
                                        std::span<const NodeSpec> replacement, std::span<const NodeId> within = {},
                                        const std::stop_token& stop = {});

/// A pattern that fits some nodes whatever their attributes, and one spec with no operator on the same outer wires.
std::pair<std::vector<NodeSpec>, NodeSpec> patternOf(const Model& model, std::span<const NodeId> nodes);

} // namespace netwright
