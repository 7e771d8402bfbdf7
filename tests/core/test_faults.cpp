// Saves that are killed, or meet an error, at each of their calls to the system in turn.

#include "core/codegen/pytorch.h"
#include "core/edits/journal.h"
#include "core/formats/onnx/save.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "core/graph/tensors.h"
#include "tests/support/foreign_models.h"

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

namespace {

/// Writes one of two versions, whose graphs and weights both differ, and tells what a reader then finds.
struct Subject {
    std::function<std::function<void()>(const Folder&, bool isNew)> prepare;
    std::function<std::string(const Folder&)> read;
};

std::string describeFile(const Path& path) {
    if (!std::filesystem::exists(path))
        return "absent";
    const Model model = openModel(path);
    std::string state = dump(model);
    for (const Tensor* tensor : allTensors(model))
        state += tensor->fault + QByteArray::fromStdString(tensor->packed()).toHex().toStdString();
    return state;
}

Model onnxModel(bool isNew) {
    const std::string numbers = joined(std::vector<std::string>(600, isNew ? "2" : "1"), ",");
    return parse(text("g (float[600] x) => (float[600] y) <float[600] w = {{{}}}> {{ y = {}(x, w) }}", numbers,
                      isNew ? "Mul" : "Add"))
        ->model;
}

Model caffe2Model(bool isNew) {
    const Folder folder;
    folder.write("init_net.pbtxt", text("op {{ type: 'GivenTensorFill' output: 'w' arg {{ name: 'shape' ints: 1 }} "
                                        "arg {{ name: 'values' floats: {} }} }}",
                                        isNew ? 2 : 1));
    return openModel(folder.write(
        "predict_net.pbtxt", text("op {{ type: '{}' input: 'x' input: 'w' output: 'y' }}", isNew ? "Mul" : "Add")));
}

Model paddleModel(bool isNew, bool separate) {
    const Folder folder;
    const std::string record = paddleRecord({1}, {isNew ? 2.F : 1.F});
    for (const char* name : separate ? std::vector{"a", "b"} : std::vector{"__params__"})
        folder.write(name, separate ? record : record + record);
    return openModel(folder.write(
        "__model__",
        paddleProgram(text("x 1\na 1 !\nb 1 !\nsum X=x,a,b > Out=h\n{} X=h > Out=y", isNew ? "exp" : "relu"))));
}

Subject modelSubject(const std::function<Model(bool)>& make, const char* name) {
    return {[=](const Folder& folder, bool isNew) {
                return [model = make(isNew), path = folder / name] { model.dialect->save(model, path, {}); };
            },
            [=](const Folder& folder) { return describeFile(folder / name); }};
}

Subject subjectNamed(const QString& name) {
    if (name == "ONNX")
        return modelSubject(onnxModel, "m.onnx");
    if (name == "ONNX with a weights file")
        return {[](const Folder& folder, bool isNew) {
                    return [model = onnxModel(isNew), path = folder / "m.onnx"] {
                        onnx_format::save(model, path, {}, 2000);
                    };
                },
                [](const Folder& folder) { return describeFile(folder / "m.onnx"); }};
    if (name == "Caffe2")
        return modelSubject(caffe2Model, "predict_net.pb");
    if (name.startsWith("Paddle"))
        return modelSubject(std::bind_back(paddleModel, name != "Paddle"), "__model__");
    if (name == "MegEngine")
        return modelSubject(
            [](bool isNew) {
                return openModel(
                    Folder().write("m.mge", megEngineFile("mgv2", isNew ? "Host2DeviceCopy x 2\nCopy 0\nCopy 1"
                                                                        : "Host2DeviceCopy x 2\nCopy 0")));
            },
            "m.mge");
    if (name == "PyTorch")
        return {[](const Folder& folder, bool isNew) {
                    return [script = exportToPyTorch(makeVersion(onnxModel(isNew)), {}), path = folder / "m.py"] {
                        saveScript(script, path);
                    };
                },
                [](const Folder& folder) {
                    return std::filesystem::exists(folder / "m.py")
                               ? contentOf(folder / "m.py") + contentOf(folder / "m.safetensors")
                               : "absent";
                }};
    return {[](const Folder& folder, bool isNew) {
                History history("Converted", makeVersion(onnxModel(isNew)));
                return [history, path = folder.path()] { Journal(path).write(history, {"m.onnx"}); };
            },
            [](const Folder& folder) { return dump(recoverJournal(folder.path()).replay.history.current()->model); }};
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
        for (const char* name : {"ONNX", "ONNX with a weights file", "Caffe2", "Paddle",
                                 "Paddle with a file for each weight", "MegEngine", "PyTorch", "journal"})
            QTest::addRow("%s", name) << QString(name) << true;
        for (const char* name : {"ONNX with a weights file", "Caffe2"})
            QTest::addRow("%s, with no links", name) << QString(name) << false;
    }

    void aSaveLeavesTheOldFilesOrTheNew() {
        QFETCH(QString, name);
        QFETCH(bool, hasLinks);
        const Subject subject = subjectNamed(name);
        const Folder reference;
        subject.prepare(reference, true)();
        const std::string after = subject.read(reference);
        for (const Fault fault : {Fault::Kill, Fault::DiskFullOnce, Fault::ForbiddenFromThen}) {
            int point = 0;
            for (Ending ending = Ending::Killed; ending != Ending::NeverMet; ++point) {
                const Folder folder;
                subject.prepare(folder, false)();
                const std::string before = subject.read(folder);
                const std::string listing = folder.listing();
                QVERIFY(before != after);
                const auto save = subject.prepare(folder, true);
                ending = saveWithFault(save, fault, point, hasLinks);

                const std::string found = subject.read(folder);
                // Where there are no links, the files are set aside for a moment.
                const bool isAside = found == "absent" && name == "Caffe2" && !hasLinks && fault != Fault::DiskFullOnce;
                const bool fits = found == before ? ending == Ending::Killed || ending == Ending::Refused
                                                  : found == after && ending != Ending::Refused;
                QVERIFY2(fits || isAside,
                         text("fault {} at call {} left {}", static_cast<int>(fault), point, found).c_str());
                if (fault == Fault::DiskFullOnce && ending == Ending::Refused && name != "journal")
                    QCOMPARE(folder.listing(), listing);
                // Whatever is left does not stand in the way of the next save.
                save();
                QCOMPARE(subject.read(folder), after);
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
