#include "core/runtime/steps.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/fitting_sizes.h"
#include "core/runtime/sample_inputs.h"

#include <ranges>

namespace netwright {
namespace {

std::size_t rankOf(const Value& value) {
    return value.declared.shape ? value.declared.shape->size() : 0;
}

bool isNamedFor(const Value& value, std::string_view word) {
    return lowercase(value.name).contains(word);
}

/// The axis along which the output is longer than the input, as far as the names of their sizes tell.
std::optional<std::size_t> growingAxisOf(const Value& input, const Value& output) {
    for (std::size_t axis = rankOf(input); axis-- > 0;) {
        const Dim& dim = input.declared.shape->at(axis);
        const std::string key = sizeKeyOf(input, dim, axis);
        const Dim after = axis < rankOf(output) ? output.declared.shape->at(axis) : Dim{};
        const bool isNamedPast = lowercase(key).contains("past") || lowercase(key).contains("cache");
        const bool isInFormula = !key.empty() && after.name != key && Formula(after).names().contains(key);
        if (isInFormula || (isNamedPast && (key == dim.name || axis > 1) && after.name != key))
            return axis;
    }
    return std::nullopt;
}

Datum zerosFor(const Value& input, std::vector<std::int64_t> sizes) {
    if (input.declared.kind == Type::Kind::Sequence || input.declared.kind == Type::Kind::Optional)
        return {input.declared.kind};
    const std::vector<double> zeros(Tensor{.sizes = sizes}.elementCount());
    return Datum::of(makeTensor(input.declared.element, std::move(sizes), zeros));
}

} // namespace

Stepper::Stepper(const Model& model, const InputPlan& inputs, const StepPlan& steps)
    : m_model(model), m_plan(inputs), m_count(steps.count) {
    if (steps.feedBack)
        pairByName(*steps.feedBack);
    else if (m_count > 1)
        m_pairs = proposeFeedBack(model);
    bind(inputs.given);
    findCache();

    Feed known = givenAt(0);
    for (const ValueId input : fedInputs(model, model.root))
        if (isState(input) || followsCache(input))
            known.try_emplace(input);
    if (!m_plan.generatesRest)
        completed(model, known, m_plan);
    const bool generates = known.size() < fedInputs(model, model.root).size();
    m_firstSizes = generates && m_plan.generatesRest ? fittingSizes(model, m_plan.sizes, known) : m_plan.sizes;
    m_laterSizes = m_firstSizes;
    if (!m_cache.input)
        return;
    const Value& tokens = model.value(m_cache.tokens);
    if (const std::string key = sizeKeyOf(tokens, tokens.declared.shape->at(1), 1); !m_plan.sizes.contains(key))
        m_laterSizes[key] = 1;
    m_firstPast = SampleInputs(model, m_firstSizes, known).sizesOf(m_cache.input).at(m_cache.axis);
}

void Stepper::pairByName(const std::map<std::string, std::string>& names) {
    const auto find = [this](std::span<const Port> ports, const std::string& name, std::string_view kind) {
        std::vector<std::string> all;
        for (const Port& port : ports) {
            if (m_model.value(port.value).name == name)
                return port.value;
            all.push_back(m_model.value(port.value).name);
        }
        refuse("The model has no {} '{}' to feed back.{}", kind, name, suggestion(name, all));
    };
    for (const auto& [inputName, outputName] : names) {
        const FeedBack pair{find(m_model.graph(m_model.root).inputs, inputName, "input"),
                            find(m_model.graph(m_model.root).outputs, outputName, "output")};
        const Type& wanted = m_model.value(pair.input).declared;
        if (const Type& made = m_model.value(pair.output).declared; conflicts(wanted, made))
            refuse("'{}' is {}, and cannot be fed back to '{}', which is {}.", outputName, describe(made), inputName,
                   describe(wanted));
        m_pairs.push_back(pair);
    }
}

void Stepper::bind(const NamedData& given) {
    Model anyShapes = m_model;
    for (const Port& port : m_model.graph(m_model.root).inputs)
        if (const Type& type = m_model.value(port.value).declared; type.kind == Type::Kind::Tensor)
            anyShapes.declare(port.value, withoutShape(type));
    m_given = bindGiven(anyShapes, given);
    for (const auto& [input, datum] : m_given) {
        const Value& value = m_model.value(input);
        if (!datum.tensor || !value.declared.shape || datum.tensor->sizes.size() != rankOf(value) + 1 || isState(input))
            continue;
        if (datum.tensor->sizes.front() != m_count)
            refuse("The data for '{}' has one axis more, with {} items, and there are {}.", value.name,
                   datum.tensor->sizes.front(), counted(m_count, "step"));
        m_sliced.insert(input);
    }
}

void Stepper::findCache() {
    for (const auto& [input, output] : m_pairs)
        if (const Value& value = m_model.value(input); const auto axis = growingAxisOf(value, m_model.value(output))) {
            m_plan.sizes.try_emplace(sizeKeyOf(value, value.declared.shape->at(*axis), *axis), 0);
            m_cache = m_cache.input ? m_cache : Cache{input, *axis};
        }
    for (const ValueId input : fedInputs(m_model, m_model.root))
        if (const Value& value = m_model.value(input); !m_cache.tokens && !isState(input) && rankOf(value) >= 2 &&
                                                       !isNamedFor(value, "mask") && !isNamedFor(value, "encoder"))
            m_cache.tokens = input;
    if (!m_cache.tokens)
        m_cache = {};
}

bool Stepper::isState(ValueId input) const {
    return std::ranges::contains(m_pairs, input, &FeedBack::input);
}

bool Stepper::followsCache(ValueId input) const {
    const Value& value = m_model.value(input);
    if (!m_cache.input || m_sliced.contains(input) || isState(input) || isNamedFor(value, "encoder") ||
        value.declared.kind != Type::Kind::Tensor)
        return false;
    const bool isMask = isNamedFor(value, "mask") && rankOf(value) == 2 && !value.declared.shape->back().size;
    const bool isWhole = !isFloating(value.declared.element);
    return isMask || (isWhole && (isNamedFor(value, "position") || isNamedFor(value, "use_cache") ||
                                  (isNamedFor(value, "past") && isNamedFor(value, "len"))));
}

Feed Stepper::givenAt(std::int64_t step) const {
    Feed feed;
    for (const auto& [input, datum] : m_given)
        feed.emplace(input, fitted(m_sliced.contains(input) ? Datum::of(rowOf(datum.tensor, step)) : datum,
                                   m_model.value(input).declared, m_model.value(input).name));
    return feed;
}

TensorPtr Stepper::followerAt(ValueId input, std::vector<std::int64_t> sizes, std::int64_t past,
                              std::int64_t fresh) const {
    const Value& value = m_model.value(input);
    const TensorPtr given = m_given.contains(input) ? m_given.at(input).tensor : nullptr;
    const std::vector<double> first = given ? readNumbers(*given, 0, given->elementCount()) : std::vector<double>();
    const bool isMask = isNamedFor(value, "mask");
    if (isMask)
        sizes.back() = past + fresh;
    const std::int64_t length = sizes.empty() ? 1 : sizes.back();
    const std::int64_t givenLength = given && !given->sizes.empty() ? given->sizes.back() : 1;
    const auto numberAt = [&](std::int64_t row, std::int64_t column) -> double {
        const std::int64_t at = row * givenLength + column;
        const bool isGiven = column < givenLength && at < std::ssize(first);
        if (isMask)
            return isGiven ? first[at] : 1;
        if (isNamedFor(value, "use_cache"))
            return past > 0 ? 1 : 0;
        const std::int64_t offset = isNamedFor(value, "position") ? column : 0;
        return isGiven ? first[at] + static_cast<double>(past - m_firstPast) : static_cast<double>(past + offset);
    };
    std::vector<double> numbers;
    for (std::int64_t at = 0; at < Tensor{.sizes = sizes}.elementCount(); ++at)
        numbers.push_back(numberAt(at / length, at % length));
    return makeTensor(value.declared.element, std::move(sizes), numbers);
}

Feed Stepper::feedOf(std::int64_t step, const Feed& before) const {
    Feed feed = givenAt(step);
    if (step > 0) {
        std::erase_if(feed, [this](const auto& entry) { return followsCache(entry.first); });
        for (const auto& [input, output] : m_pairs)
            feed[input] = fitted(before.at(output), m_model.value(input).declared, m_model.value(input).name);
    }
    const SampleInputs samples(m_model, step == 0 ? m_firstSizes : m_laterSizes, feed);
    const auto sizeOf = [&](ValueId input, std::size_t axis) {
        return (feed.contains(input) ? feed.at(input).tensor->sizes : samples.sizesOf(input)).at(axis);
    };
    for (const ValueId input : fedInputs(m_model, m_model.root)) {
        if (feed.contains(input))
            continue;
        if (isState(input))
            feed[input] = zerosFor(m_model.value(input), samples.sizesOf(input));
        else if (followsCache(input))
            feed[input] = Datum::of(followerAt(input, samples.sizesOf(input), sizeOf(m_cache.input, m_cache.axis),
                                               sizeOf(m_cache.tokens, 1)));
        else
            feed[input] = m_plan.generatesRest ? samples.generate(input, m_plan.seed + step) : Datum{};
    }
    return feed;
}

std::string describe(std::span<const FeedBack> pairs, const Model& model) {
    std::vector<std::string> parts;
    for (const auto& [input, output] : pairs)
        parts.push_back(text("'{}' from '{}'", model.value(input).name, model.value(output).name));
    return listed(parts, 3);
}

} // namespace netwright
