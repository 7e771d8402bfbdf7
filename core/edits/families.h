#pragma once

#include "core/edits/edit.h"

/// The edits that the catalogue lists, one function for each file that defines some.
namespace netwright {

std::vector<Edit> orderEdits();
std::vector<Edit> backwardEdits();
std::vector<Edit> simplifyEdits();
std::vector<Edit> pruneEdits();
std::vector<Edit> removeEdits();
std::vector<Edit> replaceEdits();
std::vector<Edit> regionEdits();
std::vector<Edit> nameEdits();
std::vector<Edit> extractEdits();
std::vector<Edit> joinEdits();
std::vector<Edit> opsetEdits();
std::vector<Edit> targetEdits();
std::vector<Edit> precisionEdits();
std::vector<Edit> quantizationEdits();
std::vector<Edit> dequantizationEdits();
std::vector<Edit> wiringEdits();
std::vector<Edit> pasteEdits();
std::vector<Edit> rewriteEdits();
std::vector<Edit> batchEdits();
std::vector<Edit> shapeEdits();
std::vector<Edit> portEdits();
std::vector<Edit> preprocessingEdits();
std::vector<Edit> postprocessingEdits();
std::vector<Edit> weightEdits();
std::vector<Edit> channelEdits();
std::vector<Edit> callEdits();
std::vector<Edit> trainingEdits();
std::vector<Edit> choiceEdits();

/// The canvas draws a constant inside the node that reads it, so edits of selected nodes can treat it that way too.
/// Forms start with this flag set.
constexpr std::string_view withConstants = "with_constants";

inline Parameter dropConstantsParameter() {
    return {std::string(withConstants), ParameterType::Flag, "Also drop their constants and weights",
            "Also drops the constants and weights that only these nodes read", false};
}

inline Parameter listOrAll(std::string name, ParameterType type, std::string label, std::string help) {
    return {.name = std::move(name),
            .type = type,
            .label = std::move(label),
            .help = std::move(help),
            .required = false,
            .isAllByDefault = true};
}

inline Parameter graphParameter() {
    return {"graph", ParameterType::Graph, "Graph", "The subgraph or function to add to, in place of the main graph",
            false};
}

/// The optional `nodes` of an edit that otherwise takes the whole model. An empty list, as from a search that found
/// nothing, is refused.
inline std::vector<NodeId> nodesOrAll(Arguments& arguments) {
    std::vector<NodeId> nodes = arguments.nodes("nodes");
    if (nodes.empty() && arguments.has("nodes"))
        refuse("'nodes' is empty. To edit the whole model, leave it out.");
    return nodes;
}

} // namespace netwright
