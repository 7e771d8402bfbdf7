#include "app/command.h"
#include "core/base/error.h"
#include "ui/window/launch.h"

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
        const std::unique_ptr<MainWindow> window = launchWindow(files);
        window->workspace().offerRecovery();
        status = QApplication::exec();
    }
    Job::waitForAll();
    return status;
}

} // namespace netwright
