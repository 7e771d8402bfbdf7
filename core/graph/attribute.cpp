#include "core/graph/attribute.h"

#include "core/base/text.h"

#include <algorithm>
#include <bit>

namespace netwright {
namespace {

std::string describeItem(std::monostate) {
    return "";
}
std::string describeItem(std::int64_t number) {
    return std::to_string(number);
}
std::string describeItem(double number) {
    // Files hold 32-bit numbers, whose shortest spelling is what was typed.
    const auto narrow = static_cast<float>(number);
    return narrow == number ? text("{}", narrow) : text("{}", number);
}
std::string describeItem(const std::string& string) {
    return string;
}
std::string describeItem(const TensorPtr& tensor) {
    return nameOf(tensor->element) + " " + summarize(*tensor);
}
std::string describeItem(GraphId) {
    return "a graph";
}
std::string describeItem(const Type& type) {
    return describe(type);
}

void appendItem(std::string&, std::monostate) {}
void appendItem(std::string& key, double number) {
    appendSignature(key, std::bit_cast<std::int64_t>(number));
}
void appendItem(std::string& key, GraphId graph) {
    appendSignature(key, std::int64_t{graph.index});
}
void appendItem(std::string& key, const TensorPtr& tensor) {
    // Only small tensors can stand for sizes, and they are never left on disk unless they are external.
    const bool small =
        tensor->data.isInMemory() && tensor->fault.empty() && !tensor->isSparse() && tensor->strings.empty();
    appendSignature(key, tensor->type());
    appendSignature(key, static_cast<std::int64_t>(tensor->encoding));
    appendSignature(key, small ? tensor->data.read() : text("{}", static_cast<const void*>(tensor.get())));
}
template <class T>
void appendItem(std::string& key, const T& item) {
    appendSignature(key, item);
}
template <class T>
void appendItem(std::string& key, const std::vector<T>& items) {
    appendSignature(key, std::ssize(items));
    for (const T& item : items)
        appendItem(key, item);
}

} // namespace

std::string_view describe(AttributeKind kind) {
    constexpr auto names = std::to_array<std::string_view>(
        {"nothing", "an integer", "a number", "text", "a tensor", "a graph", "a type", "a list of integers",
         "a list of numbers", "a list of texts", "a list of tensors", "a list of graphs", "a list of types"});
    return names.at(static_cast<std::size_t>(kind));
}

std::string describe(const AttributeValue& value, std::size_t most) {
    return std::visit(
        [most](const auto& held) {
            if constexpr (requires { describeItem(held); }) {
                return describeItem(held);
            } else {
                std::vector<std::string> parts;
                for (std::size_t i = 0; i < std::min(most, held.size()); ++i)
                    parts.push_back(describeItem(held[i]));
                if (held.size() > most)
                    parts.push_back(text("… {} in all", grouped(std::ssize(held))));
                return joined(parts, ", ");
            }
        },
        value);
}

const Attribute* findAttribute(std::span<const Attribute> attributes, std::string_view name) {
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    return found == attributes.end() ? nullptr : &*found;
}

std::vector<Attribute> bound(std::span<const Attribute> attributes, std::span<const Attribute> arguments,
                             std::span<const Attribute> defaults) {
    std::vector<Attribute> result;
    for (const Attribute& attribute : attributes) {
        const Attribute* given = findAttribute(arguments, attribute.reference);
        given = given ? given : findAttribute(defaults, attribute.reference);
        if (attribute.reference.empty() ||
            (given && (!given->reference.empty() || !itemsOf<GraphId>(given->value).empty())))
            result.push_back(attribute);
        else if (given && kindOf(given->value) != AttributeKind::None)
            result.push_back({attribute.name, given->value});
    }
    return result;
}

void appendSignature(std::string& key, std::int64_t number) {
    key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void appendSignature(std::string& key, std::string_view bytes) {
    appendSignature(key, std::ssize(bytes));
    key += bytes;
}

void appendSignature(std::string& key, const Type& type) {
    key += static_cast<char>(type.kind);
    appendSignature(key, static_cast<std::int64_t>(type.element));
    appendSignature(key, type.shape ? std::ssize(*type.shape) : -1);
    if (type.shape)
        for (const Dim& dim : *type.shape) {
            key += dim.size ? 'n' : 's';
            dim.size ? appendSignature(key, *dim.size) : appendSignature(key, dim.name);
        }
    appendItem(key, type.contents);
}

void appendSignature(std::string& key, const Attribute& attribute) {
    appendSignature(key, attribute.name);
    appendSignature(key, attribute.reference);
    key += static_cast<char>(attribute.value.index());
    std::visit([&key](const auto& held) { appendItem(key, held); }, attribute.value);
}

} // namespace netwright
