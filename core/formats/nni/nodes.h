#pragma once

#include "core/formats/format.h"
#include "core/formats/json_file.h"
#include "core/formats/operator_table.h"

/// A node's record has its JSON under "node" and its name under "name"; its place in the file and after sorting under
/// "place" and "rank"; its incoming edges, each with its place, under "edges"; and its outputs' slots under "parts".
namespace netwright::nni_format {

constexpr std::string_view rootName = "_model";
constexpr std::string_view layerChoice = "LayerChoice";

const OperatorTable& operatorTable();
/// PyTorch's modules have a short and a full path, and the table has the short one.
Operator withShortPath(const Operator& op);
/// As the file spells it.
std::string typeOf(const Node& node);

/// A flag is 0 or 1, and what is no number, text or list of either is the text of its JSON.
Attribute attributeFrom(const std::string& name, const Json& value);
/// The node's "operation". `cell` is the name of the graph that it calls or chooses from, if any.
Json operationOf(const Node& node, const std::string& cell);

/// NNI pastes names into a script, so they must be identifiers.
std::string identifierFor(const std::string& name);

/// In the file's order, unless an edit has changed that.
std::vector<NodeId> listedNodesOf(const Model& model, GraphId graph);

FilePlan planFiles(const SaveRequest& request);
void checkSavable(const Model& before, const Model& after);
/// Keeps the references of shared modules true, and makes new names and types ones that NNI takes.
void mend(const Model& before, Model& after);

std::vector<std::string> candidatesOf(const Model& model, const Node& node);
void decide(Model& model, NodeId choice, std::span<const std::size_t> chosen);

} // namespace netwright::nni_format
