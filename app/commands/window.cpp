#include "app/command.h"
#include "core/base/error.h"
#include "ui/text.h"
#include "ui/window/main_window.h"

#include <QApplication>

#include <clocale>

namespace netwright {

int runWindow(std::string program, const std::vector<std::string>& files) {
    // Qt would abort.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        refuse("There is no display to open the window on. The commands need none: see 'netwright --help'.");
    int argc = 1;
    std::array<char*, 2> argv{program.data()};
    const QApplication application(argc, argv.data());
    // Qt adopts the user's locale, in which onnx's text parser would misread a decimal point.
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setApplicationName("Netwright");
    QApplication::setDesktopFileName("netwright");

    int status = 0;
    {
        MainWindow window;
        window.show();
        for (const std::string& file : files)
            window.workspace().open(toQt(file));
        window.workspace().offerRecovery();
        status = QApplication::exec();
    }
    Job::waitForAll();
    return status;
}

} // namespace netwright
