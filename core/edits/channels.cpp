// Chooses the channels to prune.

#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"
#include "core/transform/channel_cut.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

namespace netwright {
namespace {

using Track = ChannelMap::Track;

/// The sum of the magnitudes at each position of an axis. There is one zero point for all, or one for each position.
std::vector<double> normsAlong(const TensorPtr& tensor, std::size_t axis, std::span<const double> zeroPoints = {}) {
    const TensorPtr plain = plainForm(tensor);
    std::vector<double> norms(plain->sizes.at(axis));
    const std::int64_t run =
        Tensor{.sizes = {std::from_range, plain->sizes | std::views::drop(axis + 1)}}.elementCount();
    constexpr std::int64_t block = 1 << 20;
    for (std::int64_t at = 0; at < plain->elementCount();)
        for (const double number : readNumbers(*plain, at, std::min(block, plain->elementCount() - at))) {
            const std::size_t position = at++ / run % std::ssize(norms);
            const double zero = zeroPoints.empty() ? 0 : zeroPoints[position % zeroPoints.size()];
            norms[position] += std::isnan(number) ? 0 : std::abs(number - zero);
        }
    return norms;
}

/// The same for weights that pass through a copy, a cast or a dequantisation. Empty for what is really computed.
std::vector<double> normsOf(const Model& model, ValueId value, std::size_t axis) {
    std::vector<double> scales;
    std::vector<double> zeroPoints;
    for (int depth = 0; value && depth < 8; ++depth) {
        if (const TensorPtr tensor = constantOf(model, value)) {
            std::vector<double> norms = normsAlong(tensor, axis, zeroPoints);
            if (scales.size() == norms.size())
                std::ranges::transform(norms, scales, norms.begin(), std::multiplies());
            return norms;
        }
        const Node* node = model.find(model.value(value).producer);
        if (!node || node->inputs.empty())
            break;
        const OperatorTraits traits = model.dialect->traitsOf(node->op);
        if (const TensorPtr scale = traits.dequantizes && node->inputs.size() > 1 && node->inputs[1]
                                        ? constantOf(model, node->inputs[1])
                                        : nullptr;
            scale && scale->sizes.size() == 1)
            scales = normsAlong(scale, 0);
        if (const TensorPtr zero = traits.dequantizes && node->inputs.size() > 2 && node->inputs[2]
                                       ? constantOf(model, node->inputs[2])
                                       : nullptr)
            zeroPoints = readNumbers(*plainForm(zero), 0, zero->elementCount());
        value = traits.passesOn || traits.dequantizes ? node->inputs.front() : ValueId{};
    }
    return {};
}

class Pruning {
public:
    Pruning(Transaction& transaction, bool byRatio)
        : m_transaction(transaction), m_model(transaction.base().model), m_addresses(m_model),
          m_map(transaction.base(), byRatio, transaction.stop()) {}

    void removeNamed(NodeId node, std::span<const std::int64_t> channels) {
        const Track& output = outputOf(node);
        m_removed.resize(m_map.channelCount());
        for (const std::int64_t channel : channels) {
            if (channel < 0 || channel >= output.size)
                refuse("{} has no channel {}: it has {}, counted from 0.", m_addresses.mention(node), channel,
                       output.size);
            m_removed[m_map.unitOf(output, channel)] = true;
        }
        while (removeEmptiedGroups()) {
        }
        for (const Track& track : m_map.tracks()) {
            for (std::int64_t channel = 0; channel < track.size; ++channel)
                if (const std::size_t unit = m_map.unitOf(track, channel);
                    m_removed[unit] && !m_map.obstacleTo(unit).empty())
                    refuse("{} cannot lose those channels: {}.", m_addresses.mention(node), m_map.obstacleTo(unit));
            if (countRemoved(track, 0, track.size) == track.size)
                refuse("If {} lost those channels, '{}' would have none left.", m_addresses.mention(node),
                       m_model.value(track.value).name);
        }
        refuseUnevenGroups();
    }

    /// In one layer, or in all.
    void removeWeakest(NodeId only, double ratio) {
        std::vector<Layer> layers;
        for (const NodeId node : only ? std::vector{only} : m_model.allNodes())
            if (std::optional<Layer> layer = layerAt(node); layer && (only || !m_map.ruleOf(node).filters->depthwise))
                layers.push_back(std::move(*layer));
        if (layers.empty() && only)
            refuse("{} has no weights by which to rank its channels. Name the channels instead.",
                   m_addresses.mention(only));
        m_removed.resize(m_map.channelCount());
        std::vector<double> strength(m_map.channelCount());
        for (const Layer& layer : layers)
            for (std::int64_t channel = 0; channel < layer.output->size; ++channel)
                strength[m_map.unitOf(*layer.output, channel)] += layer.norms[channel];
        for (const Track& track : m_map.tracks())
            for (std::int64_t channel = 0; channel < track.size; ++channel)
                ++m_sharesOf[m_map.unitOf(track, channel)][&track];

        std::vector<std::string> blocked;
        for (const Layer& layer : layers)
            if (const std::string obstacle = thin(*layer.output, ratio, strength); !obstacle.empty())
                blocked.push_back(text("{} stays whole: {}.", m_addresses.mention(layer.node), obstacle));
        if (!std::ranges::contains(m_removed, true))
            throw Refusal(!blocked.empty() ? blocked.front()
                          : layers.empty() ? "The model has no layer with weights to prune."
                                           : "At this ratio, no channel would go.");
        constexpr std::size_t mostNamed = 3;
        for (const std::string& line : blocked | std::views::take(mostNamed))
            m_notes.push_back(line);
        if (blocked.size() > mostNamed)
            m_notes.push_back(text("So do {} more.", blocked.size() - mostNamed));
    }

    void finish() {
        std::vector<std::string> names;
        for (const NodeId node : m_map.nodes()) {
            const auto losesWeights = [&](const ChannelTie::Member& member) {
                const Track* track = m_map.find(node, member.end);
                return track && track->use.node && countRemoved(*track, 0, track->size) > 0;
            };
            if (std::ranges::any_of(m_map.ruleOf(node).ties | std::views::transform(&ChannelTie::members) |
                                        std::views::join,
                                    losesWeights))
                names.push_back(m_addresses.of(node));
        }
        m_transaction.note(
            text("Cuts the weights of {} that share these channels: {}.", countOf(names, "layer"), listed(names, 2)));
        for (const std::string& note : m_notes)
            m_transaction.note(note);
        cutChannels(m_transaction, m_map, m_removed);
    }

private:
    struct Layer {
        NodeId node;
        const Track* output = nullptr;
        std::vector<double> norms;
    };

    const Track& outputOf(NodeId node) {
        const auto& filters = m_map.ruleOf(node).filters;
        const Track* output = m_map.follow(node, filters ? filters->output : ChannelEnd{true, 0, 1});
        if (!output)
            refuse("It is not known how many channels {} has. Give the model's inputs their shapes first.",
                   m_addresses.mention(node));
        return *output;
    }

    std::optional<Layer> layerAt(NodeId id) {
        const Node& node = m_model.node(id);
        if (m_model.dialect->kindOf(node.op) != OperatorKind::Layer || !m_map.ruleOf(id).filters)
            return std::nullopt;
        const ChannelRule::Filters& filters = *m_map.ruleOf(id).filters;
        Layer layer{.node = id, .norms = normsOf(m_model, node.inputs.at(filters.weights.slot), filters.weights.axis)};
        layer.output = layer.norms.empty() ? nullptr : m_map.follow(id, filters.output);
        return layer.output && layer.output->size == std::ssize(layer.norms) ? std::optional(layer) : std::nullopt;
    }

    std::int64_t countRemoved(const Track& track, std::int64_t from, std::int64_t to) {
        std::int64_t count = 0;
        for (std::int64_t channel = from; channel < to; ++channel)
            count += m_removed[m_map.unitOf(track, channel)] ? 1 : 0;
        return count;
    }

    /// Removes the weakest units of a track until it has lost its share. Returns the obstacle if it can lose none.
    std::string thin(const Track& output, double ratio, std::span<const double> strength) {
        std::set<std::pair<double, std::size_t>> units;
        for (std::int64_t channel = 0; channel < output.size; ++channel)
            units.emplace(strength[m_map.unitOf(output, channel)], m_map.unitOf(output, channel));
        const auto share = static_cast<std::int64_t>(ratio * static_cast<double>(output.size) + 1e-9);
        std::string obstacle;
        for (const std::size_t unit : units | std::views::values) {
            const auto& shares = m_sharesOf[unit];
            const auto wouldEmpty = [&](const auto& entry) {
                return m_lost[entry.first] + entry.second >= entry.first->size;
            };
            if (!m_map.obstacleTo(unit).empty())
                obstacle = m_map.obstacleTo(unit);
            else if (share > 0 && shares.at(&output) == output.size)
                obstacle = "all of its channels are tied to each other";
            if (m_removed[unit] || !m_map.obstacleTo(unit).empty() || m_lost[&output] + shares.at(&output) > share ||
                std::ranges::any_of(shares, wouldEmpty))
                continue;
            m_removed[unit] = true;
            for (const auto& [track, count] : shares)
                m_lost[track] += count;
        }
        return m_lost[&output] == 0 ? obstacle : "";
    }

    /// Calls `visit` with each convolution in groups, the tracks on its two sides, and its number of groups.
    template <class Visit>
    void forEachGrouped(const Visit& visit) {
        for (const NodeId node : m_map.nodes())
            if (const auto& grouping = m_map.ruleOf(node).grouping;
                grouping && m_map.find(node, grouping->major) && m_map.find(node, grouping->minor))
                visit(node, std::array{m_map.find(node, grouping->major), m_map.find(node, grouping->minor)},
                      grouping->groups);
    }

    /// A group that has lost all of one side loses the other too. Returns whether anything more went.
    bool removeEmptiedGroups() {
        bool more = false;
        forEachGrouped([&](NodeId, std::array<const Track*, 2> sides, std::int64_t groups) {
            for (std::int64_t group = 0; group < groups; ++group)
                for (const auto& [one, other] : {sides, std::array{sides[1], sides[0]}}) {
                    const std::int64_t each = one->size / groups;
                    if (countRemoved(*one, group * each, (group + 1) * each) < each)
                        continue;
                    for (std::int64_t channel = other->size / groups * group;
                         channel < other->size / groups * (group + 1); ++channel) {
                        more |= !m_removed[m_map.unitOf(*other, channel)];
                        m_removed[m_map.unitOf(*other, channel)] = true;
                    }
                }
        });
        return more;
    }

    void refuseUnevenGroups() {
        forEachGrouped([&](NodeId node, std::array<const Track*, 2> sides, std::int64_t groups) {
            for (const Track* side : sides) {
                const std::int64_t each = side->size / groups;
                std::set<std::int64_t> losses;
                for (std::int64_t group = 0; group < groups; ++group)
                    losses.insert(countRemoved(*side, group * each, (group + 1) * each));
                if (losses.erase(each); losses.size() > 1)
                    refuse("{} takes the channels of '{}' in {} groups of {}. Remove whole groups, or equally many "
                           "from each.",
                           m_addresses.mention(node), m_model.value(side->value).name, groups, each);
            }
        });
    }

    Transaction& m_transaction;
    const Model& m_model;
    Addresses m_addresses;
    ChannelMap m_map;
    /// By unit.
    std::vector<bool> m_removed;
    /// How many channels of each track a unit holds, and how many each track has lost.
    std::unordered_map<std::size_t, std::map<const Track*, std::int64_t>> m_sharesOf;
    std::unordered_map<const Track*, std::int64_t> m_lost;
    std::vector<std::string> m_notes;
};

void pruneChannels(Transaction& transaction, Arguments& arguments) {
    if (arguments.has("channels") == arguments.has("ratio") || (arguments.has("channels") && !arguments.has("node")))
        refuse("Give either 'node' and 'channels', or 'ratio' with or without 'node'.");
    const auto ratio = arguments.get<double>("ratio");
    if (arguments.has("ratio") && !(ratio > 0 && ratio < 1))
        refuse("'ratio' is the share of the channels to remove, and must lie between 0 and 1.");
    const NodeId node = arguments.has("node") ? arguments.node("node") : NodeId{};
    Pruning pruning(transaction, arguments.has("ratio"));
    if (arguments.has("ratio"))
        pruning.removeWeakest(node, ratio);
    else
        pruning.removeNamed(node, arguments.get<std::vector<std::int64_t>>("channels"));
    pruning.finish();
}

} // namespace

std::vector<Edit> channelEdits() {
    return {{"prune_channels",
             Promise::OtherResults,
             {need<StoresWeights>, need<PrunesChannels>},
             "Removes output channels of a layer, with all that is tied to them. The model's inputs and outputs keep "
             "their shapes.",
             {{"node", ParameterType::Node, "Layer", "The layer; with a ratio, by default every layer that allows it",
               false},
              {"channels", ParameterType::Integers, "Channels", "The channels to remove, such as 0, 3, 8-15", false},
              {"ratio", ParameterType::Real, "Share to remove",
               "The share of the channels to remove, those of lowest L1 norm first", false}},
             {{.menu = "Prune",
               .title = "Prune &Channels of All Layers…",
               .fields = {"ratio"},
               .startsSection = true,
               .summary = "Removes the weakest channels of every layer that allows it, with all that is tied to them."},
              {"Prune", "Prune a Layer's &Weakest Channels…", {"node", "ratio"}, "node"},
              {"Prune", "Prune C&hosen Channels…", {"node", "channels"}, "node"}},
             pruneChannels,
             nullptr,
             [](const Model&, const Selection&, Step& step) { step.arguments["ratio"] = 0.5; }}};
}

} // namespace netwright
