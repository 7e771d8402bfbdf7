#include "core/layout/patching/revision.h"

#include "core/layout/contents.h"
#include "core/layout/nesting.h"
#include "core/layout/patching/patch.h"
#include "core/layout/tags.h"

#include <ranges>
#include <set>

namespace netwright {
namespace {

constexpr std::size_t mostRevisedValues = 500;

/// With other options, a node's box also depends on nodes that are far from it.
bool isPlainlyFlat(const ViewOptions& options) {
    const ViewOptions plain{.grouped = false, .leftToRight = options.leftToRight, .sizes = options.sizes};
    ViewOptions given = options;
    // These are about groups, of which there are none.
    given.shownInRun.clear();
    given.groupedLike = nullptr;
    std::erase_if(given.open, [](const auto& entry) { return !entry.first.starts_with(prefixOfHolderKeys); });
    if (given.marks && given.marks->empty())
        given.marks = nullptr;
    return given == plain;
}

/// The values whose wires are made anew, and all nodes that make or read them in either version.
class Reach {
public:
    Reach(const Version& version, const Version& before) : m_models{&version.model, &before.model} {
        const Difference difference = version.model.differenceFrom(before.model);
        values.insert_range(difference.values);
        nodes.insert_range(difference.nodes);
        for (ValueId value{0}; value.index < version.model.valueCapacity() && isSmall(); ++value.index)
            if (&version.analysis.factOf(value) != &before.analysis.factOf(value))
                values.insert(value);
        for (const Model* model : m_models)
            for (const NodeId id : difference.nodes)
                if (const Node* node = model->find(id))
                    values.insert_range(node->outputs);
        values.erase(ValueId{});
        for (const Model* model : m_models)
            for (const ValueId id : values)
                if (const Value* value = model->find(id)) {
                    nodes.insert(value->producer);
                    nodes.insert_range(value->uses | std::views::transform(&Use::node));
                }
        nodes.erase(NodeId{});
    }

    /// Whether a drawing of these nodes alone has their boxes, and the wires of these values, as the whole one has.
    bool standsAlone() const {
        return isSmall() && std::ranges::all_of(m_models, [this](const Model* model) {
                   return std::ranges::all_of(values,
                                              [&](ValueId id) { return isOrdinary(*model, model->find(id)); }) &&
                          std::ranges::all_of(nodes, [&](NodeId id) { return isOrdinary(*model, model->find(id)); });
               });
    }

    std::set<ValueId> values;
    std::set<NodeId> nodes;

private:
    bool isSmall() const { return values.size() <= mostRevisedValues; }

    /// One that no node makes may have a box although no node reads it.
    static bool isOrdinary(const Model& model, const Value* value) {
        return !value || (value->graph == model.root && !mayBeTagged(*value) &&
                          (value->producer || (!value->isInput && value->outputOf.empty())));
    }

    static bool isOrdinary(const Model& model, const Node* node) {
        const auto showsTag = [&](ValueId input) {
            return input && !isStored(model, input) && mayBeTagged(model.value(input));
        };
        return !node || (node->graph == model.root && std::ssize(node->outputs) <= mostLabelledOutputs &&
                         bodiesOf(*node).empty() && std::ranges::none_of(node->inputs, showsTag));
    }

    static bool mayBeTagged(const Value& value) {
        return value.uses.size() + value.outputOf.size() >= fewestReadersToTag;
    }

    std::array<const Model*, 2> m_models;
};

bool haveSameSetting(const Model& one, const Model& other) {
    const auto isSame = [](const Opset& a, const Opset& b) { return a.domain == b.domain && a.version == b.version; };
    return one.dialect == other.dialect && one.root == other.root && one.functions == other.functions &&
           std::ranges::equal(one.opsets, other.opsets, isSame);
}

/// A tag says what a value is, which may depend on nodes a few steps away.
bool keepsTags(const Version& version, const Version& before, const Scene& earlier) {
    return std::ranges::all_of(earlier.wires(), [&](const Wire& wire) {
        return wire.readers.size() < fewestReadersToTag || tagFor(version, wire.value) == tagFor(before, wire.value);
    });
}

class Merger {
public:
    Merger(const Reach& reach, const Scene& earlier, Scene::Parts fresh)
        : m_reach(reach), m_earlier(earlier), m_fresh(std::move(fresh)) {
        m_parts.leftToRight = earlier.isLeftToRight();
    }

    Scene::Parts run() {
        mergeBoxes();
        mergeWires();
        for (NodeId node{0}; node.index < m_fresh.boxOfNode.size(); ++node.index) {
            const bool isFresh = m_reach.nodes.contains(node);
            const int box = isFresh ? m_fresh.boxOf(node) : m_earlier.boxOf(node);
            m_parts.boxOfNode.push_back(box < 0 ? -1 : (isFresh ? m_placeOfFresh : m_placeOfEarlier)[box]);
        }
        return std::move(m_parts);
    }

private:
    bool isRevised(const Box& box) const {
        return box.node ? m_reach.nodes.contains(box.node) : m_reach.values.contains(box.value);
    }

    int add(Box box) {
        m_parts.boxes.push_back(std::move(box));
        return static_cast<int>(m_parts.boxes.size()) - 1;
    }

    /// A node that was drawn before keeps its place in the list.
    void mergeBoxes() {
        m_parts.boxes.reserve(m_earlier.boxes().size() + m_fresh.boxes.size());
        m_placeOfFresh.assign(m_fresh.boxes.size(), -1);
        for (const Box& box : m_earlier.boxes()) {
            if (!isRevised(box))
                m_placeOfEarlier.push_back(add(box));
            else if (const int fresh = m_fresh.boxOf(box.node); fresh >= 0 && m_fresh.boxes[fresh].node == box.node)
                m_placeOfEarlier.push_back(m_placeOfFresh[fresh] = add(m_fresh.boxes[fresh]));
            else
                m_placeOfEarlier.push_back(-1);
        }
        for (auto&& [box, place] : std::views::zip(m_fresh.boxes, m_placeOfFresh))
            if (place < 0 && isRevised(box))
                place = add(box);
    }

    void mergeWires() {
        const auto addWire = [this](const Wire& wire, std::span<const int> places) {
            Wire& copy = m_parts.wires.emplace_back(wire.value, places[wire.source], wire.label, wire.readers);
            for (Wire::Reader& reader : copy.readers)
                reader = {places[reader.box], reader.slot, reader.tagged, reader.captured};
        };
        m_parts.wires.reserve(m_earlier.wires().size() + m_fresh.wires.size());
        for (const Wire& wire : m_earlier.wires())
            if (!m_reach.values.contains(wire.value))
                addWire(wire, m_placeOfEarlier);
        for (const Wire& wire : m_fresh.wires)
            if (m_reach.values.contains(wire.value))
                addWire(wire, m_placeOfFresh);
    }

    const Reach& m_reach;
    const Scene& m_earlier;
    Scene::Parts m_fresh;
    Scene::Parts m_parts;
    /// For each box of the two, where it is among the merged ones, or -1.
    std::vector<int> m_placeOfEarlier;
    std::vector<int> m_placeOfFresh;
};

} // namespace

std::optional<Scene::Parts> revisedContents(const Version& version, const ViewOptions& options, const Version& before,
                                            const Scene& earlier) {
    const Model& model = version.model;
    if (earlier.boxes().size() < fewestBoxesToPatch || !isPlainlyFlat(options) || !haveSameSetting(model, before.model))
        return std::nullopt;
    const Reach reach(version, before);
    if (!reach.standsAlone() || !keepsTags(version, before, earlier))
        return std::nullopt;
    ViewOptions around = options;
    std::ranges::copy_if(reach.nodes, std::back_inserter(around.focus), [&](NodeId node) { return model.find(node); });
    if (around.focus.empty())
        return std::nullopt;
    return Merger(reach, earlier, contentsOf(version, model.root, around)).run();
}

} // namespace netwright
