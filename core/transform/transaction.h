#pragma once

#include "core/analysis/version.h"
#include "core/graph/address.h"
#include "core/graph/names.h"
#include "core/transform/step.h"
#include <set>

namespace netwright {

struct Runtime;

/// A draft of the next version. Dropping it leaves no trace, which is all that refusing an edit takes.
class Transaction {
public:
    explicit Transaction(VersionPtr base, std::stop_token stop = {}, const Runtime* runtime = nullptr);

    Model& model() { return m_model; }
    /// The version that the draft started from, or was last settled as.
    const Version& base() const { return *m_base; }
    const VersionPtr& basePointer() const { return m_base; }
    const std::stop_token& stop() const { return m_stop; }
    /// For an edit that runs the model. Refuses if the caller gave none.
    const Runtime& runtime() const;
    const Runtime* runtimeOrNull() const { return m_runtime; }

    /// Names that nothing in the model has.
    std::string freshValueName(const std::string& wanted);
    std::string freshNodeName(const std::string& wanted);

    /// Whether a name that the draft has freed could have been handed out, had it been committed in between.
    bool hasFreedWantedName() const;

    /// Where a value is among a graph's outputs. It costs the same however many there are.
    std::vector<std::size_t> outputSlotsOf(GraphId graph, ValueId value);
    void setOutput(GraphId graph, std::size_t slot, ValueId value);

    /// Lists a new node where a node of the base is or was, or just after it. Otherwise it goes last.
    void placeAt(NodeId added, NodeId anchor, bool after = false);

    /// Makes the draft the base, with its stated types taken as true. For changes that keep every result, and for
    /// nodes that arrive with their types from another model.
    void settle();

    /// Makes the draft the base as commit() would, for an edit that needs to see what it has done so far.
    void advance();
    /// Drops the draft, and goes on from a later version of the base.
    void continueFrom(VersionPtr version);
    /// A step that gives the same result without running anything, for the history to keep in place of the one given.
    std::optional<Step> repeatableStep;
    /// Tells the user something that the changes alone would not.
    void note(std::string sentence) { m_notes.push_back(std::move(sentence)); }
    const std::vector<std::string>& notes() const { return m_notes; }
    /// Tidies up, restores a valid order and infers the types again.
    VersionPtr commit();

private:
    /// Reserving every name costs as much as twenty scans, so the first few calls look only at those that start alike.
    struct NameSource {
        template <class Element>
        std::string fresh(const Model& model, std::size_t capacity, const std::string& wanted);

        /// Of these elements, as the two models have them.
        template <class Element>
        bool hasFreedAskedName(const Model& before, const Model& after, std::span<const Id<Element>> changed) const;

        Names names;
        std::unordered_set<std::string> asked;
        int scans = 0;
    };
    void tidy();
    void applyPlacements();

    VersionPtr m_base;
    std::stop_token m_stop;
    const Runtime* m_runtime;
    Model m_model;
    NameSource m_valueNames;
    NameSource m_nodeNames;
    std::vector<std::string> m_notes;
    /// Hints, which are checked before they are believed.
    std::unordered_map<ValueId, std::set<std::size_t>> m_outputSlots;
    std::unordered_map<NodeId, std::pair<NodeId, bool>> m_placements;
};

} // namespace netwright
