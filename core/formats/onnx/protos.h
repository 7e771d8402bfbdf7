#pragma once

#include "core/graph/elements.h"

#include <onnx/onnx_pb.h>

/// Conversions of the small messages, which reading, writing and inference share.
namespace netwright::onnx_format {

/// The node metadata entry that holds a priority.
constexpr std::string_view priorityKey = "netwright.priority";

inline Record recordOf(const google::protobuf::MessageLite& message) {
    return Record(message.SerializeAsString());
}

/// Starts `message` from a record.
void restore(const Record& record, google::protobuf::MessageLite& message);

template <class Message>
Message restored(const Record& record) {
    Message message;
    restore(record, message);
    return message;
}

/// "ai.onnx" is another spelling of the empty domain.
inline std::string plainDomain(const std::string& domain) {
    return domain == "ai.onnx" ? "" : domain;
}

/// A node's sharding names its inputs and outputs. Its record holds their positions instead, so that they can be
/// renamed.
void shardByPosition(onnx::NodeProto& node);
void shardByName(onnx::NodeProto& node);

Dim decodeDim(const onnx::TensorShapeProto::Dimension& dim);
Shape decodeShape(const onnx::TensorShapeProto& shape);
Type decodeType(const onnx::TypeProto& type);

onnx::TensorShapeProto encodeShape(const Shape& shape);
/// Lays `type` over `proto`, keeping denotations where they still apply.
void encodeType(const Type& type, onnx::TypeProto& proto);

AttributeKind decodeKind(onnx::AttributeProto::AttributeType type);

/// The value of an attribute that holds neither tensors nor graphs.
AttributeValue decodePlainValue(const onnx::AttributeProto& attribute);

/// How the tensors and graphs inside attributes are to be written.
class NestedEncoder {
public:
    virtual ~NestedEncoder() = default;
    /// Fills in the data only.
    virtual void encodeData(const Tensor& tensor, onnx::TensorProto& proto) = 0;
    virtual void encodeGraph(GraphId graph, onnx::GraphProto& proto) = 0;

    void encodeTensor(const Tensor& tensor, onnx::TensorProto& proto);
    void encodeTensor(const Tensor& tensor, onnx::SparseTensorProto& proto);
    void encodeAttribute(const Attribute& attribute, onnx::AttributeProto& proto);
};

/// For handing one node to onnx: bodies are left empty, and only small tensors have their data.
class OutlineEncoder final : public NestedEncoder {
public:
    void encodeData(const Tensor& tensor, onnx::TensorProto& proto) override;
    void encodeGraph(GraphId, onnx::GraphProto&) override {}
};

/// A tensor with the given packed elements.
onnx::TensorProto encodeConstant(const Type& type, const std::string& data);

/// An onnx exception's message, without its tags and source locations.
std::string plainMessage(const std::exception& error);

} // namespace netwright::onnx_format
