#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "ui/text.h"
#include "ui/timeline/views/timeline_view.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>

#include <ranges>

namespace netwright {
namespace {

/// The pseudocode, beside what the sort holds and what it has left to do.
class AlgorithmView : public TimelineView {
public:
    AlgorithmView() : m_held(new TitledList("Held", *this)), m_waiting(new TitledList("Waiting", *this)) {
        constexpr int linesOfCode = 5;
        auto* code = new QVBoxLayout;
        code->setSpacing(0);
        for (int line = 0; line < linesOfCode; ++line)
            code->addWidget(m_lines.emplace_back(makeLabel()));
        code->addStretch();
        auto* lists = new QHBoxLayout;
        lists->addWidget(m_held);
        lists->addWidget(m_waiting);
        m_halves->setSpacing(18);
        m_halves->addLayout(code);
        m_halves->addLayout(lists, 1);
    }

private:
    /// Beside a lesson's graph, it is tall and narrow.
    void resizeEvent(QResizeEvent*) override {
        const bool isTall = width() < 3 * height();
        m_halves->setDirection(isTall ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
        m_halves->setStretch(0, isTall ? 0 : 1);
    }

    void refresh() override {
        if (m_moment)
            listCode();
        if (!m_moment || m_moment.hidesHints) {
            m_held->fill(m_moment ? "Hints are off" : "", 0, {});
            return m_waiting->fill("", 0, {});
        }
        const std::vector<int> held = m_moment.walkthrough->heldAt(m_moment.frame);
        const int taken = m_moment.walkthrough->frame(m_moment.frame).position;
        m_held->fill(toQt(text("{} ({})", containerOf(*m_moment.walkthrough), held.size())), held.size(),
                     [shown = m_moment.walkthrough, held, taken](int row) {
                         return rowOf(*shown, held[row], keyOf(*shown, held[row]), held[row] == taken ? "▶ " : "");
                     });
        m_moment.walkthrough->sorting().method == SortMethod::Stack ? listOrder() : listWaiting();
    }

    static std::pair<RowList::Row, Selection> rowOf(const Walkthrough& walkthrough, int position,
                                                    const std::string& detail, const char* sign = "") {
        return {{sign + toLine(briefName(walkthrough, position)), toLine(detail)},
                {{walkthrough.topology().node(position)}}};
    }

    void listCode() {
        const int current = lineAt(*m_moment.walkthrough, m_moment.frame);
        for (int line = 0; const auto& [label, code] : std::views::zip(m_lines, pseudocodeOf(*m_moment.walkthrough))) {
            label->setText(toQt(code));
            if (const char* role = line++ == current ? "currentCode" : "code"; label->property("role") != role)
                setRole(label, role);
        }
    }

    void listOrder() {
        const Walkthrough& walkthrough = *m_moment.walkthrough;
        const std::span<const int> order = walkthrough.order();
        const bool searching = m_moment.frame == 0 || walkthrough.frame(m_moment.frame).searching;
        const auto isUnplaced = [&](int position) {
            return !m_moment.hasPassed(walkthrough.topology().node(position));
        };
        const auto first = searching ? std::ranges::partition_point(order, isUnplaced) - order.begin()
                                     : walkthrough.frame(m_moment.frame).done;
        m_waiting->fill(searching ? "The order, filled from the back" : "Still to run", order.size() - first,
                        [shown = m_moment.walkthrough, first](int row) {
                            return rowOf(*shown, shown->order()[first + row], text("step {}", first + row + 1));
                        });
    }

    void listWaiting() {
        const std::vector<std::pair<int, int>> waiting = m_moment.walkthrough->waitingAt(m_moment.frame);
        m_waiting->fill(toQt(text("Waiting for inputs ({})", waiting.size())), waiting.size(),
                        [shown = m_moment.walkthrough, waiting](int row) {
                            return rowOf(*shown, waiting[row].first, text("waits for {}", waiting[row].second));
                        });
    }

    QBoxLayout* m_halves = new QHBoxLayout(this);
    std::vector<QLabel*> m_lines;
    TitledList* m_held;
    TitledList* m_waiting;
};

} // namespace

TimelineView* makeAlgorithmView() {
    return new AlgorithmView;
}

} // namespace netwright
