#include "core/layout/tags.h"

#include "core/layout/metrics.h"

#include <utility>

namespace netwright {
namespace {

constexpr std::size_t fewestReaders = 12;
/// Readers this close after the first are wired all the same.
constexpr int nearbyNodes = 40;

/// Exporters name a value after the path to its node; the end of that tells most.
std::string tagFor(std::string_view name, bool brief) {
    if (name.ends_with("_output_0"))
        name.remove_suffix(std::string_view("_output_0").size());
    const std::size_t last = name.rfind('/');
    const std::size_t cut = brief || last == std::string_view::npos || last == 0 ? last : name.rfind('/', last - 1);
    return metrics::shortened(cut == std::string_view::npos ? name : name.substr(cut + 1), brief ? 14 : 22);
}

} // namespace

void tagDistantReaders(const Model& model, Scene::Parts& parts, std::span<const int> positions) {
    for (Wire& wire : parts.wires) {
        if (wire.readers.size() < fewestReaders)
            continue;
        const int first = positions[wire.readers.front().box];
        int lastTagged = -1;
        for (Wire::Reader& reader : wire.readers) {
            Box& box = parts.boxes[reader.box];
            reader.tagged = positions[reader.box] > first + nearbyNodes &&
                            (box.kind == Box::Kind::Operator || box.kind == Box::Kind::Group);
            if (reader.tagged && std::exchange(lastTagged, reader.box) != reader.box)
                box.rows.push_back({.kind = Row::Kind::Tag,
                                    .label = tagFor(model.value(wire.value).name, box.kind == Box::Kind::Group),
                                    .value = wire.value});
        }
    }
}

} // namespace netwright
