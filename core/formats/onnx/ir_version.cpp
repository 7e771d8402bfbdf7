#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"
#include "core/graph/tensors.h"

namespace netwright::onnx_format {
namespace {

/// Gathers the latest of the features that each IR version brought.
class IrNeeds {
public:
    std::pair<std::int64_t, std::string> latest{3, "every model"};

    void need(std::int64_t version, const std::string& cause) {
        if (version > latest.first)
            latest = {version, cause};
    }

    void addElement(ElementType element) {
        // The version that brought each type from bfloat16 on, in the order of their numbers.
        constexpr std::array versions{4, 9, 9, 9, 9, 10, 10, 11, 12, 13, 13};
        const auto position = std::to_underlying(element) - std::to_underlying(ElementType::BFloat16);
        if (position >= 0 && position < std::ssize(versions))
            need(versions[position], "the type " + nameOf(element));
    }

    void addType(const Type& type) {
        addElement(type.element);
        if (type.kind == Type::Kind::SparseTensor || type.kind == Type::Kind::Optional)
            need(8, "the type " + describe(type));
        for (const Type& content : type.contents)
            addType(content);
    }

    void addGraph(const Model& model, const Graph& graph) {
        if (!graph.annotations.empty())
            need(5, "its quantisation annotations");
        for (const ValueId weight : graph.weights) {
            if (model.value(weight).weight->isSparse())
                need(6, "the sparse weight '" + model.value(weight).name + "'");
            if (graph.owner)
                need(4, "the weights in its subgraphs");
            else if (model.formatVersion >= 4 && !model.value(weight).isInput)
                need(4, "its weights, which are no inputs");
        }
        if (!graph.function)
            return;
        const std::string title = "the function " + graph.function->op.qualified();
        need(8, title);
        for (const Attribute& parameter : graph.function->parameters)
            if (kindOf(parameter.value) != AttributeKind::None)
                need(9, "the default attributes of " + title);
        if (!graph.function->op.overload.empty())
            need(10, "the overload of " + title);
    }
};

} // namespace

std::pair<std::int64_t, std::string> lowestIrVersionOf(const Model& model) {
    IrNeeds needs;
    for (const Opset& opset : model.opsets)
        needs.need(formatVersionFor(model, opset), text("opset {}", opset.version));
    for (const GraphId graph : model.allGraphs())
        needs.addGraph(model, model.graph(graph));
    for (const ValueId value : model.allValues())
        needs.addType(model.value(value).declared);
    for (const Tensor* tensor : allTensors(model))
        needs.addElement(tensor->element);
    const auto proto = restored<onnx::ModelProto>(model.record);
    if (proto.training_info_size() > 0)
        needs.need(7, "its training graphs");
    if (proto.configuration_size() > 0)
        needs.need(11, "its device configurations");
    return needs.latest;
}

std::int64_t newestIrVersion() {
    return onnx::IR_VERSION;
}

} // namespace netwright::onnx_format
