#include "ui/canvas/tool_tip.h"

#include "core/base/text.h"
#include "ui/text.h"

#include <algorithm>

namespace netwright {
namespace {

constexpr std::size_t mostListed = 8;

std::string listValues(const Version& version, std::span<const ValueId> values) {
    std::string lines;
    for (const ValueId value : values.first(std::min(values.size(), mostListed)))
        lines += text("{}  {}\n", version.model.value(value).name, describe(version.analysis.typeOf(value)));
    return values.size() > mostListed ? text("{}and {} more\n", lines, values.size() - mostListed) : lines;
}

std::string listNotes(const UserMarks& marks, const Box& box) {
    std::string lines;
    std::size_t count = 0;
    for (const NodeId node : box.nodes())
        if (const auto mark = marks.find(node);
            mark != marks.end() && !mark->second.note.empty() && count++ < mostListed)
            lines += "\n\n" + mark->second.note;
    return lines;
}

} // namespace

QString toolTipFor(const Version& version, const Canvas::Hit& hit, const Trace* trace, const UserMarks* marks) {
    std::string tip;
    const std::span<const ValueId> several = hit.wire  ? hit.wire->bundled
                                             : hit.box ? hit.box->ports
                                                       : std::span<const ValueId>();
    if (hit.steps()) {
        tip = hit.row->kind == Row::Kind::Next ? "Show the next of these blocks" : "Show the previous of these blocks";
    } else if (!several.empty() && !hit.toggle) {
        tip = listValues(version, several) + (hit.box ? "Double-click to see each" : "Open either end to see each");
    } else if (hit.toggle || (hit.box && !hit.row && !hit.box->members.empty())) {
        tip = text("{} to {} it in place", hit.toggle ? "Click" : "Double-click",
                   hit.box->kind == Box::Kind::Frame ? "close" : "open");
        if (!hit.toggle)
            tip = text("{}: {}\n{}", hit.box->title, countOf(hit.box->members, "node"), tip);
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
    if (hit.box && marks && hit.box->kind != Box::Kind::Frame)
        tip += listNotes(*marks, *hit.box);
    return toQt(tip);
}

} // namespace netwright
