// libFuzzer targets for the readers. NETWRIGHT_FUZZ names one. Anything but a result or a Refusal is a fault.

#include "core/analysis/cost.h"
#include "core/analysis/query.h"
#include "core/base/error.h"
#include "core/base/scratch_folder.h"
#include "core/edits/catalogue.h"
#include "core/edits/recipe.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "tests/fuzz/companion.h"

#include <fstream>

using namespace netwright;

namespace {

ScratchFolder scratch;

Path put(const char* name, std::string_view bytes) {
    Path path = scratch.path() / name;
    std::filesystem::remove(path);
    if (!bytes.empty())
        std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// What the window does with any model that it opens, and then a save and a conversion.
void useModel(std::string_view bytes, std::string_view format, const char* name, const char* companion) {
    const std::size_t mark = std::min(bytes.find(companionMark), bytes.size());
    put(companion, bytes.substr(std::min(mark + companionMark.size(), bytes.size())));
    Model opened = openModel(put(name, bytes.substr(0, mark)));
    if (!opened.dialect->name().starts_with(format))
        return;
    const VersionPtr version = makeVersion(std::move(opened));
    const Model& model = version->model;
    const Costs costs(version, {}, {});
    try {
        const std::string_view kinds = model.dialect->fileKinds();
        ScratchFolder target;
        model.dialect->save(model, target.path() / (kinds.contains("(*.json") ? "model.json" : name), {});
    } catch (const Refusal&) {
        return;
    }
    if (format != "ONNX")
        model.dialect->toOnnx(model, {});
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
            if (const auto given = step.arguments.find(parameter.name); given != step.arguments.end() &&
                                                                        placeholderFor(parameter).ends_with("FILE") &&
                                                                        !std::holds_alternative<Literal>(given->second))
                return;
    applyRecipe(sample(), steps);
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"onnx", [](std::string_view bytes) { useModel(bytes, "ONNX", "model.onnx", "model.onnx.data"); }},
    {"caffe2", [](std::string_view bytes) { useModel(bytes, "Caffe2", "predict_net.pb", "init_net.pb"); }},
    {"paddle", [](std::string_view bytes) { useModel(bytes, "Paddle", "model.pdmodel", "model.pdiparams"); }},
    {"megengine", [](std::string_view bytes) { useModel(bytes, "MegEngine", "model.mge", "unused"); }},
    {"nni", [](std::string_view bytes) { useModel(bytes, "NNI", "model.json", "unused"); }},
    {"npy", [](std::string_view bytes) { npyBytes(parseNpy(bytes)); }},
    {"npz", [](std::string_view bytes) { readNpz(put("arrays.npz", bytes)); }},
    {"recipe", useRecipe},
    {"query", [](std::string_view bytes) { search(*sample(), Query(bytes)); }},
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target = targets.at(std::getenv("NETWRIGHT_FUZZ"));
    try {
        target({reinterpret_cast<const char*>(data), size});
    } catch (const Refusal&) {
        return 0;
    }
    return 0;
}
