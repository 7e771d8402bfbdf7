#include "core/base/error.h"
#include "core/codegen/pytorch.h"
#include "core/formats/json_file.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <utility>

namespace netwright {
namespace {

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
