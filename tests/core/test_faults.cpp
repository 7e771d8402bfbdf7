// Saves that are killed, or meet an error, at each of their calls to the system in turn.

#include "core/codegen/pytorch.h"
#include "core/edits/catalogue.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/recipes/journal.h"
#include "core/recipes/recovery.h"
#include "tests/support/numbered_models.h"

#include <csignal>

#include <dlfcn.h>
#include <sys/wait.h>

using namespace netwright;
using namespace netwright::test;

namespace {

enum class Fault { None, Kill, DiskFullOnce, ForbiddenFromThen };

struct {
    Fault fault = Fault::None;
    int callsLeft = 0;
    bool hasLinks = true;
} injection;

template <class Result, class... Arguments>
Result intercept(const char* name, Result failure, Arguments... arguments) {
    if (injection.fault != Fault::None && --injection.callsLeft < 0) {
        if (injection.fault == Fault::Kill)
            std::raise(SIGKILL);
        if (injection.fault == Fault::ForbiddenFromThen || injection.callsLeft == -1) {
            errno = injection.fault == Fault::DiskFullOnce ? ENOSPC : EACCES;
            return failure;
        }
    }
    if (!injection.hasLinks && std::string_view(name).ends_with("link")) {
        errno = EPERM;
        return failure;
    }
    return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

} // namespace

// These take the place of the C library's functions, for the C++ library too.
#define INTERCEPT(Result, failure, name, parameters, ...)                                                              \
    extern "C" Result name##WithFaults parameters __asm__(#name);                                                      \
    Result name##WithFaults parameters {                                                                               \
        return intercept<Result>(#name, failure, __VA_ARGS__);                                                         \
    }
INTERCEPT(void*, nullptr, fopen, (const char* path, const char* mode), path, mode)
INTERCEPT(size_t, 0, fwrite, (const void* data, size_t size, size_t count, void* stream), data, size, count, stream)
INTERCEPT(int, -1, fflush, (void* stream), stream)
INTERCEPT(int, -1, fsync, (int descriptor), descriptor)
INTERCEPT(int, -1, rename, (const char* from, const char* to), from, to)
INTERCEPT(int, -1, link, (const char* from, const char* to), from, to)
INTERCEPT(int, -1, symlink, (const char* from, const char* to), from, to)
INTERCEPT(int, -1, mkdir, (const char* path, mode_t mode), path, mode)
INTERCEPT(int, -1, remove, (const char* path), path)
INTERCEPT(int, -1, chmod, (const char* path, mode_t mode), path, mode)
INTERCEPT(int, -1, chown, (const char* path, uid_t owner, gid_t group), path, owner, group)

namespace {

namespace fs = std::filesystem;

/// Writes one of two versions, whose graphs and weights both differ, and tells what a reader then finds.
struct Subject {
    std::function<std::function<void()>(const Folder&, int number)> prepare;
    std::function<std::string(const Path& folder)> read;
};

Subject plannedSubject(const std::function<FilePlan(const Folder&, int)>& plan,
                       const std::function<std::string(const Path&)>& read) {
    // What a kill leaves may be no part of any model, and the user then says to replace it.
    return {[=](const Folder& folder, int number) {
                return [planned = plan(folder, number)] { writeFiles(planned, {.overrules = true}); };
            },
            read};
}

std::string contentsOf(const Path& folder, const std::vector<const char*>& names) {
    std::string all;
    for (const char* name : names)
        all += fs::exists(folder / name) ? contentOf(folder / name) : "";
    return fs::exists(folder / names.front()) ? all : "absent";
}

/// A model whose two files are links into a folder of blobs, and which is saved over itself.
FilePlan planInCache(const Folder& folder, int number) {
    if (!fs::exists(folder / "blobs")) {
        folder.save("blobs/m.onnx", numberedModel("ONNX with a weights file", 1));
        fs::create_directory(folder / "snapshot");
        for (const char* name : {"m.onnx", "m.onnx.data"})
            fs::create_symlink(Path("../blobs") / name, folder / "snapshot" / name);
    }
    const Path path = folder / "snapshot/m.onnx";
    Model model = openModel(path);
    model.rename(model.graph(model.root).outputs.front().value, text("y{}", number));
    return number == 1 ? planFile(folder / "unrelated", contentFrom("")) : planSave(model, path);
}

Subject subjectNamed(const std::string& name) {
    if (const auto kind = std::ranges::find(numberedKinds(), name, &NumberedKind::name); kind != numberedKinds().end())
        return plannedSubject(
            [kind](const Folder& folder, int number) { return planSave(kind->make(number), folder / kind->usualName); },
            [kind](const Path& folder) { return describeFile(folder / kind->usualName); });
    if (name == "download cache")
        return plannedSubject(planInCache, [](const Path& folder) { return describeFile(folder / "snapshot/m.onnx"); });
    if (name == "PyTorch")
        return plannedSubject(
            [](const Folder& folder, int number) {
                return planScript(exportToPyTorch(makeVersion(numberedModel("ONNX", number))), folder / "m.py");
            },
            std::bind_back(contentsOf, std::vector{"m.py", "m.safetensors"}));
    const auto array = [](int number) {
        return makeTensor(ElementType::Float32, {600}, std::vector(600, 1.0 * number));
    };
    if (name == "npz")
        return plannedSubject(
            [=](const Folder& folder, int number) {
                return planFile(folder / "a.npz", contentFrom(npzBytes({{"x", array(number)}})));
            },
            [](const Path& folder) { return readNpz(folder / "a.npz").front().second->packed(); });
    return {[=](const Folder& folder, int number) {
                const Path data = folder / text("w{}.npy", number);
                writeFiles(planFile(data, npyContent(array(number))));
                History history("Converted", makeVersion(numberedModel("ONNX", number)));
                const Step step{"set_tensor", {{"value", "w"}, {"data", data.string()}}};
                history.push({"Set", step, applyStep(history.current(), step)});
                return [history, path = folder.path()] { Journal(path).write(history, {"m.onnx"}); };
            },
            [](const Path& folder) { return describeContent(recoverJournal(folder).replay.history.current()->model); }};
}

/// Gives the files a mode and, if this user may, an owner that a save has to carry over.
void setAccess(const Folder& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
        if (entry.is_regular_file()) {
            fs::permissions(entry, static_cast<fs::perms>(0660));
            os::setOwner(entry, 1234, 1234);
        }
}

void removeHidden(const Folder& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
        if (entry.path().filename().string().starts_with('.'))
            fs::remove_all(entry);
}

enum class Ending { NeverMet, Saved, Refused, Killed };

Ending saveWithFault(const std::function<void()>& save, Fault fault, int point, bool hasLinks) {
    const pid_t child = ::fork();
    if (child == 0) {
        injection = {fault, point, hasLinks};
        try {
            save();
        } catch (const Refusal&) {
            std::_Exit(static_cast<int>(Ending::Refused));
        }
        std::_Exit(static_cast<int>(injection.callsLeft < 0 ? Ending::Saved : Ending::NeverMet));
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        throw std::runtime_error("The save crashed.");
    return WIFSIGNALED(status) ? Ending::Killed : static_cast<Ending>(WEXITSTATUS(status));
}

} // namespace

class TestFaults : public QObject {
    Q_OBJECT

    std::map<Fault, int> m_points;

private Q_SLOTS:
    void aSaveLeavesTheOldFilesOrTheNew_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("hasLinks");
        for (const char* name : {"ONNX", "ONNX with a weights file", "download cache", "Caffe2", "Paddle", "Paddle 3",
                                 "Paddle with a file for each weight", "MegEngine", "PyTorch", "npz", "journal"})
            QTest::addRow("%s", name) << QString(name) << true;
        for (const char* name : {"ONNX with a weights file", "download cache", "Caffe2", "Paddle", "PyTorch"})
            QTest::addRow("%s, with no links", name) << QString(name) << false;
    }

    void aSaveLeavesTheOldFilesOrTheNew() {
        QFETCH(QString, name);
        QFETCH(bool, hasLinks);
        const Subject subject = subjectNamed(name.toStdString());
        const Folder reference;
        subject.prepare(reference, 2)();
        const std::string after = subject.read(reference.path());
        for (const Fault fault : {Fault::Kill, Fault::DiskFullOnce, Fault::ForbiddenFromThen}) {
            int point = 0;
            for (Ending ending = Ending::Killed; ending != Ending::NeverMet; ++point) {
                const Folder folder;
                subject.prepare(folder, 1)();
                setAccess(folder);
                const std::string before = subject.read(folder.path());
                QVERIFY(before != after);
                const auto save = subject.prepare(folder, 2);
                const std::string listing = folder.listing();
                ending = saveWithFault(save, fault, point, hasLinks);

                const std::string listingLeft = folder.listing();
                removeHidden(folder);
                const std::string found = subject.read(folder.path());
                // Where there are no links, the files are set aside for a moment, in plain sight and whole.
                const auto liesAside = [&](const fs::directory_entry& entry) {
                    return entry.path().extension() == ".saving" && (subject.read(entry.path() / "earlier") == before ||
                                                                     subject.read(entry.path() / "new") == after);
                };
                const bool isAside = found == "absent" && !hasLinks && fault != Fault::DiskFullOnce &&
                                     std::ranges::any_of(fs::directory_iterator(folder.path()), liesAside);
                const bool fits = found == before ? ending == Ending::Killed || ending == Ending::Refused
                                                  : found == after && ending != Ending::Refused;
                QVERIFY2(fits || isAside,
                         text("fault {} at call {} left {}", static_cast<int>(fault), point, found).c_str());
                if (fault == Fault::DiskFullOnce && ending == Ending::Refused && name != "journal")
                    QCOMPARE(listingLeft, listing);
                // Whatever is left does not stand in the way of the next save.
                subject.prepare(folder, 2)();
                QCOMPARE(subject.read(folder.path()), after);
            }
            QVERIFY(point > 5);
            m_points[fault] += point - 1;
        }
    }

    void cleanupTestCase() {
        qInfo("Tried %d kill points, %d of a full disk and %d of lost permission.", m_points[Fault::Kill],
              m_points[Fault::DiskFullOnce], m_points[Fault::ForbiddenFromThen]);
    }
};

QTEST_APPLESS_MAIN(TestFaults)
#include "test_faults.moc"
