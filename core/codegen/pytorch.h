#pragma once

#include "core/analysis/schedule/schedule.h"
#include "core/analysis/version.h"
#include "core/files/file_plan.h"
#include "core/formats/safetensors.h"

/// A model as PyTorch source. This is the only header of its folder that others include.
namespace netwright {

/// A device, such as "cuda:1", for some nodes.
using Devices = std::map<NodeId, std::string>;

struct ExportRequest {
    /// Only its order counts: nothing is hidden.
    ScheduleRequest order;
    Devices placement;
    /// If given, only these nodes, with their perimeter as the ports.
    std::vector<NodeId> nodes;
};

struct Script {
    struct Line {
        std::string text;
        /// What it computes or sets up. A class that serves several groups has the nodes of each, the first one's
        /// first.
        std::vector<NodeId> nodes;
        /// How many of them are the first group's.
        std::size_t ownCount = 0;
        /// A node may also lie in a group that a line calls, or in a module that it makes.
        bool computes = false;
    };
    using Weight = PendingTensor;

    std::vector<Line> lines;
    std::vector<Weight> weights;

    std::string text() const;
    /// The line that best stands for a node.
    std::optional<std::size_t> lineOf(NodeId node) const;
};

/// Refuses with all that cannot be written.
Script exportToPyTorch(const VersionPtr& version, const ExportRequest& request = {}, const std::stop_token& stop = {});

/// The script and, if it has weights, a .safetensors file beside it.
FilePlan planScript(const Script& script, const Path& target);

/// A JSON object from nodes or groups to devices, or one such object for each graph.
Devices readPlacement(const Model& model, const Path& path);
/// What readPlacement reads.
FilePlan planPlacement(const Model& model, const Devices& placement, const Path& target);
/// Refuses what is not the name of a device.
void checkDevice(const std::string& device);

} // namespace netwright
