#include "core/debug/dump.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/stages.h"

#include <ranges>

namespace netwright {
namespace {

/// A name as it survives being made the name of a file or a variable.
std::string withoutPunctuation(std::string name) {
    if (name.ends_with(":0"))
        name.resize(name.size() - 2);
    std::ranges::replace_if(name, [](char letter) { return std::string_view("/\\:.-_").contains(letter); }, ' ');
    return joined(split(name, ' '), "_");
}

std::vector<std::int64_t> withoutOnes(std::vector<std::int64_t> sizes) {
    std::erase(sizes, 1);
    return sizes;
}

TensorPtr withChannelsFirst(const Tensor& tensor, const std::vector<std::int64_t>& sizes) {
    const std::int64_t width = packedBytes(tensor.element, 1);
    const std::int64_t channels = sizes[1];
    const std::int64_t area = tensor.elementCount() / sizes[0] / channels;
    const std::string from = tensor.packed();
    std::string to(from.size(), '\0');
    for (std::int64_t at = 0; at < tensor.elementCount(); ++at) {
        const std::int64_t item = at / (area * channels);
        const std::int64_t target = (item * channels + at % channels) * area + at / channels % area;
        std::copy_n(from.begin() + at * width, width, to.begin() + target * width);
    }
    return withData({tensor.element, sizes}, std::move(to));
}

Datum arrangedLike(const Datum& dumped, const Datum& own) {
    if (!dumped.tensor || !own.tensor || dumped.tensor->sizes == own.tensor->sizes ||
        bitsOf(dumped.tensor->element) < 8 || dumped.tensor->elementCount() != own.tensor->elementCount() ||
        own.tensor->elementCount() == 0)
        return dumped;
    const std::vector<std::int64_t>& sizes = own.tensor->sizes;
    const std::vector<std::int64_t> given = withoutOnes(dumped.tensor->sizes);
    if (given.size() <= 1 || given == withoutOnes(sizes))
        return Datum::of(withData({dumped.tensor->element, sizes}, dumped.tensor->packed()));
    if (sizes.size() == 4 && given == withoutOnes({sizes[0], sizes[2], sizes[3], sizes[1]}))
        return Datum::of(withChannelsFirst(*dumped.tensor, sizes));
    return dumped;
}

double sqnrBetween(const Datum& own, const Datum& dumped, const TensorError& error) {
    if (!own.tensor || error.shapesDiffer || !isNumeric(own.tensor->element) || !isNumeric(dumped.tensor->element))
        return error.absolute == 0 ? bestSqnr : -bestSqnr;
    Agreement agreement;
    agreement.add(own.tensor->element, own.tensor->packed(), dumped.tensor->element, dumped.tensor->packed(),
                  own.tensor->elementCount());
    return agreement.sqnr();
}

} // namespace

NamedData Dump::inputsOf(const Model& model) const {
    NamedData inputs;
    for (const ValueId input : fedInputs(model, model.root))
        if (values.contains(input))
            inputs.emplace_back(model.value(input).name, values.at(input));
    return inputs;
}

Dump readDump(const Path& path, const Model& model) {
    std::unordered_map<std::string, ValueId> exact;
    std::multimap<std::string, ValueId> loose;
    for (const ValueId value : model.allValues())
        if (model.value(value).graph == model.root) {
            exact.emplace(model.value(value).name, value);
            loose.emplace(withoutPunctuation(model.value(value).name), value);
        }
    Dump dump;
    for (const auto& [name, datum] : readData(path)) {
        const std::string plain = withoutPunctuation(name);
        const ValueId value = exact.contains(name)      ? exact.at(name)
                              : loose.count(plain) == 1 ? loose.find(plain)->second
                                                        : ValueId{};
        if (!value || !dump.values.emplace(value, datum).second)
            dump.unmatched.push_back("'" + name + "'");
    }
    if (std::ranges::none_of(dump.values | std::views::keys,
                             [&](ValueId value) { return model.value(value).producer && !isStored(model, value); }))
        refuse("No array in '{}' has the name of a value that the model computes.{}", path.string(),
               dump.unmatched.empty() ? "" : " It has " + listed(dump.unmatched, 4) + ".");
    return dump;
}

DumpComparison compareWithDump(const Runtime& runtime, const VersionPtr& version, const Feed& feed, const Dump& dump) {
    DumpComparison comparison{.unmatched = dump.unmatched};
    const auto isDumped = [&](ValueId value) { return dump.values.contains(value); };
    for (Stages stages(runtime, version, feed); !stages.isOver(); runtime.progress(stages.progress()))
        for (const Stages::Result& result : stages.advance(isDumped)) {
            if (!isDumped(result.value) || !result.datum)
                continue;
            const Datum& own = *result.datum;
            const Datum dumped = arrangedLike(dump.values.at(result.value), own);
            if (own.tensor && isFloating(own.tensor->element) && !isFloating(dumped.tensor->element)) {
                comparison.unmatched.push_back(text("'{}' (quantised)", version->model.value(result.value).name));
                continue;
            }
            comparison.errors.push_back({result.value, errorBetween(own, dumped)});
            comparison.sqnrs.push_back(sqnrBetween(own, dumped, comparison.errors.back().error));
        }
    return comparison;
}

std::string describe(const DumpComparison& comparison, const Model& model, double tolerance) {
    std::string extent;
    if (const ValueError* first = firstDivergence(comparison.errors, tolerance))
        extent = text(" Of {} compared, {}.", countOf(comparison.errors, "value"),
                      first == comparison.errors.data()
                          ? "this is the first"
                          : text("the last before it to agree is '{}'", model.value(std::prev(first)->value).name));
    return describeDivergence(model, comparison.errors, tolerance) + extent +
           (comparison.unmatched.empty() ? "" : " Not compared: " + listed(comparison.unmatched, 4) + ".");
}

} // namespace netwright
