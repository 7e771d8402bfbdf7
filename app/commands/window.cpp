#include "app/command.h"
#include "core/base/error.h"
#include "core/workers/run_worker.h"
#include "ui/window/launch.h"

#include <QApplication>

#include <clocale>

namespace netwright {

int runWindow(std::string program, const std::vector<std::string>& files, const Path& lent) {
    // Qt would abort.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        refuse("There is no display to open the window on. The commands need none: see 'netwright --help'.");
    // Before there is a window, so that a failure goes to the program that is waiting.
    const Loan loan(lent);
    const std::optional<Loan::Lent> borrowed =
        lent.empty() ? std::nullopt : std::optional(loan.takeUp(RunWorker({}).runtime()));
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
        if (borrowed)
            window->workspace().openLent(loan, *borrowed);
        window->workspace().offerRecovery();
        status = QApplication::exec();
    }
    Job::waitForAll();
    return status;
}

} // namespace netwright
