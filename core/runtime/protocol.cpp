#include "core/runtime/protocol.h"

#include "core/base/framing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

/// A message is a CBOR header and then the data of its tensors. CBOR holds any bytes and any number, which JSON does
/// not, but is too slow for the data itself.
namespace netwright {
namespace {

using nlohmann::json;

json encodeType(const Type& type) {
    json sizes = type.shape ? json::array() : json();
    for (const Dim& dim : type.shape.value_or(Shape{}))
        sizes.push_back(dim.size.value_or(0));
    return {type.kind, type.element, sizes, type.contents.empty() ? json() : encodeType(type.contents.front())};
}

Type decodeType(const json& entry) {
    Type type = entry[2].is_null() ? Type{.element = entry[1]} : Type::tensor(entry[1], entry[2]);
    type.kind = entry[0];
    if (!entry[3].is_null())
        type.contents = {decodeType(entry[3])};
    return type;
}

class Writer {
public:
    json add(const Blob& blob) {
        m_blobs.push_back(&blob);
        return {std::exchange(m_size, m_size + blob.size()), blob.size()};
    }

    json add(const Datum& datum) {
        if (const Tensor* tensor = datum.tensor.get())
            return {datum.kind, tensor->element, tensor->sizes, add(tensor->data), tensor->strings};
        json items = json::array();
        for (const Datum& item : datum.items)
            items.push_back(add(item));
        return {datum.kind, items};
    }

    std::string finish(const json& header) const {
        std::string encoded;
        json::to_cbor(header, encoded);
        std::string message = encodeLength(encoded.size()) + encoded;
        message.reserve(message.size() + m_size);
        for (const Blob* blob : m_blobs)
            blob->stream([&](std::string_view block) { message += block; });
        return message;
    }

private:
    std::vector<const Blob*> m_blobs;
    std::int64_t m_size = 0;
};

class Reader {
public:
    explicit Reader(std::string_view message)
        : m_header(json::from_cbor(message.substr(lengthBytes, decodeLength(message)))),
          m_data(message.substr(lengthBytes + decodeLength(message))) {}

    const json& operator[](const char* key) const { return m_header.at(key); }

    std::string bytes(const json& range) const { return std::string(m_data.substr(range[0], range[1])); }

    Datum datum(const json& entry) const {
        if (entry[0] == Type::Kind::Tensor)
            return Datum::of(std::make_shared<const Tensor>(
                Tensor{.element = entry[1], .sizes = entry[2], .data = Blob(bytes(entry[3])), .strings = entry[4]}));
        Datum built{entry[0]};
        for (const json& item : entry[1])
            built.items.push_back(datum(item));
        return built;
    }

private:
    json m_header;
    std::string_view m_data;
};

json encodeInputs(const RunRequest::Inputs& inputs, Writer& writer) {
    json list = json::array();
    for (const auto& [name, datum] : inputs)
        list.push_back(json::array({name, writer.add(datum)}));
    return list;
}

RunRequest::Inputs decodeInputs(const json& list, const Reader& reader) {
    RunRequest::Inputs inputs;
    for (const json& input : list)
        inputs.emplace_back(input[0], reader.datum(input[1]));
    return inputs;
}

json encodeAnswer(const RunAnswer& answer, Writer& writer) {
    json header{{"error", answer.error},      {"unsupported", answer.isUnsupported},
                {"loaded", answer.hasLoaded}, {"outputs", json::array()},
                {"timings", json::array()},   {"runs", answer.timedRuns},
                {"further", json::array()}};
    for (const auto& [found, datum] : answer.outputs)
        header["outputs"].push_back({datum ? writer.add(*datum) : json(), encodeType(found.type), found.count,
                                     found.zeros, found.nans, found.infinities, found.lowest, found.highest, found.sum,
                                     found.sumOfSquares});
    for (const auto& [name, op, microseconds] : answer.timings)
        header["timings"].push_back({name, op, microseconds});
    for (const RunAnswer& next : answer.further)
        header["further"].push_back(encodeAnswer(next, writer));
    return header;
}

RunAnswer answerFrom(const json& header, const Reader& reader) {
    RunAnswer answer{.error = header["error"],
                     .isUnsupported = header["unsupported"],
                     .hasLoaded = header["loaded"],
                     .timedRuns = header["runs"]};
    for (const json& entry : header["outputs"])
        answer.outputs.push_back(
            {{decodeType(entry[1]), entry[2], entry[3], entry[4], entry[5], entry[6], entry[7], entry[8], entry[9]},
             entry[0].is_null() ? std::nullopt : std::optional(reader.datum(entry[0]))});
    for (const json& entry : header["timings"])
        answer.timings.push_back({entry[0], entry[1], entry[2]});
    for (const json& next : header["further"])
        answer.further.push_back(answerFrom(next, reader));
    return answer;
}

} // namespace

std::string encodeMessage(const RunRequest& request) {
    Writer writer;
    const Blob model(request.model);
    json header{{"model", writer.add(model)},
                {"folder", request.folder},
                {"inputs", encodeInputs(request.inputs, writer)},
                {"further", json::array()},
                {"outputs", json::array()},
                {"largest", request.largestSpare},
                {"spare", request.spareBytes},
                {"summarize", request.summarize},
                {"optimize", request.optimize},
                {"profile", request.profileFolder},
                {"lists", request.onlyListsNodes}};
    for (const RunRequest::Inputs& inputs : request.furtherInputs)
        header["further"].push_back(encodeInputs(inputs, writer));
    for (const auto& [name, needed] : request.outputs)
        header["outputs"].push_back(json::array({name, needed}));
    return writer.finish(header);
}

RunRequest decodeRequest(std::string_view message) {
    const Reader reader(message);
    RunRequest request{.model = reader.bytes(reader["model"]),
                       .folder = reader["folder"],
                       .inputs = decodeInputs(reader["inputs"], reader),
                       .largestSpare = reader["largest"],
                       .spareBytes = reader["spare"],
                       .summarize = reader["summarize"],
                       .optimize = reader["optimize"],
                       .profileFolder = reader["profile"],
                       .onlyListsNodes = reader["lists"]};
    for (const json& inputs : reader["further"])
        request.furtherInputs.push_back(decodeInputs(inputs, reader));
    for (const json& output : reader["outputs"])
        request.outputs.push_back({output[0], output[1]});
    return request;
}

std::string encodeMessage(const RunAnswer& answer) {
    Writer writer;
    return writer.finish({{"answer", encodeAnswer(answer, writer)}});
}

RunAnswer decodeAnswer(std::string_view message) {
    const Reader reader(message);
    return answerFrom(reader["answer"], reader);
}

} // namespace netwright
