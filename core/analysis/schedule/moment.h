#pragma once

#include "core/analysis/schedule/walkthrough.h"

namespace netwright {

/// What the canvas shows on a node while the timeline plays.
struct Badge {
    Walkthrough::State state = Walkthrough::State::Waiting;
    std::string label;
};

/// Frames of another kind than an order's steps: the instants of a parallel run, or a run through loops and calls.
class Reel {
public:
    virtual ~Reel() = default;

    virtual int frameCount() const = 0;
    /// "Time 3 of 8".
    virtual std::string counterAt(int frame) const = 0;
    virtual std::string captionAt(int frame) const = 0;
    /// Nothing for a node that has no part in it.
    virtual std::optional<Badge> badgeOf(int frame, NodeId node) const = 0;
    /// The node to keep in view, if any.
    virtual NodeId focusAt(int frame) const = 0;
    virtual bool isLive(int /*frame*/, ValueId) const { return false; }
};

using ReelPtr = std::shared_ptr<const Reel>;

/// A place in a walkthrough or, if there is a reel, in that. The canvas, the lists and the caption all read from it.
struct Moment {
    WalkthroughPtr walkthrough;
    int frame = 0;
    ReelPtr reel;
    int reelFrame = 0;
    /// In an exercise: nothing tells the ready nodes from those that wait.
    bool hidesHints = false;

    explicit operator bool() const { return walkthrough != nullptr; }

    /// Of the reel if there is one.
    int frameCount() const { return reel ? reel->frameCount() : walkthrough->frameCount(); }
    int shownFrame() const { return reel ? reelFrame : frame; }
    Moment at(int shown) const;

    std::optional<Badge> badgeOf(NodeId node) const;
    bool isFaded(NodeId node) const;
    bool hasPassed(NodeId node) const;
    bool isLive(ValueId value) const;
    NodeId focus() const;
    /// As the captions call it.
    std::string nameOf(NodeId node) const;
    std::string counter() const;
    std::string caption() const;
};

} // namespace netwright
