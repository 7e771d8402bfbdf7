#include "core/formats/onnx/runtime_quirks.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"
#include "core/graph/onnx/operands.h"

#include <map>

namespace netwright::onnx_format {
namespace {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using OpsetProtos = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

/// Of ONNX Runtime 1.24.
constexpr std::int64_t newestIrVersionToRun = 13;
constexpr std::int64_t newestOpsetToRun = 25;

void forEachNodeIn(NodeProtos& nodes, const std::function<void(onnx::NodeProto&)>& visit) {
    for (auto& node : nodes) {
        visit(node);
        for (auto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g())
                forEachNodeIn(*attribute.mutable_g()->mutable_node(), visit);
            for (auto& body : *attribute.mutable_graphs())
                forEachNodeIn(*body.mutable_node(), visit);
        }
    }
}

/// The runtime takes the last import of a domain, and refuses a newer opset even for operators that it did not change.
void adaptOpsets(OpsetProtos& imports, NodeProtos& nodes) {
    std::map<std::string, std::int64_t> highest;
    for (const auto& import : imports)
        highest[plainDomain(import.domain())] = std::max(highest[plainDomain(import.domain())], import.version());
    if (std::int64_t& version = highest[""]; version > newestOpsetToRun && version <= newestOpset("")) {
        bool isNeeded = false;
        forEachNodeIn(nodes, [&](const onnx::NodeProto& node) {
            const Operator op{node.op_type(), plainDomain(node.domain())};
            isNeeded |= findOpSchema(op, {{"", version}}) != findOpSchema(op, {{"", newestOpsetToRun}});
        });
        version = isNeeded ? version : newestOpsetToRun;
    }
    for (auto& import : imports)
        import.set_version(highest.at(plainDomain(import.domain())));
}

/// The runtime calls one function for all that differ only in their overload.
void nameOverloadsApart(onnx::ModelProto& model) {
    const auto renameCall = [](onnx::NodeProto& node) {
        if (!node.overload().empty())
            node.set_op_type(node.op_type() + "__overload_" + node.overload());
        node.clear_overload();
    };
    if (std::ranges::all_of(model.functions(), [](const auto& function) { return function.overload().empty(); }))
        return;
    forEachNodeIn(*model.mutable_graph()->mutable_node(), renameCall);
    for (auto& function : *model.mutable_functions()) {
        forEachNodeIn(*function.mutable_node(), renameCall);
        if (!function.overload().empty())
            function.set_name(function.name() + "__overload_" + function.overload());
        function.clear_overload();
    }
}

/// Left alone, the runtime seeds a node from the clock. A function takes its seeds from its callers, so that each call
/// draws other numbers.
class Seeder {
public:
    Seeder(onnx::ModelProto& model, std::uint64_t seed) : m_seed(seed) {
        for (auto& function : *model.mutable_functions())
            m_functions.emplace(Operator{function.name(), plainDomain(function.domain())}, &function);
    }

    void seedMainGraph(onnx::GraphProto& graph) {
        forEachNodeIn(*graph.mutable_node(), [this](onnx::NodeProto& node) {
            for (const Wanted& wanted : seedsWantedBy(node)) {
                // A float must hold it exactly.
                const std::uint64_t hash = mixed(m_seed, hashOf(node.output(0) + wanted.name)) % (1 << 24);
                onnx::AttributeProto& attribute = addSeed(node, wanted);
                if (wanted.type == onnx::AttributeProto::INT)
                    attribute.set_i(static_cast<std::int64_t>(hash));
                else
                    attribute.set_f(static_cast<float>(hash));
            }
        });
    }

private:
    struct Wanted {
        std::string name;
        onnx::AttributeProto::AttributeType type;
    };

    static onnx::AttributeProto& addSeed(onnx::NodeProto& node, const Wanted& wanted) {
        onnx::AttributeProto& attribute = *node.add_attribute();
        attribute.set_name(wanted.name);
        attribute.set_type(wanted.type);
        return attribute;
    }

    std::vector<Wanted> seedsWantedBy(const onnx::NodeProto& node) {
        const Operator op{node.op_type(), plainDomain(node.domain())};
        if (node.output().empty())
            return {};
        if (m_functions.contains(op))
            return seedsWantedBy(*m_functions.at(op));
        if (!op.domain.empty() || !isRandom(op.type, node.input_size()) ||
            std::ranges::any_of(node.attribute(), [](const auto& attribute) { return attribute.name() == "seed"; }))
            return {};
        return {{"seed", op.type == "Dropout" ? onnx::AttributeProto::INT : onnx::AttributeProto::FLOAT}};
    }

    std::vector<Wanted> seedsWantedBy(onnx::FunctionProto& function) {
        if (const auto [known, isNew] = m_wanted.try_emplace(&function); !isNew)
            return known->second;
        std::vector<Wanted> all;
        forEachNodeIn(*function.mutable_node(), [&](onnx::NodeProto& node) {
            for (const Wanted& wanted : seedsWantedBy(node)) {
                all.push_back({text("netwright_seed_{}", all.size()), wanted.type});
                addSeed(node, wanted).set_ref_attr_name(all.back().name);
                function.add_attribute(all.back().name);
            }
        });
        return m_wanted[&function] = all;
    }

    std::uint64_t m_seed;
    std::map<Operator, onnx::FunctionProto*> m_functions;
    std::map<const onnx::FunctionProto*, std::vector<Wanted>> m_wanted;
};

} // namespace

void adaptToRuntime(onnx::ModelProto& model, std::uint64_t seed) {
    // A newer IR version only adds types and fields, and the runtime still refuses those that it meets.
    model.set_ir_version(std::min(model.ir_version(), newestIrVersionToRun));
    adaptOpsets(*model.mutable_opset_import(), *model.mutable_graph()->mutable_node());
    for (auto& function : *model.mutable_functions())
        adaptOpsets(*function.mutable_opset_import(), *function.mutable_node());
    nameOverloadsApart(model);
    Seeder(model, seed).seedMainGraph(*model.mutable_graph());
}

} // namespace netwright::onnx_format
