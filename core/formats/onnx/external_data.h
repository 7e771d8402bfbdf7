#pragma once

#include "core/graph/tensor.h"

#include <onnx/onnx_pb.h>

#include <expected>
#include <map>

namespace netwright::onnx_format {

/// Where a tensor's data starts, as a file spells it.
struct ExternalReference {
    std::string location;
    std::string offset;

    auto operator<=>(const ExternalReference&) const = default;
};

ExternalReference referenceIn(const onnx::TensorProto& proto);

/// The tensors at any depth of a message that keep their data in other files.
std::vector<onnx::TensorProto*> externalTensorsIn(google::protobuf::Message& message);

/// Finds the data that the tensors of one model keep in other files.
class ExternalFiles {
public:
    /// An empty path is a model that came from no file, and so can have no such data.
    explicit ExternalFiles(const Path& model);

    /// Gives `tensor` its data, or the reason why it has none.
    void attach(const onnx::TensorProto& proto, Tensor& tensor);

private:
    Path m_model;
    std::map<std::string, std::expected<SourceFilePtr, std::string>> m_files;
};

/// Makes `proto` refer to a range of a file, keeping entries that do not describe the old place.
void pointAt(onnx::TensorProto& proto, const std::string& location, std::int64_t offset, std::int64_t length);

} // namespace netwright::onnx_format
