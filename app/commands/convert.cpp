#include "app/command.h"
#include "app/output.h"
#include "core/base/error.h"
#include "core/codegen/pytorch.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/formats/weight_export.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"

namespace netwright {
namespace {

void writePyTorch(const Invocation& given, const Path& target) {
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    ExportRequest request{.order = {given.has("--by") ? orderNamed(given.one("--by")) : OrderKind::File}};
    if (given.has("--placement"))
        request.placement = readPlacement(version->model, given.one("--placement"));
    Addresses addresses(version->model);
    for (const std::string& node : parseList(given.all("--nodes")))
        request.nodes.push_back(addresses.node(node));
    const Script script = exportToPyTorch(version, request);
    writeOutputs(given,
                 [&] { return std::vector{madeFrom(version->model.origin->all(), planScript(script, target))}; });
    printLine(text("Wrote {}, with {}{}.", target.string(), countOf(script.lines, "line"),
                   script.weights.empty() ? "" : ", and its weights beside it"));
}

void writeOnnx(const Invocation& given, const Path& target) {
    const Model source = openModel(given.one("FILE"));
    const Model converted = convertToOnnx(source, {});
    writeOutputs(given, [&] { return std::vector{planSave(converted, target, {}, storageFor(given))}; });
    printLine(text("Wrote {}, with {}.", target.string(), countOf(converted.graph(converted.root).nodes, "node")));
}

void writeWeights(const Invocation& given, const Path& target) {
    const Model model = openModel(given.one("FILE"));
    writeOutputs(given, [&] { return std::vector{planWeightExport(model, target)}; });
    printLine(text("Wrote {}.", target.string()));
}

ExitStatus runConvert(const Invocation& given) {
    const Path target = given.one("--output");
    const std::string extension = lowercase(target.extension().string());
    if (extension != ".onnx" && extension != ".py" && !isNameOfWeightsFile(target))
        refuse("Models are converted to an .onnx or a .py file, and their weights to an .npz or a .safetensors file. "
               "'{}' is none of these.",
               target.string());
    if (extension != ".py" && (given.has("--by") || given.has("--placement") || given.has("--nodes")))
        refuse("--by, --nodes and --placement are for a .py file.");
    if (extension != ".onnx" && given.has("--store-weights"))
        refuse("--store-weights is for an .onnx file.");
    (extension == ".py" ? writePyTorch : extension == ".onnx" ? writeOnnx : writeWeights)(given, target);
    return Done;
}

} // namespace

Command convertCommand() {
    return {"convert",
            "Convert a model to ONNX or to PyTorch source, or export its weights",
            {fileOption(),
             outputOption("The .onnx, .py, .npz or .safetensors file to write. A script's weights go beside it"),
             storageOption(),
             {"--by", "The order of a script's statements; by default the file's", Option::Takes::One, "ORDER"},
             {"--nodes", "Write only these nodes as a script", Option::Takes::Repeated, "A,B"},
             {"--placement", "A JSON file that assigns nodes or groups to devices", Option::Takes::One, "FILE"}},
            "If anything has no counterpart, all of it is listed and nothing is written.",
            runConvert};
}

} // namespace netwright
