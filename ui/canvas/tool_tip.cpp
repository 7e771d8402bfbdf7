#include "ui/canvas/tool_tip.h"

#include "core/base/text.h"
#include "ui/text.h"

#include <algorithm>

namespace netwright {

QString toolTipFor(const Version& version, const Canvas::Hit& hit, const Trace* trace) {
    std::string tip;
    if (hit.toggle || (hit.box && !hit.row && !hit.box->members.empty())) {
        tip = text("{} to {} it in place", hit.toggle ? "Click" : "Double-click",
                   hit.box->kind == Box::Kind::Frame ? "close" : "open");
    } else if (hit.row && hit.row->graph) {
        tip = "Click to step in";
    } else if (const ValueId value = hit.value()) {
        const Summary* summary = trace ? trace->summaryOf(value) : nullptr;
        tip =
            version.model.value(value).name + "\n" +
            (summary ? describe(summary->type) + "\n" + describe(*summary) : describe(version.analysis.typeOf(value)));
        if (constantOf(version.model, value))
            tip += "\nDouble-click to see its data";
        if (hit.row && hit.row->kind == Row::Kind::Tag)
            tip += "\nClick to go to where it comes from";
    } else if (hit.box && hit.box->node) {
        const Node& node = version.model.node(hit.box->node);
        tip = node.name.empty() ? node.op.qualified() : node.name;
        for (const Problem& problem : version.analysis.problems)
            if (std::ranges::contains(problem.nodes, hit.box->node))
                tip += "\n" + problem.message;
    }
    return toQt(tip);
}

} // namespace netwright
