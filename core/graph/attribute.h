#pragma once

#include "core/graph/ids.h"
#include "core/graph/tensor.h"

#include <variant>

namespace netwright {

/// In the order of AttributeValue's alternatives.
enum class AttributeKind {
    None,
    Integer,
    Real,
    Text,
    Tensor,
    Graph,
    Type,
    Integers,
    Reals,
    Texts,
    Tensors,
    Graphs,
    Types
};

using AttributeValue = std::variant<std::monostate, std::int64_t, double, std::string, TensorPtr, GraphId, Type,
                                    std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>,
                                    std::vector<TensorPtr>, std::vector<GraphId>, std::vector<Type>>;

struct Attribute {
    std::string name;
    AttributeValue value;
    /// Inside a function: the attribute of the call that gives this one its value.
    std::string reference;
    /// The attribute as read. An edit replaces the whole attribute, so a record never disagrees with the value.
    Record record;

    bool operator==(const Attribute& other) const {
        return name == other.name && value == other.value && reference == other.reference;
    }
};

inline AttributeKind kindOf(const AttributeValue& value) {
    return static_cast<AttributeKind>(value.index());
}

/// "an integer", "a list of numbers".
std::string_view describe(AttributeKind kind);

/// The value for display, with at most `most` items of a list.
std::string describe(const AttributeValue& value, std::size_t most = 16);

/// The one item or the list of items of type T that a value holds, else nothing.
template <class T>
std::span<const T> itemsOf(const AttributeValue& value) {
    if (const auto* one = std::get_if<T>(&value))
        return {one, 1};
    if (const auto* many = std::get_if<std::vector<T>>(&value))
        return *many;
    return {};
}

const Attribute* findAttribute(std::span<const Attribute> attributes, std::string_view name);

/// The attributes of a node in a function, with each reference replaced by the call's argument or else the default, and
/// dropped if there is neither. One to a graph, or to a further reference, stays as it is.
std::vector<Attribute> bound(std::span<const Attribute> attributes, std::span<const Attribute> arguments,
                             std::span<const Attribute> defaults);

/// Appends bytes to `key` that are the same for attributes that have the same effect on types and shapes.
void appendSignature(std::string& key, const Attribute& attribute);
void appendSignature(std::string& key, const Type& type);
void appendSignature(std::string& key, std::string_view bytes);
void appendSignature(std::string& key, std::int64_t number);

} // namespace netwright
