#include "core/formats/onnx/external_data.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/companions.h"

namespace netwright::onnx_format {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> entry(const onnx::TensorProto& proto, std::string_view key) {
    for (const auto& pair : proto.external_data())
        if (pair.key() == key)
            return pair.value();
    return std::nullopt;
}

} // namespace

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
    const auto stated = entry(proto, "length");
    const auto offset = parseInteger(entry(proto, "offset").value_or("0"));
    const auto length = stated ? parseInteger(*stated) : packedBytes(tensor.element, tensor.elementCount());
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
        if (!entry(proto, pair.key()) && pair.key() != "checksum" && pair.key() != "basepath")
            *proto.add_external_data() = pair;
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
}

} // namespace netwright::onnx_format
