#include "core/debug/reproducer.h"

#include "core/base/hash.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/graph/abilities.h"

namespace netwright {
namespace {

/// The metadata in which a reproducer has the digest of its inputs' file, which shows that file to be its own.
constexpr const char* inputsKey = "netwright.inputs";

std::string digestOfContent(const Content& content) {
    std::string bytes;
    content([&](std::string_view block) { bytes += block; });
    return text("{:016x}", hashOf(bytes));
}

Path numberedInputsPath(const Path& reproducer, int number) {
    return Path(reproducer).replace_extension(number > 1 ? text(".inputs-{}.npz", number) : ".inputs.npz");
}

bool holdsInputsOf(const Path& inputs, const Model& reproducer) try {
    return std::ranges::any_of(reproducer.dialect->properties(reproducer), [&](const Property& property) {
        return property.name == inputsKey &&
               property.value == digestOfContent(contentOfFile(std::make_shared<const SourceFile>(inputs)));
    });
} catch (const Refusal&) {
    return false;
}

bool isInputsFileOf(const Path& inputs, const Path& reproducer, const std::stop_token& stop) try {
    return holdsInputsOf(inputs, openModel(reproducer, stop));
} catch (const Refusal&) {
    return false;
}

Path inputsPathFor(const Path& target, const std::stop_token& stop) {
    for (int number = 1;; ++number)
        if (Path path = numberedInputsPath(target, number); !isTaken(path) || isInputsFileOf(path, target, stop))
            return path;
}

} // namespace

std::optional<Path> inputsFileOf(const Model& reproducer, const Path& path) {
    for (int number = 1; isTaken(numberedInputsPath(path, number)); ++number)
        if (Path inputs = numberedInputsPath(path, number); holdsInputsOf(inputs, reproducer))
            return inputs;
    return {};
}

std::vector<FilePlan> planReproducer(const Runtime& runtime, const Trace& trace, NodeId node, const Path& target,
                                     const Place& place) {
    const Excerpts excerpts(runtime, trace, place);
    const Excerpt excerpt = excerpts.of({&node, 1});
    return planReproducer(excerpt.model, excerpts.dataFor(excerpt), target, runtime.stop);
}

std::vector<FilePlan> planReproducer(Model model, const NamedData& data, const Path& target,
                                     const std::stop_token& stop) {
    if (data.empty())
        return {planSave(model, target, stop)};
    FilePlan inputsPlan = planData(inputsPathFor(target, stop), data);
    inputsPlan.sources = model.origin->all();
    abilityOf<HasMetadata>(model).setProperty(model, {inputsKey, digestOfContent(inputsPlan.named.content)});
    return {inputsPlan, planSave(model, target, stop)};
}

} // namespace netwright
