#include "ui/debug/values_page.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "ui/debug/debugger.h"
#include "ui/debug/run_actions.h"
#include "ui/text.h"
#include "ui/theme.h"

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
                                    "generated unless you choose some, or drop a picture or an array on the window.");
        if (!m_trace)
            return writeOverrides();
        const bool isOverview = !subject.node && !subject.value;
        writeFindings(isOverview, subject);
        if (isOverview)
            writeOverview();
        else if (subject.node)
            writeNode(subject, fetched);
        else
            writeValue(subject.value, fetched);
    }

private:
    Piece link(const QString& caption, std::function<void(Document&)> act) const {
        return {caption, [document = QPointer(&m_document), act = std::move(act)] {
                    if (document)
                        act(*document);
                }};
    }

    Piece link(ValueId id) const {
        return link(toLine(m_model.value(id).name), [id, graph = m_document.viewState().graph()](Document& document) {
            document.viewState().reveal(graph, {.value = id});
        });
    }

    Piece inputsLink() const {
        return link("Change the inputs…", [](Document& document) { document.messenger().askForInputs(); });
    }

    void writeFindings(bool isOverview, const Subject& subject) {
        const NonFiniteReport& nonFinite = m_debugger.nonFinite();
        if (const std::optional<RunFailure>& failure = m_trace->failure;
            failure && (isOverview || !failure->node || failure->node == subject.node))
            m_details.addCard(m_theme.danger, {"The run failed"}, {{toQt(failure->what()) + " "}, inputsLink()});
        const bool isAtDamage =
            nonFinite.source ? subject.value == nonFinite.source : subject.node == nonFinite.culprit.node;
        if (nonFinite.found() && (isOverview || isAtDamage)) {
            std::vector<Piece> details{{toQt(describe(nonFinite, *m_trace)) + "\n"}};
            details.push_back(isOverview
                                  ? link("Go to it", [](Document& document) { document.debugger().findNonFinite(); })
                                  : link("Show only its path", showNonFinitePath));
            if (nonFinite.culprit)
                details.append_range(
                    std::array{Piece{" · "}, link("Save a reproducer…", [details = &m_details](Document& document) {
                                   chooseReproducer(details, document, document.debugger().nonFinite().culprit.node);
                               })});
            m_details.addCard(nonFinite.reachesOutput ? m_theme.danger : m_theme.leaving, {"First NaN or Inf"},
                              details);
        }
        if (const std::string note = describeDisturbance(*m_trace); !note.empty() && isOverview)
            m_details.addCard(m_theme.leaving, {"Looking changes the results"}, {{toQt(note)}});
        writeOverrides();
    }

    void writeOverrides() {
        if (const Feed& overrides = m_debugger.overrides(); !overrides.empty()) {
            std::vector<Piece> details;
            for (const ValueId value : overrides | std::views::keys | std::views::take(mostListed))
                details.append_range(std::array{link(value), Piece{" · "}});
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
            const Summary* summary = value == subject.value && fetched ? fetched : m_trace->summaryOf(value);
            m_details.addCard(summary && summary->nonFinite() > 0 ? m_theme.danger : colour, link(value),
                              {{figuresOf(value, summary)}});
        }
        if (values.size() > mostListed)
            m_details.addNote(toQt(text("And {} more.", values.size() - mostListed)));
    }

    void writeOverview() {
        const std::span<const ValueId> ends = m_debugger.ends();
        m_details.addNote(toQt(text("{}Click an edge or a node to see what it holds.",
                                    m_trace->failure || m_debugger.nonFinite().found()
                                        ? ""
                                        : countOf(m_trace->nodes, "node") + " ran, and all stayed finite. ")));
        writeList(ends.empty() ? "Outputs" : "Run up to", m_theme.leaving,
                  ends.empty() ? valuesOf(m_model.graph(m_model.root).outputs) : std::vector(ends.begin(), ends.end()));
        writeList("Inputs", m_theme.entering, fedInputs(m_model, m_model.root));
    }

    void writeNode(const Subject& subject, const Summary* fetched) {
        const Node& node = m_model.node(subject.node);
        writeList(toLine(node.op.type + " makes"), m_theme.leaving, node.outputs, subject, fetched);
        writeList("It reads", m_theme.entering, argumentsOf(m_model, subject.node));
    }

    void writeValue(ValueId id, const Summary* fetched) {
        const Summary* summary = fetched ? fetched : m_trace->summaryOf(id);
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
};

} // namespace

void writeValuesPage(DetailsView& details, Document& document, const Subject& subject, const Summary* fetched) {
    PageWriter(details, document).write(subject, fetched);
}

} // namespace netwright
