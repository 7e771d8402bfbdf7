#include "core/debug/findings.h"

#include "core/graph/dialect.h"

#include <ranges>
#include <unordered_set>

namespace netwright {
namespace {

/// Where a NaN or an Inf may have come from. With no node, it was given or stored.
struct Suspect {
    Spot spot;
    NonFiniteCause cause = NonFiniteCause::Attribute;
};

class Inquiry {
public:
    Inquiry(const Trace& trace, const std::stop_token& stop)
        : m_trace(trace), m_model(trace.version->model), m_stop(stop), m_examiner(trace) {}

    NonFiniteReport report() {
        m_trace.forEachStep([this](NodeId node, PlaceView place) {
            stopIfAsked(m_stop);
            examine(node, place);
            return true;
        });
        const std::vector<ValueId> outputs = valuesOf(m_model.graph(m_model.root).outputs);
        for (const ValueId output : outputs)
            noteIfGiven(output, {});
        if (std::ranges::any_of(outputs, [this](ValueId output) { return isNonFinite(output, {}); }))
            for (const Suspect& suspect : std::array{std::span(m_makers), std::span(m_given)} | std::views::join)
                if (blameIfItReachesAnOutput(suspect))
                    return m_report;
        if (!m_makers.empty())
            blame(m_makers.front(), m_examiner.follow(m_makers.front().spot.value, m_makers.front().spot.place));
        return m_report;
    }

private:
    bool isNonFinite(ValueId value, PlaceView place) {
        const Summary* summary = m_examiner.summaryAt(value, place);
        return summary && summary->nonFinite() > 0;
    }

    void noteIfGiven(ValueId read, PlaceView place) {
        const auto [value, home] = homeOf(m_model, read, place);
        if (value && (m_trace.isOverridden(value, home) || isStored(m_model, value)) && isNonFinite(value, home) &&
            m_noted.insert(value).second)
            m_given.push_back({{{}, value, {std::from_range, home}}});
    }

    void examine(NodeId node, PlaceView place) {
        const std::vector<ValueId>& outputs = m_model.node(node).outputs;
        if (std::ranges::none_of(outputs, [&](ValueId output) { return isNonFinite(output, place); }))
            return;
        for (const ValueId read : readsOf(m_model, node))
            noteIfGiven(read, place);
        const auto origin = m_examiner.originAt(node, place);
        if (!origin)
            return;
        const Spot spot{node, origin->value, {std::from_range, place}};
        const auto keepFirst = [&](Spot& first) { first = first ? first : spot; };
        if (origin->cause != NonFiniteCause::Attribute && m_examiner.isMask(origin->value, place))
            return keepFirst(m_report.mask);
        if (m_known.emplace(origin->value, whenOf(place).calls).second)
            (origin->cause == NonFiniteCause::Attribute ? m_given : m_makers).push_back({spot, origin->cause});
        if (origin->cause == NonFiniteCause::Attribute)
            return;
        if (origin->cause != NonFiniteCause::NanFromInf)
            keepFirst(m_report.firstNonFinite);
        if (m_trace.summaryAt(origin->value, place)->nans > 0)
            keepFirst(m_report.firstNan);
    }

    bool blameIfItReachesAnOutput(const Suspect& suspect) {
        stopIfAsked(m_stop);
        if (suspect.spot.place.empty() && m_harmless.contains(suspect.spot.value))
            return false;
        const Spreading spreading = m_examiner.follow(suspect.spot.value, suspect.spot.place);
        if (spreading.output)
            blame(suspect, spreading);
        m_harmless.insert_range(spreading.values);
        return static_cast<bool>(spreading.output);
    }

    void blame(const Suspect& suspect, const Spreading& spreading) {
        if (suspect.spot)
            m_report.culprit = suspect.spot;
        else
            m_report.source = suspect.spot.value;
        m_report.cause = suspect.cause;
        m_report.reachesOutput = static_cast<bool>(spreading.output);
        const auto makerOf = [this](ValueId value) {
            return isStored(m_model, value) ? NodeId{} : m_model.value(value).producer;
        };
        for (ValueId value = spreading.output ? spreading.output : spreading.values.back(); value;
             value = spreading.from.at(value))
            if (const NodeId node = makerOf(value))
                m_report.path.push_back(node);
        std::ranges::reverse(m_report.path);
        std::unordered_set<NodeId> listed;
        for (const ValueId value : spreading.values)
            if (const NodeId node = makerOf(value); node && listed.insert(node).second)
                m_report.reached.push_back(node);
    }

    const Trace& m_trace;
    const Model& m_model;
    const std::stop_token& m_stop;
    Examiner m_examiner;
    NonFiniteReport m_report;
    std::vector<Suspect> m_makers;
    std::vector<Suspect> m_given;
    std::set<std::pair<ValueId, std::vector<NodeId>>> m_known;
    std::unordered_set<ValueId> m_noted;
    std::unordered_set<ValueId> m_harmless;
};

std::string describeAllClear(const NonFiniteReport& nonFinite, const Trace& trace) {
    const Model& model = trace.version->model;
    const char* when = trace.failure ? "before the run fails" : "with these inputs";
    std::string said = nonFinite.mask ? text("No node is at fault {}. The −Inf that {} makes only masks a Softmax.",
                                             when, mentionAt(nonFinite.mask.node, {}, model))
                                      : text("No node makes a NaN or an Inf {}.", when);
    std::vector<std::string> closed;
    Addresses addresses(model);
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    for (const NodeId id : trace.nodes) {
        std::vector<GraphId> inner = bodiesOf(model.node(id));
        if (const auto called = functions.find(model.node(id).op); called != functions.end())
            inner.push_back(called->second);
        if (std::ranges::any_of(inner, [&](GraphId graph) { return !trace.watched.contains(graph); }))
            closed.push_back(addresses.mention(id));
    }
    return closed.empty() ? said : said + text(" Of {}, only what comes out could be seen.", listed(closed, 3));
}

std::string describeCause(NonFiniteCause cause) {
    switch (cause) {
    case NonFiniteCause::NanFromInf: return "from inputs that hold Inf but no NaN";
    case NonFiniteCause::OverflowBesideInf: return "where its inputs are finite, beside the Inf that they hold";
    case NonFiniteCause::Attribute: return "from its attribute";
    default: return "from finite inputs";
    }
}

} // namespace

NonFiniteReport reportNonFinite(const Trace& trace, const std::stop_token& stop) {
    return Inquiry(trace, stop).report();
}

std::string describe(const NonFiniteReport& nonFinite, const Trace& trace) {
    const Model& model = trace.version->model;
    if (!nonFinite.found())
        return describeAllClear(nonFinite, trace);
    const std::int64_t further = std::ranges::count_if(nonFinite.reached, [&](NodeId node) {
        return node != nonFinite.culprit.node && !std::ranges::contains(nonFinite.culprit.place, node, &Level::node);
    });
    const std::string spread = further == 0 && !nonFinite.reachesOutput ? "No other node is affected."
                               : further == 0
                                   ? "It is in an output of the model."
                                   : text("It spreads to {} and {}.", counted(further, "more node"),
                                          nonFinite.reachesOutput ? "reaches an output" : "reaches no output");
    const Spot& first = nonFinite.firstNonFinite;
    const std::string harmless =
        first && first.node != nonFinite.culprit.node && nonFinite.reachesOutput
            ? text(" The first node to make a NaN or an Inf is {}, but no output has it from there.",
                   mentionAt(first.node, {}, model))
            : "";
    if (nonFinite.source)
        return text("'{}' holds a NaN or an Inf from the start. {}{}", model.value(nonFinite.source).name, spread,
                    harmless);
    const Spot& culprit = nonFinite.culprit;
    const Summary& summary = *trace.summaryAt(culprit.value, culprit.place);
    const bool overflowed = summary.type.element == ElementType::Float16 && summary.infinities > 0;
    return text("{} makes {} {}.{} {}{}", mentionAt(culprit.node, culprit.place, model), describeNonFinite(summary),
                describeCause(nonFinite.cause), overflowed ? " The largest float16 is 65,504." : "", spread, harmless);
}

} // namespace netwright
