#include "ui/window/panel_kinds.h"

#include "ui/code/code_panel.h"
#include "ui/debug/values_panel.h"
#include "ui/panels/costs_panel.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/inspector.h"
#include "ui/panels/operators_panel.h"
#include "ui/panels/order_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/timeline/timeline_panel.h"

namespace netwright {
namespace {

template <class Plain>
Panel* makePlain(Commands&) {
    return new Plain;
}

Panel* makeInspector(Commands& commands) {
    return new Inspector(
        {{"Extract…", commands["extract"]}, {"Replace…", commands["replace_nodes"]}, {"Bypass…", commands["bypass"]}});
}

} // namespace

std::span<const PanelKind> panelKinds() {
    constexpr Qt::DockWidgetArea left = Qt::LeftDockWidgetArea;
    constexpr Qt::DockWidgetArea right = Qt::RightDockWidgetArea;
    static const std::vector<PanelKind> kinds{
        {PanelId::Outline, "Outline", left, makePlain<OutlinePanel>},
        {PanelId::Order, "Order", left, [](Commands& commands) -> Panel* { return new OrderPanel(commands["sort"]); }},
        {PanelId::History, "History", left, makePlain<HistoryPanel>},
        {PanelId::Problems, "Problems", left, makePlain<ProblemsPanel>},
        {PanelId::Inspector, "Inspector", right, makeInspector},
        {PanelId::Values, "Values", right,
         [](Commands& commands) -> Panel* { return new ValuesPanel(commands["run"], commands["inputs"]); }},
        {PanelId::Operators, "Operators", right, makePlain<OperatorsPanel>},
        {PanelId::Costs, "Costs", right, makePlain<CostsPanel>},
        {PanelId::Code, "Code", right, [](Commands& commands) -> Panel* { return new CodePanel(commands["device"]); }},
        {PanelId::Timeline, "Timeline", Qt::BottomDockWidgetArea, makePlain<TimelinePanel>}};
    return kinds;
}

} // namespace netwright
