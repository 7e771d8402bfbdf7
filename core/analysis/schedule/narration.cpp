#include "core/analysis/schedule/narration.h"

#include "core/base/text.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

const Node& nodeAt(const Walkthrough& walkthrough, int position) {
    return walkthrough.version()->model.node(walkthrough.topology().node(position));
}

constexpr std::size_t mostNamed = 4;
constexpr std::size_t mostSearched = 64;

/// `positions` may be only the first of `count`.
std::string namesOf(const Walkthrough& walkthrough, std::span<const int> positions, std::size_t count = 0) {
    std::vector<std::string> names;
    for (const int position : positions | std::views::take(mostNamed))
        names.push_back(briefName(walkthrough, position));
    const std::size_t rest = std::max(count, positions.size()) - names.size();
    return rest == 0 ? listed(names)
                     : text("{} and {} more", joined(names, ", "), grouped(static_cast<std::int64_t>(rest)));
}

std::string explainEnd(const Walkthrough& walkthrough) {
    if (walkthrough.isFinished()) {
        const std::string_view proof = walkthrough.sorting().method != SortMethod::Search ? ""
                                       : walkthrough.sorting().lowestPeak
                                           ? " No order does better."
                                           : " A search found this; a better order may exist.";
        return text("All {} have run. Peak memory was {}, in step {}.{}", countOf(walkthrough.order(), "node"),
                    walkthrough.describePeak(), walkthrough.peakStep() + 1, proof);
    }
    const std::vector<std::vector<int>> cycles = findCycles(walkthrough.topology());
    if (cycles.empty() || !walkthrough.heldAt(walkthrough.frameCount() - 1).empty())
        return "Click the node that is to run next.";
    return text("Stalled: nothing is ready, because {} wait for each other in a cycle.",
                namesOf(walkthrough, cycles.front()));
}

std::string explainSearch(const Walkthrough& walkthrough, int frame) {
    const int position = walkthrough.frame(frame).position;
    const std::vector<int> stack = walkthrough.heldAt(frame);
    const std::string name = briefName(walkthrough, position);
    if (stack.empty() || stack.front() != position)
        return text("All consumers of {} are placed, so it leaves the stack and goes in front of them, as step {}.",
                    name, walkthrough.stepOf(walkthrough.nodeAt(frame)) + 1);
    return stack.size() == 1 ? text("The search starts at {}, the next root that it has not seen.", name)
                             : text("The search goes down to {}, the first consumer of {} that it has not seen.", name,
                                    briefName(walkthrough, stack[1]));
}

std::string explainChoice(const Walkthrough& walkthrough, int frame) {
    const auto& [events, step, position, searching] = walkthrough.frame(frame);
    const std::string name = briefName(walkthrough, position);
    const SortMethod method = walkthrough.sorting().method;
    if (walkthrough.sorting().moved[position])
        return text("{} is a constant, {}.", name,
                    walkthrough.topology().children(position).empty()
                        ? "and nothing reads it, so it goes last"
                        : "so it is put off until just before its first consumer");
    if (method == SortMethod::Stack)
        return text("{} runs now, because the search left it {}.", name,
                    step == 0 ? "last" : "just before " + briefName(walkthrough, walkthrough.order()[step - 1]));
    const bool needsAll = walkthrough.request().unfinished || method == SortMethod::PriorityHeap;
    auto [others, count] = walkthrough.firstHeldAt(frame, needsAll ? mostSearched : mostNamed + 1);
    count -= std::erase(others, position);
    const std::size_t putOff = std::erase_if(others, [&](int other) { return walkthrough.sorting().moved[other]; });
    count -= putOff;
    if (others.empty() && putOff > 0)
        return text("{} comes next by its priority. Constants are put off.", name);
    if (walkthrough.request().unfinished)
        std::ranges::sort(others);
    if (others.empty())
        return text("{} is the only node that is ready.", name);
    const std::string rivals = namesOf(walkthrough, others, putOff > 0 ? 0 : count);
    const std::int64_t priority = nodeAt(walkthrough, position).priority;
    switch (method) {
    case SortMethod::Queue: return text("{} is at the front of the queue, ahead of {}.", name, rivals);
    case SortMethod::Search:
        return text("{} goes before {} in the order with the lowest peak found. While it runs, {} are alive.", name,
                    rivals, humanBytes(walkthrough.liveBytes()[step]));
    case SortMethod::Given:
        return text("{} {} {}. While it runs, {} are alive.", name,
                    walkthrough.request().measured ? "is what ONNX Runtime ran, ahead of" : "was chosen over", rivals,
                    humanBytes(walkthrough.liveBytes()[step]));
    case SortMethod::PriorityHeap:
        if (priority < nodeAt(walkthrough, others.front()).priority)
            return text("{} has the lowest priority, {}, so it goes before {}.", name, priority, rivals);
        return text("{} ties on priority with {}, and comes first in the file.", name,
                    briefName(walkthrough, others.front()));
    default: return text("{} comes first in the file, so it goes before {}.", name, rivals);
    }
}

} // namespace

std::string briefName(const Walkthrough& walkthrough, int position) {
    return briefName(nodeAt(walkthrough, position), walkthrough.numberOf(position));
}

std::string briefName(const Node& node, std::size_t number) {
    return node.name.empty() || node.name.size() > 20 || node.name.contains('/') ? text("{} #{}", node.op.type, number)
                                                                                 : node.name;
}

std::vector<std::string> pseudocodeOf(const Walkthrough& walkthrough) {
    const SortMethod method = walkthrough.sorting().method;
    if (method == SortMethod::Stack)
        return {"for each root: visit it", "visit n: push n, and visit its unseen consumers",
                "    then pop n, and put it first in the order", "run the order from its start", "done"};
    const std::string choice = method == SortMethod::Queue ? "the front of the queue: lowest level, then position"
                               : method == SortMethod::PriorityHeap ? "the lowest (priority, position)"
                               : method == SortMethod::FileHeap     ? "the lowest position"
                               : method == SortMethod::Search       ? "the one that the search chose"
                                                                    : "the one that you chose";
    return {"ready = the nodes that wait for none", "while any is ready:", "    run " + choice,
            "    its consumers wait for one less; at 0, they are ready",
            method == SortMethod::PriorityHeap ? "move each constant to before its first consumer"
                                               : "done, unless nodes are left: then there is a cycle"};
}

int lineAt(const Walkthrough& walkthrough, int frame) {
    const Walkthrough::Frame& now = walkthrough.frame(frame);
    if (now.position < 0)
        return frame == 0 ? 0 : walkthrough.request().unfinished && !walkthrough.isFinished() ? 2 : 4;
    if (walkthrough.sorting().method != SortMethod::Stack)
        return walkthrough.sorting().moved[now.position] ? 4 : 2;
    return !now.searching ? 3 : std::ranges::contains(walkthrough.heldAt(frame), now.position) ? 1 : 2;
}

std::string containerOf(const Walkthrough& walkthrough) {
    switch (walkthrough.sorting().method) {
    case SortMethod::Stack: return "Stack";
    case SortMethod::Queue: return "Queue";
    case SortMethod::FileHeap:
    case SortMethod::PriorityHeap: return "Ready nodes";
    default: return "Ready";
    }
}

std::string keyOf(const Walkthrough& walkthrough, int position) {
    const SortMethod method = walkthrough.sorting().method;
    return walkthrough.sorting().moved[position] ? "constant, put off"
           : method == SortMethod::PriorityHeap  ? text("({}, {})", nodeAt(walkthrough, position).priority, position)
           : method == SortMethod::FileHeap      ? text("position {}", position)
                                                 : nodeAt(walkthrough, position).op.type;
}

std::string explain(const Walkthrough& walkthrough, int frame) {
    if (frame == walkthrough.frameCount() - 1)
        return explainEnd(walkthrough);
    if (frame > 0)
        return walkthrough.frame(frame).searching ? explainSearch(walkthrough, frame)
                                                  : explainChoice(walkthrough, frame);
    if (walkthrough.sorting().method == SortMethod::Stack)
        return "Nothing runs yet. A search first goes as deep as it can, and fills the order from the back.";
    const std::vector<int> ready = walkthrough.heldAt(0);
    return ready.empty()
               ? "No node is ready at the start."
               : text("At the start, {} can run: no other node has to come first.", namesOf(walkthrough, ready));
}

std::string whyNotNext(const Walkthrough& walkthrough, NodeId node) {
    const Model& model = walkthrough.version()->model;
    const int position = walkthrough.topology().position(node);
    if (position < 0 || !walkthrough.sorting().included[position])
        return "That node is not part of this order.";
    const std::string name = briefName(walkthrough, position);
    if (walkthrough.stepOf(node) >= 0)
        return text("{} has run already, in step {}.", name, walkthrough.stepOf(node) + 1);
    for (const ValueId read : walkthrough.topology().reads(position))
        if (const int producer = walkthrough.topology().position(model.value(read).producer);
            producer >= 0 && walkthrough.stepOf(model.value(read).producer) < 0 &&
            !isFolded(model, nodeAt(walkthrough, producer)))
            return text("{} cannot run yet: its input '{}' is missing until {} has run.", name, model.value(read).name,
                        briefName(walkthrough, producer));
    return "";
}

} // namespace netwright
