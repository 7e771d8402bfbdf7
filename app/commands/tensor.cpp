#include "app/command.h"
#include "app/output.h"
#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"

namespace netwright {
namespace {

ExitStatus runTensor(const Invocation& given) {
    const Path target = given.one("--output");
    if (lowercase(target.extension().string()) != ".npy")
        refuse("A tensor is written to an .npy file, which '{}' is not.", target.string());
    const Model model = openModel(given.one("FILE"));
    const ValueId value = Addresses(model).value(given.one("NAME"));
    const TensorPtr tensor = given.has("--codes") ? constantOf(model, value) : dequantizedConstantOf(model, value);
    if (!tensor)
        refuse("'{}' is no weight or constant. To get what a run makes of it, use 'run --outputs'.", given.one("NAME"));
    writeOutputs(given, [&] { return std::vector{planFile(target, npyContent(tensor), model.origin->all())}; });
    printLine(text("Wrote {}, which is {}.", target.string(), describe(*tensor->type().shape)));
    return Done;
}

} // namespace

Command tensorCommand() {
    return {"tensor",
            "Export one weight as a NumPy array",
            {fileOption(),
             {"NAME", "The weight or the constant", Option::Takes::One, "", true},
             {"--codes", "Give a quantised weight's stored integers, and not the numbers that they stand for",
              Option::Takes::Nothing},
             outputOption("The .npy file to write")},
            "Types that NumPy lacks are widened.",
            runTensor};
}

} // namespace netwright
