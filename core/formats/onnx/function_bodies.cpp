#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"

#include <onnx/defs/schema.h>

namespace netwright::onnx_format {
namespace {

/// The latest that is not after `opset`, or else the first.
int nearestVersion(const std::vector<int>& versions, std::int64_t opset) {
    const auto later = std::ranges::upper_bound(versions, opset);
    return later == versions.begin() ? versions.front() : *std::prev(later);
}

std::optional<onnx::FunctionProto> buildFunction(const onnx::OpSchema& schema, const TranslationRequest& request,
                                                 std::int64_t opset) {
    if (!schema.HasContextDependentFunction()) {
        const onnx::FunctionProto* fixed =
            schema.HasFunction() ? schema.GetFunction(nearestVersion(schema.function_opset_versions(), opset))
                                 : nullptr;
        return fixed ? std::optional(*fixed) : std::nullopt;
    }
    onnx::NodeProto call;
    std::vector<onnx::TypeProto> types;
    for (const Fact* input : request.inputs) {
        call.add_input(input ? "input" : "");
        encodeType(input ? input->type : Type{}, types.emplace_back());
    }
    for (const Fact* output : request.outputs)
        call.add_output(output ? "output" : "");
    OutlineEncoder encoder;
    for (const Attribute& attribute : request.node->attributes)
        encoder.encodeAttribute(attribute, *call.add_attribute());
    onnx::FunctionProto built;
    const int version = nearestVersion(schema.context_dependent_function_opset_versions(), opset);
    try {
        if (schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), built, version))
            return built;
    } catch (const std::exception& error) {
        throw Refusal(plainMessage(error));
    }
    return std::nullopt;
}

} // namespace

std::optional<Model> functionBodyOf(const TranslationRequest& request, std::int64_t opset) {
    const Node& call = *request.node;
    const Opsets opsets{{"", opset}};
    const onnx::OpSchema* schema = bodiesOf(call).empty() ? findOpSchema(call.op, opsets) : nullptr;
    const std::optional<onnx::FunctionProto> function = schema ? buildFunction(*schema, request, opset) : std::nullopt;
    if (!function || std::ssize(request.inputs) > function->input_size() ||
        std::ssize(request.outputs) > function->output_size())
        return std::nullopt;
    onnx::ModelProto proto;
    proto.set_ir_version(onnx::IR_VERSION);
    *proto.mutable_opset_import() = function->opset_import();
    onnx::GraphProto& graph = *proto.mutable_graph();
    *graph.mutable_node() = function->node();
    for (int slot = 0; slot < function->input_size(); ++slot) {
        if (slot < std::ssize(request.inputs) && request.inputs[slot]) {
            onnx::ValueInfoProto& port = *graph.add_input();
            port.set_name(function->input(slot));
            encodeType(request.inputs[slot]->type, *port.mutable_type());
            continue;
        }
        for (onnx::NodeProto& node : *graph.mutable_node())
            std::ranges::replace(*node.mutable_input(), function->input(slot), "");
    }
    for (int slot = 0; slot < std::ssize(request.outputs); ++slot)
        if (request.outputs[slot])
            graph.add_output()->set_name(function->output(slot));

    Model body = decode(proto);
    std::vector<Attribute> defaults;
    for (const auto& [name, attribute] : schema->attributes())
        defaults.push_back({name, decodePlainValue(attribute.default_value)});
    for (const NodeId id : body.allNodes())
        body.setOperator(id, body.node(id).op, bound(body.node(id).attributes, call.attributes, defaults));
    return body;
}

} // namespace netwright::onnx_format
