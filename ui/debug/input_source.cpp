#include "ui/debug/input_source.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/files/read_log.h"
#include "core/runtime/typed_data.h"
#include "ui/text.h"

#include <QImageReader>

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

TensorPtr readPicture(const Path& path, const PictureInput& input) {
    ReadLog::note(path, os::statusOf(path));
    QImageReader reader(fromPath(path));
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(true);
    if (const QSize size = reader.size(); std::int64_t{size.width()} * size.height() > limits::picturePixels)
        refuse("The picture '{}' is {} by {}, and the limit is {} pixels.", path.string(), size.width(), size.height(),
               grouped(limits::picturePixels));
    const QImage image = reader.read();
    if (image.isNull())
        refuse("The picture '{}' cannot be read: {}.", path.string(), reader.errorString().toStdString());
    const QSize wanted(static_cast<int>(input.width()), static_cast<int>(input.height()));
    QRect middle({}, wanted.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    middle.moveCenter(image.rect().center());
    const QImage fitted = image.copy(middle.intersected(image.rect()))
                              .scaled(wanted, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                              .convertToFormat(QImage::Format_RGBA8888);
    return input.tensorOf(
        {reinterpret_cast<const char*>(fitted.constBits()), static_cast<std::size_t>(fitted.sizeInBytes())});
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

} // namespace

bool isPicture(const Path& path) {
    return std::filesystem::is_regular_file(path) && !QImageReader::imageFormat(fromPath(path)).isEmpty();
}

Datum readSource(const InputSource& source, const std::string& name, const Type& type,
                 const std::vector<std::int64_t>& usual) {
    const std::string typed(trimmed(source.typed));
    if (!isMeantAsPath(typed, type)) {
        try {
            return Datum::of(parseTensor(typed, type, usual));
        } catch (const Refusal& refusal) {
            refuse("For '{}': {}", name, refusal.what());
        }
    }
    if (isPicture(typed))
        return Datum::of(readPicture(typed, PictureInput(type, usual, source.picture)));
    NamedData data = readData(typed);
    if (const std::optional<Datum> whole = assemble(data, name, type))
        return *whole;
    const auto named = std::ranges::find(data | std::views::keys, name).base();
    if (named == data.end() && data.size() != 1)
        refuse("'{}' has no array '{}'. It has {}.", typed, name,
               data.empty() ? "none" : listed(data | std::views::keys | std::ranges::to<std::vector>()));
    return (named == data.end() ? data.front() : *named).second;
}

Datum readOverride(const Trace& trace, ValueId value, const std::variant<InputSource, Datum>& data) {
    const std::string& name = trace.version->model.value(value).name;
    const Summary* summary = trace.summaryOf(value);
    const Type type =
        summary ? summary->type
                : withSizes(trace.version->analysis.typeOf(value), sizesBoundBy(trace.version->model, trace.feed));
    std::vector<std::int64_t> sizes;
    for (const Dim& dim : type.shape.value_or(Shape{}))
        sizes.push_back(dim.size.value_or(1));
    const auto* source = std::get_if<InputSource>(&data);
    return fitted(source ? readSource(*source, name, withoutSizes(type), sizes) : std::get<Datum>(data),
                  withoutSizes(type), name);
}

InputPlan readChoices(const Model& model, const InputChoices& choices) {
    InputPlan plan{{}, choices.generatesRest, choices.sizes, choices.seed};
    std::map<std::string, InputSource> sources = choices.sources;
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    for (const std::string& file : choices.files) {
        if (!isPicture(file)) {
            plan.given.append_range(readData(file));
            continue;
        }
        const auto free = std::ranges::find_if(inputs, [&](ValueId input) {
            const Value& value = model.value(input);
            return !sources.contains(value.name) && value.declared.shape.value_or(Shape{}).size() >= 3;
        });
        if (free == inputs.end())
            refuse("No input of the model can take the picture '{}'.", file);
        sources[model.value(*free).name] = {std::filesystem::absolute(file), choices.picture};
    }
    std::erase_if(plan.given, [&](const auto& entry) { return sources.contains(entry.first); });
    const SampleInputs samples(model, choices.sizes);
    const std::vector<ValueId> ports = valuesOf(model.graph(model.root).inputs);
    for (const auto& [name, source] : sources) {
        const auto port = std::ranges::find(ports, name, [&](ValueId value) { return model.value(value).name; });
        // A name that is no input's is explained along with the rest.
        plan.given.emplace_back(
            name, port == ports.end() ? Datum{}
                                      : readSource(source, name, model.value(*port).declared, samples.sizesOf(*port)));
    }
    return plan;
}

} // namespace netwright
