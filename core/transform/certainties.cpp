#include "core/transform/certainties.h"

#include "core/base/text.h"
#include "core/graph/formula.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <ranges>

namespace netwright {
namespace {

Type withoutNames(Type type) {
    for (Dim& dim : type.shape ? std::span(*type.shape) : std::span<Dim>())
        dim.name.clear();
    for (Type& inner : type.contents)
        inner = withoutNames(std::move(inner));
    return type;
}

/// Gives a short name to each dimension that is unknown, or whose formula would grow with every layer.
class DimensionNamer {
public:
    std::optional<Fact> operator()(ValueId id, const Fact& fact) {
        // The items of a sequence may differ from each other.
        if (!fact.type.contents.empty())
            return Fact{withoutNames(fact.type)};
        if (!fact.type.shape || std::ranges::none_of(*fact.type.shape, needsName))
            return std::nullopt;
        Fact named = fact;
        for (auto&& [axis, dim] : std::views::enumerate(*named.type.shape))
            if (needsName(dim))
                dim = nameFor(dim.name.empty() ? text("{} {}", id.index, axis) : dim.name);
        return named;
    }

private:
    static bool needsName(const Dim& dim) {
        constexpr std::size_t longestKept = 120;
        return !dim.known() || dim.name.size() > longestKept || dim.name.contains("max(");
    }

    Dim nameFor(const std::string& meaning) {
        const std::size_t number = m_numbers.try_emplace(meaning, m_numbers.size()).first->second;
        return allowingZero({.shape = Shape{{.name = text("n{}", number)}}}).shape->front();
    }

    std::unordered_map<std::string, std::size_t> m_numbers;
};

} // namespace

Model allowingEmptyTensors(Model model) {
    for (const ValueId id : model.allValues())
        if (const Type& type = model.value(id).declared; type.known() && !hasAllSizes(type))
            model.declare(id, allowingZero(type));
    for (const Port& port : std::vector(model.graph(model.root).inputs)) {
        Type type = model.value(port.value).declared;
        for (auto&& [axis, dim] : std::views::enumerate(type.shape ? std::span(*type.shape) : std::span<Dim>()))
            if (!Formula(dim).known())
                dim = allowingZero({.shape = Shape{{.name = text("?{}_{}", port.value.index, axis)}}}).shape->front();
        model.declare(port.value, std::move(type));
    }
    return model;
}

Certainties::Certainties(const Model& model, const std::stop_token& stop) : m_model(model) {
    Model bare = withoutStatedShapes(model);
    // A weight that is also an input is only a default, and one that is trained changes.
    std::vector<ValueId> variable = valuesNeededOutside(model);
    std::erase_if(variable, [&](ValueId id) { return !model.value(id).weight; });
    bare.removeWeights(variable);
    bare.setInputs(bare.root, model.graph(model.root).inputs);
    // No runtime insists that inputs agree on a dimension of one name.
    for (const Port& port : model.graph(model.root).inputs)
        bare.declare(port.value, withoutNames(bare.value(port.value).declared));
    bare = allowingEmptyTensors(std::move(bare));
    m_main = analyze(bare, stop, DimensionNamer());
    if (model.functions.empty())
        return;
    std::vector<NodeId> outside = bare.graph(bare.root).nodes;
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    std::ranges::copy_if(bare.allNodes(), std::back_inserter(outside),
                         [&](NodeId id) { return functions.contains(model.node(id).op); });
    bare.removeNodes(outside);
    m_functions = analyze(bare, stop);
}

const Fact& Certainties::of(ValueId id) const {
    const Value* value = m_model.find(id);
    return (value && m_model.outermost(value->graph) != m_model.root ? m_functions : m_main).factOf(id);
}

} // namespace netwright
