#pragma once

#include "core/layout/scene.h"
#include "core/layout/shares.h"
#include "core/recipes/user_marks.h"

namespace netwright {

/// A scene as SVG for resources/web_page, whose style sheet gives it its look. Boxes and wires carry their positions
/// in the scene as `data-box` and `data-wire`.
struct SceneSvg {
    /// It leaves out the names of values and modules, so that alike layers give the same text.
    std::string withoutNames;
    /// For the empty elements of class `name`, in order.
    std::vector<std::string> names;

    std::string withNames() const;
};

SceneSvg svgOfScene(const Scene& scene, const Shares& shares, const UserMarks* marks);

} // namespace netwright
