#include "core/layout/bundles.h"

#include "core/base/text.h"

#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t mostPortsApart = 4;
constexpr std::size_t smallestFamily = 3;

bool standsForMany(const Box& box) {
    return box.kind == Box::Kind::Group || !box.ports.empty();
}

} // namespace

std::vector<PortFamily> familiesOf(const Model& model, std::span<const ValueId> ports, std::size_t mostFamilies) {
    const auto stemOf = [&](ValueId port) -> std::string {
        if (!model.value(port).isRead())
            return "unused";
        const std::string& name = model.value(port).name;
        const std::size_t number = name.find_first_of("0123456789");
        return number == std::string::npos ? name : name.substr(0, number) + "*";
    };
    std::map<std::string, std::vector<ValueId>> byStem;
    for (const ValueId port : ports.size() > mostPortsApart ? ports : std::span<const ValueId>())
        byStem[stemOf(port)].push_back(port);

    std::vector<PortFamily> families;
    for (const ValueId port : ports) {
        const auto kin = byStem.find(stemOf(port));
        if (kin == byStem.end() ||
            kin->second.size() < (ports.size() > mostFamilies ? smallestFamily : smallestFamily + 1))
            families.push_back({model.value(port).name, {port}});
        else if (kin->second.front() == port)
            families.push_back({kin->first == "*" ? "numbered" : kin->first, kin->second});
    }
    if (families.size() > mostFamilies) {
        PortFamily others{"others"};
        for (const PortFamily& family : families | std::views::drop(mostFamilies - 1))
            others.ports.append_range(family.ports);
        families.resize(mostFamilies - 1);
        families.push_back(std::move(others));
    }
    return families;
}

void omitRepeatedWires(Scene::Parts& parts) {
    // The keys of the open runs that each box feeds or is fed by.
    std::set<std::pair<int, std::string>> links;
    const auto note = [&](int box, int partner) {
        for (int frame = parts.boxes[partner].frame; frame >= 0; frame = parts.boxes[frame].frame)
            if (parts.boxes[frame].run)
                links.emplace(box, parts.boxes[frame].key);
    };
    for (const Wire& wire : parts.wires)
        for (const Wire::Reader& reader : wire.readers) {
            note(wire.source, reader.box);
            if (!parts.boxes[reader.box].ports.empty())
                note(reader.box, wire.source);
        }
    if (links.empty())
        return;
    const auto repeats = [&](int box, int hidden) {
        const Box::Run* run = parts.boxes[hidden].run.get();
        const Box& other = parts.boxes[box];
        const bool isShared = other.isPort() || (other.block && other.block->isAbreast);
        return isShared && run && run->count < run->total && links.contains({box, run->key});
    };
    for (Wire& wire : parts.wires)
        if (std::erase_if(wire.readers,
                          [&](const Wire::Reader& reader) {
                              return repeats(wire.source, reader.box) || repeats(reader.box, wire.source);
                          }) > 0 &&
            wire.readers.empty())
            wire.value = {};
    std::erase_if(parts.wires, [](const Wire& wire) { return !wire.value; });
}

void bundleParallelWires(Scene::Parts& parts) {
    const auto mayBundle = [&](const Wire& wire, const Wire::Reader& reader) {
        const Box& source = parts.boxes[wire.source];
        const Box& target = parts.boxes[reader.box];
        return !source.ports.empty() || !target.ports.empty() || (standsForMany(source) && standsForMany(target));
    };
    std::map<std::pair<int, int>, Wire> bundles;
    for (const Wire& wire : parts.wires)
        for (const Wire::Reader& reader : wire.readers)
            if (mayBundle(wire, reader)) {
                Wire& bundle =
                    bundles.try_emplace({wire.source, reader.box}, wire.value, wire.source, "", std::vector{reader})
                        .first->second;
                if (bundle.bundled.empty() || bundle.bundled.back() != wire.value)
                    bundle.bundled.push_back(wire.value);
            }
    std::erase_if(bundles, [](const auto& entry) { return entry.second.bundled.size() < 2; });
    const bool hasFamily = std::ranges::any_of(parts.boxes, [](const Box& box) { return !box.ports.empty(); });
    if (bundles.empty() && !hasFamily)
        return;

    std::vector<Wire> wires;
    for (Wire& wire : parts.wires) {
        const auto moved = std::erase_if(
            wire.readers, [&](const Wire::Reader& reader) { return bundles.contains({wire.source, reader.box}); });
        if (!wire.readers.empty() || (moved == 0 && parts.boxes[wire.source].ports.empty()))
            wires.push_back(std::move(wire));
    }
    for (Wire& bundle : bundles | std::views::values) {
        bundle.label = countOf(bundle.bundled, "value");
        wires.push_back(std::move(bundle));
    }
    parts.wires = std::move(wires);
}

} // namespace netwright
