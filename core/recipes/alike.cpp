#include "core/recipes/alike.h"

#include "core/analysis/groups/group_memory.h"
#include "core/analysis/inference/operators.h"
#include "core/edits/catalogue.h"
#include "core/graph/dialect.h"

#include "core/edits/parameters/typed_arguments.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// What stands for each element in another group. Elements that are not listed stand for themselves.
struct Counterparts {
    std::unordered_map<NodeId, NodeId> nodes;
    std::unordered_map<ValueId, ValueId> values;
    /// The two groups' names.
    std::pair<std::string, std::string> names;
};

/// The step with each address of `before` replaced by that of its counterpart in `now`.
Step readdressed(Step step, const Model& before, const Model& now, const Counterparts& counterparts, GraphId scope) {
    Addresses old(before);
    Addresses current(now);
    const auto follow = [](auto id, const auto& map) { return map.contains(id) ? map.at(id) : id; };
    const auto moveNode = [&](std::string& address) {
        if (const NodeId id = follow(old.node(address), counterparts.nodes); now.find(id))
            address = current.of(id);
    };
    const auto moveName = [&](std::string& name) {
        if (const ValueId id = follow(old.visibleValue(scope, name), counterparts.values); now.find(id))
            name = now.value(id).name;
    };
    const auto moveValue = [&](std::string& address) {
        if (address.empty() || old.visibleValue(scope, address))
            moveName(address);
        else if (const ValueId id = follow(old.value(address), counterparts.values); now.find(id))
            address = current.of(id);
    };
    for (auto& [name, argument] : step.arguments) {
        const ParameterType type = editNamed(step.edit).parameter(name).type;
        auto* word = std::get_if<std::string>(&argument);
        auto* words = std::get_if<std::vector<std::string>>(&argument);
        for (std::string& address : word ? std::span(word, 1) : words ? std::span(*words) : std::span<std::string>()) {
            const auto& [from, to] = counterparts.names;
            if (type == ParameterType::Node || type == ParameterType::Nodes)
                moveNode(address);
            else if (type == ParameterType::Input || type == ParameterType::Inputs)
                constantIn(address, true) ? moveName(address) : moveValue(address);
            else if (type == ParameterType::Value || type == ParameterType::Values)
                moveValue(address);
            else if (const std::size_t at = address.find(from);
                     name == "to" && !from.empty() && at != std::string::npos)
                address.replace(at, from.size(), to);
        }
        if (auto* specs = std::get_if<std::vector<NodeSpec>>(&argument); specs && !step.arguments.contains("match"))
            for (NodeSpec& spec : *specs)
                for (auto* side : {&spec.inputs, &spec.outputs})
                    std::ranges::for_each(*side, moveName);
    }
    return step;
}

/// The nodes that a step is about: those of its first parameter.
std::vector<NodeId> subjectsOf(const Model& model, const Step& step) {
    const std::vector<Parameter>& parameters = editNamed(step.edit).parameters;
    const auto given =
        std::ranges::find_if(parameters, [&](const Parameter& p) { return step.arguments.contains(p.name); });
    if (given == parameters.end() || std::ranges::contains(parameters, ParameterType::Outputs, &Parameter::type))
        return {};
    Arguments arguments(step, model);
    std::vector<NodeId> nodes;
    if (given->type == ParameterType::Node || given->type == ParameterType::Nodes)
        nodes = given->type == ParameterType::Node ? std::vector{arguments.node(given->name)}
                                                   : arguments.nodes(given->name);
    if (given->type == ParameterType::Value || given->type == ParameterType::Values)
        for (const ValueId value : given->type == ParameterType::Value ? std::vector{arguments.value(given->name)}
                                                                       : arguments.values(given->name))
            nodes.push_back(nodeAt(model, value));
    const auto isElsewhere = [&](NodeId node) {
        return !node || model.node(node).graph != model.node(nodes.front()).graph;
    };
    return std::ranges::any_of(nodes, isElsewhere) ? std::vector<NodeId>() : nodes;
}

/// 0 if there is none.
int repeatedGroupAround(const Groups& groups, std::span<const NodeId> nodes) {
    int group = groups.groupOf(nodes.front());
    for (const NodeId node : nodes)
        group = groups.commonGroup(group, groups.groupOf(node));
    while (group > 0 && groups[group].alike == 1)
        group = groups[group].parent;
    return group;
}

Counterparts pairUp(const Model& model, const Groups& groups, int own, int other) {
    const auto operatorsIn = [&](int group) {
        std::vector<NodeId> nodes = groups.nodesIn(group);
        std::erase_if(nodes, [&](NodeId node) { return model.dialect->isConstant(model.node(node)); });
        return nodes;
    };
    const auto operatorOf = [&](NodeId node) { return model.node(node).op; };
    if (!std::ranges::equal(operatorsIn(own), operatorsIn(other), {}, operatorOf, operatorOf))
        refuse("'{}' lists its nodes in another order than '{}'. Store the depth-first order, and try again.",
               groups[other].path, groups[own].path);
    Counterparts pairs{.names = {groups[own].name, groups[other].name}};
    for (const auto& [one, twin] : std::views::zip(operatorsIn(own), operatorsIn(other))) {
        pairs.nodes.emplace(one, twin);
        for (const auto side : {&Node::inputs, &Node::outputs})
            for (const auto& [value, match] : std::views::zip(model.node(one).*side, model.node(twin).*side)) {
                pairs.values.emplace(value, match);
                if (value && match && isStored(model, value) && model.value(value).producer)
                    pairs.nodes.emplace(model.value(value).producer, model.value(match).producer);
            }
    }
    return pairs;
}

} // namespace

std::optional<Alike> alikeFor(const Version& version, const Step& step) {
    const std::vector<NodeId> subjects = subjectsOf(version.model, step);
    if (subjects.empty())
        return std::nullopt;
    const std::shared_ptr<const Groups> groups = groupsOf(version, version.model.node(subjects.front()).graph);
    const int group = repeatedGroupAround(*groups, subjects);
    if (group == 0)
        return std::nullopt;
    const Groups::Group& found = (*groups)[group];
    return Alike{found.isMadeUp ? "blocks of " + counted(found.size, "node") : found.name, found.alike};
}

Step readdressedFor(const Model& now, const Version& version, const Step& step) {
    const std::vector<NodeId> subjects = subjectsOf(version.model, step);
    const GraphId scope = subjects.empty() ? version.model.root : version.model.node(subjects.front()).graph;
    return readdressed(step, version.model, now, {}, scope);
}

void repeatInAlike(const Version& version, const Step& step, const std::function<const Model&()>& current,
                   const std::function<void(const Step&)>& take) {
    const Model& model = version.model;
    const std::vector<NodeId> subjects = subjectsOf(model, step);
    if (subjects.empty())
        return;
    const GraphId scope = model.node(subjects.front()).graph;
    const std::shared_ptr<const Groups> groups = groupsOf(version, scope);
    const int own = repeatedGroupAround(*groups, subjects);
    for (int other = 1; own > 0 && other < std::ssize(groups->all()); ++other) {
        if (other == own || (*groups)[other].likeness != (*groups)[own].likeness)
            continue;
        try {
            take(readdressed(step, model, current(), pairUp(model, *groups, own, other), scope));
        } catch (const Refusal& refusal) {
            refuse("In '{}': {}", (*groups)[other].path, refusal.what());
        }
    }
}

} // namespace netwright
