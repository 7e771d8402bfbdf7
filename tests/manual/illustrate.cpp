// Works the real window by mouse and keys, and writes the manual's screenshots and shortcuts: illustrate FOLDER

#include "core/files/file_plan.h"
#include "tests/support/driver.h"
#include "tests/support/shortcuts.h"
#include "ui/text.h"

#include <QPainter>

#include <iostream>

using namespace netwright;
using namespace netwright::test;

namespace {

/// With the dialog that is open over it, if any.
void photograph(Driver& user, const Path& file) {
    user.settle();
    QTest::qWait(1500);
    QImage picture = user.window().grab().toImage();
    for (QWidget* dialog : user.window().findChildren<QDialog*>())
        if (dialog->isVisible()) {
            QPainter painter(&picture);
            const QRect place(user.window().mapFromGlobal(dialog->mapToGlobal(QPoint())), dialog->size());
            painter.fillRect(place.adjusted(-1, -1, 1, 1), Qt::gray);
            painter.drawPixmap(place, dialog->grab());
        }
    if (!picture.save(fromPath(file)))
        refuse("'{}' cannot be written.", file.string());
}

void openExample(Driver& user, const QString& title) {
    user.menu({"File", "Open Example", title});
    user.settle();
}

void selectBlock(Driver& user) {
    for (const char* node : {"conv1/Conv", "bn1/BatchNormalization", "relu/Relu"})
        user.clickNode(std::string("/layer1/layer1.0/") + node, Qt::ControlModifier);
}

const std::map<std::string, void (*)(Driver&)> scenes{
    {"window",
     [](Driver& user) {
         openExample(user, "Llama, 32 layers");
         QTest::mouseDClick(&user.view(), Qt::LeftButton, {}, user.placeOf("/model/layers.3/mlp/act_fn/Mul"));
         user.settle();
         user.press(Qt::Key_Period);
         user.settle();
         user.menu({"View", "Zoom", "Fit the Graph"});
     }},
    {"overview", [](Driver& user) { openExample(user, "Llama, 32 layers"); }},
    {"debugging",
     [](Driver& user) {
         openExample(user, "A NaN in a loop");
         user.menu({"Run", "Find the First NaN or Inf"});
         Driver::waitFor([&] { return !user.selected().empty(); }, "the NaN");
     }},
    {"editing",
     [](Driver& user) {
         openExample(user, "ResNet-50");
         user.menu({"View", "Flat"});
         user.clickNode("/layer1/layer1.0/conv1/Conv");
         user.menu({"Prune", "Prune Chosen Channels"});
         user.type("channels", "0, 1");
         user.outcome();
     }},
    {"precision",
     [](Driver& user) {
         openExample(user, "ResNet-50");
         user.menu({"Deploy", "Quantise"});
         Driver::waitFor([&] { return !user.document().viewState().previewColours().sqnrs.empty(); }, "the layers");
     }},
    {"timeline",
     [](Driver& user) {
         user.menu({"File", "Open Lesson", "Two workers"});
         user.settle();
         Driver::click(Driver::find<QPushButton>("lessonNext"));
         QTest::qWait(500);
     }},
    {"pytorch",
     [](Driver& user) {
         openExample(user, "ResNet-50");
         user.menu({"View", "Flat"});
         user.menu({"Model", "PyTorch Code"});
         QTest::qWait(800);
         selectBlock(user);
     }},
};

} // namespace

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    if (argc != 2)
        refuse("usage: illustrate FOLDER");
    const Path folder = argv[1];
    writeFiles(planFile(folder / "shortcuts.md", contentFrom(shortcutsPage(Driver().window()))));
    for (const auto& [name, stage] : scenes) {
        Driver user;
        user.window().resize(name == "window" || name == "overview" ? QSize(1680, 945) : QSize(1366, 768));
        stage(user);
        photograph(user, folder / (name + ".png"));
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
