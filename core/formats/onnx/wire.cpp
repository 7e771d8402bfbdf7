#include "core/formats/onnx/wire.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

#include <random>

namespace netwright::onnx_format {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr std::int64_t smallestLeftOnDisk = 1024;
constexpr int lengthDelimited = 2;
constexpr std::size_t longestHeader = 20;

struct Field {
    int number = 0;
    int wireType = 0;
    std::int64_t start = 0;
    std::int64_t contentStart = 0;
    std::int64_t end = 0;

    std::int64_t contentSize() const { return end - contentStart; }
};

/// The field whose first bytes are `header`. If they stop short, its end lies past any file. Nothing if malformed.
std::optional<Field> parseField(std::string_view header, std::int64_t start) {
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(header.data()),
                                              static_cast<int>(header.size()));
    const std::uint32_t tag = in.ReadTag();
    Field field{static_cast<int>(tag >> 3), static_cast<int>(tag & 7), start};
    std::uint64_t size = field.wireType == 1 ? 8 : 4;
    if (field.number == 0 || (field.wireType > lengthDelimited && field.wireType != 5))
        return std::nullopt;
    if (field.wireType == 0 || field.wireType == lengthDelimited) {
        if (!in.ReadVarint64(&size))
            size = INT64_MAX;
        else if (field.wireType == 0)
            size = 0;
    }
    field.contentStart = start + in.CurrentPosition();
    field.end = cappedSum(field.contentStart, static_cast<std::int64_t>(std::min<std::uint64_t>(size, INT64_MAX)));
    return field;
}

std::string fieldHeader(int number, std::int64_t size) {
    using google::protobuf::io::CodedOutputStream;
    std::array<std::uint8_t, longestHeader> bytes{};
    std::uint8_t* end =
        CodedOutputStream::WriteTagToArray(static_cast<std::uint32_t>(number << 3 | lengthDelimited), bytes.data());
    end = CodedOutputStream::WriteVarint64ToArray(static_cast<std::uint64_t>(size), end);
    return {bytes.data(), end};
}

/// The type of the message in a field, unless it is one that the graph keeps as an opaque record.
const Descriptor* messageIn(const Descriptor* type, const Field& field) {
    const FieldDescriptor* declared = type->FindFieldByNumber(field.number);
    if (!declared || field.wireType != lengthDelimited || declared->name() == "training_info" ||
        declared->name() == "attribute_proto")
        return nullptr;
    return declared->message_type();
}

bool holdsNumbers(int field) {
    using T = onnx::TensorProto;
    return field == T::kRawDataFieldNumber || field == T::kFloatDataFieldNumber || field == T::kDoubleDataFieldNumber ||
           field == T::kInt32DataFieldNumber || field == T::kInt64DataFieldNumber || field == T::kUint64DataFieldNumber;
}

class Skimmer {
public:
    Skimmer(const SourceFilePtr& file, Payloads& payloads, const std::stop_token& stop)
        : m_file(file), m_payloads(payloads), m_stop(stop) {}

    std::string message(const Descriptor* type, std::int64_t start, std::int64_t end, int depth) {
        if (depth > limits::protobufNesting)
            refuse("'{}' nests its graphs more deeply than protobuf allows.", m_file->path().string());
        const std::optional<Field> lifted =
            type == onnx::TensorProto::descriptor() ? onlyDataField(start, end, depth) : std::nullopt;
        std::string lean;
        while (start < end) {
            const Field field = fieldAt(start, end, depth);
            const Descriptor* inner = field.contentSize() >= smallestLeftOnDisk ? messageIn(type, field) : nullptr;
            if (lifted && lifted->start == start) {
                const std::string marker =
                    m_payloads.add({field.number, Blob(m_file, field.contentStart, field.contentSize())});
                lean += fieldHeader(onnx::TensorProto::kRawDataFieldNumber, std::ssize(marker)) + marker;
            } else if (inner) {
                const std::string content = message(inner, field.contentStart, field.end, depth + 1);
                lean += fieldHeader(field.number, std::ssize(content));
                lean += content;
            } else {
                if (field.end - start > INT32_MAX - std::ssize(lean))
                    refuse("'{}' holds over 2 GB apart from its weights.", m_file->path().string());
                lean += bytesAt(start, field.end - start);
            }
            start = field.end;
        }
        return lean;
    }

private:
    std::string_view bytesAt(std::int64_t start, std::int64_t size) {
        if (start < m_windowStart || start + size > m_windowStart + std::ssize(m_window)) {
            stopIfAsked(m_stop);
            constexpr std::int64_t readAhead = 16 << 10;
            m_windowStart = start;
            m_window = m_file->read(start, std::min(std::max(size, readAhead), m_file->size() - start));
        }
        return std::string_view(m_window).substr(static_cast<std::size_t>(start - m_windowStart),
                                                 static_cast<std::size_t>(size));
    }

    Field fieldAt(std::int64_t start, std::int64_t end, int depth) {
        const auto field = parseField(bytesAt(start, std::min<std::int64_t>(longestHeader, end - start)), start);
        const bool known = field && onnx::ModelProto::descriptor()->FindFieldByNumber(field->number);
        if (field && field->end <= end && (known || start > 0))
            return *field;
        const std::string name = m_file->path().string();
        if (start == 0 && !(known && field->number == onnx::ModelProto::kIrVersionFieldNumber && field->wireType == 0))
            refuse("'{}' is not an ONNX model.", name);
        if (depth == 0 && known)
            refuse("'{}' is truncated: it ends after {}, in the middle of the model. Download or copy it again.", name,
                   humanBytes(end));
        refuse("'{}' is damaged, or not an ONNX model: it stops making sense at byte {}.", name, grouped(start));
    }

    /// Data that is split over several fields is left to protobuf.
    std::optional<Field> onlyDataField(std::int64_t start, std::int64_t end, int depth) {
        std::optional<Field> found;
        while (start < end) {
            const Field field = fieldAt(start, end, depth);
            if (holdsNumbers(field.number)) {
                if (found || field.wireType != lengthDelimited || field.contentSize() < smallestLeftOnDisk)
                    return std::nullopt;
                found = field;
            }
            start = field.end;
        }
        return found;
    }

    const SourceFilePtr& m_file;
    Payloads& m_payloads;
    const std::stop_token& m_stop;
    std::string m_window;
    std::int64_t m_windowStart = 0;
};

/// Appends the pieces of one message and returns their total size.
std::int64_t spliceMessage(const Descriptor* type, std::string_view lean, const Payloads& payloads,
                           std::vector<Blob>& pieces) {
    const auto slice = [&](std::int64_t start, std::int64_t end) {
        return lean.substr(static_cast<std::size_t>(start), static_cast<std::size_t>(end - start));
    };
    std::int64_t size = 0;
    std::int64_t copied = 0;
    const auto copyUpTo = [&](std::int64_t end) {
        if (end > copied)
            pieces.emplace_back(std::string(slice(copied, end)));
        size += end - copied;
    };
    for (std::int64_t start = 0; start < std::ssize(lean);) {
        const auto field = parseField(slice(start, start + std::int64_t{longestHeader}), start);
        if (!field)
            break; // An unknown group. Unknown fields come last, and hold no markers.
        const std::string_view content = slice(field->contentStart, field->end);
        const Descriptor* inner = payloads.mayHoldMarker(content) ? messageIn(type, *field) : nullptr;
        const Payload* payload = payloads.find(content);
        if (inner || payload) {
            copyUpTo(start);
            copied = field->end;
            const std::size_t header = pieces.size();
            pieces.emplace_back();
            if (payload)
                pieces.push_back(payload->bytes);
            const std::int64_t contentSize =
                payload ? payload->bytes.size() : spliceMessage(inner, content, payloads, pieces);
            pieces[header] = Blob(fieldHeader(payload ? payload->field : field->number, contentSize));
            size += pieces[header].size() + contentSize;
        }
        start = field->end;
    }
    copyUpTo(std::ssize(lean));
    return size;
}

} // namespace

Payloads::Payloads() {
    std::random_device random;
    m_key = text("{:08x}{:08x}{:08x}", random(), random(), random());
}

std::string Payloads::add(Payload payload) {
    m_payloads.push_back(std::move(payload));
    return m_key + std::to_string(m_payloads.size() - 1);
}

const Payload* Payloads::find(std::string_view marker) const {
    const auto index = marker.starts_with(m_key) ? parseInteger(marker.substr(m_key.size())) : std::nullopt;
    return index ? &m_payloads.at(static_cast<std::size_t>(*index)) : nullptr;
}

std::string skim(const SourceFilePtr& file, Payloads& payloads, const std::stop_token& stop) {
    return Skimmer(file, payloads, stop).message(onnx::ModelProto::descriptor(), 0, file->size(), 0);
}

std::vector<Blob> splice(std::string_view lean, const Payloads& payloads) {
    std::vector<Blob> pieces;
    spliceMessage(onnx::ModelProto::descriptor(), lean, payloads, pieces);
    return pieces;
}

} // namespace netwright::onnx_format
