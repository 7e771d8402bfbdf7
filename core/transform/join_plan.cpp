#include "core/transform/join_plan.h"

#include "core/base/error.h"
#include "core/transform/opsets.h"

#include <algorithm>

namespace netwright {
namespace {

std::vector<JoinPlan::Port> portsOf(const Version& version, std::size_t part, std::span<const ValueId> values) {
    std::vector<JoinPlan::Port> ports;
    for (const ValueId value : values)
        ports.push_back(
            {part, value, joinPrefix(part) + version.model.value(value).name, version.analysis.typeOf(value)});
    return ports;
}

JoinPlan::Link link(const JoinPlan::Port& input, const JoinPlan::Port& output) {
    return {input, output,
            conflicts(input.type, output.type)
                ? text("The input '{}' is {}, but the output '{}' that would feed it is {}.", input.name,
                       describe(input.type), output.name, describe(output.type))
                : ""};
}

std::vector<std::string> namesOf(std::span<const JoinPlan::Port> ports) {
    std::vector<std::string> names;
    for (const JoinPlan::Port& port : ports)
        names.push_back(port.name);
    return names;
}

void linkByMap(JoinPlan& plan, NameMap map) {
    std::vector<JoinPlan::Port> earlier;
    std::vector<JoinPlan::Port> inputs;
    for (const JoinPlan::Part& part : plan.parts) {
        for (const JoinPlan::Port& input : part.inputs) {
            const auto entry = input.part == 0 ? map.end() : map.find(input.name);
            if (input.part > 0)
                inputs.push_back(input);
            if (entry == map.end())
                continue;
            const auto output = std::ranges::find(earlier, entry->second, &JoinPlan::Port::name);
            if (output == earlier.end())
                refuse("'{}' is not an output of a model before that of '{}'. Those are {}.", entry->second, input.name,
                       listed(namesOf(earlier)));
            plan.links.push_back(link(input, *output));
            map.erase(entry);
        }
        earlier.append_range(part.outputs);
    }
    if (!map.empty())
        refuse("'{}' is not an input of a model after the first. Those are {}.", map.begin()->first,
               listed(namesOf(inputs)));
}

} // namespace

std::string joinPrefix(std::size_t part) {
    return text("g{}_", part + 1);
}

JoinPlan planJoin(std::span<const VersionPtr> parts, const std::optional<NameMap>& map) {
    std::vector<Opsets> lists;
    for (const VersionPtr& part : parts)
        lists.push_back(part->model.opsets);
    const Opsets highest = highestOpsets(lists);

    JoinPlan plan;
    for (const VersionPtr& part : parts) {
        const Model& model = part->model;
        std::vector<std::string> conversions;
        for (const Opset& opset : model.opsets)
            if (const std::int64_t to = *versionOf(highest, opset.domain); to != opset.version)
                conversions.push_back(
                    text("{} {} → {}", opset.domain.empty() ? "opset" : opset.domain, opset.version, to));
        plan.parts.push_back({portsOf(*part, plan.parts.size(), fedInputs(model, model.root)),
                              portsOf(*part, plan.parts.size(), valuesOf(model.graph(model.root).outputs)),
                              joined(conversions, ", ")});
    }
    if (map) {
        linkByMap(plan, *map);
        return plan;
    }
    for (std::size_t part = 1; part < parts.size(); ++part) {
        const auto& outputs = plan.parts[part - 1].outputs;
        const auto& inputs = plan.parts[part].inputs;
        for (std::size_t slot = 0; slot < std::min(inputs.size(), outputs.size()); ++slot)
            plan.links.push_back(link(inputs[slot], outputs[slot]));
    }
    return plan;
}

} // namespace netwright
