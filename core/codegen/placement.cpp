#include "core/analysis/groups/groups.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/codegen/pytorch.h"
#include "core/formats/json_file.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {
namespace {

/// A group is named by its path, or by the end of it.
std::vector<NodeId> nodesCalled(const Model& model, GraphId graph, const Groups& groups, const std::string& name) {
    for (const NodeId id : model.graph(graph).nodes)
        if (model.node(id).name == name)
            return {id};
    std::vector<NodeId> nodes;
    const std::string end = "/" + joined(split(name, '/'), "/");
    for (int group = 1; group < std::ssize(groups.all()); ++group)
        if (groups[group].path.ends_with(end))
            nodes.append_range(groups.nodesIn(group));
    // A module of one node is no group.
    for (const NodeId id : model.graph(graph).nodes)
        if (("/" + joined(model.dialect->scopeOf(model.node(id)), "/") + "/").contains(end + "/"))
            nodes.push_back(id);
    return nodes.empty() ? std::vector{Addresses(model).node(name)} : nodes;
}

GraphId graphCalled(const Model& model, const std::string& name) {
    for (const GraphId graph : model.allGraphs())
        if (const Graph& own = model.graph(graph);
            own.function ? own.function->op.type == name : graph == model.root && (own.name == name || name == "main"))
            return graph;
    refuse("There is no graph '{}'.", name);
}

} // namespace

void checkDevice(const std::string& device) {
    constexpr std::array kinds{"cpu", "cuda", "mps", "xpu", "hpu", "xla", "mtia", "meta"};
    const std::size_t colon = std::min(device.find(':'), device.size());
    const std::string number = device.substr(std::min(colon + 1, device.size()));
    if (!std::ranges::contains(kinds, device.substr(0, colon)) ||
        (colon < device.size() && std::to_string(parseNumber<std::uint8_t>(number).value_or(0)) != number))
        refuse("'{}' is not a device. Write one such as cpu, cuda, cuda:1 or mps.", device);
}

Devices readPlacement(const Model& model, const Path& path) {
    const Json file = readJson(SourceFile(path));
    Devices placement;
    const auto place = [&](GraphId graph, const Json& devices) {
        const Groups groups(model, graph);
        // What is named inside a group overrides it.
        std::multimap<std::size_t, std::pair<std::vector<NodeId>, std::string>, std::greater<>> bySize;
        for (const auto& [name, device] : devices.items()) {
            if (device.is_object() && &devices == &file)
                continue;
            checkDevice(device.is_string() ? device.get<std::string>() : device.dump());
            const std::vector<NodeId> nodes = nodesCalled(model, graph, groups, name);
            bySize.emplace(nodes.size(), std::pair(nodes, device.get<std::string>()));
        }
        for (const auto& [nodes, device] : bySize | std::views::values)
            for (const NodeId node : nodes)
                placement[node] = device;
    };
    try {
        if (!file.is_object())
            refuse(R"(It must be an object, such as {{"layer1": "cuda:0"}}.)");
        place(model.root, file);
        for (const auto& [name, devices] : file.items())
            if (devices.is_object())
                place(graphCalled(model, name), devices);
    } catch (const Refusal& refusal) {
        refuse("The placement in '{}' does not fit. {}", path.string(), refusal.what());
    }
    return placement;
}

FilePlan planPlacement(const Model& model, const Devices& placement, const Path& target) {
    Addresses addresses(model);
    Json file = Json::object();
    for (const auto& [node, device] : placement)
        if (model.find(node))
            file[addresses.of(node)] = device;
    return planFile(target, contentFrom(file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

} // namespace netwright
