#include "core/formats/nni/nni.h"
#include "core/formats/nni/nodes.h"
#include "core/formats/node_settings.h"
#include "core/formats/plain_dialect.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::nni_format {
namespace {

class Nni final : public PlainDialect, public HasChoices, public StoresNodeNames {
public:
    std::string_view name() const override { return "NNI"; }

    std::vector<Property> properties(const Model& model) const override {
        const Json file = jsonIn(model.record);
        std::vector<Property> all;
        for (const auto& [key, member] : file.items())
            if (!member.contains("edges"))
                all.push_back({key, spell(member)});
        return all;
    }

    std::vector<Property> properties(const Node& node) const override {
        const Json json = jsonIn(node.record).value("node", Json::object());
        std::vector<Property> all;
        for (const Json& members : {json, json.value(Json::json_pointer("/operation/attributes"), Json())})
            for (const auto& [key, member] : members.items())
                if (key != "operation")
                    all.push_back({key, spell(member)});
        return all;
    }

    /// Any module, function or method may occur, so words in its name must do.
    OperatorKind kindOf(const Operator& op) const override {
        using enum OperatorKind;
        constexpr auto hints = std::to_array<std::pair<OperatorKind, std::string_view>>(
            {{Control, "choice chosen"},
             {Layer, "conv linear dense embedding lstm gru matmul shared"},
             {Normalization, "norm"},
             {Pooling, "pool"},
             {Activation, "relu elu sigmoid tanh softmax swish silu"},
             {Movement,
              "flatten view reshape permute transpose squeeze cat stack slice size split chunk prim:: identity"},
             {Arithmetic, "aten::"}});
        if (op.type == "prim::Constant")
            return Constant;
        const std::string type = lowercase(op.type);
        for (const auto& [kind, words] : hints)
            if (std::ranges::any_of(split(words, ' '), [&](const std::string& word) { return type.contains(word); }))
                return kind;
        return Other;
    }

    const Schema* schema(const Operator& op, const Opsets&) const override { return table().find(withShortPath(op)); }
    Operator identity() const override { return {"noop_identity"}; }
    bool storesNameOf(const Value& value) const override { return value.isInput || !value.outputOf.empty(); }

    std::vector<std::string> slotNamesOf(const Node& node, bool outputs) const override {
        std::vector<std::string> names;
        for (const std::optional<std::int64_t> part :
             outputs ? partsOf(node) : std::vector<std::optional<std::int64_t>>())
            names.push_back(part ? text("element {}", *part) : "result");
        return names;
    }

    std::string captionOf(const Node& node) const override {
        const NodeSettings settings(node);
        if (const Attribute* value = findAttribute(node.attributes, "value"); isConstant(node))
            return "= " + (value ? describe(value->value) : "None");
        if (node.op.type.ends_with("Choice"))
            return settings.string("label").empty() ? "undecided" : "undecided: " + settings.string("label");
        if (node.op.type == "shared")
            return "shares " + settings.string("reference");
        if (node.outputs.size() > 1)
            return countOf(node.outputs, "output");
        for (const auto& [from, to] :
             {std::pair("in_channels", "out_channels"), std::pair("in_features", "out_features")})
            if (settings.has(from) && settings.has(to))
                return text("{} → {}", settings.integer(from), settings.integer(to));
        return "";
    }

    InferenceResult infer(const InferenceRequest& request) const override {
        const Node& node = request.node;
        if (node.op.domain == cellDomain)
            return {.schemaViolation = text("The cell '{}' is not in the file.", node.op.type)};
        if (const auto gap = std::ranges::find(node.inputs, ValueId{}); gap != node.inputs.end())
            return {.schemaViolation = text("Its input slots must run from 0 with no gap, and {} is empty.",
                                            gap - node.inputs.begin())};
        return {};
    }

    std::vector<std::string> candidatesOf(const Model& model, const Node& node) const override {
        return nni_format::candidatesOf(model, node);
    }
    void decide(Model& model, NodeId choice, std::span<const std::size_t> chosen) const override {
        nni_format::decide(model, choice, chosen);
    }

    std::vector<Listed> listingOf(const Model& model) const override {
        std::vector<Listed> listing;
        for (const NodeId node : listedNodesOf(model, model.root))
            listing.push_back({node, typeOf(model.node(node))});
        return listing;
    }

    void mend(const Model& before, Model& after) const override {
        PlainDialect::mend(before, after);
        nni_format::mend(before, after);
    }
    void checkEdited(const Model& before, const Model& after) const override { checkSavable(before, after); }

private:
    const OperatorTable& table() const override { return operatorTable(); }

    static std::string spell(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }
};

} // namespace

const Dialect& dialect() {
    static const Nni instance;
    return instance;
}

} // namespace netwright::nni_format
