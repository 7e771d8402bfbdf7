#pragma once

#include "core/graph/model.h"

namespace netwright {

/// The user's own numbers for nodes, such as another runtime's timings.
struct MeasureTable {
    struct Measure {
        std::string name;
        /// By node id, with NaN for a node that has none.
        std::vector<double> amounts;
    };
    /// At least one.
    std::vector<Measure> measures;
    std::int64_t matchedRows = 0;
    /// The names of the rows that fit no node, or several.
    std::vector<std::string> unmatched;

    /// Refuses a name that it does not have.
    const Measure& measure(std::string_view name) const;
    /// A sentence about the rows that fit no node, or nothing.
    std::string describeUnmatched() const;
};

/// Reads a CSV or JSON file. docs/overview.md gives their forms. Refuses a table in which no row fits a node.
MeasureTable readMeasureTable(const Path& file, const Model& model);

} // namespace netwright
