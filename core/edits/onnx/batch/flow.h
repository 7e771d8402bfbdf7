#pragma once

#include "core/base/error.h"
#include "core/graph/fact.h"
#include "core/graph/formula.h"

/// Follows the batch through a graph, to change its size. docs/batch.md tells users how.
namespace netwright::batch {

/// Where the batch lies in a tensor. Its axis may be merged with others, and is then outer × batch × inner long.
struct Place {
    /// Before the first: a Squeeze has dropped the axis, and is to keep it.
    static constexpr int extraAxis = -1;

    int axis = 0;
    Formula outer = 1;
    Formula inner = 1;

    Formula lengthPerSample() const { return outer * inner; }
    Place movedTo(int other) const { return {other, outer, inner}; }
    /// Whether the samples lie alike along the two axes.
    bool interleavesLike(const Place& other) const {
        return outer == other.outer && (inner == other.inner || !inner.known() || !other.inner.known());
    }
    bool isLike(const Place& other) const { return axis == other.axis && interleavesLike(other); }
};

/// How a value depends on the batch.
struct Flow {
    enum class Kind {
        Shared,
        EmptySequence,
        /// It depends on how many samples there are, and not on what they hold.
        Sizes,
        Samples,
        /// One list for the whole batch, each row of which names its sample.
        Findings,
    };

    Kind kind = Kind::Shared;
    Place place;
    /// Of sizes: what inference knows of them, with the batch as a name.
    std::shared_ptr<const Fact> sizes;
    /// The latest choice between places that this rests on, or -1.
    int choice = -1;

    bool isShared() const { return kind <= Kind::EmptySequence; }
    bool hasSamples() const { return kind == Kind::Samples; }
};

/// A value from whose shape a graph can tell the batch size.
struct SizeSource {
    ValueId value;
    std::int64_t axis = 0;
    std::int64_t lengthPerSample = 1;

    bool operator==(const SizeSource&) const = default;
};

/// A change to a node that had the old batch size baked in.
struct Mend {
    enum class Kind {
        SetAttribute,
        /// The node becomes an Identity.
        PassOn,
        /// The input at `slot` becomes the list `numbers`.
        SetInput,
        /// The list at `slot` is to follow the batch size at `position`, of `count`. `numbers` has it, if it is
        /// constant.
        ScaleEntry,
        /// The input at `slot` is repeated for each sample along the axis `position`, of `count`. If it holds a copy
        /// for each old sample, `numbers` are the rows of the first.
        Repeat,
    };

    NodeId node;
    Kind kind = Kind::SetInput;
    std::size_t slot = 0;
    Attribute attribute;
    std::vector<std::int64_t> numbers;
    ElementType element = ElementType::Int64;
    std::size_t position = 0;
    std::size_t count = 0;
    /// What is repeated has one row, and can be broadcast.
    bool isOneRow = false;
    SizeSource source;

    bool operator==(const Mend&) const = default;
};

/// The samples would mix, or their axis is lost.
struct Obstacle : Refusal {
    Obstacle(const std::string& message, std::vector<int> behind) : Refusal(message), choices(std::move(behind)) {}

    /// Those that might have avoided it.
    std::vector<int> choices;
};

} // namespace netwright::batch
