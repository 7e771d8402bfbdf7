#pragma once

#include "core/analysis/version.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/graph/channels.h"

#include <deque>
#include <map>

namespace netwright {

/// Which channels of which values can only be removed together. Each such set is a unit.
class ChannelMap {
public:
    /// One axis of a value. A weight or constant has a track for each use, since each reader can get a copy of its own.
    struct Track {
        ValueId value;
        Use use;
        std::size_t axis = 0;
        std::int64_t size = 0;
        std::int64_t firstChannel = 0;
    };

    /// With `evenGroups`, a convolution in groups ties the same position in each group, which keeps any choice valid.
    ChannelMap(const Version& version, bool evenGroups, const std::stop_token& stop);

    const ChannelRule& ruleOf(NodeId node);
    std::vector<Adjustment> adjustmentsOf(NodeId node, const CountKept& kept) const;
    /// Follows an end to all that is tied to it. Null if its size is not a number.
    const Track* follow(NodeId node, const ChannelEnd& end);
    /// Null unless it has been reached.
    const Track* find(NodeId node, const ChannelEnd& end) const;

    const std::deque<Track>& tracks() const { return m_tracks; }
    /// The nodes that tracks lead to, by id.
    std::vector<NodeId> nodes() const;
    /// These hold once all following is done. Units are numbered below channelCount().
    std::size_t unitOf(const Track& track, std::int64_t channel) { return rootOf(track.firstChannel + channel); }
    std::size_t channelCount() const { return m_parents.size(); }
    /// Why a unit must stay, or nothing.
    const std::string& obstacleTo(std::size_t unit) const { return m_obstacles[m_obstacleOf[unit]]; }

private:
    struct Wire {
        ValueId value;
        Use use;
    };
    struct Visit {
        ChannelRule rule;
        std::vector<bool> tied;
        bool reached = false;
    };
    using Key = std::tuple<ValueId, NodeId, int, std::size_t>;

    template <class Ask>
    auto askAbout(NodeId id, const Ask& ask) const;
    void findPassages();
    Wire wireAt(NodeId node, bool isOutput, std::size_t slot) const;
    const Track* trackOf(const Wire& wire, std::size_t axis);
    void explore(const Track& track);
    void enter(const Track& track, NodeId node, const ChannelEnd& end);
    void pass(const Track& track, const std::vector<Wire>& passage);
    void bind(const Track& from, NodeId node, const ChannelTie& tie);
    /// Whether a node close behind takes the positions along an axis one by one.
    bool isPickedApart(ValueId value, std::size_t axis, int depth = 0);
    void bindGroups(const Track& from, NodeId node, const ChannelRule::Grouping& grouping);
    void block(const Track& track, std::string obstacle);
    void unite(std::size_t a, std::size_t b);
    std::size_t rootOf(std::size_t channel);

    const Model& m_model;
    const Analysis& m_analysis;
    bool m_evenGroups;
    std::stop_token m_stop;
    Addresses m_addresses;
    std::map<NodeId, Visit> m_visits;
    std::deque<Track> m_tracks;
    std::map<Key, const Track*> m_trackAt;
    std::size_t m_explored = 0;
    /// Wires that are one and the same across the edge of a body or function, and the places that they cover: a node's
    /// input or output, or with no node a value as a port.
    std::vector<std::vector<Wire>> m_passages;
    std::multimap<std::tuple<NodeId, ValueId, bool>, std::size_t> m_passageAt;
    /// By channel of any track.
    std::vector<std::uint32_t> m_parents;
    std::vector<std::uint32_t> m_obstacleOf;
    std::vector<std::string> m_obstacles{""};
};

} // namespace netwright
