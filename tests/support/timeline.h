#pragma once

#include "tests/support/driver.h"

#include <QLabel>
#include <QTabBar>

/// Working the timeline by mouse.
namespace netwright::test {

inline QString textOf(const char* label) {
    return Driver::find<QLabel>(label)->text();
}

inline void push(const QString& button) {
    Driver::click(Driver::find<QPushButton>(button));
}

inline void chooseView(TimelineTab tab) {
    QTabBar* tabs = Driver::find<QTabWidget>("Timeline views")->tabBar();
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(std::to_underlying(tab)).center());
}

/// In an exercise.
inline void pick(Driver& user, std::initializer_list<const char*> nodes) {
    Driver::waitFor([&] { return static_cast<bool>(user.document().orderState().moment()); }, "the exercise");
    for (const char* node : nodes) {
        const WalkthroughPtr before = user.document().orderState().moment().walkthrough;
        user.clickNode(node);
        Driver::waitFor([&] { return user.document().orderState().moment().walkthrough != before; }, node);
    }
}

} // namespace netwright::test
