#include "core/layout/scene_text.h"

#include "core/base/text.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>
#include <future>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

/// In the order of Box::Kind.
constexpr std::array kinds{"operator", "input", "output", "elsewhere", "weight", "missing", "group", "frame"};

/// Writes items straight into the text: a tree for each would take longer than reading and laying out the model.
class ItemWriter {
public:
    template <class... Parts>
    void put(const Parts&... parts) {
        (append(parts), ...);
    }
    void startItem() { m_text += m_text.empty() ? "\n{" : ",\n{"; }
    std::string take() { return std::move(m_text); }

    struct Quoted {
        const std::string& plain;
    };

private:
    void append(std::string_view literal) { m_text += literal; }

    void append(std::integral auto number) {
        std::array<char, 24> digits;
        m_text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    }

    /// A coordinate, to a tenth.
    void append(double coordinate) {
        const long long tenths = std::llround(coordinate * 10);
        put(tenths < 0 ? "-" : "", std::abs(tenths) / 10, ".", std::abs(tenths) % 10);
    }

    void append(Quoted name) {
        const auto isPlain = [](unsigned char code) {
            return code >= ' ' && code <= '~' && code != '"' && code != '\\';
        };
        if (std::ranges::all_of(name.plain, isPlain))
            put("\"", name.plain, "\"");
        else
            m_text += nlohmann::json(name.plain).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    std::string m_text;
};

std::string boxesAsJson(const Model& model, const Scene& scene, std::span<const double> amounts) {
    using Quoted = ItemWriter::Quoted;
    Addresses addresses(model);
    ItemWriter out;
    for (const auto& [index, box] : std::views::enumerate(scene.boxes())) {
        const std::string& name = box.node                         ? model.node(box.node).name
                                  : box.value && box.ports.empty() ? model.value(box.value).name
                                                                   : box.title;
        out.startItem();
        out.put(R"("index":)", box.node ? std::to_string(addresses.positionOf(box.node)) : "null", R"(,"kind":")",
                kinds.at(static_cast<std::size_t>(box.kind)), R"(","frame":)",
                box.frame < 0 ? "null" : std::to_string(box.frame), R"(,"name":)", Quoted{name}, R"(,"op":)");
        box.node ? out.put(Quoted{model.node(box.node).op.type}) : out.put("null");
        out.put(R"(,"x":)", box.rect.x, R"(,"y":)", box.rect.y, R"(,"width":)", box.rect.width, R"(,"height":)",
                box.rect.height);
        if (box.run && box.run->count > 1)
            out.put(R"(,"repeats":)", box.run->count);
        if (index < std::ssize(amounts) && std::isfinite(amounts[index]))
            out.put(R"(,"amount":)", nlohmann::json(amounts[index]).dump());
        if (!box.ports.empty())
            out.put(R"(,"count":)", box.ports.size());
        out.put("}");
    }
    return out.take();
}

std::string wiresAsJson(const Model& model, std::span<const Wire> wires) {
    ItemWriter out;
    for (const Wire& wire : wires)
        for (const Wire::Reader& reader : wire.readers) {
            out.startItem();
            out.put(R"("value":)", ItemWriter::Quoted{model.value(wire.value).name}, R"(,"from":)", wire.source,
                    R"(,"to":)", reader.box, R"(,"slot":)", reader.slot, R"(,"tagged":)",
                    reader.tagged ? "true" : "false", R"(,"points":[)");
            if (!reader.tagged)
                for (const char* comma = ""; const Point point : wire.polylineTo(reader.knot))
                    out.put(std::exchange(comma, ","), "[", point.x, ",", point.y, "]");
            out.put("]");
            if (!wire.bundled.empty())
                out.put(R"(,"count":)", wire.bundled.size());
            out.put("}");
        }
    return out.take();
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
    // The edges are most of the text, so the thread that writes the nodes takes only some of them.
    const std::size_t share = scene.wires().size() / 3;
    auto later = std::async(std::launch::async, [&] { return wiresAsJson(model, scene.wires().subspan(share)); });
    const std::string nodes = boxesAsJson(model, scene, amounts);
    const std::string first = wiresAsJson(model, scene.wires().first(share));
    const std::string rest = later.get();
    const std::array<std::string_view, 7> parts{
        R"({"nodes":[)", nodes, "\n],\"edges\":[", first, first.empty() || rest.empty() ? "" : ",", rest, "\n]}\n"};
    std::string json;
    json.reserve(nodes.size() + first.size() + rest.size() + 64);
    for (const std::string_view part : parts)
        json += part;
    return json;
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
