#include "core/analysis/overview/caption.h"

#include "core/analysis/idioms/idiom_search.h"
#include "core/analysis/overview/census.h"
#include "core/analysis/overview/division.h"
#include "core/analysis/overview/runs.h"
#include "core/base/text.h"

#include <ranges>

namespace netwright {
namespace {

/// Names with their counts, in the order in which they were first met.
class Tally {
public:
    void add(const std::string& name, int count = 1) {
        const auto [place, isNew] = m_places.try_emplace(name, m_items.size());
        if (isNew)
            m_items.emplace_back(name, 0);
        m_items[place->second].second += count;
    }

    std::size_t size() const { return m_items.size(); }

    /// The commonest, still in their order.
    std::vector<std::pair<std::string, std::int64_t>> commonest(std::size_t most) const {
        std::vector<std::pair<std::string, std::int64_t>> items = m_items;
        std::ranges::stable_sort(items, std::greater(), &std::pair<std::string, std::int64_t>::second);
        items.resize(std::min(most, items.size()));
        std::ranges::sort(items, {}, [this](const auto& item) { return m_places.at(item.first); });
        return items;
    }

    /// "2 × Conv, Linear".
    std::string spelled(std::size_t most) const {
        std::vector<std::string> parts;
        for (const auto& [name, count] : commonest(most))
            parts.push_back(count == 1 ? name : text("{} × {}", grouped(count), name));
        return joined(parts, ", ");
    }

private:
    std::vector<std::pair<std::string, std::int64_t>> m_items;
    std::map<std::string, std::size_t> m_places;
};

std::string phrase(std::vector<std::string> parts, std::string_view separator = ", ") {
    std::erase(parts, "");
    return joined(parts, separator);
}

std::string widthPhrase(const Dataflow::Step& layer, std::int64_t firstWidth) {
    const bool slides =
        layer.operation == Operation::Convolution || layer.operation == Operation::TransposedConvolution;
    if (layer.width == 0)
        return "";
    const std::string last = counted(layer.width, slides                                    ? "channel"
                                                  : layer.operation == Operation::Recurrent ? "unit"
                                                                                            : "feature");
    return firstWidth == 0 || firstWidth == layer.width ? last : text("{}–{}", grouped(firstWidth), last);
}

std::string widthPhrase(const Census& census) {
    return census.layers.empty() ? "" : widthPhrase(*census.layers.back(), 0);
}

std::string stridePhrase(int level) {
    return level > 0 && level < 20 ? text("stride {}", 1 << level) : "";
}

Contents mainContentsOf(const Census& census) {
    if (census.attentions > 0)
        return Contents::Attention;
    std::map<Contents, int> votes;
    for (const Dataflow::Step& step : census.steps) {
        const Operation does = step.innerLayer ? step.innerOperation : step.operation;
        if (const Contents contents = contentsOf(does); contents != Contents::Other)
            votes[contents] += does == Operation::Recurrent ? 10'000 : isLayer(does) ? 1000 : 1;
    }
    return votes.empty() ? Contents::Other
                         : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

std::string lastNamedPart(std::span<const std::string> path) {
    const auto isNumber = [](const std::string& part) {
        return part.find_first_not_of("0123456789") == std::string::npos;
    };
    std::size_t start = path.size();
    while (start > 0 && isNumber(path[start - 1]))
        --start;
    return start == 0 ? "" : joined(path.subspan(start - 1), ".");
}

/// "layers.0" and "layers.31" make "layers.0–31".
std::string rangeOf(const std::string& first, const std::string& last) {
    const auto stemOf = [](const std::string& name) { return name.substr(0, name.find_last_not_of("0123456789") + 1); };
    const std::string stem = stemOf(first);
    return first != last && stem != last && stem == stemOf(last) ? first + "–" + last.substr(stem.size()) : "";
}

} // namespace

Contents contentsOf(Operation operation) {
    switch (operation) {
    case Operation::Convolution:
    case Operation::TransposedConvolution: return Contents::Convolution;
    case Operation::Linear: return Contents::Linear;
    case Operation::Attention: return Contents::Attention;
    case Operation::Recurrent: return Contents::Recurrent;
    case Operation::Embedding: return Contents::Embedding;
    case Operation::BatchNormalization:
    case Operation::Normalization: return Contents::Normalization;
    case Operation::Pooling:
    case Operation::GlobalPooling:
    case Operation::Resize: return Contents::Pooling;
    default: return Contents::Other;
    }
}

bool looksCausal(const Model& model, GraphId graph, const Dataflow& flow) {
    const auto isCache = [&](const Port& port) {
        const std::string& name = model.value(port.value).name;
        return name.starts_with("past") || name.starts_with("present");
    };
    const auto isTelltale = [&](const Dataflow::Step& step) {
        return step.operation == Operation::Triangle ||
               (step.operation == Operation::Attention && model.node(step.node).op.type.starts_with("Group"));
    };
    const auto steps = flow.steps(0, flow.size());
    return std::ranges::any_of(model.graph(graph).outputs, isCache) || std::ranges::any_of(steps, isTelltale) ||
           (!steps.empty() && std::ranges::contains(model.dialect->scopeOf(model.node(steps.back().node)), "lm_head"));
}

std::string Captioner::nameOf(const Dataflow::Step& step) const {
    if (step.idiom)
        return std::string(netwright::nameOf(*step.idiom));
    const Operator& op = m_version.model.node(step.node).op;
    if (step.innerLayer)
        return text("{} in {}", m_version.model.node(step.innerLayer).op.type, op.type);
    switch (step.operation) {
    case Operation::Linear: return "Linear";
    case Operation::Embedding: return "Embedding";
    case Operation::GlobalPooling: return "Global pooling";
    case Operation::Convolution:
    case Operation::TransposedConvolution: break;
    default: return briefNameOf(op);
    }
    const char* name = step.operation != Operation::Convolution ? "ConvTranspose"
                       : step.isDepthwise                       ? "Depthwise"
                                                                : "Conv";
    const std::optional<Shape>& shape = m_version.analysis.typeOf(step.weight).shape;
    if (!shape || shape->size() < 3)
        return name;
    if (shape->size() == 3)
        return text("{}1d", name);
    const auto end = shape->end() - (m_version.model.dialect->hasChannelsLast() ? 1 : 0);
    return text("{} {}", name, describe(Shape(end - 2, end)));
}

std::string Captioner::listLayers(const Block& block) const {
    Tally exact;
    Tally coarse;
    for (const Dataflow::Step& step : m_flow.steps(block.begin, block.end))
        if (isLayer(step.operation) || step.operation == Operation::Attention || step.operation == Operation::Call) {
            const std::string name = nameOf(step);
            exact.add(name);
            coarse.add(step.operation == Operation::Convolution             ? "Conv"
                       : step.operation == Operation::TransposedConvolution ? "ConvTranspose"
                                                                            : name);
        }
    return exact.size() <= 2 ? exact.spelled(2) : coarse.spelled(3);
}

std::string Captioner::listOperators(const Block& block, std::size_t most, Interest least) const {
    constexpr std::array weights{1, 100, 10'000, 1'000'000};
    Tally tally;
    for (const Dataflow::Step& step : m_flow.steps(block.begin, block.end)) {
        const Operation does = step.operation;
        if (const Interest interest = interestIn(does);
            interest >= least && !isLayer(does) && does != Operation::Attention && does != Operation::Call)
            tally.add(nameOf(step), weights.at(static_cast<std::size_t>(interest)));
    }
    return joined(std::vector(std::from_range, tally.commonest(most) | std::views::keys), ", ");
}

Captioner::Interest Captioner::interestIn(Operation operation) {
    using enum Operation;
    if (contentsOf(operation) == Contents::Pooling || operation == Softmax || operation == NonMaxSuppression ||
        operation == TopK)
        return Interest::Structure;
    if (contentsOf(operation) == Contents::Normalization || operation == Sinusoid || isActivation(operation))
        return Interest::Function;
    return operation == Reshape || operation == Transpose || operation == PassOn || operation == Gather
               ? Interest::Movement
               : Interest::Arithmetic;
}

std::string Captioner::headsOf(const Block& block) const {
    const Model& model = m_version.model;
    for (const NodeId id : m_flow.nodesOf(block.begin, block.end)) {
        const Node& node = model.node(id);
        const Operation operation = operationOf(*model.dialect, node.op);
        if (operation == Operation::Attention)
            for (const std::string_view name : {"num_heads", "q_num_heads"})
                if (const Attribute* heads = findAttribute(node.attributes, name))
                    for (const std::int64_t count : itemsOf<std::int64_t>(heads->value))
                        return counted(count, "head");
        if (operation != Operation::Softmax || node.inputs.empty() || !node.inputs[0])
            continue;
        if (const auto& scores = m_version.analysis.typeOf(node.inputs[0]).shape; scores && scores->size() == 4)
            if (const std::optional<std::int64_t> count = (*scores)[1].size)
                return counted(*count, "head");
    }
    return "";
}

std::string Captioner::moduleOf(const Block& block) const {
    const Model& model = m_version.model;
    const Census census(m_flow, block);
    const Dataflow::Step& first = census.layers.empty() ? census.steps.front() : *census.layers.front();
    const Dataflow::Step& last = census.layers.empty() ? census.steps.back() : *census.layers.back();
    const auto pathOf = [&](const Dataflow::Step& step) {
        std::vector<std::string> path = model.dialect->scopeOf(model.node(step.node));
        if (!path.empty() || !step.weight)
            return path;
        path = split(replaced(model.value(step.weight).name, "/", "."), '.');
        path.resize(path.empty() ? 0 : path.size() - 1);
        return path;
    };
    const std::vector<std::string> from = pathOf(first);
    const std::vector<std::string> to = pathOf(last);
    const auto [fromEnd, toEnd] = std::ranges::mismatch(from, to);
    if (block.isRun() && fromEnd != from.end() && toEnd != to.end())
        if (const std::string range =
                rangeOf(lastNamedPart({from.begin(), fromEnd + 1}), lastNamedPart({to.begin(), toEnd + 1}));
            !range.empty())
            return range;
    if (first.scope == 0)
        return lastNamedPart({from.begin(), fromEnd});
    // The outermost module that it shares with neither neighbour.
    int shared = 0;
    if (block.begin > 0)
        shared = m_flow.depthOf(m_flow.commonScope(m_flow[block.begin - 1].scope, first.scope));
    if (block.end < m_flow.size())
        shared = std::max(shared, m_flow.depthOf(m_flow.commonScope(m_flow[block.end].scope, last.scope)));
    return shared < fromEnd - from.begin() ? lastNamedPart(std::span(from).first(shared + 1)) : "";
}

std::string Captioner::titleOfKind(const Block& block) const {
    const Census census(m_flow, block);
    switch (block.kind) {
    case BlockKind::TransformerLayer: {
        const std::vector<std::string> path =
            m_version.model.dialect->scopeOf(m_version.model.node(census.layers.back()->node));
        const std::string where = lowercase(joined(path, "/"));
        if (where.contains("decoder") || (m_isCausal && !where.contains("encoder")))
            return "Decoder layer";
        return where.contains("encoder") ? "Encoder layer" : "Transformer layer";
    }
    case BlockKind::Attention: return "Attention";
    case BlockKind::Mlp: return "MLP";
    case BlockKind::GatedMlp: return "Gated MLP";
    case BlockKind::MixtureOfExperts: return "Mixture of experts";
    case BlockKind::Embedding: return census.layers.size() == 1 ? "Embedding" : "Embeddings";
    case BlockKind::SqueezeAndExcite: return "Squeeze-and-excite";
    case BlockKind::ResidualBlock: return "Residual block";
    case BlockKind::ResidualBottleneck: return "Residual bottleneck";
    case BlockKind::InvertedResidual: return "Inverted residual";
    case BlockKind::SeparableConvolution: return "Depthwise-separable conv";
    case BlockKind::ShuffleUnit: return "Shuffle unit";
    case BlockKind::Inception: return "Inception block";
    case BlockKind::Fire: return "Fire module";
    case BlockKind::DenseLayer: return "Dense layer";
    case BlockKind::Transition: return "Transition layer";
    case BlockKind::LstmCell: return "LSTM cell";
    case BlockKind::GruCell: return "GRU cell";
    case BlockKind::Positions: return "Position encoding";
    case BlockKind::Mask: return "Attention mask";
    case BlockKind::Backbone: return "Backbone";
    case BlockKind::Neck: return "Neck";
    case BlockKind::Head: {
        // A detector lists its anchors: it moves the channels last, and flattens the positions.
        const bool listsAnchors = census[Operation::Transpose] > 0 && census[Operation::Reshape] > 0;
        return listsAnchors && census[Operation::Linear] == 0 && !census.layers.empty() ? "Detection head" : "Head";
    }
    case BlockKind::Ending: return "Post-processing";
    case BlockKind::EncoderLevel: return "Encoder";
    case BlockKind::BottomLevel: return "Bottleneck";
    case BlockKind::DecoderLevel: return "Decoder";
    case BlockKind::Unknown: break;
    }
    return "";
}

std::string Captioner::detailOfKind(const Block& block) const {
    using enum BlockKind;
    const Census census(m_flow, block);
    const auto experts = [&] {
        // The router scores each expert.
        const Dataflow::Step* choice =
            std::to_address(std::ranges::find(census.steps, Operation::TopK, &Dataflow::Step::operation));
        const auto after = std::ranges::lower_bound(census.layers, choice);
        const std::int64_t count = after == census.layers.begin() ? 0 : (*std::prev(after))->width;
        return count == 0 ? "experts" : counted(count, "expert");
    };
    const auto hidden = [&] {
        const std::int64_t widest = std::ranges::max(census.layers, {}, &Dataflow::Step::width)->width;
        return widest == 0 || census.width() == 0 ? "" : text("{} → {}", grouped(widest), widthPhrase(census));
    };
    const bool excites = census[Operation::GlobalPooling] > 0 && census.gates > 0;
    switch (block.kind) {
    case TransformerLayer: {
        const auto norm = std::ranges::find(census.steps, Operation::Normalization, &Dataflow::Step::operation);
        const auto attention = std::ranges::find_last_if(census.steps, [](const Dataflow::Step& step) {
            return step.operation == Operation::Attention || step.operation == Operation::Softmax;
        });
        // The attention's own projection, and then gate, up and down.
        const bool isGated = std::ranges::count_if(attention, isLayer, &Dataflow::Step::operation) == 4;
        const std::string heads = headsOf(block);
        return phrase({census.attentions == 2 ? "2 × attention"
                       : heads.empty()        ? "attention"
                                              : heads.substr(0, heads.find(' ')) + "-head attention",
                       census[Operation::TopK] > 0 ? experts()
                       : isGated                   ? "gated MLP"
                                                   : "MLP",
                       norm == census.steps.end() ? "" : replaced(nameOf(*norm), "Skip", "")});
    }
    case Attention: return phrase({headsOf(block), widthPhrase(census)});
    case Mlp:
    case GatedMlp:
        return phrase(
            {nameOf(*std::ranges::find_if(census.steps, isActivation, &Dataflow::Step::operation)), hidden()});
    case MixtureOfExperts: return experts();
    case Embedding: {
        const auto& table = m_version.analysis.typeOf(census.layers.front()->weight).shape;
        return census.layers.size() > 1 ? phrase({countOf(census.layers, "table"), widthPhrase(census)})
               : table                  ? describe(*table)
                                        : widthPhrase(census);
    }
    case SqueezeAndExcite: return widthPhrase(census);
    case Inception:
    case Fire:
    case ShuffleUnit: {
        const Node& last = m_version.model.node(census.steps.back().node);
        const auto& shape = m_version.analysis.typeOf(last.outputs.empty() ? ValueId{} : last.outputs[0]).shape;
        return shape && shape->size() == 4 && (*shape)[1].size ? counted((*shape)[1].size.value_or(0), "channel") : "";
    }
    case DenseLayer: return census.width() == 0 ? "" : "each adds " + widthPhrase(census);
    case Transition:
        return phrase({listLayers(block), listOperators(block, 1, Interest::Structure), widthPhrase(census)});
    case LstmCell:
    case GruCell: return "spelled out in " + counted(census.nodes, "node");
    case Positions: return "sines and cosines";
    case Mask:
    case Ending: return listOperators(block, 3, Interest::Movement);
    case Backbone: return "";
    case Neck:
        return phrase(
            {census[Operation::Resize] + census[Operation::TransposedConvolution] > 0 ? "feature pyramid" : "",
             listLayers(block)});
    case Head: return phrase({stridePhrase(census.steps.front().level), listLayers(block)});
    case EncoderLevel:
    case BottomLevel:
    case DecoderLevel: {
        const std::string parts = census.layers.size() > 2 ? ofParts(block).title : "";
        return parts.empty() ? listLayers(block) : parts;
    }
    case SeparableConvolution:
        return phrase({widthPhrase(census), census.sums > 0 ? "residual" : "", excites ? "squeeze-and-excite" : ""});
    default: return phrase({widthPhrase(census), excites ? "squeeze-and-excite" : ""});
    }
}

Caption Captioner::ofParts(const Block& block) const {
    Tally known;
    Blocks rest;
    for (const Block& part : divide(m_flow, block.begin, block.end)) {
        if (part.kind != BlockKind::Unknown)
            known.add(titleOfKind(part));
        else
            rest.push_back(part);
    }
    Tally others;
    for (const Block& part : rest)
        for (const Dataflow::Step& step : m_flow.steps(part.begin, part.end))
            if (const Contents contents = contentsOf(step.operation);
                contents != Contents::Other && step.operation != Operation::BatchNormalization)
                others.add(nameOf(step));
    if (known.size() == 0)
        return {};
    return {known.spelled(2), others.size() == 0 ? widthPhrase(Census(m_flow, block)) : "and " + others.spelled(2)};
}

Caption Captioner::ofUnknown(const Block& block) const {
    const Census census(m_flow, block);
    if (census.layers.size() > 2)
        if (Caption caption = ofParts(block); !caption.title.empty())
            return caption;
    const std::string layers = listLayers(block);
    if (layers.empty()) {
        if (std::string telling = listOperators(block, 3, Interest::Function); !telling.empty())
            return {std::move(telling)};
        return {listOperators(block, 3, Interest::Movement), census.nodes > 1 ? counted(census.nodes, "node") : ""};
    }
    const Dataflow::Step* only = census.layers.size() == 1 ? census.layers.front() : nullptr;
    if (only && only->operation == Operation::Convolution && only->layersAbove == 1 && only->kernel >= 4 &&
        only->stride == only->kernel)
        return {"Patch embedding", phrase({layers, widthPhrase(census)})};
    const bool isOneDimensional = only && layers.ends_with("1d");
    return {layers, phrase({widthPhrase(census), isOneDimensional ? text("kernel {}", only->kernel) : "",
                            only && only->stride > 1 ? text("stride {}", only->stride) : "",
                            listOperators(block, 2, Interest::Function)})};
}

Caption Captioner::ofOne(const Block& block) const {
    return block.kind == BlockKind::Unknown ? ofUnknown(block) : Caption{titleOfKind(block), detailOfKind(block)};
}

Caption Captioner::captionOf(const Block& block) const {
    Block last = block.isRun() ? block.member(block.repeats.size() - 1) : block;
    // An edit may have made something else of a block that keeps its place.
    if (last.kind != BlockKind::Unknown && last.kind < BlockKind::Positions)
        last.kind = recognise(Census(m_flow, last));
    Caption caption = ofOne(last);
    caption.module = block.kind < BlockKind::Positions ? moduleOf(block) : "";
    if (lowercase(caption.module) == lowercase(caption.title))
        caption.module.clear();
    const bool isCell = last.kind == BlockKind::LstmCell || last.kind == BlockKind::GruCell;
    caption.contents = isCell ? Contents::Recurrent : mainContentsOf(Census(m_flow, last));
    if (!block.isRun())
        return caption;
    const Census census(m_flow, last);
    const auto count = grouped(std::ssize(block.repeats));
    const bool isPlain =
        last.kind == BlockKind::Unknown && !caption.title.contains(',') && !caption.title.contains(" × ");
    caption.title = isPlain                           ? text("{} × {}", count, caption.title)
                    : last.kind == BlockKind::Unknown ? text("({}) × {}", caption.title, count)
                                                      : text("{} × {}", caption.title, count);
    if (const std::string width = widthPhrase(census); !width.empty() && caption.detail.starts_with(width))
        caption.detail.replace(0, width.size(),
                               widthPhrase(*census.layers.back(), Census(m_flow, block.member(0)).width()));
    return caption;
}

} // namespace netwright
