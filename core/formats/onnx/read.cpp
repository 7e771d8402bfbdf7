#include "core/formats/onnx/read.h"

#include "core/base/error.h"
#include "core/formats/companions.h"
#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/save.h"
#include "core/formats/onnx/text_forms.h"
#include "core/formats/proto/size_guard.h"

namespace netwright::onnx_format {
namespace {

bool recognises(std::string_view start) {
    const std::optional<TextForm> form = textFormOfContent(start);
    // Field 1 is the IR version.
    if (!form)
        return start.size() > 1 && start[0] == '\x08' && start[1] != '\0';
    // Each text form starts with one of the model's fields, in its own punctuation.
    start = withoutLeadingComments(start);
    start.remove_prefix(std::min(start.size(), start.find_first_not_of("<{\" \t\r\n")));
    const std::string_view field = trimmed(start.substr(0, start.find_first_of(":{\"")));
    const google::protobuf::Descriptor& message = *onnx::ModelProto::descriptor();
    return message.FindFieldByName(field) || (form == TextForm::Json && message.FindFieldByCamelcaseName(field));
}

/// Reads the binary form or one of the three text forms.
void readMessage(const SourceFilePtr& file, onnx::ModelProto& proto, Payloads& payloads, const std::stop_token& stop) {
    const std::string name = file->path().string();
    if (const auto form = textFormOfContent(startOf(*file))) {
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
}

Model read(const SourceFilePtr& file, const std::stop_token& stop) {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    Payloads payloads;
    readMessage(file, proto, payloads, stop);
    return decode(proto, payloads, file->path(), stop);
}

std::vector<Path> companionsOf(const SourceFilePtr& file) {
    std::set<Path> paths;
    for (const ExternalReference& reference : referencesIn(file))
        if (staysInFolder(reference.location))
            paths.insert(file->path().parent_path() / reference.location);
    return {paths.begin(), paths.end()};
}

} // namespace

Format format() {
    return {.id = "onnx",
            .dialect = dialect,
            .kinds = {{"ONNX", {"*.onnx"}},
                      {"Protobuf text", {"*.textproto", "*.txtpb", "*.prototxt", "*.pbtxt"}},
                      {"JSON", {"*.json", "*.onnxjson"}},
                      {"ONNX text syntax", {"*.onnxtxt", "*.onnxtext"}}},
            .recognises = recognises,
            .read = read,
            .companionsOf = companionsOf,
            .planSave = [](const SaveRequest& request) { return planFiles(request); },
            .hasChoiceOfStorage = true};
}

std::set<ExternalReference> referencesIn(const SourceFilePtr& file) {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    Payloads payloads;
    readMessage(file, proto, payloads, {});
    std::set<ExternalReference> references;
    for (const onnx::TensorProto* tensor : externalTensorsIn(proto))
        references.insert(referenceIn(*tensor));
    return references;
}

Model parse(const std::string& syntax) {
    onnx::ModelProto proto;
    parseText(TextForm::Syntax, syntax, proto);
    return decode(proto);
}

} // namespace netwright::onnx_format
