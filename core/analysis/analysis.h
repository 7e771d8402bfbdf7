#pragma once

#include "core/analysis/inference/problems.h"
#include "core/graph/fact.h"

#include <memory>
#include <stop_token>
#include <unordered_map>

namespace netwright {

class FactPool;
class GroupMemory;

struct CallFacts;
using Calls = std::unordered_map<NodeId, std::shared_ptr<const CallFacts>>;

/// What holds inside a function during one call. CallScope looks things up in it.
struct CallFacts {
    GraphId function;
    std::vector<Attribute> arguments;
    /// The function's inputs that the call leaves out.
    std::vector<ValueId> omitted;
    std::unordered_map<ValueId, const Fact*> facts;
    Calls calls;
};

/// The types, shapes and problems of one version of a model.
struct Analysis {
    struct Entry {
        /// From inference alone, and together with what the file states.
        const Fact* inferred = nullptr;
        const Fact* known = nullptr;
    };

    /// For a value in a function, what holds in its first call.
    const Fact& factOf(ValueId id) const { return *entry(id).known; }
    const Fact& inferredOf(ValueId id) const { return *entry(id).inferred; }
    const Type& typeOf(ValueId id) const { return factOf(id).type; }

    std::vector<Problem> problems;
    /// The calls that lie outside all functions.
    Calls calls;
    /// By value id. They point into `facts`, where equal facts are stored once.
    std::vector<Entry> entries;
    /// These two are shared by all versions of a model.
    std::shared_ptr<FactPool> facts;
    std::shared_ptr<GroupMemory> groups;
    /// No other analysis has the same.
    std::uint64_t serial = 0;

private:
    Entry entry(ValueId id) const {
        static const Fact nothing;
        return id.index < entries.size() && entries[id.index].known ? entries[id.index] : Entry{&nothing, &nothing};
    }
};

/// May put another fact in place of one that was inferred outside all functions.
using FactFilter = std::function<std::optional<Fact>(ValueId, const Fact&)>;

Analysis analyze(const Model& model, const std::stop_token& stop = {}, const FactFilter& filter = {});

/// Analyses an edited model, and replaces the stated types that the edit has made stale. Only what the edit reaches is
/// inferred again.
Analysis reanalyze(Model& edited, const Model& before, const Analysis& analysisBefore,
                   const std::stop_token& stop = {});

} // namespace netwright
