#include "core/formats/safetensors.h"
#include "core/base/text.h"
#include "core/graph/tensor_data.h"
#include <bit>
#include <nlohmann/json.hpp>

namespace netwright {
namespace {

/// "F32", "I64", "BF16", "BOOL", or nothing.
std::string safetensorsTypeOf(ElementType element) {
    static const std::map<std::string, std::string> special{
        {"bool", "BOOL"}, {"bfloat16", "BF16"}, {"float8e4m3fn", "F8_E4M3"}, {"float8e5m2", "F8_E5M2"}};
    const std::string name = nameOf(element);
    if (special.contains(name))
        return special.at(name);
    return isNumeric(element) && element < ElementType::BFloat16 ? text("{}{}",
                                                                        isFloating(element)     ? 'F'
                                                                        : name.starts_with('u') ? 'U'
                                                                                                : 'I',
                                                                        bitsOf(element))
                                                                 : "";
}

} // namespace

std::optional<ElementType> elementInSafetensors(std::string_view name) {
    for (auto element = ElementType::Float32; element <= ElementType::Int4;
         element = ElementType{std::to_underlying(element) + 1})
        if (!name.empty() && safetensorsTypeOf(element) == name)
            return element;
    return std::nullopt;
}

bool fitsSafetensors(ElementType element) {
    return !safetensorsTypeOf(element).empty();
}

void writeSafetensors(std::vector<PendingTensor> tensors, const Sink& sink) {
    // The widest elements come first, so that all are aligned.
    std::ranges::stable_sort(tensors, std::greater(),
                             [](const PendingTensor& tensor) { return bitsOf(tensor.type.element); });
    nlohmann::json header{{"__metadata__", {{"format", "pt"}, {"producer", "netwright"}}}};
    std::int64_t offset = 0;
    for (const PendingTensor& tensor : tensors) {
        std::vector<std::int64_t> sizes;
        for (const Dim& dim : tensor.type.shape.value())
            sizes.push_back(dim.size.value());
        const std::int64_t start = std::exchange(offset, offset + estimatedBytes(tensor.type));
        header[tensor.key] = {
            {"dtype", safetensorsTypeOf(tensor.type.element)}, {"shape", sizes}, {"data_offsets", {start, offset}}};
    }
    std::string described = header.dump();
    described.resize((described.size() + 7) / 8 * 8, ' ');
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{described.size()});
    sink(std::string(length.begin(), length.end()) + described);
    for (const PendingTensor& tensor : tensors)
        plainForm(tensor.read())->data.stream(sink);
}

} // namespace netwright
