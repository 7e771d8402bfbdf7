#include "app/offscreen.h"
#include "app/run_report.h"
#include "core/base/numbers.h"
#include "core/debug/reproducer.h"
#include "core/debug/stream.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/open.h"
#include "ui/debug/images.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

class Run {
public:
    explicit Run(const Invocation& given)
        : m_given(given), m_application(given.program, false), m_worker(runOptionsFor(given)),
          m_model(openModel(given.one("FILE"))), m_addresses(m_model), m_report(m_model, m_worker.runtime()) {
        m_worker.warmUp();
        prepareInputs();
        for (const std::string& name : parseList(given.all("--outputs")))
            if (const ValueId value = m_addresses.value(name); !std::ranges::contains(m_outputs, value))
                m_outputs.push_back(value);
        for (const std::string& name : parseList(given.all("--break-at")))
            m_breakpoints.nodes.insert(m_addresses.node(name));
        m_breakpoints.magnitudeAbove = m_request.options.magnitudeLimit = numberOf(given, "--break-above");
        for (const std::string& word : parseList(given.all("--at")))
            addToWhen(word);
        m_breakpoints.onlyAt = m_when;
    }

    ExitStatus perform() {
        if (m_given.has("--output"))
            checkDataTarget(m_given.one("--output"));
        const auto isInside = [this](ValueId value) { return m_model.value(value).graph != m_model.root; };
        const bool showsInside = std::ranges::any_of(m_outputs, isInside);
        if (!showsInside)
            m_request.ends = m_outputs;
        for (const std::string& word : m_given.all("--set"))
            overrideValue(splitAssignment(word, "--set"));

        if (seeksNonFinite() || showsInside || m_given.has("--stats") || !m_breakpoints.empty() ||
            std::ranges::any_of(m_request.overrides | std::views::keys, isInside))
            lookAtEveryValue();
        else
            runPlainly();
        if (m_given.has("--profile") && !m_results.empty())
            m_report.addProfile(profileModel(runtime(), version(), m_feed, m_request.ends));
        if (m_dump && !m_results.empty())
            compareWith(*m_dump);
        writeOutputs(m_given, [this] { return planOutputs(); });
        m_report.print(m_given.has("--json"));
        return m_found ? Found : Done;
    }

private:
    const Runtime& runtime() const { return m_worker.runtime(); }
    /// A plain run does without inference, which would be much of its time.
    const VersionPtr& version() { return m_version ? m_version : m_version = makeVersion(m_model); }
    bool seeksNonFinite() const { return m_given.has("--first-nonfinite") || m_given.has("--reproducer"); }
    std::int64_t stepCount() const { return m_stepper ? m_stepper->count() : 1; }

    void prepareInputs() {
        InputPlan plan = inputPlanFor(m_model, m_given);
        if (m_given.has("--compare")) {
            m_dump = readDump(m_given.one("--compare"), m_model);
            if (!namesInputs(m_given))
                plan = {.given = m_dump->inputsOf(m_model), .generatesRest = false};
        } else if (m_given.has("--tolerance")) {
            refuse("--tolerance needs a file to compare with, given with --compare.");
        }
        if (!m_given.has("--steps") && !m_given.has("--feed-back")) {
            m_feed = makeFeed(m_model, plan);
            return;
        }
        const Stepper& stepper = m_stepper.emplace(m_model, plan, stepPlanFor(m_given));
        m_feed = stepper.feedOf(0);
        m_report.say(
            text("{}, {}.", counted(stepper.count(), "step"),
                 stepper.pairs().empty() ? "with nothing fed back" : "feeding " + describe(stepper.pairs(), m_model)));
        Json& pairs = m_report.json()["feed_back"] = Json::object();
        for (const auto& [input, output] : stepper.pairs())
            pairs[m_model.value(input).name] = m_model.value(output).name;
    }

    void addToWhen(const std::string& word) {
        if (const std::optional<std::int64_t> iteration = parseInteger(word); iteration >= 0)
            return m_when.iterations.push_back(*iteration);
        m_when.calls.push_back(m_addresses.node(word));
        if (!m_model.functionsByOperator().contains(m_model.node(m_when.calls.back()).op))
            refuse("--at takes iterations, from 0, and the names of nodes that call functions. '{}' is neither.", word);
    }

    Feed firstFeed() const {
        Feed feed = m_request.overrides;
        feed.insert_range(m_feed);
        return feed;
    }

    void overrideValue(const std::pair<std::string, std::string>& assignment) {
        const ValueId value = m_addresses.value(assignment.first);
        const bool isInside = m_model.value(value).graph != m_model.root;
        const Trace trace =
            traceModel(runtime(), version(), firstFeed(), std::span(&value, isInside ? 0 : 1), m_request.options);
        m_request.overrides[value] = readOverride(trace, value, InputSource{assignment.second}, qtImages(), m_when);
        if (isInside)
            m_request.options.onlyAt[value] = m_when;
    }

    void runPlainly() {
        m_feed = m_stepper ? feedOfLastStep(runtime(), m_model, *m_stepper, m_request.overrides) : firstFeed();
        const Feed results = runModel(runtime(), m_model, m_feed, m_request.ends);
        reportOutputs([&](ValueId value) { return results.at(value); });
    }

    void lookAtEveryValue() {
        m_request.stopsAt = [this](const Trace& trace, std::int64_t) {
            return (seeksNonFinite() && reportNonFinite(trace).found()) ||
                   (!m_breakpoints.empty() && m_breakpoints.nextHit(trace));
        };
        m_request.options.keptAt = m_when;
        StreamTrace stream =
            m_stepper ? traceSteps(runtime(), version(), *m_stepper, m_request)
                      : StreamTrace{traceModel(runtime(), version(), firstFeed(), m_request.ends, m_request.options)};
        const Trace& trace = m_trace.emplace(std::move(stream.trace));
        m_feed = trace.feed;
        const std::string when = stepPrefix(stream.step, stepCount());
        if (m_stepper)
            m_report.json()["step"] = stream.step;
        if (seeksNonFinite()) {
            const NonFiniteReport nonFinite = reportNonFinite(trace);
            m_report.addNonFinite(trace, nonFinite, nonFinite.found() ? when : "");
            m_culprit = nonFinite.culprit;
            m_found = nonFinite.firstNonFinite || nonFinite.culprit;
        }
        if (!m_breakpoints.empty()) {
            const std::optional<Breakpoints::Hit> hit = m_breakpoints.nextHit(trace);
            m_report.addBreak(trace, hit, when);
            m_found = m_found || hit;
        }
        // What was looked for may well be the cause of a failure further on.
        if (trace.failure && !m_found)
            refuse("{}{}", when, trace.failure->what());
        if (m_given.has("--stats"))
            m_report.addAllValues(trace);
        m_report.json()["failure"] = trace.failure ? Json(trace.failure->what()) : Json();
        m_report.json()["disturbed"] = !trace.disturbed.empty();
        m_report.say(trace.failure ? trace.failure->what() : describeDisturbance(trace));
        if (!trace.failure)
            reportOutputs([&](ValueId value) { return fetch(runtime(), trace, value, m_when); });
    }

    void reportOutputs(const std::function<Datum(ValueId)>& datumOf) {
        m_report.addOutputs(m_outputs.empty() ? valuesOf(m_model.graph(m_model.root).outputs) : m_outputs,
                            [&](ValueId value) {
                                const Datum datum = datumOf(value);
                                if (!std::ranges::contains(m_results | std::views::keys, m_model.value(value).name))
                                    m_results.emplace_back(m_model.value(value).name, datum);
                                return summaryOf(datum);
                            });
    }

    void compareWith(const Dump& dump) {
        const double tolerance = numberOf(m_given, "--tolerance").value_or(usualDumpTolerance);
        const DumpComparison comparison = compareWithDump(runtime(), version(), m_feed, dump);
        m_report.addDump(comparison, tolerance);
        m_found = m_found || firstDivergence(comparison.errors, tolerance);
    }

    std::vector<FilePlan> planOutputs() {
        const FileStamps sources = m_given.reads->files();
        std::vector<FilePlan> plans;
        if (m_given.has("--reproducer") && m_trace && m_culprit) {
            plans = planReproducer(runtime(), *m_trace, m_culprit.node, m_given.one("--reproducer"), m_culprit.place);
            m_report.say(text("Wrote {}{}.", m_given.one("--reproducer"),
                              plans.size() > 1 ? " and " + plans.front().named.path.string() : ""));
        }
        if (m_given.has("--output") && !m_results.empty())
            plans.push_back(planData(m_given.one("--output"), m_results));
        for (FilePlan& plan : plans)
            plan.sources.append_range(sources);
        return plans;
    }

    const Invocation& m_given;
    Offscreen m_application;
    RunWorker m_worker;
    Model m_model;
    VersionPtr m_version;
    Addresses m_addresses;
    RunReport m_report;

    /// Of the first step and, once it has run, of the last.
    Feed m_feed;
    std::optional<Stepper> m_stepper;
    StreamRequest m_request;
    std::vector<ValueId> m_outputs;
    Breakpoints m_breakpoints;
    When m_when;
    std::optional<Dump> m_dump;

    bool m_found = false;
    std::optional<Trace> m_trace;
    Spot m_culprit;
    NamedData m_results;
};

} // namespace

Command runCommand() {
    using enum Option::Takes;
    return {"run", "Run a model with ONNX Runtime, and look at its values",
            withRunOptions(withStepOptions(
                {fileOption(),
                 {"--outputs", "Run only up to these values, and report them", Repeated, "A,B"},
                 {"--output,-o", "Write the outputs to an .npz file, or the only one to an .npy file", One, "OUT"},
                 {"--stats", "List the range of every value", Nothing},
                 {"--first-nonfinite", "Find the first node that makes a NaN or an Inf", Nothing},
                 {"--reproducer", "Save that node as a model, with its inputs beside it", One, "OUT.onnx"},
                 {"--break-at", "Report the first of these nodes to run, with what it reads", Repeated, "A,B"},
                 {"--break-above", "The same for the first node to pass this magnitude", One, "LIMIT"},
                 {"--set", "Override a value, and go on from there", Repeated, "VALUE=DATA"},
                 {"--at", "Break, override and report only in these loop iterations, from 0, and function calls",
                  Repeated, "3,CALL"},
                 {"--as-declared", "Round each float16 and bfloat16 value to its type, as a GPU does", Nothing},
                 {"--compare", "Compare with the values that another runtime has written", One, "DUMP.npz"},
                 {"--tolerance", "Those agree within this share of each element; 0.01 by default", One, "SHARE"},
                 {"--profile", "Time each node and group", Nothing}})),
            "Exit status 1 means that --first-nonfinite, a breakpoint or --compare found a node.",
            [](const Invocation& given) { return Run(given).perform(); }};
}

} // namespace netwright
