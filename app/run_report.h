#pragma once

#include "app/running.h"
#include "core/debug/breakpoints.h"
#include "core/debug/dump.h"
#include "core/debug/findings.h"
#include "core/debug/profile.h"

#include <nlohmann/json.hpp>

namespace netwright {

/// What `run` has to tell. Each part adds to the JSON and to the text alike, and only one of them is printed.
class RunReport {
public:
    RunReport(const Model& model, const Runtime& runtime) : m_model(model), m_runtime(runtime), m_addresses(model) {}

    Json& json() { return m_json; }
    void say(const std::string& sentence);

    void addOutputs(std::span<const ValueId> values, const std::function<Summary(ValueId)>& summarize);
    void addAllValues(const Trace& trace);
    /// `when` comes before the first sentence of these two.
    void addNonFinite(const Trace& trace, const NonFiniteReport& nonFinite, const std::string& when);
    void addBreak(const Trace& trace, const std::optional<Breakpoints::Hit>& hit, const std::string& when);
    void addProfile(const Profile& profile);
    void addDump(const DumpComparison& comparison, double tolerance);

    void print(bool asJson) const;

private:
    Json jsonOfValue(ValueId value, const Summary& summary) const;
    Json listValues(const std::string& heading, std::span<const ValueId> values,
                    const std::function<Summary(ValueId)>& summarize);
    /// A node with what it reads and makes.
    Json listNode(const Trace& trace, const Spot& spot);
    void addInnerTimes(const Profile& profile);

    const Model& m_model;
    const Runtime& m_runtime;
    Addresses m_addresses;
    Json m_json = {{"first_nonfinite", nullptr}};
    std::vector<std::string> m_sentences;
    std::vector<std::pair<std::string, Rows>> m_tables;
};

} // namespace netwright
