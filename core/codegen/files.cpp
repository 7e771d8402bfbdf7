#include "core/base/error.h"
#include "core/codegen/pytorch.h"
#include "core/formats/json_file.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace netwright {
namespace {

/// "F32", "I64", "BF16", "BOOL".
std::string safetensorsTypeOf(ElementType element) {
    if (element == ElementType::Bool || element == ElementType::BFloat16)
        return element == ElementType::Bool ? "BOOL" : "BF16";
    return text("{}{}", isFloating(element) ? 'F' : element == ElementType::UInt8 ? 'U' : 'I', bitsOf(element));
}

void writeSafetensors(std::vector<Script::Weight> weights, const Sink& sink) {
    // The widest elements come first, so that all are aligned.
    std::ranges::stable_sort(weights, std::greater(),
                             [](const Script::Weight& weight) { return bitsOf(weight.type.element); });
    nlohmann::json header{{"__metadata__", {{"format", "pt"}, {"producer", "netwright"}}}};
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
    sink(std::string(length.begin(), length.end()) + described);
    for (const Script::Weight& weight : weights)
        plainForm(weight.read())->data.stream(sink);
}

/// Nothing if it is not there or cannot be read.
std::string startOfFile(const Path& path, std::int64_t most) try {
    const SourceFile file(path);
    return file.read(0, std::min(file.size(), most));
} catch (const Refusal&) {
    return "";
}

/// Both bear Netwright's mark. Weights that were trained further and saved again have lost it.
bool areEarlierExport(const Path& script, const Path& weights) {
    constexpr std::int64_t mostRead = 16 << 20;
    return startOfFile(script, mostRead).contains(R"(Path(__file__).with_suffix(".safetensors"))") &&
           startOfFile(weights, mostRead).contains(R"("__metadata__":{"format":"pt","producer":"netwright"})");
}

} // namespace

FilePlan planScript(const Script& script, const Path& target) {
    FilePlan plan = planFile(target, contentFrom(script.text()));
    if (script.weights.empty())
        return plan;
    PlannedFile& weights = plan.companions.emplace_back(Path(target).replace_extension(".safetensors"),
                                                        std::bind_front(writeSafetensors, script.weights));
    if (isTaken(weights.path) && !areEarlierExport(target, weights.path))
        weights.objection = text("The weights must be written to '{}', which is there already and was not exported "
                                 "with '{}'.",
                                 weights.path.filename().string(), target.filename().string());
    return plan;
}

} // namespace netwright
