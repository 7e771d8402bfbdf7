#include "core/layout/folding.h"

#include "core/analysis/groups/group_memory.h"
#include "core/analysis/overview/runs.h"
#include "core/base/text.h"
#include "core/layout/labels.h"
#include "core/layout/metrics.h"

#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t longestCaption = 44;
constexpr std::size_t longestCaptionAbreast = 28;

/// A line for as many of a caption's phrases as fit.
void addDetailRows(Box& box, const std::string& detail, std::size_t longest) {
    for (const auto part : std::views::split(detail, std::string_view(", "))) {
        const std::string_view phrase(part);
        if (!box.rows.empty() && box.rows.back().label.size() + phrase.size() + 2 <= longest)
            box.rows.back().label += text(", {}", phrase);
        else
            box.rows.push_back({Row::Kind::Note, metrics::shortened(phrase, longestCaption)});
    }
}

std::string describeUnlike(const std::vector<bool>& unlike) {
    const auto count = std::ranges::count(unlike, true);
    if (count == 0)
        return "";
    if (count == 1 && (unlike.front() || unlike.back()))
        return unlike.front() ? "the first differs" : "the last differs";
    return count * 2 > std::ssize(unlike) ? "they vary" : text("{} {}", count, count == 1 ? "differs" : "differ");
}

void addRemark(Box& box, const std::string& remark) {
    if (!remark.empty())
        box.detail += (box.detail.empty() ? "" : " · ") + remark;
}

} // namespace

Folding::Folding(const Version& version, GraphId graph, const ViewOptions& options, Room room)
    : m_version(version), m_graph(graph), m_options(options), m_room(room), m_nodes(version.model.graph(graph).nodes) {
    const auto isInModel = [&](NodeId node) { return version.model.find(node) != nullptr; };
    const bool isFocusedFlat = !options.focusedBlock && std::ranges::any_of(options.focus, isInModel);
    const bool isGrouped = options.grouped && !isFocusedFlat;
    if (!isGrouped && !options.fuse && !options.marks)
        return;
    m_groupOfNode.assign(version.model.nodeCapacity(), -1);
    if (isGrouped)
        addOverview();
    if (options.marks && !isFocusedFlat)
        addOwnGroups();
    if (options.fuse)
        addFused();
    listMembers();
}

void Folding::addOverview() {
    const Model& model = m_version.model;
    const bool isOneBlock = m_options.focusedBlock && model.node(m_options.focus.front()).graph == m_graph;
    if (isOneBlock) {
        m_room = m_options.focusedBlock->room;
        m_nodes = m_options.focus;
    }
    m_placeInRun.resize(m_groupOfNode.size());
    overview = overviewOf(m_version, m_graph, m_room, m_graph == model.root ? m_options.groupedLike : nullptr);
    if (isOneBlock)
        addInside(m_options.focusedBlock->block, std::to_string(m_graph.index), -1);
    else
        addBlocks(overview->top(), std::to_string(m_graph.index), -1);
}

bool Folding::isOpen(const std::string& key, bool byDefault) const {
    const auto chosen = m_options.open.find(key);
    return chosen == m_options.open.end() ? byDefault : chosen->second;
}

bool Folding::isBuried(NodeId node) const {
    const int group = groupOf(node);
    if (!overview || !isClosed(group) || overview->flow().readsFromOutside(node))
        return false;
    const Topology& topology = overview->flow().topology();
    return std::ranges::all_of(topology.parents(topology.position(node)),
                               [&](int parent) { return groupOf(topology.node(parent)) == group; });
}

int Folding::add(Box box) {
    groups.push_back(std::move(box));
    return static_cast<int>(groups.size()) - 1;
}

void Folding::put(std::span<const NodeId> nodes, int group) {
    for (const NodeId node : nodes)
        m_groupOfNode[node.index] = group;
}

int Folding::commonGroup(int a, int b) const {
    while (a != b) {
        int& later = a > b ? a : b;
        later = groups[later].frame;
    }
    return a;
}

Box Folding::boxFor(const Block& block, std::string key, int frame) const {
    const Caption caption = overview->captionOf(m_version, block);
    const bool isAbreast =
        block.kind == BlockKind::Head || block.kind == BlockKind::Mask || block.kind == BlockKind::Positions;
    Box box{.kind = Box::Kind::Group,
            .key = std::move(key),
            .title = metrics::shortened(caption.title, longestCaption),
            .detail = metrics::shortened(caption.module, longestLabel),
            .frame = frame,
            .block = std::make_shared<Box::BlockFacts>(Box::BlockFacts{.kind = block.kind,
                                                                       .contents = caption.contents,
                                                                       .level = overview->flow()[block.end - 1].level,
                                                                       .isAbreast = isAbreast,
                                                                       .source = BlockInRoom{block, m_room}})};
    addDetailRows(box, caption.detail, isAbreast ? longestCaptionAbreast : longestCaption);
    return box;
}

void Folding::addBlocks(const Blocks& blocks, const std::string& path, int frame) {
    for (const Block& block : blocks) {
        const std::string key = text("{}/{}", path, block.number);
        if (block.isRun()) {
            if (isOpen(key, overview->opensAtFirst(block)))
                addOpenRun(block, key, frame);
            else
                addClosedRun(block, {.key = key, .count = static_cast<int>(block.repeats.size())}, key, frame);
        } else if (overview->isBestAsNode(block)) {
            put(overview->nodesOf(block), frame);
        } else if (Box box = boxFor(block, key, frame); isOpen(key, overview->opensAtFirst(block))) {
            box.kind = Box::Kind::Frame;
            box.rows.clear();
            addInside(block, key, add(std::move(box)));
        } else {
            put(overview->nodesOf(block), add(std::move(box)));
        }
    }
}

void Folding::addInside(const Block& block, const std::string& path, int frame) {
    if (const Blocks parts = overview->partsOf(block); !parts.empty())
        addBlocks(parts, path, frame);
    else
        put(overview->nodesOf(block), frame);
}

void Folding::addClosedRun(const Block& run, Box::Run part, const std::string& key, int frame) {
    if (part.count == 0)
        return;
    const auto starts = std::span(run.repeats).subspan(part.first, part.count);
    Block some{starts.front(), run.member(part.first + part.count - 1).end, run.kind};
    if (part.count > 1)
        some.repeats.assign_range(starts);
    Box box = boxFor(some, key, frame);
    if (some.isRun())
        addRemark(box, describeUnlike(markUnlike(overview->flow(), some)));
    for (int member = part.first; member < part.first + part.count; ++member)
        for (const NodeId node : overview->nodesOf(run.member(member)))
            m_placeInRun[node.index] = member;
    part.total = static_cast<int>(run.repeats.size());
    box.run = std::make_shared<Box::Run>(std::move(part));
    put(overview->nodesOf(some), add(std::move(box)));
}

void Folding::addOpenRun(const Block& run, const std::string& key, int frame) {
    const auto total = static_cast<int>(run.repeats.size());
    const auto chosen = m_options.shownInRun.find(key);
    const int shown = chosen == m_options.shownInRun.end() ? 0 : std::clamp(chosen->second, 0, total - 1);
    addClosedRun(run, {.key = key, .count = shown}, key + "<", frame);

    Box box = boxFor(run.member(shown), key, frame);
    box.kind = Box::Kind::Frame;
    box.run = std::make_shared<Box::Run>(Box::Run{.key = key, .first = shown, .count = 1, .total = total});
    box.rows = {
        {Row::Kind::Previous, "‹"}, {Row::Kind::Note, text("{} of {}", shown + 1, total)}, {Row::Kind::Next, "›"}};
    addRemark(box, markUnlike(overview->flow(), run)[shown] ? "differs from the others" : "");
    addInside(run.member(shown), key, add(std::move(box)));

    addClosedRun(run, {.key = key, .first = shown + 1, .count = total - shown - 1}, key + ">", frame);
}

void Folding::addOwnGroups() {
    std::map<std::string, std::vector<NodeId>> named;
    for (const auto& [id, mark] : *m_options.marks)
        if (const Node* node = m_version.model.find(id); node && node->graph == m_graph && !mark.group.empty())
            named[mark.group].push_back(id);
    for (const auto& [name, nodes] : named) {
        int around = groupOf(nodes.front());
        for (const NodeId node : nodes)
            around = commonGroup(around, groupOf(node));
        // One that lies wholly in a closed block shows once that is opened.
        if (isClosed(around))
            continue;
        const std::string key = text("{} own {}", m_graph.index, name);
        const bool opens = isOpen(key, false);
        Box box{.kind = opens ? Box::Kind::Frame : Box::Kind::Group,
                .key = key,
                .title = metrics::shortened(name, longestCaption),
                .frame = around,
                .block = std::make_shared<Box::BlockFacts>(Box::BlockFacts{.isAbreast = true})};
        if (!opens)
            box.rows.push_back({Row::Kind::Note, "your group of " + countOf(nodes, "node")});
        put(nodes, add(std::move(box)));
    }
}

void Folding::addFused() {
    for (const Fusible& fused : fusibleOf(m_version, m_graph)) {
        const int around = groupOf(fused.nodes.front());
        if (isClosed(around) || std::ranges::any_of(fused.nodes, [&](NodeId node) { return groupOf(node) != around; }))
            continue;
        const std::string key = text("fused {}", fused.nodes.front().index);
        put(fused.nodes, add({.kind = isOpen(key, false) ? Box::Kind::Frame : Box::Kind::Group,
                              .key = key,
                              .title = metrics::shortened(fused.title, longestCaption),
                              .frame = around,
                              .block = std::make_shared<Box::BlockFacts>(
                                  Box::BlockFacts{.contents = contentsOf(fused.operation), .isFused = true})}));
    }
}

void Folding::listMembers() {
    const Model& model = m_version.model;
    for (const NodeId node : groups.empty() ? std::span<const NodeId>() : m_nodes) {
        const int innermost = groupOf(node);
        if (innermost < 0 || (overview ? overview->flow().isFolded(node) : isFolded(model, model.node(node))))
            continue;
        if (Box::Run* run = groups[innermost].run.get(); run && isClosed(innermost))
            run->placeOfMember.push_back(m_placeInRun[node.index]);
        for (int group = innermost; group >= 0; group = groups[group].frame)
            groups[group].members.push_back(node);
    }
}

void openBox(const Box& box, NodeId wanted, ViewOptions& options) {
    options.open[box.run ? box.run->key : box.key] = true;
    if (!box.run)
        return;
    const Box::Run& run = *box.run;
    int& shown = options.shownInRun[run.key];
    const auto found = std::ranges::find(box.members, wanted);
    shown = found != box.members.end() ? run.placeOfMember[found - box.members.begin()]
                                       : std::clamp(shown, run.first, run.first + run.count - 1);
}

} // namespace netwright
