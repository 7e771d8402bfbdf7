#include "core/analysis/schedule/moment.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"

#include <algorithm>

namespace netwright {

Moment Moment::at(int shown) const {
    Moment moved = *this;
    (reel ? moved.reelFrame : moved.frame) = std::clamp(shown, 0, frameCount() - 1);
    return moved;
}

std::optional<Badge> Moment::badgeOf(NodeId node) const {
    using enum Walkthrough::State;
    if (reel)
        return reel->badgeOf(reelFrame, node);
    const std::optional<Walkthrough::State> state = walkthrough->stateOf(frame, node);
    if (!state)
        return std::nullopt;
    const bool isSearch =
        walkthrough->frame(frame).searching || (frame == 0 && walkthrough->sorting().method == SortMethod::Stack);
    if (state == Running)
        return Badge{Running, isSearch ? "here" : "running"};
    if (state == Done)
        return Badge{Done, text("{}{}", isSearch ? "step " : "✓ ", walkthrough->stepOf(node) + 1)};
    if (hidesHints || (isSearch && state == Waiting))
        return Badge{};
    if (state == Ready)
        return Badge{Ready, isSearch ? "on the stack" : "ready"};
    const bool isNeeded = walkthrough->sorting().included[walkthrough->topology().position(node)];
    return Badge{Waiting, isNeeded ? text("waits for {}", walkthrough->missingOf(frame, node)) : "not needed"};
}

bool Moment::isFaded(NodeId node) const {
    if (!reel)
        return !hidesHints && walkthrough->stateOf(frame, node) == Walkthrough::State::Waiting;
    const std::optional<Badge> badge = badgeOf(node);
    return badge && badge->state == Walkthrough::State::Waiting;
}

bool Moment::hasPassed(NodeId node) const {
    return reel ? badgeOf(node).value_or(Badge{Walkthrough::State::Done}).state == Walkthrough::State::Done
                : walkthrough->hasPassed(frame, node);
}

bool Moment::isLive(ValueId value) const {
    return reel ? reel->isLive(reelFrame, value) : walkthrough->isLive(frame, value);
}

NodeId Moment::focus() const {
    return reel ? reel->focusAt(reelFrame) : walkthrough->nodeAt(frame);
}

std::string Moment::nameOf(NodeId node) const {
    if (const int position = walkthrough->topology().position(node); position >= 0)
        return briefName(*walkthrough, position);
    const Model& model = walkthrough->version()->model;
    if (!model.find(node))
        return "";
    const std::vector<NodeId>& nodes = model.graph(model.node(node).graph).nodes;
    return briefName(model.node(node), std::ranges::find(nodes, node) - nodes.begin());
}

std::string Moment::counter() const {
    if (reel)
        return reel->counterAt(reelFrame);
    const Walkthrough::Frame& now = walkthrough->frame(frame);
    return now.searching ? "Searching"
                         : text("Step {} of {}", grouped(now.done + (now.position < 0 ? 0 : 1)),
                                grouped(std::ranges::count(walkthrough->sorting().included, true)));
}

std::string Moment::caption() const {
    return reel ? reel->captionAt(reelFrame) : explain(*walkthrough, frame);
}

} // namespace netwright
