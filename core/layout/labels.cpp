#include "core/layout/labels.h"

#include "core/base/text.h"
#include "core/layout/metrics.h"

#include <array>
#include <ranges>

namespace netwright {
namespace {

using metrics::shortened;

constexpr std::size_t longestShape = 36;

/// "past_sequence_length" is "past" on a wire, and "batch_size" is "batch".
std::string abbreviated(std::string size) {
    constexpr auto shortForms =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"sequence_length", "seq"},
                                                                      {"sequence_len", "seq"},
                                                                      {"seq_length", "seq"},
                                                                      {"seq_len", "seq"},
                                                                      {"batch_size", "batch"},
                                                                      {"past_seq", "past"},
                                                                      {"total_seq", "total"}});
    for (const auto& [full, brief] : shortForms)
        size = replaced(std::move(size), full, brief);
    return size;
}

/// The longest sizes lose their middles first, so that every axis still shows.
std::string labelFor(const Shape& shape) {
    std::vector<std::string> sizes;
    for (const Dim& dim : shape)
        sizes.push_back(abbreviated(describe(Shape{dim})));
    std::string label = shape.empty() ? describe(shape) : joined(sizes, "×");
    for (std::size_t longest = longestShape; longest >= 5 && shortened(label, longestShape) != label; --longest)
        label = joined(std::vector(std::from_range, sizes | std::views::transform([&](const std::string& size) {
                                                        return shortened(size, longest);
                                                    })),
                       "×");
    return shortened(label, longestShape);
}

} // namespace

std::string labelFor(const Type& type) {
    if (type.kind == Type::Kind::Tensor)
        return type.shape ? labelFor(*type.shape) : "";
    return type.known() ? shortened(describe(type), longestLabel) : "";
}

} // namespace netwright
