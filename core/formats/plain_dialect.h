#pragma once

#include "core/base/error.h"
#include "core/formats/operator_table.h"

namespace netwright {

/// The answers of a format that has no opsets, constant nodes or metadata to edit. It overrides what it does have.
class PlainDialect : public Dialect {
public:
    void mergeProperties(Model&, const Model&, const std::string&) const override {}
    void setProperty(Model&, const Property&) const override { refuse("A {} file has no place for metadata.", name()); }
    std::vector<std::string> scopeOf(const Node& node) const override;

    OperatorKind kindOf(const Operator& op) const override { return table().kindOf(op); }
    TensorPtr constantOf(const Node&) const override { return nullptr; }
    bool isShapeTarget(const Node&, int) const override { return false; }
    bool readsOnlyShapes(const Node&) const override { return false; }
    Node constantNode(TensorPtr) const override { refuse("{} has no constant nodes.", name()); }

    const Schema* schema(const Operator& op, const Opsets&) const override { return table().find(op); }
    std::vector<const Schema*> operators(const Opsets&) const override;
    std::optional<std::int64_t> newestVersion(const std::string&) const override { return std::nullopt; }
    std::int64_t formatVersionFor(const Opset&) const override { return 0; }
    bool listsWeightsAsInputs(std::int64_t) const override { return false; }

    InferenceResult infer(const InferenceRequest&) const override { return {}; }
    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest&, const Type&) const override {
        return std::nullopt;
    }
    ChannelRule channelRuleOf(const InferenceRequest&, std::span<const Type>) const override { return {}; }
    std::vector<Adjustment> adjustToChannels(const InferenceRequest&, std::span<const Type>,
                                             const CountKept&) const override {
        return {};
    }
    std::vector<std::optional<Model>> translate(std::span<const TranslationRequest>, std::int64_t,
                                                std::int64_t) const override {
        refuse("{} has no opsets.", name());
    }

    /// Rules out the edits that store opsets, shapes, priorities or metadata, and those that need constant nodes.
    std::string whyNot(std::string_view edit) const override;
    /// Takes a new input of which nothing is known for float32.
    void mend(const Model& before, Model& after) const override;
    bool isScratch(const Node& node, std::size_t slot) const override { return table().isByProduct(node.op, slot); }

protected:
    virtual const OperatorTable& table() const = 0;
};

std::vector<Property> withoutEmpty(std::vector<Property> properties);

} // namespace netwright
