#include "app/command.h"
#include "app/output.h"
#include "core/base/error.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"

namespace netwright {
namespace {

ExitStatus run(const Invocation& given) {
    const Path target = given.one("--output");
    if (lowercase(target.extension().string()) != ".onnx")
        refuse("Models are converted to an .onnx file, which '{}' is not.", target.string());
    const Model source = openModel(given.one("FILE"));
    const Model converted = source.dialect->toOnnx(source, {});
    converted.dialect->save(converted, target, {});
    printLine(text("Wrote {}, with {}.", target.string(), countOf(converted.graph(converted.root).nodes, "node")));
    return Done;
}

} // namespace

Command convertCommand() {
    return {"convert",
            "Convert a model of another format to ONNX",
            {fileOption(), outputOption("The .onnx file to write")},
            "If anything has no counterpart, all of it is listed and nothing is written.",
            run};
}

} // namespace netwright
