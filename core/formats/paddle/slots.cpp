#include "core/formats/paddle/slots.h"

#include "core/formats/paddle/operators.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::paddle_format {
namespace {

std::span<const Schema::Slot> formalsOf(const Operator& op, bool outputs) {
    const Schema* schema = programOperators().find(op);
    return !schema ? std::span<const Schema::Slot>() : outputs ? schema->outputs : schema->inputs;
}

std::vector<std::string> namesIn(const NodeRecord& record, const Node& node, bool outputs) {
    const std::span<const Schema::Slot> formals = formalsOf(node.op, outputs);
    const auto& recorded = outputs ? record.output_slots() : record.input_slots();
    std::vector<std::string> names(recorded.begin(), recorded.end());
    for (const Schema::Slot& formal : record.op().has_type() ? std::span<const Schema::Slot>() : formals)
        names.push_back(formal.name);
    // All that can be assumed of an operator that is new and unknown.
    if (!record.op().has_type() && !programOperators().find(node.op))
        names.emplace_back(outputs ? "Out" : "X");
    if (!formals.empty() && formals.back().variadic)
        names.resize(std::max(names.size(), (outputs ? node.outputs : node.inputs).size()), formals.back().name);
    return names;
}

std::string variableIn(const Slots& slots, const std::string& name) {
    const auto found = std::ranges::find(slots, name, &Slot::parameter);
    return found == slots.end() || found->arguments_size() != 1 ? "" : found->arguments(0);
}

} // namespace

std::vector<Argument> argumentsOf(const Op& op, bool outputs) {
    std::vector<Argument> arguments;
    for (const Slot& slot : outputs ? op.outputs() : op.inputs())
        for (const std::string& variable : slot.arguments())
            arguments.emplace_back(slot.parameter(), variable == noVariable ? "" : variable);
    for (const Setting& setting : op.attrs()) {
        if (!outputs && setting.type() == Setting::VAR)
            arguments.emplace_back(attributeMark + setting.name(), setting.var_name());
        for (const std::string& variable : setting.vars_name())
            if (!outputs)
                arguments.emplace_back(attributeMark + setting.name(), variable);
    }
    // Of an unknown operator, the data comes first, since that is what a bypass hands on.
    std::vector<std::string> first =
        outputs ? std::vector<std::string>{"Out", "Output"} : std::vector<std::string>{"X", "Input", "Param"};
    if (programOperators().find({op.type()}))
        first.clear();
    for (const Schema::Slot& formal : formalsOf({op.type()}, outputs))
        if (!std::ranges::contains(arguments | std::views::keys, first.emplace_back(formal.name)))
            arguments.emplace_back(formal.name, "");
    std::ranges::stable_sort(arguments, {},
                             [&](const Argument& argument) { return std::ranges::find(first, argument.first); });
    return arguments;
}

NodeRecord recordFor(const Node& node) {
    auto record = restored<NodeRecord>(node.record);
    if (record.op().type() == node.op.qualified())
        return record;
    NodeRecord fresh;
    for (const Setting& setting : record.op().attrs())
        if (setting.name().starts_with("op_"))
            *fresh.mutable_op()->add_attrs() = setting;
    return fresh;
}

std::vector<std::string> slotNamesOf(const Node& node, bool outputs) {
    return namesIn(recordFor(node), node, outputs);
}

bool yieldsScalar(const Node& node) {
    return recordFor(node).yields_scalar();
}

std::vector<std::pair<std::size_t, std::size_t>> updatesOf(const Node& node) {
    const NodeRecord record = recordFor(node);
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t slot = 0; slot < record.carried(); ++slot)
        pairs.emplace_back(slot, slot);
    const std::vector<std::string> outputs = namesIn(record, node, true);
    for (const auto& [input, name] : std::views::enumerate(namesIn(record, node, false))) {
        const auto updated = std::ranges::find(outputs, name == earlierArray ? "Out" : name + "Out");
        if (updated != outputs.end() &&
            (name == earlierArray || !record.op().has_type() ||
             (!variableIn(record.op().inputs(), name).empty() &&
              variableIn(record.op().inputs(), name) == variableIn(record.op().outputs(), *updated))))
            pairs.emplace_back(input, updated - outputs.begin());
    }
    std::erase_if(pairs, [&](const auto& pair) {
        return pair.first >= node.inputs.size() || pair.second >= node.outputs.size() || !node.inputs[pair.first] ||
               !node.outputs[pair.second];
    });
    return pairs;
}

std::optional<BlockSlots> blockSlotsOf(const std::string& type) {
    if (type == "while")
        return BlockSlots{"X", "Condition"};
    return type.starts_with("conditional_block") && !type.ends_with("_grad")
               ? std::optional(BlockSlots{"Input", "Cond"})
               : std::nullopt;
}

Slot& slotNamed(Slots& slots, std::string_view name) {
    const auto found = std::ranges::find(slots, name, &Slot::parameter);
    if (found != slots.end())
        return *found;
    Slot& added = *slots.Add();
    added.set_parameter(name);
    return added;
}

} // namespace netwright::paddle_format
