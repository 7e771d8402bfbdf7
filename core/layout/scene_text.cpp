#include "core/layout/scene_text.h"

#include "core/base/text.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace netwright {
namespace {

using Json = nlohmann::ordered_json;

/// In the order of Box::Kind.
constexpr std::array kinds{"operator", "input", "output", "elsewhere", "weight", "missing", "group", "frame"};

double tenths(double coordinate) {
    return std::round(coordinate * 10) / 10;
}

/// Each item is written as soon as it is made: a tree of a large drawing would take many times the memory of its text.
void appendItem(std::string& list, const Json& item) {
    list += list.ends_with('[') ? "\n" : ",\n";
    list += item.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string dotString(std::string_view plain) {
    std::string escaped;
    for (const char letter : plain) {
        if (letter == '"' || letter == '\\')
            escaped += '\\';
        escaped += letter == '&' ? "&amp;" : letter == '\n' ? "\\n" : letter == '\0' ? "" : std::string(1, letter);
    }
    return '"' + escaped + '"';
}

} // namespace

std::string sceneToJson(const Model& model, const Scene& scene, std::span<const double> amounts) {
    Addresses addresses(model);
    std::string json = R"({"nodes":[)";
    for (const Box& box : scene.boxes()) {
        Json item{{"index", box.node ? Json(addresses.positionOf(box.node)) : Json()},
                  {"kind", kinds.at(static_cast<std::size_t>(box.kind))},
                  {"frame", box.frame < 0 ? Json() : Json(box.frame)},
                  {"name", box.node                         ? model.node(box.node).name
                           : box.value && box.ports.empty() ? model.value(box.value).name
                                                            : box.title},
                  {"op", box.node ? Json(model.node(box.node).op.type) : Json()},
                  {"x", tenths(box.rect.x)},
                  {"y", tenths(box.rect.y)},
                  {"width", box.rect.width},
                  {"height", box.rect.height}};
        if (box.run && box.run->count > 1)
            item["repeats"] = box.run->count;
        if (const auto index = static_cast<std::size_t>(&box - scene.boxes().data());
            index < amounts.size() && std::isfinite(amounts[index]))
            item["amount"] = amounts[index];
        if (!box.ports.empty())
            item["count"] = box.ports.size();
        appendItem(json, item);
    }
    json += "\n],\"edges\":[";
    for (const Wire& wire : scene.wires())
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader) {
            Json points = Json::array();
            if (!wire.readers[reader].tagged)
                for (const Point point : wire.polylineTo(wire.readers[reader].knot))
                    points.push_back({tenths(point.x), tenths(point.y)});
            Json item{{"value", model.value(wire.value).name}, {"from", wire.source},
                      {"to", wire.readers[reader].box},        {"slot", wire.readers[reader].slot},
                      {"tagged", wire.readers[reader].tagged}, {"points", std::move(points)}};
            if (!wire.bundled.empty())
                item["count"] = wire.bundled.size();
            appendItem(json, item);
        }
    return json + "\n]}\n";
}

std::string sceneToDot(const Scene& scene) {
    std::string dot = "digraph model {\n  node [shape=box, style=rounded, fontname=\"sans-serif\", fontsize=11];\n"
                      "  edge [fontname=\"sans-serif\", fontsize=9];\n";
    for (int index = 0; const Box& box : scene.boxes()) {
        std::string label = box.title;
        for (const Row& row : box.rows)
            if (row.kind != Row::Kind::Tag)
                label += text("\n{} {}", row.label, row.detail);
        if (box.kind != Box::Kind::Frame || box.node)
            dot += text("  n{} [label={}{}];\n", index, dotString(label), box.isPort() ? ", shape=ellipse" : "");
        ++index;
    }
    for (const Wire& wire : scene.wires())
        for (const Wire::Reader& reader : wire.readers)
            dot += text("  n{} -> n{} [xlabel={}{}];\n", wire.source, reader.box, dotString(wire.label),
                        reader.tagged     ? ", style=dotted, weight=0"
                        : reader.captured ? ", style=dashed"
                                          : "");
    return dot + "}\n";
}

} // namespace netwright
