#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// How boxes and wires that are yet to be placed compare with an earlier drawing. Only sizes and connections count.
struct Likeness {
    Likeness(const Scene::Parts& parts, const Scene& earlier);

    /// For each box, the earlier one that stands for the same thing, or -1.
    std::vector<int> earlierBox;
    /// For each wire, the earlier one that joins the same boxes and has as wide a label, or -1.
    std::vector<int> earlierWire;
    /// The earlier boxes that are gone, or whose size or wires differ. Some come more than once.
    std::vector<int> disturbed;

private:
    void matchBoxes(const Scene::Parts& parts, const Scene& earlier);
    void matchWires(const Scene::Parts& parts, const Scene& earlier);
};

} // namespace netwright
