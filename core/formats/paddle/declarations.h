#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/paddle/weights.h"

#include <paddle_program.pb.h>

#include <set>

namespace netwright::paddle_format {

/// The variables of one block that is being written.
class Declarations {
public:
    Declarations(const Model& model, const Analysis& analysis) : m_model(model), m_analysis(analysis) {}

    /// In the order of the writes.
    void add(const std::string& name, ValueId value);
    /// A variable that a value is set aside in.
    void addCopy(const std::string& name, ValueId value);
    /// The variable that feeds come from, or that fetches go to.
    void addHolder(const std::string& name, Kind kind);
    bool contains(const std::string& name) const { return m_values.contains(name); }

    /// Those that the file declared keep their order. A block may repeat the declaration of one of `weights`.
    void writeTo(Block& block, const GraphRecord& record, const Weights& weights) const;

private:
    Variable variableFor(const std::string& name) const;

    const Model& m_model;
    const Analysis& m_analysis;
    std::map<std::string, std::vector<ValueId>> m_values;
    std::set<std::string> m_copies;
    std::map<std::string, Kind> m_holders;
};

} // namespace netwright::paddle_format
