#include "core/base/error.h"
#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/text_forms.h"
#include "core/formats/proto/census.h"
#include "core/graph/tensor_data.h"

namespace netwright::onnx_format {

Model read(const SourceFilePtr& file, std::string_view start, const std::stop_token& stop) {
    const std::string name = file->path().string();
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    Payloads payloads;
    if (const auto form = textFormOfContent(start)) {
        if (file->size() > INT32_MAX)
            refuse("'{}' is text of over 2 GB, which protobuf cannot read.", name);
        const std::string content(withoutByteOrderMark(file->read(0, file->size())));
        checkTextCounts(content, "node", name);
        try {
            parseText(*form, content, proto);
        } catch (const Refusal& refusal) {
            refuse("'{}' is not an ONNX model: {}", name, refusal.what());
        }
    } else {
        const std::string lean = skim(file, payloads, stop);
        checkCounts(lean, *onnx::ModelProto::descriptor(), *onnx::NodeProto::descriptor(), name);
        if (!proto.ParseFromString(lean))
            refuse("'{}' is damaged, or not an ONNX model.", name);
    }
    if (!proto.has_graph())
        refuse("'{}' holds no graph: it is truncated, or not an ONNX model.", name);
    return decode(proto, payloads, file->path(), stop);
}

Model parse(const std::string& syntax) {
    onnx::ModelProto proto;
    parseText(TextForm::Syntax, syntax, proto);
    return decode(proto);
}

std::pair<std::string, TensorPtr> readTensor(const Path& path) {
    const SourceFile file(path);
    onnx::ModelProto holder;
    onnx::TensorProto& proto = *holder.mutable_graph()->add_initializer();
    if (file.size() > INT32_MAX || !proto.ParseFromString(file.read(0, file.size())) || proto.data_type() == 0)
        refuse("'{}' is neither a NumPy file nor an ONNX tensor.", path.string());
    const Model model = decode(holder, {}, path);
    const Value& value = model.value(model.graph(model.root).weights.front());
    return {value.name, plainForm(value.weight)};
}

} // namespace netwright::onnx_format
