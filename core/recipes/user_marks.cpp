#include "core/recipes/user_marks.h"

#include "core/formats/json_file.h"
#include "core/graph/address.h"

namespace netwright {
namespace {

constexpr int marksVersion = 1;
constexpr std::array<std::pair<const char*, std::string UserMark::*>, 4> markMembers{
    {{"group", &UserMark::group},
     {"colour", &UserMark::colour},
     {"note", &UserMark::note},
     {"bookmark", &UserMark::bookmark}}};

NodeId nodeOf(const StoredMark& stored, const Model& model, Addresses& addresses) {
    try {
        const NodeId node = addresses.node(stored.address);
        return model.node(node).op.type == stored.type ? node : NodeId{};
    } catch (const Refusal&) {
        return {};
    }
}

} // namespace

std::vector<StoredMark> addressed(const UserMarks& marks, const Model& model) {
    Addresses addresses(model);
    std::vector<StoredMark> stored;
    for (const auto& [node, mark] : marks)
        if (model.find(node) && !mark.empty())
            stored.push_back({addresses.of(node), model.node(node).op.type, mark});
    return stored;
}

ResolvedMarks resolved(std::span<const StoredMark> stored, const Model& model) {
    Addresses addresses(model);
    ResolvedMarks result;
    for (const StoredMark& one : stored) {
        const NodeId node = nodeOf(one, model, addresses);
        if (!node || !result.marks.emplace(node, one.mark).second)
            result.orphans.push_back(one);
    }
    return result;
}

std::vector<NodeId> nodesMarkedWith(const UserMarks& marks, const Model& model, std::string_view part) {
    const std::string wanted = lowercase(trimmed(part));
    std::vector<NodeId> nodes;
    for (const auto& [node, mark] : marks)
        if (model.find(node) && lowercase(text("{}\n{}\n{}", mark.group, mark.note, mark.bookmark)).contains(wanted))
            nodes.push_back(node);
    return nodes;
}

Path marksFileBeside(const Path& model) {
    return Path(model) += ".marks.json";
}

std::vector<StoredMark> readMarks(const Path& file) {
    const SourceFile source(file);
    const std::string subject = text("'{}'", file.string());
    const Json json = parseJson(source.read(0, source.size()), subject);
    try {
        if (const int version = json.at("netwright_marks").get<int>(); version != marksVersion)
            refuse("{} holds marks of version {}, and this release reads version {}.", subject, version, marksVersion);
        std::vector<StoredMark> marks;
        for (const Json& item : json.at("nodes").get_ref<const Json::array_t&>()) {
            StoredMark stored{item.at("node").get<std::string>(), item.at("op").get<std::string>()};
            for (const auto& [name, member] : markMembers)
                stored.mark.*member = item.value(name, "");
            marks.push_back(std::move(stored));
        }
        return marks;
    } catch (const Json::exception& error) {
        refuse("{} is not a file of marks: {}", subject, errorTextOf(error));
    }
}

FilePlan planMarks(std::span<const StoredMark> marks, const Path& target) {
    Json nodes = Json::array();
    for (const StoredMark& stored : marks) {
        Json item{{"node", stored.address}, {"op", stored.type}};
        for (const auto& [name, member] : markMembers)
            if (!(stored.mark.*member).empty())
                item[name] = stored.mark.*member;
        nodes.push_back(std::move(item));
    }
    const Json json{{"netwright_marks", marksVersion}, {"nodes", std::move(nodes)}};
    return planFile(target, contentFrom(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

} // namespace netwright
