#include "core/formats/onnx/external_data.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/companions.h"

#include <ranges>

namespace netwright::onnx_format {
namespace {

namespace fs = std::filesystem;

/// Of several, onnx and ONNX Runtime take the last.
std::optional<std::string> entry(const onnx::TensorProto& proto, std::string_view key) {
    for (const auto& pair : proto.external_data() | std::views::reverse)
        if (pair.key() == key)
            return pair.value();
    return std::nullopt;
}

/// ONNX Runtime's "prepacked_0" holds further offsets into the same file.
bool describesPlace(std::string_view key) {
    return key == "location" || key == "length" || key == "checksum" || key == "basepath" || key.contains("offset") ||
           key.starts_with("prepacked");
}

void collectExternalTensors(google::protobuf::Message& message, std::vector<onnx::TensorProto*>& found) {
    if (auto* tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) {
        if (tensor->data_location() == onnx::TensorProto::EXTERNAL)
            found.push_back(tensor);
        return;
    }
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const google::protobuf::FieldDescriptor* field : fields) {
        if (!field->message_type() || field->message_type() == onnx::ValueInfoProto::descriptor())
            continue;
        if (!field->is_repeated())
            collectExternalTensors(*reflection.MutableMessage(&message, field), found);
        else
            for (int index = 0; index < reflection.FieldSize(message, field); ++index)
                collectExternalTensors(*reflection.MutableRepeatedMessage(&message, field, index), found);
    }
}

} // namespace

ExternalReference referenceIn(const onnx::TensorProto& proto) {
    return {entry(proto, "location").value_or(""), entry(proto, "offset").value_or("0")};
}

std::vector<onnx::TensorProto*> externalTensorsIn(google::protobuf::Message& message) {
    std::vector<onnx::TensorProto*> found;
    collectExternalTensors(message, found);
    return found;
}

ExternalFiles::ExternalFiles(const Path& model) : m_model(model.empty() ? model : fs::absolute(model)) {}

void ExternalFiles::attach(const onnx::TensorProto& proto, Tensor& tensor) {
    const std::string location = entry(proto, "location").value_or("");
    tensor.external = {m_model, location};
    auto found = m_files.find(location);
    if (found == m_files.end())
        found = m_files.emplace(location, openCompanion(m_model, location)).first;
    if (!found->second) {
        tensor.fault = found->second.error();
        return;
    }

    const SourceFilePtr& file = *found->second;
    const auto offset = parseInteger(trimmed(entry(proto, "offset").value_or("0")));
    auto length = parseInteger(trimmed(entry(proto, "length").value_or("0")));
    // Both onnx and ONNX Runtime take a length of 0 for none.
    if (length == 0)
        length = packedBytes(tensor.element, tensor.elementCount());
    if (!offset || !length || *offset < 0 || *length < 0) {
        tensor.fault = text("The offset or length given in the weights file '{}' is not a count of bytes.", location);
    } else if (cappedSum(*offset, *length) > file->size()) {
        tensor.fault = explainShortFile(*file, location);
    } else {
        tensor.data = Blob(file, *offset, *length);
    }
}

void pointAt(onnx::TensorProto& proto, const std::string& location, std::int64_t offset, std::int64_t length) {
    const auto earlier = proto.external_data();
    proto.clear_external_data();
    const auto add = [&](const std::string& key, const std::string& value) {
        auto* pair = proto.add_external_data();
        pair->set_key(key);
        pair->set_value(value);
    };
    add("location", location);
    add("offset", std::to_string(offset));
    add("length", std::to_string(length));
    for (const auto& pair : earlier)
        if (!describesPlace(pair.key()))
            *proto.add_external_data() = pair;
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
}

} // namespace netwright::onnx_format
