#include "core/formats/onnx/encode.h"

#include "core/base/numbers.h"
#include "core/formats/onnx/external_data.h"
#include "core/formats/onnx/protos.h"

#include <ranges>

namespace netwright::onnx_format {
namespace {

using google::protobuf::RepeatedPtrField;

/// Fields are only set where they differ, so that one that was absent stays absent.
template <class Message>
void setName(Message& message, const std::string& name) {
    if (message.name() != name)
        message.set_name(name);
}

template <class Message>
void setDomainAndOverload(Message& message, const Operator& op) {
    if (plainDomain(message.domain()) != op.domain)
        message.set_domain(op.domain);
    if (message.overload() != op.overload)
        message.set_overload(op.overload);
}

void encodeOpsets(const Opsets& opsets, RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
    for (const Opset& opset : opsets) {
        auto& import = *imports.Add();
        restore(opset.record, import);
        if (plainDomain(import.domain()) != opset.domain)
            import.set_domain(opset.domain);
        if (import.version() != opset.version)
            import.set_version(opset.version);
    }
}

void encodePriority(std::int64_t priority, onnx::NodeProto& proto) {
    auto& entries = *proto.mutable_metadata_props();
    const auto stored = std::ranges::find_if(entries, [](const auto& entry) { return entry.key() == priorityKey; });
    if (priority == (stored == entries.end() ? 0 : parseInteger(stored->value()).value_or(0)))
        return;
    if (stored != entries.end())
        entries.erase(stored);
    if (priority != 0) {
        auto& entry = *entries.Add();
        entry.set_key(priorityKey);
        entry.set_value(std::to_string(priority));
    }
}

class Encoder final : public NestedEncoder {
public:
    Encoder(const Model& model, const PlaceData& placeData) : m_model(model), m_placeData(placeData) {}

    void encodeData(const Tensor& tensor, onnx::TensorProto& proto) override { m_placeData(tensor, proto); }

    void encodeGraph(GraphId id, onnx::GraphProto& proto) override {
        const Graph& graph = m_model.graph(id);
        restore(graph.record, proto);
        setName(proto, graph.name);
        encodeNodes(graph, *proto.mutable_node());
        for (const Port& port : graph.inputs)
            encodePort(port, *proto.add_input());
        for (const Port& port : graph.outputs)
            encodePort(port, *proto.add_output());
        encodeTypeNotes(graph, *proto.mutable_value_info());
        for (const ValueId weight : graph.weights) {
            const Value& value = m_model.value(weight);
            if (value.weight->isSparse()) {
                auto& sparse = *proto.add_sparse_initializer();
                encodeTensor(*value.weight, sparse);
                setName(*sparse.mutable_values(), value.name);
            } else {
                auto& dense = *proto.add_initializer();
                encodeTensor(*value.weight, dense);
                setName(dense, value.name);
            }
        }
        for (const Annotation& annotation : graph.annotations)
            if (m_model.find(annotation.subject))
                encodeAnnotation(annotation, *proto.add_quantization_annotation());
    }

    void encodeFunction(const Graph& graph, onnx::FunctionProto& proto) {
        restore(graph.record, proto);
        placeRecordTensors(graph.function->recordTensors, proto);
        setName(proto, graph.function->op.type);
        setDomainAndOverload(proto, graph.function->op);
        encodeOpsets(graph.function->opsets, *proto.mutable_opset_import());
        for (const Port& port : graph.inputs)
            proto.add_input(nameOf(port.value));
        for (const Port& port : graph.outputs)
            proto.add_output(nameOf(port.value));
        encodeNodes(graph, *proto.mutable_node());
        encodeTypeNotes(graph, *proto.mutable_value_info());
    }

    void placeRecordTensors(std::span<const TensorPtr> tensors, google::protobuf::Message& restored) const {
        if (tensors.empty())
            return;
        for (const auto& [tensor, proto] : std::views::zip(tensors, externalTensorsIn(restored)))
            // The record still holds the data of one whose file is missing.
            if (tensor->external)
                m_placeData(*tensor, *proto);
    }

private:
    std::string_view nameOf(ValueId id) const { return id ? std::string_view(m_model.value(id).name) : ""; }

    void encodePort(const Port& port, onnx::ValueInfoProto& proto) const {
        const Value& value = m_model.value(port.value);
        restore(port.record, proto);
        setName(proto, value.name);
        if (value.retyped && value.declared.known())
            encodeType(value.declared, *proto.mutable_type());
        else if (value.retyped)
            proto.clear_type();
    }

    void encodeTypeNotes(const Graph& graph, RepeatedPtrField<onnx::ValueInfoProto>& protos) const {
        for (const Port& note : graph.typeNotes)
            if (const Value* value = m_model.find(note.value); value && (!value->retyped || value->declared.known()))
                encodePort(note, *protos.Add());
    }

    void encodeAnnotation(const Annotation& annotation, onnx::TensorAnnotation& proto) const {
        restore(annotation.record, proto);
        if (proto.tensor_name() != nameOf(annotation.subject))
            proto.set_tensor_name(nameOf(annotation.subject));
        int position = 0;
        for (const ValueId mention : annotation.mentions) {
            auto& entry = *proto.mutable_quant_parameter_tensor_names(position++);
            if (m_model.find(mention) && entry.value() != nameOf(mention))
                entry.set_value(nameOf(mention));
        }
    }

    void encodeNodes(const Graph& graph, RepeatedPtrField<onnx::NodeProto>& protos) {
        for (const NodeId id : graph.nodes) {
            const Node& node = m_model.node(id);
            auto& proto = *protos.Add();
            restore(node.record, proto);
            setName(proto, node.name);
            if (!node.op.type.empty())
                proto.set_op_type(node.op.type);
            setDomainAndOverload(proto, node.op);
            for (const ValueId input : node.inputs)
                proto.add_input(nameOf(input));
            for (const ValueId output : node.outputs)
                proto.add_output(nameOf(output));
            for (const Attribute& attribute : node.attributes)
                encodeAttribute(attribute, *proto.add_attribute());
            shardByName(proto);
            encodePriority(node.priority, proto);
        }
    }

    const Model& m_model;
    const PlaceData& m_placeData;
};

} // namespace

void encode(const Model& model, const PlaceData& placeData, onnx::ModelProto& proto) {
    restore(model.record, proto);
    if (proto.ir_version() != model.formatVersion)
        proto.set_ir_version(model.formatVersion);
    encodeOpsets(model.opsets, *proto.mutable_opset_import());
    Encoder encoder(model, placeData);
    encoder.placeRecordTensors(model.recordTensors, proto);
    encoder.encodeGraph(model.root, *proto.mutable_graph());
    for (const GraphId function : model.functions)
        encoder.encodeFunction(model.graph(function), *proto.add_functions());
}

} // namespace netwright::onnx_format
