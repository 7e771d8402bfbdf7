#include "core/runtime/input_source.h"

#include "core/base/error.h"
#include "core/files/read_log.h"
#include "core/runtime/typed_data.h"

#include "core/graph/dialect.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

TensorPtr readPicture(const Path& path, const PictureInput& input, const ImageDecoder& images) {
    ReadLog::note(path, os::statusOf(path));
    return input.tensorOf(images.decode(path, input.width(), input.height(), input.fit()));
}

/// Numbers have no letters after a dot, and no slash.
bool isMeantAsPath(const std::string& typed, const Type& type) {
    std::error_code ignored;
    const std::string extension = lowercase(Path(typed).extension().string());
    if (innermostOf(type).element == ElementType::String)
        return extension == ".npy" || extension == ".npz" || extension == ".pb";
    return typed.contains('/') || (extension.size() > 2 && std::ranges::all_of(extension.substr(1), ::isalpha)) ||
           (typed.find_first_not_of("0123456789.-") != std::string::npos && std::filesystem::exists(typed, ignored));
}

/// The tensors of a folder of test data go by their names if those are the inputs', and else by their numbers.
NamedData readInputsFor(const Model& model, const Path& path, std::size_t earlier) {
    std::vector<Type> types;
    for (const ValueId input : fedInputs(model, model.root))
        types.push_back(model.value(input).declared);
    NamedData data = readData(path, std::span(types).subspan(std::min(earlier, types.size())));
    if (!std::filesystem::is_directory(path))
        return data;
    std::set<std::string> free;
    for (const Port& port : model.graph(model.root).inputs)
        free.insert(model.value(port.value).name);
    for (std::string& name : data | std::views::keys)
        if (free.erase(name) == 0)
            name.clear();
    return data;
}

} // namespace

Datum readSource(const InputSource& source, const std::string& name, const Type& type,
                 const std::vector<std::int64_t>& usual, const ImageDecoder& images) {
    const std::string typed(trimmed(source.typed));
    if (!isMeantAsPath(typed, type)) {
        try {
            return Datum::of(parseTensor(typed, type, usual));
        } catch (const Refusal& refusal) {
            refuse("For '{}': {}", name, refusal.what());
        }
    }
    if (images.recognises(typed))
        return Datum::of(readPicture(typed, PictureInput(type, usual, source.picture), images));
    NamedData data = readData(typed, {&type, 1});
    if (const std::optional<Datum> whole = assemble(data, name, type))
        return *whole;
    const auto named = std::ranges::find(data | std::views::keys, name).base();
    if (named == data.end() && data.size() != 1)
        refuse("'{}' has no array '{}'. It has {}.", typed, name,
               data.empty() ? "none" : listed(data | std::views::keys | std::ranges::to<std::vector>()));
    return (named == data.end() ? data.front() : *named).second;
}

Datum readOverride(const Trace& trace, ValueId value, const std::variant<InputSource, Datum>& data,
                   const ImageDecoder& images, const When& when) {
    checkReachable(trace, value);
    const Model& model = trace.version->model;
    const std::string& name = model.value(value).name;
    const Summary* summary = trace.summaryOf(value);
    if (const GraphId graph = model.value(value).graph; graph != model.root) {
        if (isStored(model, value) || (model.value(value).isInput && model.graph(graph).function))
            refuse("Inside a subgraph or a function, only what is computed there can be overridden, which '{}' is not.",
                   name);
        const std::vector<PlaceView> places = trace.placesOf(graph);
        const auto place = std::ranges::find_if(places, [&](PlaceView one) { return when.matches(one); });
        summary = place == places.end() ? summary : trace.summaryAt(value, *place);
    }
    const Type type =
        summary ? summary->type
                : withSizes(trace.version->analysis.typeOf(value), sizesBoundBy(trace.version->model, trace.feed));
    std::vector<std::int64_t> sizes;
    for (const Dim& dim : type.shape.value_or(Shape{}))
        sizes.push_back(dim.size.value_or(1));
    const auto* source = std::get_if<InputSource>(&data);
    return fitted(source ? readSource(*source, name, withoutSizes(type), sizes, images) : std::get<Datum>(data),
                  withoutSizes(type), name);
}

InputPlan readChoices(const Model& model, const InputChoices& choices, const ImageDecoder& images) {
    InputPlan plan{{}, choices.generatesRest, choices.sizes, choices.seed};
    std::map<std::string, InputSource> sources = choices.sources;
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    for (const std::string& file : choices.files) {
        if (!images.recognises(file)) {
            plan.given.append_range(readInputsFor(model, file, plan.given.size()));
            continue;
        }
        const auto free = std::ranges::find_if(inputs, [&](ValueId input) {
            const Value& value = model.value(input);
            return !sources.contains(value.name) && value.declared.shape.value_or(Shape{}).size() >= 3;
        });
        if (free == inputs.end())
            refuse("No input of the model can take the image '{}'.", file);
        sources[model.value(*free).name] = {std::filesystem::absolute(file), choices.picture};
    }
    std::erase_if(plan.given, [&](const auto& entry) { return sources.contains(entry.first); });
    const SampleInputs samples(model, choices.sizes);
    const std::vector<ValueId> ports = valuesOf(model.graph(model.root).inputs);
    for (const auto& [name, source] : sources) {
        const auto port = std::ranges::find(ports, name, [&](ValueId value) { return model.value(value).name; });
        // A name that is no input's is explained along with the rest.
        plan.given.emplace_back(name, port == ports.end() ? Datum{}
                                                          : readSource(source, name, model.value(*port).declared,
                                                                       samples.sizesOf(*port), images));
    }
    return plan;
}

} // namespace netwright
