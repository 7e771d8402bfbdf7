#include "core/layout/labels.h"

#include "core/base/text.h"
#include "core/graph/dialect.h"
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

/// A long dimension keeps the letters in which it differs from the others: "shape_h_out" beside "shape_w_out" is
/// "…h_out".
std::string shortenedAmong(const std::string& size, std::span<const std::string> all, std::size_t longest) {
    std::string brief = shortened(size, longest);
    std::size_t shared = 0;
    for (const std::string& other : all)
        if (other != size && shortened(other, longest) == brief)
            shared = std::max(shared, static_cast<std::size_t>(std::ranges::mismatch(size, other).in1 - size.begin()));
    while (shared > 0 && (size[shared] & 0xc0) == 0x80)
        --shared;
    return shared == 0 ? brief : "…" + metrics::clipped(size.substr(shared), longest - 2);
}

/// The longest sizes lose their middles first, so that every axis still shows.
std::string labelFor(const Shape& shape) {
    std::vector<std::string> sizes;
    for (const Dim& dim : shape)
        sizes.push_back(abbreviated(describe(Shape{dim})));
    std::string label = shape.empty() ? describe(shape) : joined(sizes, "×");
    for (std::size_t longest = longestShape; longest >= 5 && shortened(label, longestShape) != label; --longest)
        label = joined(std::vector(std::from_range, sizes | std::views::transform([&](const std::string& size) {
                                                        return shortenedAmong(size, sizes, longest);
                                                    })),
                       "×");
    return shortened(label, longestShape + 6);
}

} // namespace

std::string labelFor(const Type& type) {
    if (type.kind == Type::Kind::Tensor)
        return type.shape ? labelFor(*type.shape) : "";
    return type.known() ? shortened(describe(type), longestLabel) : "";
}

std::string labelWithoutWeights(const Model& model, ValueId id, const Tensor& constant) {
    const auto isLayer = [&](Use use) { return model.dialect->kindOf(model.node(use.node).op) == OperatorKind::Layer; };
    // A quantised layer's bias is made of such integers too.
    const bool isSizesOrAxes = (constant.element == ElementType::Int64 || constant.element == ElementType::Int32) &&
                               id && !model.dialect->quantizationOf(model, id) &&
                               std::ranges::none_of(model.value(id).uses, isLayer);
    return isSizesOrAxes || constant.element == ElementType::Unknown ? summarize(constant)
                                                                     : describe(*constant.type().shape);
}

} // namespace netwright
