#pragma once

#include "core/runtime/comparison.h"
#include "ui/canvas/graph_view.h"
#include "ui/debug/linked_views.h"
#include "ui/widgets/row_view.h"

#include "ui/debug/blame_view.h"
#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QTabWidget>

namespace netwright {

/// One of two models to compare. `load` is called off the UI thread.
struct ComparedModel {
    QString name;
    std::function<VersionPtr(const std::stop_token&)> load;
};

/// A document as it is now, or at an entry of its history.
ComparedModel sideOf(const Document& document, std::optional<std::size_t> entry = {});

/// Two models side by side, with what differs in their nodes and, once they have run, in their values.
class ComparisonWindow : public QDialog {
    Q_OBJECT

public:
    /// They are run with the inputs and options of `source`.
    ComparisonWindow(Document& source, const ComparedModel& first, const ComparedModel& second, QWidget* parent);
    ~ComparisonWindow() override;

    void runWhenReady();
    GraphView& view(int side) { return *m_views.at(side); }

private:
    /// A line of the list of differences, with its node on each side.
    struct Entry {
        RowList::Row row;
        std::array<NodeId, 2> nodes;
    };
    struct Loaded {
        std::array<VersionPtr, 2> versions;
        std::shared_ptr<const Diff> diff;
        /// That of the first, for the second to follow.
        std::shared_ptr<const Precedent> grouping;
    };

    QLayout* buildControls();
    void present(const Loaded& loaded);
    void listDifferences();
    void annotate(int side, Overlay& overlay) const;
    void shadeByBlame(int side, Overlay& overlay) const;
    void runBoth();
    void runSamples(const QString& path);
    void presentGaps();
    double tolerance() const;
    void goTo(std::array<NodeId, 2> nodes);
    void goToDivergence();
    void complain(const QString& message);

    QPointer<Document> m_source;
    std::array<QString, 2> m_names;
    Loaded m_loaded;
    std::array<std::unique_ptr<Document>, 2> m_documents;
    std::array<GraphView*, 2> m_views{};
    std::unique_ptr<LinkedViews> m_link;
    std::vector<Entry> m_entries;
    std::optional<std::vector<ValueError>> m_gaps;
    /// "In the 3rd of 20 steps: ", or nothing.
    std::string m_when;
    std::optional<Blame> m_blame;
    bool m_runsWhenReady = false;

    QHBoxLayout* m_sides = new QHBoxLayout;
    QLabel* m_summary;
    QLineEdit* m_tolerance = new QLineEdit;
    QPushButton* m_run = new QPushButton("Run Both");
    QPushButton* m_diverge = new QPushButton("First Divergence");
    QPushButton* m_samples = new QPushButton("Over Samples");
    BlameView* m_layers = new BlameView;
    QTabWidget* m_lists = new QTabWidget;
    RowList m_differences;
    RowList m_errors;
    Job m_job;
};

ComparisonWindow* showComparison(QWidget* parent, Document& source, const ComparedModel& first,
                                 const ComparedModel& second);

} // namespace netwright
