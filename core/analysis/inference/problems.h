#pragma once

#include "core/graph/model.h"

namespace netwright {

enum class ProblemKind {
    Cycle,
    MissingProducer,
    SchemaViolation,
    ShapeConflict,
    MissingData,
    RepeatedName,
    OutOfOrder,
    BadPort,
    /// The file, the specification and the runtime do not agree on a size, though no node fails because of it.
    DisputedDimension,
};

/// "cycle", "missing producer" and so on.
std::string_view nameOf(ProblemKind kind);

enum class Severity {
    /// ONNX Runtime would refuse the model, or fail on it.
    Error,
    /// It only departs from the specification.
    Warning,
};

/// "error" or "warning".
std::string_view nameOf(Severity severity);

/// Something that is wrong with a model.
struct Problem {
    ProblemKind kind;
    GraphId graph;
    /// All the nodes of a cycle, else the one at fault. Empty if only a port or an unread weight is.
    std::vector<NodeId> nodes;
    ValueId value;
    /// A sentence that names the nodes and values involved.
    std::string message;
    Severity severity = Severity::Error;
};

/// "2 errors and 1 warning".
std::string describeCounts(std::span<const Problem> problems);

/// A cycle, or a node listed too early.
inline bool isAboutOrder(const Problem& problem) {
    return problem.kind == ProblemKind::Cycle || problem.kind == ProblemKind::OutOfOrder;
}

/// The problems that can be seen without inferring types.
std::vector<Problem> findStructuralProblems(const Model& model);
/// The same, sooner, from what is known of an earlier version.
std::vector<Problem> findStructuralProblems(const Model& model, const Model& before, const Difference& difference,
                                            std::span<const Problem> problemsBefore);

/// Those of `after` that `before` does not have at the same place.
std::vector<Problem> newProblems(std::span<const Problem> before, std::span<const Problem> after);

} // namespace netwright
