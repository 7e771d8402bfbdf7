#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"

#include <onnx/defs/schema.h>

#include "core/formats/onnx/rules/contrib.h"
#include <mutex>

namespace netwright::onnx_format {
namespace {

std::vector<ElementType> elementsOf(const onnx::OpSchema::FormalParameter& parameter) {
    std::set<ElementType> elements;
    for (const std::string* type : parameter.GetTypes())
        if (type->starts_with("tensor(")) {
            const std::string name = type->substr(7, type->size() - 8);
            if (const auto element = elementTypeNamed(name == "float"    ? "float32"
                                                      : name == "double" ? "float64"
                                                                         : name))
                elements.insert(*element);
        }
    return {std::from_range, elements};
}

std::vector<Schema::Slot> decodeSlots(const std::vector<onnx::OpSchema::FormalParameter>& parameters) {
    std::vector<Schema::Slot> slots;
    slots.reserve(parameters.size());
    for (const auto& parameter : parameters)
        slots.push_back(
            {parameter.GetName(), parameter.GetDescription(), parameter.GetOption() == onnx::OpSchema::Optional,
             parameter.GetOption() == onnx::OpSchema::Variadic, parameter.GetTypeStr(), elementsOf(parameter)});
    return slots;
}

Schema decodeSchema(const onnx::OpSchema& source) {
    Schema schema{.op = {source.Name(), source.domain()},
                  .since = source.since_version(),
                  .doc = source.doc() ? source.doc() : "",
                  .inputs = decodeSlots(source.inputs()),
                  .outputs = decodeSlots(source.outputs()),
                  .fewestOutputs = static_cast<std::size_t>(source.min_output())};
    for (const auto& [name, attribute] : source.attributes())
        schema.attributes.push_back({name, attribute.description, decodeKind(attribute.type), attribute.required,
                                     decodePlainValue(attribute.default_value)});
    std::ranges::sort(schema.attributes, {}, [](const Schema::Setting& s) { return std::pair(!s.required, s.name); });
    return schema;
}

} // namespace

const onnx::OpSchema* findOpSchema(const Operator& op, const Opsets& opsets) {
    const auto version = versionOf(opsets, op.domain);
    if (!version)
        return nullptr;
    return onnx::OpSchemaRegistry::Schema(op.type, static_cast<int>(std::clamp<std::int64_t>(*version, 0, INT32_MAX)),
                                          op.domain);
}

bool isStandard(const Operator& op) {
    return onnx::OpSchemaRegistry::Schema(op.type, op.domain) != nullptr;
}

const Schema* findSchema(const Operator& op, const Opsets& opsets) {
    const onnx::OpSchema* source = findOpSchema(op, opsets);
    // What a later opset defines is not offered in the runtime's earlier form.
    if (!source && versionOf(opsets, op.domain) && !isStandard(op))
        return findContribSchema(op, opsets);
    if (!source || source->deprecated())
        return nullptr;
    static std::mutex mutex;
    static std::unordered_map<const onnx::OpSchema*, Schema> decoded;
    const std::scoped_lock lock(mutex);
    auto found = decoded.find(source);
    if (found == decoded.end())
        found = decoded.emplace(source, decodeSchema(*source)).first;
    return &found->second;
}

std::vector<const Schema*> allSchemas(const Opsets& opsets) {
    static const std::set<Operator> operators = [] {
        std::set<Operator> all;
        for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas())
            all.insert({schema.Name(), schema.domain()});
        for (const Schema& schema : contribOperators().schemas())
            if (!schema.op.domain.empty())
                all.insert(schema.op);
        return all;
    }();
    std::vector<const Schema*> schemas;
    for (const Operator& op : operators)
        if (const Schema* schema = findSchema(op, opsets))
            schemas.push_back(schema);
    return schemas;
}

std::optional<std::int64_t> newestOpset(const std::string& domain) {
    const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    const auto found = ranges.find(domain);
    return found == ranges.end() ? std::nullopt : std::optional<std::int64_t>(found->second.second);
}

} // namespace netwright::onnx_format
