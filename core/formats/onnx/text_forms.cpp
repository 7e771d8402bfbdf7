#include "core/formats/onnx/text_forms.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/onnx/decode.h"
#include "core/formats/onnx/encode.h"
#include "core/formats/onnx/protos.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include <sstream>

namespace netwright::onnx_format {
namespace {

namespace pb = google::protobuf;

constexpr std::size_t longestMessage = 400;

std::string_view nameOf(TextForm form) {
    return form == TextForm::Json ? "JSON" : form == TextForm::Syntax ? "ONNX text syntax" : "protobuf text";
}

struct FirstError final : pb::io::ErrorCollector {
    void RecordError(int line, pb::io::ColumnNumber column, absl::string_view error) override {
        if (message.empty())
            message = text("line {}, column {}: {}", line + 1, column + 1, std::string(error));
    }
    std::string message;
};

/// For "alpha: float = 1", which is how it prints 1.0, onnx's parser sets the float and leaves the integer set too.
/// Its own checker refuses that.
void clearStrayIntegers(pb::RepeatedPtrField<onnx::NodeProto>& nodes) {
    for (onnx::NodeProto& node : nodes)
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.type() == onnx::AttributeProto::FLOAT)
                attribute.clear_i();
            if (attribute.has_g())
                clearStrayIntegers(*attribute.mutable_g()->mutable_node());
        }
}

std::string parseSyntax(const std::string& content, onnx::ModelProto& proto) {
    std::string error = onnx::OnnxParser::Parse(proto, content.c_str()).ErrorMessage();
    clearStrayIntegers(*proto.mutable_graph()->mutable_node());
    for (onnx::FunctionProto& function : *proto.mutable_functions())
        clearStrayIntegers(*function.mutable_node());
    return error;
}

/// Returns what is wrong, or nothing.
std::string tryParse(TextForm form, const std::string& content, onnx::ModelProto& proto) try {
    if (form == TextForm::Json)
        return std::string(pb::json::JsonStringToMessage(content, &proto).message());
    if (form == TextForm::Syntax)
        return parseSyntax(content, proto);
    FirstError error;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(limits::protobufNesting);
    return parser.ParseFromString(content, &proto) ? "" : "at " + error.message;
} catch (const std::logic_error& error) {
    return text("a number is out of range ({})", error.what());
}

/// The same model with all tensor data spelled one way, as the syntax cannot say which field held it.
onnx::ModelProto respelled(onnx::ModelProto proto) {
    const auto place = [](const Tensor& tensor, onnx::TensorProto& target) {
        if (tensor.external || tensor.data.size() == 0)
            return;
        const std::string bytes = tensor.packed();
        const auto append = [&]<class Element>(Element element, auto& numbers) {
            const std::size_t count = bytes.size() / sizeof(Element);
            for (std::size_t index = 0; index < count; ++index) {
                std::memcpy(&element, bytes.data() + index * sizeof(Element), sizeof(Element));
                numbers.Add(element);
            }
        };
        switch (tensor.element) {
        case ElementType::Complex64:
        case ElementType::Float32: return append(float{}, *target.mutable_float_data());
        case ElementType::Complex128:
        case ElementType::Float64: return append(double{}, *target.mutable_double_data());
        case ElementType::Int64: return append(std::int64_t{}, *target.mutable_int64_data());
        case ElementType::UInt64: return append(std::uint64_t{}, *target.mutable_uint64_data());
        case ElementType::UInt32: return append(std::uint32_t{}, *target.mutable_uint64_data());
        case ElementType::Int32: return append(std::int32_t{}, *target.mutable_int32_data());
        case ElementType::Int16: return append(std::int16_t{}, *target.mutable_int32_data());
        case ElementType::Int8: return append(std::int8_t{}, *target.mutable_int32_data());
        default:
            bitsOf(tensor.element) == 16 ? append(std::uint16_t{}, *target.mutable_int32_data())
                                         : append(std::uint8_t{}, *target.mutable_int32_data());
        }
    };
    onnx::ModelProto result;
    encode(decode(proto), place, result);
    return result;
}

std::string print(TextForm form, const onnx::ModelProto& proto) {
    std::string content;
    if (form == TextForm::Json) {
        std::ignore = pb::json::MessageToJsonString(proto, &content,
                                                    {.add_whitespace = true, .preserve_proto_field_names = true});
    } else if (form == TextForm::Protobuf) {
        std::ignore = pb::TextFormat::PrintToString(proto, &content);
    } else {
        std::ostringstream stream;
        stream.imbue(std::locale::classic());
        stream.precision(std::numeric_limits<double>::max_digits10);
        stream << proto;
        content = std::move(stream).str();
    }
    return content;
}

/// The path of the first field that differs. A field that is absent counts as one that has its default.
std::optional<std::string> firstDifference(const onnx::ModelProto& a, const onnx::ModelProto& b) {
    pb::util::DefaultFieldComparator comparator;
    comparator.set_treat_nan_as_equal(true);
    std::string report;
    {
        pb::util::MessageDifferencer differencer;
        differencer.set_field_comparator(&comparator);
        differencer.set_message_field_comparison(pb::util::MessageDifferencer::EQUIVALENT);
        if (differencer.Compare(a, b))
            return std::nullopt;
        differencer.ReportDifferencesToString(&report);
        differencer.Compare(a, b);
    }
    const std::size_t start = report.find(": ") + 2;
    return report.substr(start, report.find(':', start) - start);
}

} // namespace

std::optional<TextForm> textFormOfContent(std::string_view start) {
    if (!looksLikeText(start))
        return std::nullopt;
    start = withoutLeadingComments(start);
    if (start.starts_with('{') || start.starts_with('['))
        return TextForm::Json;
    const std::size_t mark = start.find_first_of(":{<(");
    return mark != std::string_view::npos && (start[mark] == '<' || start[mark] == '(') ? TextForm::Syntax
                                                                                        : TextForm::Protobuf;
}

std::optional<TextForm> textFormOfName(const Path& path) {
    const std::string extension = lowercase(path.extension().string());
    if (extension == ".textproto" || extension == ".txtpb" || extension == ".prototxt" || extension == ".pbtxt")
        return TextForm::Protobuf;
    if (extension == ".json" || extension == ".onnxjson")
        return TextForm::Json;
    if (extension == ".onnxtxt" || extension == ".onnxtext")
        return TextForm::Syntax;
    return std::nullopt;
}

void parseText(TextForm form, const std::string& content, onnx::ModelProto& proto) {
    if (const std::string error = tryParse(form, content, proto); !error.empty())
        refuse("read as {}, it is truncated or has a mistake: {}", nameOf(form),
               trimmed(error).substr(0, longestMessage));
}

std::string printText(TextForm form, onnx::ModelProto proto) {
    const std::size_t size = proto.ByteSizeLong();
    onnx::ModelProto known = proto;
    known.DiscardUnknownFields();
    if (known.ByteSizeLong() != size)
        refuse("The model has fields from a newer ONNX, which {} cannot hold. Save it as .onnx.", nameOf(form));
    if (form == TextForm::Syntax)
        proto = respelled(std::move(proto));

    std::string content = print(form, proto);
    onnx::ModelProto reread;
    if (const std::string error = tryParse(form, content, reread); !error.empty())
        refuse("The model cannot be saved as {}, as onnx could not read it back: {}\nSave it as .onnx or .textproto.",
               nameOf(form), trimmed(error).substr(0, longestMessage));
    if (const auto lost = firstDifference(proto, form == TextForm::Syntax ? respelled(reread) : reread))
        refuse("The model cannot be saved as {}, which would not keep {}. Save it as .onnx or .textproto.",
               nameOf(form), *lost);
    return content;
}

} // namespace netwright::onnx_format
