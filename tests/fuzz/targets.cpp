// libFuzzer targets for the readers. NETWRIGHT_FUZZ names one. Anything but a result or a Refusal is a fault.

#include "core/analysis/query/cost.h"
#include "core/analysis/query/query.h"
#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/edits/parameters/kinds.h"
#include "core/files/scratch_folder.h"
#include "core/formats/neighbours.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/recipes/action.h"
#include "core/recipes/recipe.h"
#include "tests/fuzz/companion.h"

#include <fstream>
#include <ranges>

using namespace netwright;

namespace {

ScratchFolder scratch;

Path put(const std::string& name, std::string_view bytes) {
    Path path = scratch.path() / name;
    std::filesystem::remove(path);
    if (!bytes.empty())
        std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// What the window does with any model that it opens, and then a save and a conversion.
void useModel(const Format& format, std::string_view bytes) {
    const std::string name = "model" + format.usualExtension();
    const std::size_t mark = std::min(bytes.find(companionMark), bytes.size());
    for (const auto& earlier : std::filesystem::directory_iterator(scratch.path()))
        std::filesystem::remove(earlier);
    const Path path = put(name, bytes.substr(0, mark));
    for (const Path& companion : companionsOfModelAt(path) | std::views::take(1))
        if (companion.parent_path() == entryOf(path).parent_path() && companion.filename() != name)
            put(companion.filename(), bytes.substr(std::min(mark + companionMark.size(), bytes.size())));
    Model opened = openModel(path);
    if (opened.dialect != &format.dialect())
        return;
    const VersionPtr version = makeVersion(std::move(opened));
    const Model& model = version->model;
    const Costs costs(version, {}, {});
    if (model.dialect->ability<HoldsOnlyWeights>())
        for (const ValueId weight : model.graph(model.root).weights)
            if (const Blob& data = model.value(weight).weight->data; data.size() < 1'000'000)
                data.read();
    if (ScratchFolder target; !model.dialect->isReadOnly())
        model.dialect->save(model, target.path() / name, {});
    convertToOnnx(model, {});
}

const VersionPtr& sample() {
    static const VersionPtr version = makeVersion(onnx_format::parse(R"(
        <ir_version: 9, opset_import: ["" : 18, "local" : 1]>
        g (float[n, 2, 4, 4] x, bool c) => (float[n, 2, 4, 4] y) <float[2, 2, 1, 1] w = {1, 2, 3, 4}> {
            [conv] a = Conv <strides = [1, 1]> (x, w)
            [relu] b = Relu(a)
            [call] d = local.Twice(b)
            [choice] y = If (c) <then_branch = t () => (float[n, 2, 4, 4] p) { p = Neg(d) },
                                 else_branch = e () => (float[n, 2, 4, 4] q) { q = Abs(a) }>
        }
        <domain: "local", opset_import: ["" : 18]>
        Twice (u) => (v) { v = Add(u, u) })"));
    return version;
}

void useRecipe(std::string_view bytes) {
    const std::vector<Step> steps = parseRecipe(bytes, scratch.path());
    // Only the input is under test, so it may not name a file to read.
    for (const Step& step : steps)
        for (const Parameter& parameter : editNamed(step.edit).parameters)
            if (const auto given = step.arguments.find(parameter.name);
                given != step.arguments.end() && kindOf(parameter).refersTo == ParameterKind::Refers::Files &&
                !std::holds_alternative<Literal>(given->second))
                return;
    perform(sample(), {steps, true});
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"npy", [](std::string_view bytes) { npyBytes(parseNpy(bytes)); }},
    {"npz", [](std::string_view bytes) { readNpz(put("arrays.npz", bytes)); }},
    {"recipe", useRecipe},
    {"query", [](std::string_view bytes) { search(*sample(), Query(bytes)); }},
};

std::function<void(std::string_view)> targetNamed(const std::string& name) {
    for (const Format& format : formats())
        if (format.id == name)
            return std::bind_front(useModel, format);
    return targets.at(name);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target = targetNamed(std::getenv("NETWRIGHT_FUZZ"));
    try {
        target({reinterpret_cast<const char*>(data), size});
    } catch (const Refusal&) {
        return 0;
    }
    return 0;
}
