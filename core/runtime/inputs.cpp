#include "core/runtime/inputs.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/sample_inputs.h"

#include "core/runtime/fitting_sizes.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

std::string expectationOf(const Model& model) {
    std::vector<std::string> ports;
    for (const ValueId input : fedInputs(model, model.root))
        ports.push_back(text("'{}' ({})", model.value(input).name, describe(model.value(input).declared)));
    return ports.empty() ? "The model takes no inputs." : "The model expects " + listed(ports) + ".";
}

bool goesByPosition(const std::string& name) {
    // numpy.savez names arrays like this if they come without.
    return name.empty() || (name.starts_with("arr_") && name.find_first_not_of("0123456789", 4) == std::string::npos);
}

} // namespace

Type innermostOf(const Type& type) {
    return type.contents.empty() ? type : innermostOf(type.contents.front());
}

std::string sizeKeyOf(const Value& input, const Dim& dim, std::size_t axis) {
    const bool isNameless = dim.name.empty() || dim.name == "?" || dim.name == "-1" || dim.name == "None";
    return dim.size ? "" : isNameless ? text("{}[{}]", input.name, axis) : dim.name;
}

Datum fitted(const Datum& datum, const Type& type, const std::string& name) {
    if (!type.known() || (type.kind == Type::Kind::Optional && datum.kind == Type::Kind::Optional))
        return datum;
    if (type.kind == Type::Kind::Optional)
        return fitted(datum, type.contents.empty() ? Type{} : type.contents.front(), name);
    const auto complain = [&](std::string_view why) {
        refuse("'{}' must be {}, and the data is {}.{}", name, describe(type), describe(datum.type()), why);
    };
    if (datum.kind != type.kind)
        complain("");
    if (!datum.tensor) {
        Datum whole = datum;
        for (Datum& item : whole.items)
            item = fitted(item,
                          type.kind != Type::Kind::Map    ? type.contents.empty() ? Type{} : type.contents.front()
                          : &item == &whole.items.front() ? Type{Type::Kind::Tensor, type.element}
                                                          : withoutShape(innermostOf(type)),
                          name);
        return whole;
    }
    if (Type shaped = Type::tensor(type.element, datum.tensor->sizes); conflicts(type, shaped)) {
        shaped.shape->insert(shaped.shape->begin(), Dim{1});
        complain(conflicts(type, shaped) ? "" : " It lacks a first axis, for the batch.");
    }
    try {
        return type.element == ElementType::Unknown ? datum : Datum::of(converted(datum.tensor, type.element));
    } catch (const Refusal& refusal) {
        complain(text(" {}", refusal.what()));
    }
    std::unreachable();
}

Feed bindGiven(const Model& model, NamedData given) {
    const std::vector<ValueId> ports = valuesOf(model.graph(model.root).inputs);
    const std::vector<ValueId> needed = fedInputs(model, model.root);
    std::vector<std::string> names;
    Feed feed;
    const auto bind = [&](ValueId input, const Datum& datum) {
        const Value& value = model.value(input);
        if (!feed.emplace(input, fitted(datum, value.declared, value.name)).second)
            refuse("The input '{}' is given twice.", value.name);
    };
    for (const ValueId port : ports) {
        names.push_back(model.value(port).name);
        if (const std::optional<Datum> whole = assemble(given, names.back(), model.value(port).declared))
            bind(port, *whole);
    }
    std::vector<Datum> byPosition;
    for (const auto& [name, datum] : given)
        if (const auto found = std::ranges::find(names, name); found != names.end())
            bind(ports[found - names.begin()], datum);
        else if (goesByPosition(name))
            byPosition.push_back(datum);
        else
            refuse("The model has no input '{}'.{} {}", name, suggestion(name, names), expectationOf(model));
    for (const Datum& datum : byPosition) {
        const auto free = std::ranges::find_if(needed, [&](ValueId input) { return !feed.contains(input); });
        if (free == needed.end())
            refuse("There are more arrays than inputs. {}", expectationOf(model));
        bind(*free, datum);
    }
    return feed;
}

Feed makeFeed(const Model& model, const InputPlan& plan) {
    return completed(model, bindGiven(model, plan.given), plan);
}

Feed completed(const Model& model, Feed feed, const InputPlan& plan) {
    const SampleInputs samples(model, plan.generatesRest ? fittingSizes(model, plan.sizes, feed) : plan.sizes, feed);
    std::vector<std::string> missing;
    for (const ValueId input : fedInputs(model, model.root)) {
        if (feed.contains(input))
            continue;
        if (plan.generatesRest)
            feed.emplace(input, samples.generate(input, plan.seed));
        else if (model.value(input).declared.kind == Type::Kind::Optional)
            feed.emplace(input, Datum{});
        else
            missing.push_back("'" + model.value(input).name + "'");
    }
    if (!missing.empty())
        refuse("Nothing is given for {}. {}", listed(missing), expectationOf(model));
    return feed;
}

SizeValues sizesBoundBy(const Model& model, const Feed& feed) {
    SizeValues sizes;
    for (const auto& [id, datum] : feed)
        if (const Value& value = model.value(id); value.isInput && value.declared.shape && datum.tensor)
            for (std::size_t axis = 0;
                 const auto& [dim, size] : std::views::zip(*value.declared.shape, datum.tensor->sizes))
                sizes.emplace(sizeKeyOf(value, dim, axis++), size);
    sizes.erase("");
    return sizes;
}

} // namespace netwright
