#include "app/offscreen.h"
#include "app/running.h"
#include "core/analysis/query/cost.h"
#include "core/debug/findings.h"
#include "core/debug/profile.h"
#include "core/debug/reproducer.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/open.h"
#include "ui/debug/images.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t mostTimesShown = 15;

/// One `run`. Its parts add to the JSON and to the text alike, and only one of them is printed, at the end.
class Run {
public:
    explicit Run(const Invocation& given)
        : m_given(given), m_application(given.program, false), m_worker(runOptionsFor(given)),
          m_model(openModel(given.one("FILE"))), m_addresses(m_model),
          m_feed(makeFeed(m_model, inputPlanFor(m_model, given))) {
        m_worker.warmUp();
        for (const std::string& name : parseList(given.all("--outputs")))
            if (const ValueId value = m_addresses.value(name); !std::ranges::contains(m_outputs, value))
                m_outputs.push_back(value);
        for (const std::string& name : parseList(given.all("--break-at")))
            if (m_model.node(*m_breakpoints.nodes.insert(m_addresses.node(name)).first).graph != m_model.root)
                refuse(
                    "'{}' lies inside a body or a function, where a run cannot stop. --outputs shows the values there.",
                    name);
        m_breakpoints.magnitudeAbove = numberOf(given, "--break-above");
    }

    ExitStatus perform() {
        if (m_given.has("--output"))
            checkDataTarget(m_given.one("--output"));
        const bool seeksNonFinite = m_given.has("--first-nonfinite") || m_given.has("--reproducer");
        std::vector<ValueId> ends = m_outputs;
        const bool reachesInside =
            std::erase_if(ends, [this](ValueId value) { return m_model.value(value).graph != m_model.root; }) > 0;
        if (reachesInside)
            ends.clear();
        for (const std::string& word : m_given.all("--set"))
            overrideValue(splitAssignment(word, "--set"));
        m_json["first_nonfinite"] = nullptr;

        if (seeksNonFinite || reachesInside || m_given.has("--stats") || !m_breakpoints.empty()) {
            const Trace trace = traceModel(m_worker.runtime(), version(), m_feed, ends);
            if (seeksNonFinite)
                tellOfNonFinite(trace);
            reportBreak(trace);
            // What was looked for may well be the cause of a failure further on.
            if (trace.failure && !m_found)
                throw RunFailure(*trace.failure);
            if (m_given.has("--stats"))
                reportAll(trace);
            m_json["failure"] = trace.failure ? Json(trace.failure->what()) : Json();
            m_json["disturbed"] = !trace.disturbed.empty();
            say(trace.failure ? trace.failure->what() : describeDisturbance(trace));
            if (!trace.failure)
                reportOutputs([&](ValueId value) { return fetch(m_worker.runtime(), trace, value); });
        } else {
            const Feed results = runModel(m_worker.runtime(), m_model, m_feed, ends);
            reportOutputs([&](ValueId value) { return results.at(value); });
        }
        if (m_given.has("--profile") && !m_results.empty())
            reportProfile(profileModel(m_worker.runtime(), version(), m_feed, ends));
        writeOutputs(m_given, [this] { return planOutputs(); });
        print();
        return m_found ? Found : Done;
    }

private:
    /// A plain run does without inference, which would be much of its time.
    const VersionPtr& version() { return m_version ? m_version : m_version = makeVersion(m_model); }

    void say(const std::string& sentence) {
        if (!sentence.empty())
            m_sentences.push_back(sentence);
    }

    void overrideValue(const std::pair<std::string, std::string>& assignment) {
        const ValueId value = m_addresses.value(assignment.first);
        const Trace trace = traceModel(m_worker.runtime(), version(), m_feed, {&value, 1});
        m_feed[value] = readOverride(trace, value, InputSource{assignment.second}, qtImages());
    }

    Json jsonOfValue(ValueId value, const Summary& summary) const {
        Json shape = summary.type.shape ? Json::array() : Json();
        for (const Dim& dim : summary.type.shape.value_or(Shape{}))
            shape.push_back(*dim.size);
        const auto figure = [&](double number) { return summary.hasRange() ? Json(number) : Json(); };
        return {{"name", m_model.value(value).name},
                {"type", summary.type.shape ? nameOf(summary.type.element) : describe(summary.type)},
                {"shape", shape},
                {"min", figure(summary.lowest)},
                {"max", figure(summary.highest)},
                {"mean", figure(summary.mean())},
                {"zeros", summary.zeros},
                {"nan", summary.nans},
                {"inf", summary.infinities}};
    }

    Json listValues(const std::string& heading, std::span<const ValueId> values,
                    const std::function<Summary(ValueId)>& summarize) {
        Json list = Json::array();
        Rows& rows = m_tables.emplace_back(heading, Rows{}).second;
        for (const ValueId value : values) {
            const Summary summary = summarize(value);
            list.push_back(jsonOfValue(value, summary));
            rows.push_back({m_model.value(value).name, describe(summary.type), describe(summary)});
        }
        return list;
    }

    void reportOutputs(const std::function<Datum(ValueId)>& datumOf) {
        m_json["outputs"] =
            listValues("Outputs", m_outputs.empty() ? valuesOf(m_model.graph(m_model.root).outputs) : m_outputs,
                       [&](ValueId value) {
                           const Datum datum = datumOf(value);
                           if (!std::ranges::contains(m_results | std::views::keys, m_model.value(value).name))
                               m_results.emplace_back(m_model.value(value).name, datum);
                           return summaryOf(datum);
                       });
    }

    void reportAll(const Trace& trace) {
        std::vector<ValueId> values = fedInputs(m_model, m_model.root);
        for (const NodeId node : trace.nodes)
            values.append_range(m_model.node(node).outputs);
        std::erase_if(values, [&](ValueId value) { return !trace.summaryOf(value); });
        m_json["values"] = listValues("Values", values, [&](ValueId value) { return *trace.summaryOf(value); });
    }

    /// A node with what it reads and makes.
    Json reportNode(const Trace& trace, NodeId node) {
        const auto summarize = [&](ValueId value) {
            const Summary* known = trace.summaryOf(value);
            return known ? *known : summaryOf(fetch(m_worker.runtime(), trace, value));
        };
        std::vector<ValueId> outputs = m_model.node(node).outputs;
        std::erase_if(outputs, [&](ValueId value) { return !trace.summaryOf(value); });
        Json found = jsonOf(m_model, m_addresses, node);
        found["inputs"] = listValues(m_addresses.mention(node) + " reads", argumentsOf(m_model, node), summarize);
        found["outputs"] = listValues("It makes", outputs, summarize);
        return found;
    }

    void tellOfNonFinite(const Trace& trace) {
        const NonFiniteReport nonFinite = reportNonFinite(trace);
        say(describe(nonFinite, trace));
        const Json culprit = nonFinite.culprit ? reportNode(trace, nonFinite.culprit.node) : Json();
        for (const auto& [key, spot] :
             {std::pair("first_nonfinite", nonFinite.firstNonFinite), std::pair("first_nan", nonFinite.firstNan),
              std::pair("culprit", nonFinite.culprit)}) {
            m_json[key] = !spot                                 ? Json()
                          : spot.node == nonFinite.culprit.node ? culprit
                                                                : jsonOf(m_model, m_addresses, spot.node);
            if (spot)
                m_json[key]["value"] = m_model.value(spot.value).name;
        }
        m_json["source"] = nonFinite.source ? Json(m_model.value(nonFinite.source).name) : Json();
        m_json["path"] = Json::array();
        std::vector<std::string> operators;
        for (const NodeId node : nonFinite.path) {
            m_json["path"].push_back(jsonOf(m_model, m_addresses, node));
            operators.push_back(m_model.node(node).op.type);
        }
        if (operators.size() > 1)
            say(text("Its shortest way leads through {}.", listed(operators)));
        m_found = nonFinite.firstNonFinite || nonFinite.culprit;
        if (m_given.has("--reproducer") && nonFinite.culprit)
            m_reproduced = {trace, nonFinite.culprit.node};
    }

    std::vector<FilePlan> planOutputs() {
        const FileStamps sources = m_given.reads->files();
        std::vector<FilePlan> plans;
        if (m_reproduced) {
            plans = planReproducer(m_worker.runtime(), m_reproduced->first, m_reproduced->second,
                                   m_given.one("--reproducer"));
            say(text("Wrote {}{}.", m_given.one("--reproducer"),
                     plans.size() > 1 ? " and " + plans.front().named.path.string() : ""));
        }
        if (m_given.has("--output") && !m_results.empty())
            plans.push_back(planData(m_given.one("--output"), m_results));
        for (FilePlan& plan : plans)
            plan.sources.append_range(sources);
        return plans;
    }

    void reportBreak(const Trace& trace) {
        if (m_breakpoints.empty())
            return;
        m_json["break"] = nullptr;
        for (const NodeId node : trace.nodes) {
            if (const std::string reason = m_breakpoints.hitAt(&trace, node); !reason.empty()) {
                say(text("Break at {}: {}.", m_addresses.mention(node), reason));
                m_json["break"] = reportNode(trace, node);
                m_found = true;
                return;
            }
            if (trace.failure && trace.failure->node == node)
                break;
        }
        say("No breakpoint is hit.");
    }

    void reportProfile(const Profile& profile) {
        say(describe(profile));
        Json& json = m_json["profile"] = {{"microseconds", profile.total},
                                          {"runs", profile.runs},
                                          {"nodes", Json::array()},
                                          {"groups", Json::array()},
                                          {"added", profile.added}};
        for (const NodeId node : profile.order) {
            json["nodes"].push_back(jsonOf(m_model, m_addresses, node));
            json["nodes"].back()["microseconds"] = profile.of({&node, 1});
        }
        const Costs costs(version(), {});
        for (const CostGrouping grouping : {CostGrouping::Node, CostGrouping::Group}) {
            std::vector<std::pair<double, CostRow>> timed;
            for (const CostRow& row : costRows(costs, m_model.root, grouping))
                timed.emplace_back(profile.of(row.nodes), row);
            std::ranges::stable_sort(timed, std::greater(), [](const auto& entry) { return entry.first; });
            Rows& rows =
                m_tables.emplace_back(grouping == CostGrouping::Node ? "Slowest nodes" : "Slowest groups", Rows{})
                    .second;
            for (const auto& [time, row] : timed) {
                if (rows.size() < mostTimesShown)
                    rows.push_back({humanTime(time), text("{:.1f}%", 100 * time / std::max(profile.total, 1e-9)),
                                    row.detail, row.name});
                if (grouping == CostGrouping::Group)
                    json["groups"].push_back({{"name", row.name}, {"microseconds", time}});
            }
        }
    }

    void print() const {
        if (m_given.has("--json"))
            return printJson(m_json);
        for (const std::string& sentence : m_sentences)
            printLine(sentence);
        for (const auto& [heading, rows] : m_tables)
            printTable(heading, rows);
    }

    const Invocation& m_given;
    Offscreen m_application;
    RunWorker m_worker;
    Model m_model;
    VersionPtr m_version;
    Addresses m_addresses;
    Feed m_feed;
    std::vector<ValueId> m_outputs;
    Breakpoints m_breakpoints;

    bool m_found = false;
    std::optional<std::pair<Trace, NodeId>> m_reproduced;
    NamedData m_results;
    Json m_json = Json::object();
    std::vector<std::string> m_sentences;
    std::vector<std::pair<std::string, Rows>> m_tables;
};

} // namespace

Command runCommand() {
    using enum Option::Takes;
    return {"run", "Run a model with ONNX Runtime, and look at its values",
            withRunOptions(
                {fileOption(),
                 {"--outputs", "Run only up to these values, and report them", Repeated, "A,B"},
                 {"--output,-o", "Write the outputs to an .npz file, or the only one to an .npy file", One, "OUT"},
                 {"--stats", "List the range of every value", Nothing},
                 {"--first-nonfinite", "Find the first node that makes a NaN or an Inf", Nothing},
                 {"--reproducer", "Save that node as a model, with its inputs beside it", One, "OUT.onnx"},
                 {"--break-at", "Report the first of these nodes to run, with what it reads", Repeated, "A,B"},
                 {"--break-above", "The same for the first node to pass this magnitude", One, "LIMIT"},
                 {"--set", "Override a value, and go on from there", Repeated, "VALUE=DATA"},
                 {"--profile", "Time each node and group", Nothing}}),
            "Exit status 1 means that --first-nonfinite or a breakpoint found a node.",
            [](const Invocation& given) { return Run(given).perform(); }};
}

} // namespace netwright
