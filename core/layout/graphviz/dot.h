#pragma once

#include <string>

namespace netwright {

/// Answers one piece's request with Graphviz's dot.
///
/// A request is whole numbers: the count of vertices and of links; each vertex's number, rank and least distance from
/// the one before, rank by rank from left to right; each link's two vertices and weight. The answer is each vertex's x,
/// or empty if dot failed.
///
/// Graphviz is not thread-safe, switches the locale, can exit and cannot be cancelled, so the program calls this only
/// in worker processes.
std::string answerWithDot(const std::string& request);

} // namespace netwright
