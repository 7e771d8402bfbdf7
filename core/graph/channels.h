#pragma once

#include "core/graph/fact.h"

/// What a format says about the channels that pass through one of its nodes.
namespace netwright {

/// One axis of an input or an output.
struct ChannelEnd {
    bool isOutput = false;
    std::size_t slot = 0;
    std::size_t axis = 0;

    bool operator==(const ChannelEnd&) const = default;
};

/// Channels that can only go from all of some ends at once.
struct ChannelTie {
    /// Channel c of the tie is at `offset + (o * size + c) * inner + i`, for each o below `outer` and i below `inner`.
    struct Member {
        ChannelEnd end;
        std::int64_t offset = 0;
        std::int64_t inner = 1;
        std::int64_t outer = 1;
    };

    std::int64_t size = 0;
    std::vector<Member> members;
    /// Where several such ties have one end, as when a Reshape splits an axis, one of them is enough.
    bool alternative = false;
};

/// An end that is in no tie cannot lose channels.
struct ChannelRule {
    /// Of a layer that makes channels: where they are in its weights and in its output.
    struct Filters {
        ChannelEnd weights;
        ChannelEnd output;
        bool depthwise = false;
    };
    /// Of a convolution in groups. The first axis of its weights follows `major`, and the second one group of `minor`.
    struct Grouping {
        std::int64_t groups = 1;
        std::size_t weights = 1;
        ChannelEnd major;
        ChannelEnd minor;
    };

    std::vector<ChannelTie> ties;
    std::optional<Filters> filters;
    std::optional<Grouping> grouping;
};

/// How many of the first so many channels of an end remain.
using CountKept = std::function<std::int64_t(const ChannelEnd&, std::int64_t)>;

/// The right numbers for an attribute or, if none is named, for an input. The missing ones stay as they are.
struct Adjustment {
    std::string attribute;
    std::size_t slot = 0;
    std::vector<std::optional<std::int64_t>> numbers;
};

} // namespace netwright
