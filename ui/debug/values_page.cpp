#include "ui/debug/values_page.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "ui/debug/debugger.h"
#include "ui/debug/run_actions.h"
#include "ui/text.h"
#include "ui/theme.h"

#include "core/runtime/onnx/probes.h"
#include <ranges>

namespace netwright {
namespace {

using Piece = DetailsView::Piece;

constexpr std::size_t mostListed = 24;

class PageWriter {
public:
    PageWriter(DetailsView& details, Document& document)
        : m_details(details), m_document(document), m_debugger(document.debugger()), m_model(document.model()),
          m_trace(m_debugger.trace().get()), m_theme(Theme::current()) {}

    void write(const Subject& subject, const Summary* fetched) {
        if (!m_debugger.refusal().isEmpty())
            m_details.addCard(m_theme.danger, {"The model did not run"}, {{m_debugger.refusal() + " "}, inputsLink()});
        else if (!m_trace)
            m_details.addNote(m_debugger.job().isRunning()
                                  ? "Running…"
                                  : "Run the model, then click an edge or a node to see what it holds. Inputs are "
                                    "generated unless you choose some, or drop an image or an array on the window.");
        if (!m_trace)
            return writeOverrides();
        const bool isOverview = !subject.node && !subject.value;
        m_place = m_debugger.chosen().placeIn(graphOf(m_document, subject));
        writeFindings(isOverview, subject);
        if (isOverview)
            writeOverview();
        else if (subject.node)
            writeNode(subject, fetched);
        else
            writeValue(subject.value, fetched);
        const Summary* summary = m_trace->summaryAt(subject.value, m_place);
        if (isOverview ? m_trace->hasHalfPrecision() : summary && isHalfPrecision(summary->type.element))
            m_details.addNote("Shown as declared: each 16-bit float is rounded to its type, as on a GPU.");
    }

private:
    Piece link(const QString& caption, std::function<void(Document&)> act) const {
        return {caption, [document = QPointer(&m_document), act = std::move(act)] {
                    if (document)
                        act(*document);
                }};
    }

    Piece link(ValueId id) const {
        const GraphId home = m_model.value(id).graph;
        const GraphId shown = m_document.viewState().graph();
        const GraphId graph = m_model.encloses(home, shown) || m_model.encloses(shown, home) ? shown : home;
        return link(toLine(m_model.value(id).name),
                    [id, graph](Document& document) { document.viewState().reveal(graph, {.value = id}); });
    }

    Piece inputsLink() const {
        return link("Change the inputs…", [](Document& document) { document.messenger().askForInputs(); });
    }

    void writeFindings(bool isOverview, const Subject& subject) {
        const NonFiniteReport& nonFinite = m_debugger.nonFinite();
        const std::string when =
            stepPrefix(m_debugger.step(), m_debugger.extents().empty() ? 1 : m_debugger.inputs().steps.count);
        writeFailure(isOverview, subject, when);
        if (const auto& hit = m_debugger.hit(); hit && hit->spot.isAt(subject.node, m_place))
            m_details.addCard(m_theme.danger, {"Stopped"},
                              {{toQt("It stops here because " + hit->reason + ". ")},
                               link("Continue", [](Document& document) { document.debugger().goToNextHit(); })});
        writeDivergence(isOverview, subject);
        const bool isAtDamage = nonFinite.source
                                    ? subject.value == nonFinite.source
                                    : subject.node == nonFinite.culprit.node ||
                                          std::ranges::contains(nonFinite.culprit.place, subject.node, &Level::node);
        if (nonFinite.found() && (isOverview || isAtDamage)) {
            std::vector<Piece> details{{toQt(when + describe(nonFinite, *m_trace)) + "\n"}};
            const bool isThere = !isOverview && (nonFinite.source || nonFinite.culprit.isAt(subject.node, m_place));
            details.push_back(!isThere
                                  ? link("Go to it", [](Document& document) { document.debugger().findNonFinite(); })
                                  : link("Show only its path", showNonFinitePath));
            if (nonFinite.culprit)
                details.append_range(
                    std::array{Piece{" · "}, link("Save a reproducer…", [details = &m_details](Document& document) {
                                   const Spot& culprit = document.debugger().nonFinite().culprit;
                                   chooseReproducer(details, document, culprit.node, culprit.place);
                               })});
            m_details.addCard(nonFinite.reachesOutput ? m_theme.danger : m_theme.leaving, {"First NaN or Inf"},
                              details);
        }
        if (const std::string note = describeDisturbance(*m_trace); !note.empty() && isOverview)
            m_details.addCard(m_theme.leaving, {"A plain run differs"}, {{toQt(note)}});
        writeOverrides();
    }

    void writeFailure(bool isOverview, const Subject& subject, const std::string& when) {
        const std::optional<RunFailure>& failure = m_trace->failure;
        if (!failure || !(isOverview || !failure->node || failure->node == subject.node ||
                          (failure->inner && failure->inner == subject.node)))
            return;
        std::vector<Piece> details{{toQt(when + failure->what()) + "\n"}, inputsLink()};
        if (failure->node)
            details.append_range(std::array{Piece{" · "}, link("Reduce to the smallest failing part…",
                                                               std::bind_front(chooseReduction, &m_details))});
        m_details.addCard(m_theme.danger, {"The run failed"}, details);
    }

    void writeDivergence(bool isOverview, const Subject& subject) {
        const DumpComparison* dump = m_debugger.dump().get();
        if (!dump)
            return;
        const ValueError* first = firstDivergence(dump->errors, usualDumpTolerance);
        if (isOverview || (first && first->value == subject.value)) {
            std::vector<Piece> details{{toQt(describe(*dump, m_model, usualDumpTolerance)) + " "}};
            if (first && isOverview)
                details.push_back(link(first->value));
            return m_details.addCard(first ? m_theme.danger : m_theme.entering, {"Against the other runtime"}, details);
        }
        for (const auto& [found, sqnr] : std::views::zip(dump->errors, dump->sqnrs))
            if (found.value == subject.value)
                m_details.addCard(found.error.isWithin(usualDumpTolerance) ? m_theme.entering : m_theme.leaving,
                                  {"Against the other runtime"},
                                  {{toQt(describe(found.error) + " · " + describeSqnr(sqnr))}});
    }

    std::string timeOfOverride(ValueId value) const {
        const GraphId graph = m_model.value(value).graph;
        if (!m_trace || graph == m_model.root)
            return "";
        for (const PlaceView place : m_debugger.chosen().placesOf(graph))
            if (m_trace->isOverridden(value, place))
                return " " + describe(place, m_model);
        return "";
    }

    void writeOverrides() {
        if (const Feed& overrides = m_debugger.overrides(); !overrides.empty()) {
            std::vector<Piece> details;
            for (const ValueId value : overrides | std::views::keys | std::views::take(mostListed))
                details.append_range(std::array{link(value), Piece{toLine(timeOfOverride(value)) + " · "}});
            details.push_back(link("Clear", [](Document& document) { document.debugger().clearOverrides(); }));
            m_details.addCard(m_theme.tag, {"Overridden"}, details);
        }
    }

    QString figuresOf(ValueId id, const Summary* summary) const {
        if (summary)
            return toQt(describe(summary->type) + "\n" + describe(*summary));
        const std::string type = describe(m_document.version()->analysis.typeOf(id));
        const TensorPtr tensor = constantOf(m_model, id);
        if (!tensor)
            return toQt(type);
        if (const std::string content = summarize(*tensor); content.starts_with('=') || content.starts_with('['))
            return toQt(type + " " + content);
        // A larger weight is read in the background, when it is clicked.
        constexpr std::int64_t mostReadAtOnce = 1 << 18;
        try {
            return toQt(type + " · weight" +
                        (tensor->elementCount() > mostReadAtOnce
                             ? ""
                             : "\n" + describe(summaryOf(Datum::of(plainForm(tensor))))));
        } catch (const Refusal& refusal) {
            return toQt(type + "\n" + refusal.what());
        }
    }

    void writeList(const QString& heading, const QColor& colour, std::vector<ValueId> values,
                   const Subject& subject = {}, const Summary* fetched = nullptr) {
        std::erase(values, ValueId{});
        if (!values.empty())
            m_details.addHeading(heading, colour);
        for (const ValueId value : values | std::views::take(mostListed)) {
            const Summary* summary = value == subject.value && fetched ? fetched : m_trace->summaryAt(value, m_place);
            m_details.addCard(summary && summary->nonFinite() > 0 ? m_theme.danger : colour, link(value),
                              {{figuresOf(value, summary)}});
        }
        if (values.size() > mostListed)
            m_details.addNote(toQt(text("And {} more.", values.size() - mostListed)));
    }

    void writeOverview() {
        const std::span<const ValueId> ends = m_debugger.ends();
        const NonFiniteReport& nonFinite = m_debugger.nonFinite();
        const std::string outcome = m_trace->failure || nonFinite.found() ? ""
                                    : nonFinite.mask || m_model.allGraphs().size() > 1
                                        ? describe(nonFinite, *m_trace) + " "
                                        : countOf(m_trace->nodes, "node") + " ran, and all stayed finite. ";
        m_details.addNote(toQt(outcome + "Click an edge or a node to see what it holds."));
        writeList(ends.empty() ? "Outputs" : "Run up to", m_theme.leaving,
                  ends.empty() ? valuesOf(m_model.graph(m_model.root).outputs) : std::vector(ends.begin(), ends.end()));
        writeList("Inputs", m_theme.entering, fedInputs(m_model, m_model.root));
    }

    void writeNode(const Subject& subject, const Summary* fetched) {
        const Node& node = m_model.node(subject.node);
        for (const GraphId body : bodiesOf(node))
            if (m_debugger.chosen().isIdle(body))
                m_details.addNote(toLine(text("Its {} did not run.", titleOf(m_model, body))));
        if (m_debugger.chosen().isIdle(node.graph))
            m_details.addNote(toLine(text("It lies in a {} that did not run.", titleOf(m_model, node.graph))));
        writeList(toLine(node.op.type + " makes"), m_theme.leaving, node.outputs, subject, fetched);
        writeList("It reads", m_theme.entering, argumentsOf(m_model, subject.node));
    }

    void writeValue(ValueId id, const Summary* fetched) {
        const Summary* summary = fetched ? fetched : m_trace->summaryAt(id, m_place);
        m_details.addHeading(toLine(m_model.value(id).name));
        m_details.addFact("type",
                          {toQt(describe(summary ? summary->type : m_document.version()->analysis.typeOf(id)))});
        if (!summary)
            return;
        if (summary->hasRange()) {
            m_details.addFact("range", {toQt(isFloating(summary->type.element)
                                                 ? text("{:.5g} to {:.5g}", summary->lowest, summary->highest)
                                                 : text("{:.0f} to {:.0f}", summary->lowest, summary->highest))});
            m_details.addFact("mean", {toQt(text("{:.5g} ± {:.4g}", summary->mean(), summary->deviation()))});
            m_details.addFact("zeros",
                              {toQt(text("{:.3g}% of {}", 100 * summary->zeroShare(), grouped(summary->count)))});
        }
        m_details.addFact("not finite", {summary->nonFinite() > 0 ? toQt(describeNonFinite(*summary)) : "none"});
    }

    DetailsView& m_details;
    Document& m_document;
    Debugger& m_debugger;
    const Model& m_model;
    const Trace* m_trace;
    const Theme& m_theme;
    PlaceView m_place;
};

} // namespace

GraphId graphOf(const Document& document, const Subject& subject) {
    const Model& model = document.model();
    if (model.find(subject.node))
        return model.node(subject.node).graph;
    const GraphId shown = document.viewState().graph();
    return model.find(subject.value) && model.encloses(shown, model.value(subject.value).graph)
               ? model.value(subject.value).graph
               : shown;
}

void writeValuesPage(DetailsView& details, Document& document, const Subject& subject, const Summary* fetched) {
    PageWriter(details, document).write(subject, fetched);
}

} // namespace netwright
