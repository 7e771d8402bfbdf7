#include "core/analysis/tensors/channel_map.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::size_t mostChannels = 200'000'000;

} // namespace

ChannelMap::ChannelMap(const Version& version, bool evenGroups, const std::stop_token& stop)
    : m_model(version.model), m_analysis(version.analysis), m_evenGroups(evenGroups), m_stop(stop),
      m_addresses(m_model) {
    findPassages();
}

template <class Ask>
auto ChannelMap::askAbout(NodeId id, const Ask& ask) const {
    const Node& node = m_model.node(id);
    std::vector<const Fact*> inputs;
    for (const ValueId input : node.inputs)
        inputs.push_back(input ? &m_analysis.factOf(input) : nullptr);
    std::vector<Type> results;
    for (const ValueId output : node.outputs)
        results.push_back(m_analysis.typeOf(output));
    return ask(InferenceRequest{node, node.attributes, m_model.opsetsFor(node.graph), inputs}, results);
}

const ChannelRule& ChannelMap::ruleOf(NodeId node) {
    const auto [found, isNew] = m_visits.try_emplace(node);
    // An attribute that comes from a function's caller may differ from call to call.
    if (isNew && std::ranges::all_of(m_model.node(node).attributes, &std::string::empty, &Attribute::reference)) {
        found->second.rule =
            askAbout(node, std::bind_front(&PrunesChannels::channelRuleOf, &abilityOf<PrunesChannels>(m_model)));
        found->second.tied.resize(found->second.rule.ties.size());
    }
    return found->second.rule;
}

std::vector<Adjustment> ChannelMap::adjustmentsOf(NodeId node, const CountKept& kept) const {
    return askAbout(node, [&](const InferenceRequest& request, std::span<const Type> results) {
        return abilityOf<PrunesChannels>(m_model).adjustToChannels(request, results, kept);
    });
}

std::vector<NodeId> ChannelMap::nodes() const {
    std::vector<NodeId> reached;
    for (const auto& [node, visit] : m_visits)
        if (visit.reached)
            reached.push_back(node);
    return reached;
}

void ChannelMap::findPassages() {
    for (const NodeId id : m_model.allNodes()) {
        const Node& node = m_model.node(id);
        const auto add = [&](const Wire& wire, NodeId place, bool isOutput) {
            if (wire.value)
                m_passageAt.emplace(std::tuple(place, wire.value, isOutput), m_passages.size() - 1);
            m_passages.back().push_back(wire);
        };
        for (const GraphId inner : innerGraphsOf(m_model, node)) {
            const Graph& graph = m_model.graph(inner);
            const bool loops = m_model.dialect->traitsOf(node.op).loops;
            if (!graph.function && !loops && !graph.inputs.empty())
                continue;
            const std::size_t carried = loops ? graph.inputs.size() - std::min<std::size_t>(graph.inputs.size(), 2) : 0;
            for (std::size_t slot = loops ? 2 : 0; slot < std::min(graph.inputs.size(), node.inputs.size()); ++slot) {
                m_passages.emplace_back();
                add(wireAt(id, false, slot), id, false);
                add({graph.inputs[slot].value}, {}, false);
                if (loops && slot - 1 < graph.outputs.size())
                    add({graph.outputs[slot - 1].value}, {}, true);
            }
            for (std::size_t slot = 0; slot < (loops ? carried : node.outputs.size()); ++slot) {
                if (slot >= node.outputs.size() || slot + (loops ? 1 : 0) >= graph.outputs.size())
                    break;
                m_passages.emplace_back();
                add(wireAt(id, true, slot), id, true);
                add({graph.outputs[slot + (loops ? 1 : 0)].value}, {}, true);
            }
        }
    }
}

ChannelMap::Wire ChannelMap::wireAt(NodeId node, bool isOutput, std::size_t slot) const {
    const std::vector<ValueId>& side = isOutput ? m_model.node(node).outputs : m_model.node(node).inputs;
    const ValueId value = slot < side.size() ? side[slot] : ValueId{};
    return {value, value && !isOutput && isStored(m_model, value) ? Use{node, static_cast<int>(slot)} : Use{}};
}

const ChannelMap::Track* ChannelMap::find(NodeId node, const ChannelEnd& end) const {
    const Wire wire = wireAt(node, end.isOutput, end.slot);
    const auto found = m_trackAt.find({wire.value, wire.use.node, wire.use.slot, end.axis});
    return found == m_trackAt.end() ? nullptr : found->second;
}

const ChannelMap::Track* ChannelMap::trackOf(const Wire& wire, std::size_t axis) {
    const std::optional<Shape>& shape = m_analysis.typeOf(wire.value).shape;
    if (!shape || axis >= shape->size() || (*shape)[axis].size.value_or(0) <= 0)
        return nullptr;
    const Track*& track = m_trackAt[{wire.value, wire.use.node, wire.use.slot, axis}];
    if (!track) {
        const std::int64_t size = *(*shape)[axis].size;
        if (static_cast<std::size_t>(size) > mostChannels - channelCount())
            refuse("More than {} channels are tied together.", grouped(mostChannels));
        track = &m_tracks.emplace_back(wire.value, wire.use, axis, size, std::ssize(m_parents));
        m_parents.append_range(std::views::iota(track->firstChannel, track->firstChannel + size));
        m_obstacleOf.resize(m_parents.size());
    }
    return track;
}

const ChannelMap::Track* ChannelMap::follow(NodeId node, const ChannelEnd& end) {
    const Track* track = trackOf(wireAt(node, end.isOutput, end.slot), end.axis);
    while (m_explored < m_tracks.size()) {
        stopIfAsked(m_stop);
        explore(m_tracks[m_explored++]);
    }
    return track;
}

void ChannelMap::explore(const Track& track) {
    const Value& value = m_model.value(track.value);
    if (track.use.node) {
        if (const TensorPtr tensor = constantOf(m_model, track.value); !tensor || bitsOf(tensor->element) < 8)
            block(track, text("'{}' is of a kind that cannot be cut", value.name));
        return enter(track, track.use.node, {false, static_cast<std::size_t>(track.use.slot), track.axis});
    }
    for (const bool isOutput : {false, true}) {
        const auto [first, last] = m_passageAt.equal_range({{}, track.value, isOutput});
        for (const std::size_t passage : std::ranges::subrange(first, last) | std::views::values)
            pass(track, m_passages[passage]);
        const bool isPort = isOutput ? !value.outputOf.empty() : !value.producer;
        if (isPort && (first == last || !(value.producer || value.isInput) ||
                       (isOutput ? std::ranges::contains(value.outputOf, m_model.root) : value.graph == m_model.root)))
            block(track, text("'{}' is an {} of {}, which keeps its shape", value.name, isOutput ? "output" : "input",
                              value.graph == m_model.root ? "the model" : titleOf(m_model, value.graph)));
    }
    if (value.producer) {
        const std::vector<ValueId>& outputs = m_model.node(value.producer).outputs;
        enter(track, value.producer,
              {true, static_cast<std::size_t>(std::ranges::find(outputs, track.value) - outputs.begin()), track.axis});
    }
    for (const Use use : value.uses)
        enter(track, use.node, {false, static_cast<std::size_t>(use.slot), track.axis});
}

void ChannelMap::pass(const Track& track, const std::vector<Wire>& passage) {
    for (const Wire& wire : passage) {
        const Track* other = wire.value ? trackOf(wire, track.axis) : &track;
        if (!other || other->size != track.size)
            return block(track, text("'{}' has another size there, or an unknown one", m_model.value(wire.value).name));
        for (std::int64_t channel = 0; channel < track.size; ++channel)
            unite(track.firstChannel + channel, other->firstChannel + channel);
    }
}

void ChannelMap::enter(const Track& track, NodeId node, const ChannelEnd& end) {
    if (const auto [first, last] = m_passageAt.equal_range({node, track.value, end.isOutput}); first != last) {
        for (const std::size_t passage : std::ranges::subrange(first, last) | std::views::values)
            pass(track, m_passages[passage]);
        return;
    }
    const ChannelRule& rule = ruleOf(node);
    Visit& visit = m_visits.at(node);
    if (!std::exchange(visit.reached, true) && rule.grouping)
        bindGroups(track, node, *rule.grouping);
    std::vector<std::size_t> ties;
    for (std::size_t tie = 0; tie < rule.ties.size(); ++tie)
        if (std::ranges::contains(rule.ties[tie].members, end, &ChannelTie::Member::end))
            ties.push_back(tie);
    if (ties.empty())
        return block(track,
                     text("{} cannot lose any along axis {} of '{}'{}", m_addresses.mention(node), end.axis,
                          m_model.value(track.value).name,
                          rule.ties.empty() ? ", as Netwright has no rule for it or does not know its shapes" : ""));
    const bool oneWillDo = rule.ties[ties.front()].alternative;
    if (oneWillDo && std::ranges::any_of(ties, [&](std::size_t tie) { return static_cast<bool>(visit.tied[tie]); }))
        return;
    // Queries, keys and values that are stacked on an axis must all stay, so the heads beside them are what can go.
    if (oneWillDo && ties.size() > 1 && !end.isOutput) {
        const ChannelEnd first = rule.ties[ties.front()].members.front().end;
        if (first.isOutput && isPickedApart(wireAt(node, true, first.slot).value, first.axis))
            ties.erase(ties.begin());
    }
    for (const std::size_t tie : ties | std::views::take(oneWillDo ? 1 : ties.size()))
        if (!visit.tied[tie]) {
            visit.tied[tie] = true;
            bind(track, node, rule.ties[tie]);
        }
}

bool ChannelMap::isPickedApart(ValueId value, std::size_t axis, int depth) {
    constexpr int furthestLook = 4;
    return value && depth < furthestLook &&
           std::ranges::any_of(
               m_model.value(value).uses,
               [&](Use use) {
                   const ChannelEnd end{false, static_cast<std::size_t>(use.slot), axis};
                   if (m_model.dialect->kindOf(m_model.node(use.node).op) != OperatorKind::Movement)
                       return false;
                   for (const ChannelTie& tie : ruleOf(use.node).ties)
                       if (const auto next = std::ranges::find(
                               tie.members, true, [](const ChannelTie::Member& member) { return member.end.isOutput; });
                           next != tie.members.end() &&
                           std::ranges::contains(tie.members, end, &ChannelTie::Member::end))
                           return tie.size == 1 || isPickedApart(wireAt(use.node, true, next->end.slot).value,
                                                                 next->end.axis, depth + 1);
                   return !m_model.dialect->readsOnlyShapes(m_model.node(use.node));
               });
}

void ChannelMap::bind(const Track& from, NodeId node, const ChannelTie& tie) {
    std::vector<std::size_t> firsts;
    for (const auto& [end, offset, inner, outer] : tie.members) {
        const Track* track = trackOf(wireAt(node, end.isOutput, end.slot), end.axis);
        if (!track || offset + outer * tie.size * inner > track->size) {
            // The other ends find their tie made, so this one passes the obstacle on to them.
            block(from, text("the sizes around {} are unknown or do not fit", m_addresses.mention(node)));
            continue;
        }
        for (std::int64_t at = 0; at < outer * tie.size * inner; ++at) {
            const auto channel = static_cast<std::size_t>(at / inner % tie.size);
            if (channel == firsts.size())
                firsts.push_back(track->firstChannel + offset + at);
            unite(firsts[channel], track->firstChannel + offset + at);
        }
    }
}

void ChannelMap::bindGroups(const Track& from, NodeId node, const ChannelRule::Grouping& grouping) {
    for (const ChannelEnd& end : {grouping.major, grouping.minor}) {
        const Track* track = trackOf(wireAt(node, end.isOutput, end.slot), end.axis);
        if (!track || track->size % grouping.groups != 0 ||
            !constantOf(m_model, wireAt(node, false, grouping.weights).value))
            block(track ? *track : from,
                  text("{} works in groups, and its weights are computed or do not fit", m_addresses.mention(node)));
        else if (m_evenGroups)
            bind(*track, node, {track->size / grouping.groups, {{.end = end, .outer = grouping.groups}}});
    }
}

void ChannelMap::block(const Track& track, std::string obstacle) {
    m_obstacles.push_back(std::move(obstacle));
    for (std::int64_t channel = 0; channel < track.size; ++channel)
        if (std::uint32_t& own = m_obstacleOf[unitOf(track, channel)]; own == 0)
            own = static_cast<std::uint32_t>(m_obstacles.size() - 1);
}

void ChannelMap::unite(std::size_t a, std::size_t b) {
    const auto [kept, joined] = std::minmax({rootOf(a), rootOf(b)});
    m_parents[joined] = static_cast<std::uint32_t>(kept);
    if (m_obstacleOf[kept] == 0)
        m_obstacleOf[kept] = m_obstacleOf[joined];
}

std::size_t ChannelMap::rootOf(std::size_t channel) {
    while (m_parents[channel] != channel)
        channel = m_parents[channel] = m_parents[m_parents[channel]];
    return channel;
}

} // namespace netwright
