#include "core/edits/verification/outputs.h"

#include "core/base/text.h"

#include <set>

namespace netwright {
namespace {

std::vector<std::string> quotedOutputsOf(const Model& model) {
    std::vector<std::string> names;
    for (const Port& port : model.graph(model.root).outputs)
        names.push_back("'" + model.value(port.value).name + "'");
    return names;
}

std::vector<std::string> without(std::vector<std::string> names, const std::vector<std::string>& others) {
    const std::set<std::string> known(std::from_range, others);
    std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
    return names;
}

} // namespace

std::vector<OutputPair> pairOutputs(const Model& source, const Model& result, bool followsRenaming) {
    std::map<std::string, ValueId> byName;
    for (const Port& port : source.graph(source.root).outputs)
        byName.emplace(source.value(port.value).name, port.value);
    std::vector<OutputPair> pairs;
    for (const Port& port : result.graph(result.root).outputs) {
        const Value* same = source.find(port.value);
        const bool wasThere = same && same->graph == source.root && same->isDefined();
        const auto namesake = byName.find(result.value(port.value).name);
        if (namesake != byName.end() && !(followsRenaming && wasThere))
            pairs.push_back({port.value, namesake->second});
        else if (wasThere)
            pairs.push_back({port.value, port.value});
    }
    return pairs;
}

std::string describeOtherOutputs(const Model& source, const Model& result) {
    const std::vector<std::string> before = quotedOutputsOf(source);
    const std::vector<std::string> after = quotedOutputsOf(result);
    if (before == after)
        return "";
    const std::vector<std::string> gone = without(before, after);
    const std::vector<std::string> added = without(after, before);
    const auto subject = [](const std::vector<std::string>& names) {
        return text("The {} {} {}", names.size() == 1 ? "output" : "outputs", listed(names, 3),
                    names.size() == 1 ? "is" : "are");
    };
    if (!gone.empty() && !added.empty())
        return text("{} now {}.", subject(gone), listed(added, 3));
    if (gone.empty() && added.empty())
        return "The outputs are in another order.";
    return gone.empty() ? subject(added) + " new." : subject(gone) + " gone.";
}

} // namespace netwright
