#pragma once

#include "core/files/file_plan.h"
#include "core/graph/model.h"

#include <array>

namespace netwright {

/// The colours that a user can give a node, under the names that files hold.
constexpr auto markColours = std::to_array<std::string_view>({"red", "orange", "green", "blue", "purple", "pink"});

/// What a user has attached to one node. Each is empty if there is none.
struct UserMark {
    /// Nodes of one graph that have the same are drawn as one box.
    std::string group;
    std::string colour;
    std::string note;
    std::string bookmark;

    bool empty() const { return *this == UserMark(); }
    bool operator==(const UserMark&) const = default;
};

/// They change the drawing, and never the model. They may name nodes that a version does not have.
using UserMarks = std::map<NodeId, UserMark>;

/// The nodes whose group, note or bookmark holds some text, in any case.
std::vector<NodeId> nodesMarkedWith(const UserMarks& marks, const Model& model, std::string_view part);

/// A mark as a file holds it.
struct StoredMark {
    std::string address;
    /// A check on the address, which may be a mere position.
    std::string type;
    UserMark mark;
};

struct ResolvedMarks {
    UserMarks marks;
    /// Those whose nodes the model does not have. They stay in the file, for a later export that may have them again.
    std::vector<StoredMark> orphans;
};

std::vector<StoredMark> addressed(const UserMarks& marks, const Model& model);
ResolvedMarks resolved(std::span<const StoredMark> stored, const Model& model);

/// "net.onnx.marks.json".
Path marksFileBeside(const Path& model);
/// Refuses a file that is damaged, or of a later version.
std::vector<StoredMark> readMarks(const Path& file);
FilePlan planMarks(std::span<const StoredMark> marks, const Path& target);

} // namespace netwright
