#pragma once

#include "core/analysis/schedule/walkthrough.h"

/// A walkthrough in words.
namespace netwright {

/// A node's name without its scope if that is short, else its operator and position.
std::string briefName(const Walkthrough& walkthrough, int position);
std::string briefName(const Node& node, std::size_t number);

std::vector<std::string> pseudocodeOf(const Walkthrough& walkthrough);
int lineAt(const Walkthrough& walkthrough, int frame);
/// "Ready nodes", "Queue" or "Stack".
std::string containerOf(const Walkthrough& walkthrough);
/// What it is sorted by, for a node in it.
std::string keyOf(const Walkthrough& walkthrough, int position);

/// Why this node comes now, or what has happened at either end.
std::string explain(const Walkthrough& walkthrough, int frame);
/// Why a node cannot run after the last step, or nothing.
std::string whyNotNext(const Walkthrough& walkthrough, NodeId node);

} // namespace netwright
