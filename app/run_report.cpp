#include "app/run_report.h"

#include "core/analysis/query/cost.h"

#include "core/graph/dialect.h"
#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t mostTimesShown = 15;

std::string shareOfRun(double time, const Profile& profile) {
    return text("{:.1f}%", 100 * time / std::max(profile.total, 1e-9));
}

} // namespace

void RunReport::say(const std::string& sentence) {
    if (!sentence.empty())
        m_sentences.push_back(sentence);
}

Json RunReport::jsonOfValue(ValueId value, const Summary& summary) const {
    Json shape = summary.type.shape ? Json::array() : Json();
    for (const Dim& dim : summary.type.shape.value_or(Shape{}))
        shape.push_back(dim.size ? Json(*dim.size) : Json());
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

Json RunReport::listValues(const std::string& heading, std::span<const ValueId> values,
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

void RunReport::addOutputs(std::span<const ValueId> values, const std::function<Summary(ValueId)>& summarize) {
    m_json["outputs"] = listValues("Outputs", values, summarize);
}

void RunReport::addAllValues(const Trace& trace) {
    const auto summarize = [&](ValueId value) { return *trace.summaryOf(value); };
    std::vector<ValueId> values = fedInputs(m_model, m_model.root);
    for (const NodeId node : trace.nodes)
        values.append_range(m_model.node(node).outputs);
    std::erase_if(values, [&](ValueId value) { return !trace.summaryOf(value); });
    m_json["values"] = listValues("Values", values, summarize);

    std::vector<ValueId> inner(std::from_range, trace.inside.totals | std::views::keys);
    std::ranges::sort(inner);
    m_json["inner_values"] = listValues("Values inside, over all iterations and calls", inner, summarize);
    for (const auto& [at, value] : std::views::enumerate(inner))
        m_json["inner_values"][at]["graph"] = m_addresses.of(m_model.value(value).graph);
}

Json RunReport::listNode(const Trace& trace, const Spot& spot) {
    const auto summarize = [&](ValueId value) {
        const Summary* known = trace.summaryAt(value, spot.place);
        const ValueId given = homeOf(m_model, value, spot.place).first;
        if (known || !given || (m_model.value(given).graph != m_model.root && !isStored(m_model, given)))
            return known ? *known : Summary{withoutShape(trace.version->analysis.typeOf(value))};
        return summaryOf(fetch(m_runtime, trace, given));
    };
    std::vector<ValueId> outputs = m_model.node(spot.node).outputs;
    std::erase_if(outputs, [&](ValueId value) { return !trace.summaryAt(value, spot.place); });
    Json found = jsonOf(m_model, m_addresses, spot.node, spot.place);
    found["inputs"] = listValues(m_addresses.mention(spot.node) + " reads", argumentsOf(m_model, spot.node), summarize);
    found["outputs"] = listValues("It makes", outputs, summarize);
    return found;
}

void RunReport::addNonFinite(const Trace& trace, const NonFiniteReport& nonFinite, const std::string& when) {
    say(when + describe(nonFinite, trace));
    const Json culprit = nonFinite.culprit ? listNode(trace, nonFinite.culprit) : Json();
    for (const auto& [key, spot] :
         {std::pair("first_nonfinite", nonFinite.firstNonFinite), std::pair("first_nan", nonFinite.firstNan),
          std::pair("culprit", nonFinite.culprit), std::pair("mask", nonFinite.mask)}) {
        m_json[key] = !spot ? Json()
                      : nonFinite.culprit.isAt(spot.node, spot.place)
                          ? culprit
                          : jsonOf(m_model, m_addresses, spot.node, spot.place);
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
        say(text("It gets there through {}.", listed(operators)));
}

void RunReport::addBreak(const Trace& trace, const std::optional<Breakpoints::Hit>& hit, const std::string& when) {
    m_json["break"] = hit ? listNode(trace, hit->spot) : Json();
    if (!hit)
        return say("No breakpoint is hit.");
    const Spot& spot = hit->spot;
    say(text("{}Break at {}{}: {}.", when, m_addresses.mention(spot.node),
             spot.place.empty() ? "" : ", " + describe(spot.place, m_model), hit->reason));
}

void RunReport::addProfile(const Profile& profile) {
    say(describe(profile));
    Json& json =
        m_json["profile"] = {{"microseconds", profile.total}, {"runs", profile.runs},   {"nodes", Json::array()},
                             {"groups", Json::array()},       {"added", profile.added}, {"inner", Json::array()}};
    for (const NodeId node : profile.order) {
        json["nodes"].push_back(jsonOf(m_model, m_addresses, node));
        json["nodes"].back()["microseconds"] = profile.of({&node, 1});
    }
    const Costs costs(profile.version, {});
    for (const CostGrouping grouping : {CostGrouping::Node, CostGrouping::Group}) {
        std::vector<std::pair<double, CostRow>> timed;
        for (const CostRow& row : costRows(costs, m_model.root, grouping))
            timed.emplace_back(profile.of(row.nodes), row);
        std::ranges::stable_sort(timed, std::greater(), [](const auto& entry) { return std::fmax(entry.first, -1); });
        Rows& rows =
            m_tables.emplace_back(grouping == CostGrouping::Node ? "Slowest nodes" : "Slowest groups", Rows{}).second;
        for (const auto& [time, row] : timed) {
            if (rows.size() < mostTimesShown && !std::isnan(time))
                rows.push_back({humanTime(time), shareOfRun(time, profile), row.detail, row.name});
            if (grouping == CostGrouping::Group)
                json["groups"].push_back(
                    {{"name", row.name}, {"microseconds", std::isnan(time) ? Json() : Json(time)}});
        }
    }
    addInnerTimes(profile);
}

void RunReport::addInnerTimes(const Profile& profile) {
    std::vector<std::pair<std::vector<NodeId>, double>> timed(std::from_range, profile.byCall);
    std::set<NodeId> listedByCall;
    for (const std::vector<NodeId>& chain : profile.byCall | std::views::keys)
        listedByCall.insert(chain.back());
    for (const NodeId node : m_model.allNodes())
        if (const double time = profile.of({&node, 1});
            m_model.node(node).graph != m_model.root && !std::isnan(time) && !listedByCall.contains(node))
            timed.push_back({{node}, time});
    std::ranges::stable_sort(timed, std::greater(), [](const auto& entry) { return entry.second; });
    Rows& rows = m_tables.emplace_back("Slowest nodes inside", Rows{}).second;
    for (const auto& [chain, time] : timed) {
        Place calls;
        for (const NodeId call : std::span(chain).first(chain.size() - 1))
            calls.push_back({.node = call, .isCall = true});
        Json entry = jsonOf(m_model, m_addresses, chain.back(), calls);
        entry.erase("iterations");
        entry.update({{"graph", m_addresses.of(m_model.node(chain.back()).graph)}, {"microseconds", time}});
        m_json["profile"]["inner"].push_back(std::move(entry));
        if (rows.size() < mostTimesShown)
            rows.push_back({humanTime(time), shareOfRun(time, profile), m_model.node(chain.back()).op.type,
                            m_addresses.of(chain.back()), describe(calls, m_model)});
    }
}

void RunReport::addDump(const DumpComparison& comparison, double tolerance) {
    say(describe(comparison, m_model, tolerance));
    Json& json = m_json["compared"] = {
        {"first_divergence", nullptr}, {"values", Json::array()}, {"unmatched", comparison.unmatched}};
    Rows& rows = m_tables.emplace_back("Against the file", Rows{}).second;
    for (const auto& [found, sqnr] : std::views::zip(comparison.errors, comparison.sqnrs)) {
        Json entry = jsonOfError(m_model, found);
        entry["sqnr"] = sqnr;
        if (&found == firstDivergence(comparison.errors, tolerance)) {
            json["first_divergence"] = jsonOf(m_model, m_addresses, m_model.value(found.value).producer);
            json["first_divergence"].update(entry);
        }
        json["values"].push_back(std::move(entry));
        rows.push_back({m_model.value(found.value).name, describeSqnr(sqnr), describe(found.error)});
    }
}

void RunReport::print(bool asJson) const {
    if (asJson)
        return printJson(m_json);
    for (const std::string& sentence : m_sentences)
        printLine(sentence);
    for (const auto& [heading, rows] : m_tables)
        printTable(heading, rows);
}

} // namespace netwright
