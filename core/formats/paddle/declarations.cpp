#include "core/formats/paddle/declarations.h"

#include "core/base/error.h"
#include "core/formats/paddle/types.h"
#include "core/formats/proto/proto_file.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::paddle_format {

void Declarations::add(const std::string& name, ValueId value) {
    m_values[name].push_back(value);
}

void Declarations::addCopy(const std::string& name, ValueId value) {
    add(*m_copies.insert(name).first, value);
}

void Declarations::addHolder(const std::string& name, Kind kind) {
    m_holders.emplace(name, kind);
}

Variable Declarations::variableFor(const std::string& name) const {
    const std::vector<ValueId>& writes = m_values.at(name);
    const ValueId id = m_model.value(writes.front()).producer ? writes.back() : writes.front();
    const Value& value = m_model.value(id);
    auto variable = restored<Variable>(value.record);
    const bool isRenamed = variable.name() != name;
    variable.set_name(name);
    if (!value.record.empty() && !isTensor(variable))
        return variable;
    const Type stated = typeOf(variable);
    const Type type = value.weight                     ? value.weight->type()
                      : value.retyped && value.isInput ? value.declared
                                                       : m_analysis.typeOf(id);
    if (value.record.empty() || value.retyped || ((value.weight || isRenamed) && conflicts(stated, type)))
        restate(variable, type);
    // One that is only written may still outlast the run, as in a startup program.
    if (const bool lasts =
            (value.weight && !m_copies.contains(name)) || (variable.persistable() && value.producer && !isRenamed);
        lasts != variable.persistable()) {
        variable.set_persistable(lasts);
        variable.clear_is_parameter();
    }
    return variable;
}

void Declarations::writeTo(Block& block, const GraphRecord& record, const Weights& weights) const {
    const std::set<std::string> idle(record.idle().begin(), record.idle().end());
    std::set<std::string> done;
    const auto declare = [&](const std::string& name) {
        if (m_holders.contains(name))
            refuse("Paddle keeps the name '{}' for its feeds and fetches.", name);
        // What the file declared nowhere stays so.
        if (Variable variable = variableFor(name); done.insert(name).second && variable.has_type())
            *block.add_vars() = std::move(variable);
    };
    block.clear_vars();
    for (const Variable& old : record.block().vars())
        if (contains(old.name())) {
            declare(old.name());
        } else if (idle.contains(old.name())) {
            done.insert(old.name());
            *block.add_vars() = old;
        } else if (old.persistable() && weights.contains(old.name())) {
            Variable& repeated = *block.add_vars() = old;
            if (conflicts(typeOf(old), weights.at(old.name())->type()))
                restate(repeated, weights.at(old.name())->type());
        }
    for (const std::string& name : m_values | std::views::keys)
        if (!done.contains(name))
            declare(name);
    for (const auto& [name, kind] : m_holders)
        if (!done.contains(name)) {
            Variable& holder = *block.add_vars();
            holder.set_name(name);
            holder.mutable_type()->set_type(kind);
            holder.set_persistable(true);
        }
}

} // namespace netwright::paddle_format
