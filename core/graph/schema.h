#pragma once

#include "core/graph/elements.h"

namespace netwright {

/// What an operator takes and gives, with its documentation.
struct Schema {
    struct Slot {
        std::string name;
        std::string doc;
        bool optional = false;
        /// The last slot may stand for any number of values.
        bool variadic = false;
        /// Slots of one type parameter have one type. It is empty if the format does not say.
        std::string typeParameter;
        /// Those that its tensors may have.
        std::vector<ElementType> elements;
    };
    struct Setting {
        std::string name;
        std::string doc;
        /// None if any kind will do.
        AttributeKind kind = AttributeKind::None;
        bool required = false;
        AttributeValue fallback;
    };

    Operator op;
    /// The opset that introduced this form of the operator; 0 for a model's own function.
    std::int64_t since = 0;
    std::string doc;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::vector<Setting> attributes;
    std::size_t fewestOutputs = 0;

    const Setting* attribute(std::string_view name) const {
        for (const Setting& setting : attributes)
            if (setting.name == name)
                return &setting;
        return nullptr;
    }
};

/// The formal name for a position, "inputs[2]" within a variadic slot, or the bare position if there is none.
inline std::string slotName(std::span<const Schema::Slot> slots, std::size_t position) {
    if (!slots.empty() && slots.back().variadic && position + 1 >= slots.size())
        return slots.back().name + "[" + std::to_string(position + 1 - slots.size()) + "]";
    return position < slots.size() ? slots[position].name : std::to_string(position);
}

} // namespace netwright
