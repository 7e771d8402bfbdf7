#pragma once

#include "core/edits/onnx/target/target.h"
#include "core/edits/verification/verification.h"
#include "core/files/file_plan.h"

/// Cutting a model into parts that run one after another, and pass values on by name.
namespace netwright {

struct ModelPart {
    /// Of the main graph. Constants, which go to each part that reads them, are not among them.
    std::vector<NodeId> nodes;
    /// What it takes from earlier parts, and what it gives to later ones or as the model's outputs.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::int64_t weightBytes = 0;
    std::int64_t inputBytes = 0;
    /// With a target.
    std::optional<bool> isSupported;
};

/// As few parts as possible, each of which the target runs wholly or not at all.
std::vector<ModelPart> splitByTarget(const Version& version, const Target& target);
/// Parts of about equal weight, cut where little crosses.
std::vector<ModelPart> splitEvenly(const Version& version, std::int64_t count);

/// "12 nodes, 4.1 MB of weights, on the target" and "takes 12 kB in 'a' and 'b'".
std::string describe(const ModelPart& part);
std::string describeCrossing(const ModelPart& part, const Model& model);

/// Each as a model. Those that a target runs get its opset.
std::vector<VersionPtr> cutOut(const VersionPtr& version, std::span<const ModelPart> parts,
                               std::optional<std::int64_t> opset, const Runtime& runtime);
/// Runs them in turn, and the whole beside them.
Verification verifyParts(const VersionPtr& whole, std::span<const VersionPtr> parts, const Runtime& runtime,
                         const InputPlan& inputs);
/// part-1, part-2 and so on. Makes the folder, and refuses one that has further parts from before.
std::vector<FilePlan> planParts(std::span<const VersionPtr> parts, const Path& folder,
                                const std::stop_token& stop = {});

} // namespace netwright
