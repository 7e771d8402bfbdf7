#include "core/analysis/overview/sections.h"

#include <climits>
#include <ranges>
#include <set>

namespace netwright {
namespace {

/// A value whose readers are this many layers apart serves more than one block.
constexpr int layersBetweenSharers = 3;
constexpr int mostLevels = 32;

using Flags = std::vector<bool>;

Flags withAncestors(const Dataflow& flow, Flags marked) {
    for (int step = flow.size() - 1; step >= 0; --step)
        if (marked[step])
            for (const int parent : flow.parents(step))
                marked[parent] = true;
    return marked;
}

Flags withDescendants(const Dataflow& flow, Flags marked) {
    for (int step = 0; step < flow.size(); ++step)
        if (marked[step])
            for (const int child : flow.children(step))
                marked[child] = true;
    return marked;
}

template <class Test>
Flags stepsWhere(const Dataflow& flow, Test test) {
    return {std::from_range, std::views::iota(0, flow.size()) | std::views::transform(test)};
}

void findMaskAndPositions(Dataflow& flow) {
    std::vector<std::pair<int, int>> depthsOfUse(flow.size(), {INT_MAX, 0});
    for (int step = flow.size() - 1; step >= 0; --step) {
        auto& [first, last] = depthsOfUse[step];
        if (flow[step].layersAbove > 0) {
            first = last = flow[step].layersAbove;
            continue;
        }
        for (const int child : flow.children(step)) {
            first = std::min(first, depthsOfUse[child].first);
            last = std::max(last, depthsOfUse[child].second);
        }
    }
    const Flags sinusoids = stepsWhere(
        flow, [&](int step) { return flow[step].operation == Operation::Sinusoid && flow[step].layersAbove == 0; });
    const Flags beforeSinusoid = withAncestors(flow, sinusoids);
    const Flags afterSinusoid = withDescendants(flow, sinusoids);
    for (int step = 0; step < flow.size(); ++step) {
        const auto [first, last] = depthsOfUse[step];
        if (last - layersBetweenSharers >= first)
            flow[step].section = beforeSinusoid[step] || afterSinusoid[step] ? Section::Positions : Section::Mask;
        // A mask that is filled in place leaves steps of which only the shape is read.
        else if (first == INT_MAX && !flow.parents(step).empty() &&
                 flow[flow.parents(step).front()].section == Section::Mask)
            flow[step].section = Section::Mask;
    }
}

/// A network that passes on features of several resolutions:
///
///     trunk ──▶ tap ──▶ tap ──▶ tap        the backbone, which only lowers the resolution
///                │       │       │
///                + ◀──── + ◀─────┘         the neck, where there is one, mixes them
///                │       │       │
///               head    head    head
class PyramidFinder {
public:
    explicit PyramidFinder(Dataflow& flow)
        : m_flow(flow),
          m_feedsLayer(withAncestors(flow, stepsWhere(flow, [&](int step) { return isLayer(flow[step].operation); }))) {
    }

    void run() {
        if (!findBackbone())
            return;
        traceTaps();
        const Flags neck = withAncestors(m_flow, stepsWhere(m_flow, [this](int step) { return mixesTaps(step); }));
        for (int step = 0; step < m_flow.size(); ++step)
            if (!m_backbone[step])
                m_flow[step].section = neck[step] ? Section::Neck : Section::Head;
        if (!isHourglass())
            return findEnding();
        for (int step = 0; step < m_flow.size(); ++step)
            if (!m_backbone[step])
                m_flow[step].section = Section::Decoder;
    }

private:
    Flags ancestorsOf(int last) const {
        return withAncestors(m_flow, stepsWhere(m_flow, [&](int step) { return step == last; }));
    }

    bool findBackbone() {
        const Flags raised =
            withDescendants(m_flow, stepsWhere(m_flow, [this](int step) { return m_flow[step].halvings < 0; }));
        const int deepest = std::ranges::max(std::views::iota(0, m_flow.size()), {}, [&](int step) {
            return std::tuple(!raised[step], m_flow[step].level, m_flow[step].layersAbove, step);
        });
        const Flags trunk = ancestorsOf(deepest);
        std::map<int, int> firstTapOfLevel;
        for (int step = 0; step < m_flow.size(); ++step) {
            const auto branchesOff = [&](int child) { return !trunk[child] && m_feedsLayer[child]; };
            if (trunk[step] && m_flow[step].layersAbove > 0 && std::ranges::any_of(m_flow.children(step), branchesOff))
                firstTapOfLevel.emplace(m_flow[step].level, step);
        }
        if (firstTapOfLevel.size() < 2)
            return false;
        // With one head to each tap, the deepest step lies in the last head, and the trunk is taken whole.
        const auto [level, tap] = *firstTapOfLevel.rbegin();
        const int earlierTap = std::next(firstTapOfLevel.rbegin())->second;
        if (level != m_flow[deepest].level)
            m_backbone = trunk;
        else
            m_backbone = ancestorsOf(std::ranges::contains(raised, true) ? beforeLateral(tap, earlierTap, trunk) : tap);
        return true;
    }

    /// A feature pyramid starts with a 1×1 convolution on each tap. That of the last tap lies on the trunk, and is told
    /// by having the width of the others.
    int beforeLateral(int tap, int earlierTap, const Flags& trunk) const {
        const auto branches = m_flow.children(earlierTap);
        const auto lateral =
            std::ranges::find_if(branches, [&](int child) { return !trunk[child] && m_flow[child].kernel == 1; });
        constexpr int mostLayersInALateral = 3;
        int end = tap;
        for (int step = tap; lateral != branches.end() &&
                             m_flow[step].layersAbove > m_flow[tap].layersAbove - mostLayersInALateral &&
                             !m_flow.parents(step).empty();) {
            const int parent =
                std::ranges::max(m_flow.parents(step), {}, [this](int one) { return m_flow[one].layersAbove; });
            if (m_flow[step].kernel == 1 && m_flow[step].width == m_flow[*lateral].width)
                end = parent;
            step = parent;
        }
        return end;
    }

    /// For each step, a bit for each level of the backbone that it draws on directly.
    void traceTaps() {
        m_taps.assign(m_flow.size(), 0);
        for (int step = 0; step < m_flow.size(); ++step) {
            if (m_backbone[step])
                m_taps[step] = 1U << std::clamp(m_flow[step].level, 0, mostLevels - 1);
            else
                for (const int parent : m_flow.parents(step))
                    m_taps[step] |= m_taps[parent];
        }
    }

    bool mixesTaps(int step) const {
        const auto bringsFewer = [&](int parent) { return m_taps[parent] != 0 && m_taps[parent] != m_taps[step]; };
        return !m_backbone[step] && m_feedsLayer[step] && std::ranges::any_of(m_flow.parents(step), bringsFewer);
    }

    /// A U-Net has one way up, which the taps join with no layers of their own.
    bool isHourglass() const {
        int deepestOfBackbone = 0;
        for (int step = 0; step < m_flow.size(); ++step)
            if (m_backbone[step])
                deepestOfBackbone = std::max(deepestOfBackbone, m_flow[step].layersAbove);
        bool mixes = false;
        for (int step = 0; step < m_flow.size(); ++step) {
            mixes = mixes || mixesTaps(step);
            if (!m_backbone[step] && isLayer(m_flow[step].operation) &&
                (m_flow[step].halvings > 0 || m_flow[step].layersAbove <= deepestOfBackbone))
                return false;
        }
        return mixes;
    }

    /// Each head takes the level of the features that it starts from. Where two meet, the ending begins.
    void findEnding() {
        for (int step = 0; step < m_flow.size(); ++step) {
            if (m_flow[step].section != Section::Head)
                continue;
            std::set<int> levels;
            for (const int parent : m_flow.parents(step)) {
                if (m_flow[parent].layersAbove > 0)
                    levels.insert(m_flow[parent].level);
                if (m_flow[parent].section == Section::Ending)
                    m_flow[step].section = Section::Ending;
            }
            if (levels.size() == 1)
                m_flow[step].level = *levels.begin();
            else if (levels.size() > 1)
                m_flow[step].section = Section::Ending;
        }
        // What has no layers above it, such as a grid of anchors, goes with its reader.
        for (int step = m_flow.size() - 1; step >= 0; --step)
            if (m_flow[step].section == Section::Head && m_flow[step].layersAbove == 0 &&
                !m_flow.children(step).empty()) {
                const Dataflow::Step& reader = m_flow[std::ranges::min(m_flow.children(step), {}, [this](int child) {
                    return std::pair(m_flow[child].section, m_flow[child].level);
                })];
                m_flow[step].section = reader.section;
                m_flow[step].level = reader.level;
            }
    }

    Dataflow& m_flow;
    Flags m_feedsLayer;
    Flags m_backbone;
    std::vector<std::uint32_t> m_taps;
};

} // namespace

void findSections(Dataflow& flow) {
    const auto steps = flow.steps(0, flow.size());
    const auto attends = [](const Dataflow::Step& step) {
        return step.operation == Operation::Attention || step.operation == Operation::Product;
    };
    if (std::ranges::any_of(steps, [](const Dataflow::Step& step) { return step.level > 1; }))
        PyramidFinder(flow).run();
    else if (std::ranges::any_of(steps, attends))
        findMaskAndPositions(flow);

    Dataflow::SortKeys keys;
    for (int step = 0; step < flow.size(); ++step) {
        const int head = flow[step].section == Section::Head ? std::clamp(flow[step].level, 0, mostLevels - 1) : 0;
        keys.push_back(static_cast<int>(flow[step].section) * mostLevels + head);
        for (const int parent : flow.parents(step))
            if (keys[parent] > keys[step]) {
                keys[step] = keys[parent];
                flow[step].section = flow[parent].section;
            }
    }
    flow.sortBy(keys);
}

} // namespace netwright
