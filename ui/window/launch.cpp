#include "ui/window/launch.h"

#include "core/recipes/replay.h"
#include "ui/text.h"

#include <QFileInfo>

namespace netwright {

std::unique_ptr<MainWindow> launchWindow(std::span<const std::string> files) {
    using Reading = std::packaged_task<History(const std::stop_token&)>;
    auto job = std::make_unique<Job>();
    std::shared_future<History> last;
    if (!files.empty()) {
        const Path path = toPath(QFileInfo(toQt(files.back())).absoluteFilePath());
        const auto reading = std::make_shared<Reading>(std::bind_front(openHistory, path));
        last = reading->get_future();
        const auto read = [reading](const std::stop_token& stop) {
            (*reading)(stop);
            return true;
        };
        // Whoever waits for the result reports a failure.
        job->start(read, [](bool) {}, [](const QString&) {});
    }
    auto window = std::make_unique<MainWindow>();
    for (const std::string& file : files)
        window->workspace().finishOpening(toQt(file), &file == &files.back() ? last : std::shared_future<History>());
    job.release()->setParent(window.get());
    window->show();
    return window;
}

} // namespace netwright
