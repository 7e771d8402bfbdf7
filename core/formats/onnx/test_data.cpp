// The files in which ONNX's test data keeps one value each.

#include "core/base/error.h"
#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/tensor_data.h"

#include <onnx/onnx-data.pb.h>

namespace netwright::onnx_format {
namespace {

bool parseWhole(const Path& path, google::protobuf::Message& message) {
    const SourceFile file(path);
    return file.size() <= INT32_MAX && message.ParseFromString(file.read(0, file.size()));
}

TensorPtr tensorFrom(onnx::TensorProto proto, const Path& path) {
    onnx::ModelProto holder;
    *holder.mutable_graph()->add_initializer() = std::move(proto);
    const Model model = decode(holder, {}, path);
    return plainForm(model.value(model.graph(model.root).weights.front()).weight);
}

std::vector<TensorPtr> tensorsFrom(const onnx::SequenceProto& sequence, const Path& path) {
    if (sequence.elem_type() > onnx::SequenceProto::TENSOR)
        refuse("'{}' is no ONNX sequence of tensors.", path.string());
    std::vector<TensorPtr> tensors;
    for (const onnx::TensorProto& item : sequence.tensor_values())
        tensors.push_back(tensorFrom(item, path));
    return tensors;
}

template <class Message>
Message containerIn(const Path& path, std::string_view kind) {
    Message message;
    if (!parseWhole(path, message) || !message.unknown_fields().empty())
        refuse("'{}' is neither a NumPy file nor an ONNX {}, which its input takes.", path.string(), kind);
    return message;
}

} // namespace

std::pair<std::string, TensorPtr> readTensor(const Path& path) {
    onnx::TensorProto proto;
    if (!parseWhole(path, proto) || proto.data_type() == 0)
        refuse("'{}' is neither a NumPy file nor an ONNX tensor.", path.string());
    std::string name(proto.name());
    return {std::move(name), tensorFrom(std::move(proto), path)};
}

std::pair<std::string, std::optional<std::vector<TensorPtr>>> readTensors(const Path& path, Type::Kind kind) {
    if (kind == Type::Kind::Sequence) {
        const auto sequence = containerIn<onnx::SequenceProto>(path, "sequence");
        return {std::string(sequence.name()), tensorsFrom(sequence, path)};
    }
    if (onnx::TensorProto plain; parseWhole(path, plain) && plain.has_raw_data() && plain.unknown_fields().empty())
        return {std::string(plain.name()), std::vector{tensorFrom(plain, path)}};
    const auto optional = containerIn<onnx::OptionalProto>(path, "optional");
    const std::string& name = optional.name();
    if (optional.has_tensor_value())
        return {name, std::vector{tensorFrom(optional.tensor_value(), path)}};
    if (optional.has_sequence_value())
        return {name, tensorsFrom(optional.sequence_value(), path)};
    return {name, std::nullopt};
}

} // namespace netwright::onnx_format
