#include "core/analysis/groups.h"
#include "core/base/error.h"
#include "core/base/file_set.h"
#include "core/base/numbers.h"
#include "core/codegen/pytorch.h"
#include "core/formats/json_file.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

/// "F32", "I64", "BF16", "BOOL".
std::string safetensorsTypeOf(ElementType element) {
    if (element == ElementType::Bool || element == ElementType::BFloat16)
        return element == ElementType::Bool ? "BOOL" : "BF16";
    return text("{}{}", isFloating(element) ? 'F' : element == ElementType::UInt8 ? 'U' : 'I', bitsOf(element));
}

void writeSafetensors(AtomicFile& file, std::vector<Script::Weight> weights, const std::stop_token& stop) {
    // The widest elements come first, so that all are aligned.
    std::ranges::stable_sort(weights, std::greater(),
                             [](const Script::Weight& weight) { return bitsOf(weight.type.element); });
    nlohmann::json header{{"__metadata__", {{"format", "pt"}}}};
    std::int64_t offset = 0;
    for (const Script::Weight& weight : weights) {
        std::vector<std::int64_t> sizes;
        for (const Dim& dim : weight.type.shape.value())
            sizes.push_back(dim.size.value());
        const std::int64_t start = std::exchange(offset, offset + estimatedBytes(weight.type));
        header[weight.key] = {
            {"dtype", safetensorsTypeOf(weight.type.element)}, {"shape", sizes}, {"data_offsets", {start, offset}}};
    }
    std::string described = header.dump();
    described.resize((described.size() + 7) / 8 * 8, ' ');
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{described.size()});
    file.write(std::string(length.begin(), length.end()) + described);
    for (const Script::Weight& weight : weights)
        plainForm(weight.read())->data.stream([&](std::string_view block) {
            stopIfAsked(stop);
            file.write(block);
        });
}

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

void saveScript(const Script& script, const Path& target, const std::stop_token& stop) {
    FileSet files;
    files.add(target).write(script.text());
    if (!script.weights.empty())
        writeSafetensors(files.add(Path(target).replace_extension(".safetensors")), script.weights, stop);
    files.commit();
}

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

} // namespace netwright
