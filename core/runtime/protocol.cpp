#include "core/runtime/protocol.h"

#include "core/base/framing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

/// A message is a CBOR header and then the data of its tensors. CBOR holds any bytes and any number, which JSON does
/// not, but is too slow for the data itself.
namespace netwright {
namespace {

using nlohmann::json;

json encodeType(const Type& type) {
    json sizes = type.shape ? json::array() : json();
    for (const Dim& dim : type.shape.value_or(Shape{}))
        sizes.push_back(dim.size.value_or(-1));
    return {type.kind, type.element, sizes, type.contents.empty() ? json() : encodeType(type.contents.front())};
}

Type decodeType(const json& entry) {
    Type type = entry[2].is_null() ? Type{.element = entry[1]} : Type::tensor(entry[1], entry[2]);
    type.kind = entry[0];
    if (type.shape)
        std::ranges::replace(*type.shape, Dim{-1}, Dim{});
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

    json add(const std::string& bytes) { return add(m_copies.emplace_back(bytes)); }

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
    std::deque<Blob> m_copies;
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

json encodeSummary(const Summary& of) {
    return {encodeType(of.type), of.count,   of.zeros, of.nans,         of.infinities,
            of.lowest,           of.highest, of.sum,   of.sumOfSquares, of.negativeInfinities};
}

Summary decodeSummary(const json& at) {
    return {decodeType(at[0]), at[1], at[2], at[3], at[4], at[5], at[6], at[7], at[8], at[9]};
}

/// As bytes, since a tree for each of a long loop's summaries would take more than all else together.
json encodeSummaries(const Summaries& summaries) {
    json list = json::array();
    for (const auto& [value, summary] : summaries)
        list.push_back({value.index, encodeSummary(summary)});
    return json::binary(json::to_cbor(list));
}

Summaries decodeSummaries(const json& bytes) {
    Summaries summaries;
    for (const json& entry : json::from_cbor(bytes.get_binary()))
        summaries.emplace(ValueId{entry[0]}, decodeSummary(entry[1]));
    return summaries;
}

json encodePlace(const Place& place) {
    json list = json::array();
    for (const Level& level : place)
        list.push_back({level.node.index, level.graph.index, level.iteration, level.isCall});
    return list;
}

Place decodePlace(const json& list) {
    Place place;
    for (const json& level : list)
        place.push_back({{level[0]}, {level[1]}, level[2], level[3]});
    return place;
}

json encodeWhen(const When& when) {
    return json::array(
        {when.iterations, std::vector(std::from_range, when.calls | std::views::transform(&NodeId::index))});
}

When decodeWhen(const json& entry) {
    When when{entry[0]};
    for (const json& call : entry[1])
        when.calls.push_back({call});
    return when;
}

json encodeWatch(const Watch& watch, Writer& writer) {
    json entry{
        {"summaries", watch.mostSummaries}, {"limit", watch.magnitudeLimit ? json(*watch.magnitudeLimit) : json()},
        {"kept", encodeWhen(watch.keptAt)}, {"overrides", json::array()},
        {"captured", watch.captured.index}, {"at", encodeWhen(watch.capturedAt)},
        {"bytes", watch.mostBytes},         {"tolerance", watch.tolerance ? json(*watch.tolerance) : json()},
        {"isolates", watch.isolates}};
    for (const auto& [value, datum] : watch.overrides)
        entry["overrides"].push_back({value.index, writer.add(datum),
                                      encodeWhen(watch.onlyAt.contains(value) ? watch.onlyAt.at(value) : When{})});
    return entry;
}

Watch decodeWatch(const json& entry, const Reader& reader) {
    const auto number = [&](const char* key) {
        return entry[key].is_null() ? std::nullopt : std::optional(entry[key].get<double>());
    };
    Watch watch{.mostSummaries = entry["summaries"],
                .magnitudeLimit = number("limit"),
                .keptAt = decodeWhen(entry["kept"]),
                .captured = {entry["captured"]},
                .capturedAt = decodeWhen(entry["at"]),
                .mostBytes = entry["bytes"],
                .tolerance = number("tolerance"),
                .isolates = entry["isolates"]};
    for (const json& given : entry["overrides"]) {
        watch.overrides.emplace(ValueId{given[0]}, reader.datum(given[1]));
        watch.onlyAt.emplace(ValueId{given[0]}, decodeWhen(given[2]));
    }
    return watch;
}

json encodeRecord(const InnerRecord& record, Writer& writer) {
    json entry{{"visits", json::array()},   {"totals", encodeSummaries(record.totals)},
               {"entered", json::array()},  {"skips", record.skipsIterations},
               {"captures", json::array()}, {"gaps", json::array()}};
    for (const auto& [place, summaries] : record.visits)
        entry["visits"].push_back(json::array({encodePlace(place), encodeSummaries(summaries)}));
    for (const auto& [graph, times] : record.timesEntered)
        entry["entered"].push_back({graph.index, times});
    for (const Datum& datum : record.captures)
        entry["captures"].push_back(writer.add(datum));
    const auto sums = [](const Agreement& of) { return json{of.signal, of.others, of.noise, of.product, of.count}; };
    for (const auto& [value, inContext, isolated, worst, place] : record.gaps)
        entry["gaps"].push_back({value.index, sums(inContext), sums(isolated),
                                 json{worst.absolute, worst.magnitude, worst.worstShare, worst.shapesDiffer},
                                 encodePlace(place)});
    return entry;
}

InnerRecord decodeRecord(const json& entry, const Reader& reader) {
    InnerRecord record{.totals = decodeSummaries(entry["totals"]), .skipsIterations = entry["skips"]};
    for (const json& visit : entry["visits"])
        record.visits.emplace_hint(record.visits.end(), decodePlace(visit[0]), decodeSummaries(visit[1]));
    for (const json& graph : entry["entered"])
        record.timesEntered.emplace(GraphId{graph[0]}, graph[1]);
    for (const json& datum : entry["captures"])
        record.captures.push_back(reader.datum(datum));
    const auto sums = [](const json& at) { return Agreement{at[0], at[1], at[2], at[3], at[4]}; };
    for (const json& gap : entry["gaps"])
        record.gaps.push_back(
            {{gap[0]}, sums(gap[1]), sums(gap[2]), {gap[3][0], gap[3][1], gap[3][2], gap[3][3]}, decodePlace(gap[4])});
    return record;
}

json encodeAnswer(const RunAnswer& answer, Writer& writer) {
    json header{{"error", answer.error},
                {"unsupported", answer.isUnsupported},
                {"loaded", answer.hasLoaded},
                {"outputs", json::array()},
                {"timings", json::array()},
                {"runs", answer.timedRuns},
                {"time", answer.microsecondsOfRun},
                {"further", json::array()},
                {"reference", json::array()}};
    header["inside"] = encodeRecord(answer.inside, writer);
    for (const auto& [summary, datum] : answer.outputs)
        header["outputs"].push_back(json::array({datum ? writer.add(*datum) : json(), encodeSummary(summary)}));
    for (const auto& [name, op, microseconds, outer] : answer.timings)
        header["timings"].push_back({name, op, microseconds, outer});
    for (const RunAnswer& next : answer.further)
        header["further"].push_back(encodeAnswer(next, writer));
    for (const RunAnswer& reference : answer.reference)
        header["reference"].push_back(encodeAnswer(reference, writer));
    return header;
}

RunAnswer answerFrom(const json& header, const Reader& reader) {
    RunAnswer answer{.error = header["error"],
                     .isUnsupported = header["unsupported"],
                     .hasLoaded = header["loaded"],
                     .timedRuns = header["runs"],
                     .microsecondsOfRun = header["time"],
                     .inside = decodeRecord(header["inside"], reader)};
    for (const json& entry : header["outputs"])
        answer.outputs.push_back(
            {decodeSummary(entry[1]), entry[0].is_null() ? std::nullopt : std::optional(reader.datum(entry[0]))});
    for (const json& entry : header["timings"])
        answer.timings.push_back({entry[0], entry[1], entry[2], entry[3]});
    for (const json& next : header["further"])
        answer.further.push_back(answerFrom(next, reader));
    for (const json& reference : header["reference"])
        answer.reference.push_back(answerFrom(reference, reader));
    return answer;
}

json encodeRequest(const RunRequest& request, Writer& writer) {
    json header{{"model", writer.add(request.model)},
                {"folder", request.folder},
                {"inputs", encodeInputs(request.inputs, writer)},
                {"further", json::array()},
                {"outputs", json::array()},
                {"largest", request.largestSpare},
                {"spare", request.spareBytes},
                {"summarize", request.summarize},
                {"optimize", request.optimize},
                {"profile", request.profileFolder},
                {"runs", request.mostTimedRuns},
                {"libraries", request.libraries},
                {"keeps", request.keepsLoaded},
                {"nodes", request.nodeCount},
                {"atOnce", request.mostAtOnce},
                {"watch", request.watch ? encodeWatch(*request.watch, writer) : json()},
                {"reference", json::array()}};
    for (const RunRequest::Inputs& inputs : request.furtherInputs)
        header["further"].push_back(encodeInputs(inputs, writer));
    for (const auto& [name, needed] : request.outputs)
        header["outputs"].push_back(json::array({name, needed}));
    for (const RunRequest& reference : request.reference)
        header["reference"].push_back(encodeRequest(reference, writer));
    return header;
}

RunRequest requestFrom(const json& header, const Reader& reader) {
    RunRequest request{.model = reader.bytes(header["model"]),
                       .folder = header["folder"],
                       .nodeCount = header["nodes"],
                       .inputs = decodeInputs(header["inputs"], reader),
                       .largestSpare = header["largest"],
                       .spareBytes = header["spare"],
                       .summarize = header["summarize"],
                       .optimize = header["optimize"],
                       .profileFolder = header["profile"],
                       .mostTimedRuns = header["runs"],
                       .libraries = header["libraries"],
                       .keepsLoaded = header["keeps"]};
    request.mostAtOnce = header["atOnce"];
    if (!header["watch"].is_null())
        request.watch = decodeWatch(header["watch"], reader);
    for (const json& inputs : header["further"])
        request.furtherInputs.push_back(decodeInputs(inputs, reader));
    for (const json& output : header["outputs"])
        request.outputs.push_back({output[0], output[1]});
    for (const json& reference : header["reference"])
        request.reference.push_back(requestFrom(reference, reader));
    return request;
}

} // namespace

std::string encodeMessage(const RunRequest& request) {
    Writer writer;
    json header;
    header["request"] = encodeRequest(request, writer);
    return writer.finish(header);
}

RunRequest decodeRequest(std::string_view message) {
    const Reader reader(message);
    return requestFrom(reader["request"], reader);
}

std::string encodeMessage(const RunAnswer& answer) {
    Writer writer;
    json header;
    header["answer"] = encodeAnswer(answer, writer);
    return writer.finish(header);
}

RunAnswer decodeAnswer(std::string_view message) {
    const Reader reader(message);
    return answerFrom(reader["answer"], reader);
}

} // namespace netwright
