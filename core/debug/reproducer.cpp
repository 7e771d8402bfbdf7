#include "core/debug/reproducer.h"

#include "core/analysis/query/perimeter.h"
#include "core/base/hash.h"
#include "core/debug/findings.h"
#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/graph/abilities.h"
#include "core/runtime/data_files.h"

namespace netwright {
namespace {

/// The metadata in which a reproducer has the digest of its inputs' file, which shows that file to be its own.
constexpr const char* inputsKey = "netwright.inputs";

std::string digestOfContent(const Content& content) {
    std::string bytes;
    content([&](std::string_view block) { bytes += block; });
    return text("{:016x}", hashOf(bytes));
}

bool isInputsFileOf(const Path& inputs, const Path& reproducer, const std::stop_token& stop) try {
    const Model model = openModel(reproducer, stop);
    return std::ranges::any_of(model.dialect->properties(model), [&](const Property& property) {
        return property.name == inputsKey &&
               property.value == digestOfContent(contentOfFile(std::make_shared<const SourceFile>(inputs)));
    });
} catch (const Refusal&) {
    return false;
}

Path inputsPathFor(const Path& target, const std::stop_token& stop) {
    for (int number = 1;; ++number)
        if (Path path = Path(target).replace_extension(number > 1 ? text(".inputs-{}.npz", number) : ".inputs.npz");
            !isTaken(path) || isInputsFileOf(path, target, stop))
            return path;
}

} // namespace

std::vector<FilePlan> planReproducer(const Runtime& runtime, const Trace& trace, NodeId node, const Path& target) {
    const Model& whole = trace.version->model;
    // A port must state a type and a rank, which the run knows where inference may not.
    Model typed = whole;
    std::vector<ValueId> around = readsOf(whole, node);
    around.append_range(whole.node(node).outputs);
    for (const ValueId value : around)
        if (const Summary* summary = trace.summaryOf(value); summary && summary->type.kind == Type::Kind::Tensor) {
            typed.retype(value, summary->type);
            if (!whole.value(value).isInput && whole.value(value).outputOf.empty())
                typed.editGraph(typed.root).typeNotes.push_back({value});
        }
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    NamedData data;
    Addresses addresses(whole);
    for (const ValueId read : argumentsOf(whole, node))
        if (!isStored(whole, read) || trace.feed.contains(read)) {
            inputs.push_back(addresses.of(read));
            data.emplace_back(whole.value(read).name, fetch(runtime, trace, read));
        }
    for (const ValueId output : whole.node(node).outputs)
        if (output)
            outputs.push_back(addresses.of(output));
    const VersionPtr part = applyStep(makeVersion(std::move(typed), runtime.stop),
                                      {"extract", {{"inputs", inputs}, {"outputs", outputs}}}, runtime.stop);
    Model converted = convertToOnnx(part->model, runtime.stop);
    // It is another model than its source, and so is never saved over itself.
    converted.origin = std::make_shared<const Origin>(FileStamps(), converted.origin->all());
    if (data.empty())
        return {planSave(converted, target, runtime.stop)};
    FilePlan inputsPlan = planData(inputsPathFor(target, runtime.stop), data);
    inputsPlan.sources = converted.origin->all();
    abilityOf<HasMetadata>(converted).setProperty(converted, {inputsKey, digestOfContent(inputsPlan.named.content)});
    return {inputsPlan, planSave(converted, target, runtime.stop)};
}

} // namespace netwright
