// Prints each figure beside its baseline from the same run. `./dev bench` starts it with the baselines on PATH.

#include "core/base/text.h"
#include "core/files/file_plan.h"
#include "tests/bench/bench.h"

#include <QApplication>
#include <QTemporaryDir>

#include <algorithm>
#include <iostream>
#include <ranges>

using namespace netwright;
using namespace netwright::bench;

namespace {

const std::chrono::seconds limit(qEnvironmentVariableIntegerValue("NETWRIGHT_BENCH_LIMIT").value_or(60));

constexpr const char* runInPython = R"(
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.enable_mem_reuse = False
session = onnxruntime.InferenceSession(sys.argv[1], options)
numpy.savez(sys.argv[3], *session.run(None, dict(numpy.load(sys.argv[2]))))
)";

std::string describe(const Usage& cost) {
    return text("{}{:.2f} s, {:.0f} MB", cost.finished ? "" : "over ", cost.seconds, cost.megabytes);
}

void printRow(const std::string& work, const std::string& ours, const std::string& baseline, const std::string& theirs,
              const std::string& ratio) {
    std::cout << text("| {} | {} | {} | {} | {} |\n", work, ours, baseline, theirs, ratio) << std::flush;
}

void compare(const std::string& work, const Usage& ours, const std::string& baseline, const Usage& theirs) {
    printRow(work, describe(ours), baseline, describe(theirs),
             text("{}{:.3g} of the time, {:.3g} of the memory", theirs.finished ? "" : "under ",
                  ours.seconds / theirs.seconds, ours.megabytes / theirs.megabytes));
}

class Bench {
public:
    explicit Bench(const Path& self) : m_self(self), m_program(self.parent_path() / "netwright") {}

    void generatedModels() const {
        const Path small = generate("10000");
        const Path large = generate("100000");
        compare("`render --flat`, 100,000 irregular nodes", render(large), "10,000 of them", render(small));
        const Path heavy = generate("heavy");
        compare("`info`, 1.6 GB of inline weights", onColdFile({m_program, "info", heavy}, heavy), "`onnx.load`",
                python("onnx.load(sys.argv[1])", heavy));
        std::filesystem::remove(heavy);
    }

    void running(std::span<const std::string> models) const {
        for (const Path model : models) {
            const std::string name = "`" + model.stem().string() + "`";
            measure({m_self, "--inputs", model, file("in.npz")}, limit);
            const Usage plain =
                onWarmFiles({m_program, "run", model, "--inputs", file("in.npz"), "-o", file("out.npz")});
            compare("`run`, " + name, plain, "Python",
                    onWarmFiles({"python", "-c", runInPython, model, file("in.npz"), file("out.npz")}));
            compare("`run --first-nonfinite`, " + name,
                    onWarmFiles({m_program, "run", model, "--inputs", file("in.npz"), "--first-nonfinite"}), "`run`",
                    plain);
            measure({m_self, "--edit", model, file("edited.onnx")}, limit);
            const Usage one = onWarmFiles({m_program, "info", model});
            const Usage other = onWarmFiles({m_program, "info", file("edited.onnx")});
            compare("`diff`, " + name, onWarmFiles({m_program, "diff", model, file("edited.onnx")}), "`info` on both",
                    {one.seconds + other.seconds, one.megabytes + other.megabytes});
        }
    }

    void debugging(std::span<const std::string> models) const {
        writeLongLoop(file("loop.onnx"));
        compare("`run --first-nonfinite`, a Loop of 1,000 iterations",
                onWarmFiles({m_program, "run", file("loop.onnx"), "--first-nonfinite"}), "`run`",
                onWarmFiles({m_program, "run", file("loop.onnx")}));
        for (const Path model : models) {
            constexpr int samples = 64;
            writeSamples(model, file("samples"), samples);
            writeRoundedCopy(model, file("rounded.onnx"));
            const Usage one = onWarmFiles({m_self, "--samples", model, file("samples")});
            const Usage other = onWarmFiles({m_self, "--samples", file("rounded.onnx"), file("samples")});
            compare(text("`diff` over {} samples, `{}`", samples, model.stem().string()),
                    onWarmFiles({m_program, "diff", model, file("rounded.onnx"), "--samples", file("samples")}),
                    "running both on them", {one.seconds + other.seconds, one.megabytes + other.megabytes});
        }
    }

    void simplifying(const Path& model) const {
        compare("`simplify`, `" + model.stem().string() + "`",
                onWarmFiles({m_program, "edit", model, "--no-verify", "simplify", "-o", file("simple.onnx")}),
                "OnnxSlim",
                onWarmFiles(
                    {"python", "-c", "import onnxslim, sys; onnxslim.slim(*sys.argv[1:])", model, file("slim.onnx")}));
    }

    /// The peer is given a model that is prepared as Netwright prepares its own.
    void quantizing(const Path& model) const {
        constexpr int samples = 32;
        std::filesystem::remove_all(file("samples"));
        writeSamples(model, file("samples"), samples);
        compare(text("`quantize` on {} samples, `{}`", samples, model.stem().string()),
                onWarmFiles({m_program, "edit", model, "quantize", "--to", "int8", "--samples", file("samples"), "-o",
                             file("int8.onnx")}),
                "ONNX Runtime's quantiser",
                onWarmFiles({"python", Path(SOURCE_FOLDER) / "tests/bench/quantize.py", model, file("samples"),
                             file("peer.onnx")}));
    }

    void weightFiles() const {
        writeWeightFile(file("large.safetensors"), 4'000'000'000);
        writeWeightFile(file("small.safetensors"), 4'000'000);
        compare("`info`, 4 GB of safetensors", onWarmFiles({m_program, "info", file("large.safetensors")}),
                "4 MB in as many tensors", onWarmFiles({m_program, "info", file("small.safetensors")}));
    }

    void halving(const Path& heavy) const {
        compare("`convert_precision`, 1.6 GB",
                measure({m_program, "edit", heavy, "--no-verify", "convert_precision", "--to", "float16", "-o",
                         file("half.onnx")},
                        limit),
                "`onnx.load`", python("onnx.load(sys.argv[1])", heavy));
    }

    void verifying(const Path& heavy) const {
        const auto edit = [&](std::vector<std::string> words) {
            words.insert_range(words.begin(),
                               std::array<std::string, 5>{m_program, "edit", heavy, "-o", file("edited.onnx")});
            return onWarmFiles(words);
        };
        compare("A verified rename, 1.6 GB", edit({"rename", "--value", "v50", "--to", "middle"}), "with `--no-verify`",
                edit({"--no-verify", "rename", "--value", "v50", "--to", "middle"}));
        // Nothing is written, so that the difference is the verification alone.
        const Usage verified = edit({"--dry-run", "insert", "--after", "v1", "--op", "Identity"});
        const Usage unverified = edit({"--dry-run", "--no-verify", "insert", "--after", "v1", "--op", "Identity"});
        measure({m_self, "--inputs", heavy, file("in.npz")}, limit);
        compare("Verifying a node inserted after the first, 1.6 GB",
                {verified.seconds - unverified.seconds, verified.megabytes}, "`run`",
                onWarmFiles({m_program, "run", heavy, "--inputs", file("in.npz"), "-o", file("out.npz")}));
    }

    void growth() const {
        constexpr int small = 1000;
        const auto timeOf = [this](std::vector<std::string> command) {
            command.insert(command.begin(), m_program);
            return onWarmFiles(command).seconds;
        };
        for (const auto& [few, many] :
             std::views::zip(writeGrowingJobs(file(""), small), writeGrowingJobs(file(""), 10 * small))) {
            const double before = timeOf(few.arguments);
            const double after = timeOf(many.arguments);
            printRow(many.name + ", 10,000 nodes", text("{:.2f} s", after), "1,000 nodes", text("{:.2f} s", before),
                     text("{:.1f}", after / before));
        }
    }

    Path generate(const std::string& kind) const {
        measure({m_self, "--generate", kind, file(kind + ".onnx")}, 10 * limit);
        return file(kind + ".onnx");
    }

    void opening(const Path& model) const {
        const std::string name = "`" + model.stem().string() + "`";
        const Usage loading = python("onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1]))", model);
        compare("`render --flat`, " + name, render(model), "`onnx.load` and `infer_shapes`", loading);
        compare("Starting the window until the overview is painted, " + name,
                onColdFile({m_self, "--start", model, file("")}, model), "the same", loading);
    }

    void againstOtherTools(const Path& model) const {
        const std::string name = "`" + model.stem().string() + "`";
        const std::string work = "`render --flat`, " + name;
        const Usage ours = render(model);
        writeFiles(planFile(file("whole.dot"), contentFrom(wholeGraphDot(drawing(), false))));
        const Usage dot = measure({"dot", "-Tplain", file("whole.dot")}, limit, file("plain"));
        compare(work, ours, "whole-graph dot", dot);
        compare(
            work, ours, "dagre",
            measure({"node", "--stack-size=6000", Path(SOURCE_FOLDER) / "tests/bench/dagre.cjs", drawing()}, limit));
        if (!dot.finished)
            return;
        const std::size_t own = crossingsOfDrawing(drawing());
        const auto compareCrossings = [&](const std::string& baseline) {
            printRow("Crossings, " + name, std::to_string(own), baseline,
                     std::to_string(crossingsOfPlainDot(file("plain"))), "");
        };
        compareCrossings("whole-graph dot");
        writeFiles(planFile(file("whole.dot"), contentFrom(wholeGraphDot(drawing(), true))));
        if (measure({"dot", "-Tplain", file("whole.dot")}, limit, file("plain")).finished)
            compareCrossings("whole-graph dot, inputs in order");
    }

private:
    Path file(const std::string& name) const { return m_folder.filePath(QString::fromStdString(name)).toStdString(); }
    Path drawing() const { return file("drawing.json"); }
    Usage render(const Path& model) const {
        return onColdFile({m_program, "render", model, "--flat", "-o", drawing()}, model);
    }
    static Usage python(const std::string& code, const Path& model) {
        return onColdFile({"python", "-c", "import onnx, sys; " + code, model}, model);
    }
    /// The median of three, since a single short run may meet a busy disk.
    static Usage median(const std::vector<std::string>& command, const std::function<void()>& prepare) {
        std::vector<Usage> runs(3);
        for (Usage& run : runs) {
            prepare();
            run = measure(command, limit);
        }
        std::ranges::sort(runs, {}, &Usage::seconds);
        return runs[1];
    }
    static Usage onColdFile(const std::vector<std::string>& command, const Path& model) {
        return median(command, [&] { evict(model); });
    }
    static Usage onWarmFiles(const std::vector<std::string>& command) {
        return median(command, [] {});
    }

    Path m_self;
    Path m_program;
    QTemporaryDir m_folder;
};

void interaction(std::span<const std::string> models) {
    const Path resnet = Path(SOURCE_FOLDER) / "resources/examples/resnet50.onnx";
    const FrameTimes reference = slowFrames(resnet);
    const double referencePlayback = slowPlaybackFrame(resnet);
    for (const Path model : models) {
        const std::string name = "`" + model.stem().string() + "`";
        const FrameTimes frames = slowFrames(model);
        const auto compareFrames = [&](const std::string& work, double ours, double theirs) {
            printRow(work + name, text("{:.1f} ms", ours * 1000), "`resnet50`", text("{:.1f} ms", theirs * 1000),
                     text("{:.2g}", ours / theirs));
        };
        compareFrames("Slow frame while panning, ", frames.panned, reference.panned);
        compareFrames("Slow frame painted afresh, ", frames.whole, reference.whole);
        compareFrames("Slow frame of playback, ", slowPlaybackFrame(model), referencePlayback);
        for (const bool flat : {false, true}) {
            const auto [first, edit] = timeAnEdit(model, flat);
            printRow("One edit until redrawn, " + name + (flat ? " flat" : ""), text("{:.3f} s", edit),
                     "its first drawing", text("{:.3f} s", first), text("{:.2g}", edit / first));
        }
    }
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    // A child's peak memory starts from its parent's, so whatever needs much of it runs in a process of its own.
    const auto inOwnProcess = [&](const std::string& task, std::span<const std::string> models) {
        std::vector<std::string> command{argv[0], task};
        command.append_range(models);
        const QTemporaryDir folder;
        const Path output = folder.filePath("rows").toStdString();
        measure(command, 20 * limit, output);
        const SourceFile rows(output);
        std::cout << rows.read(0, rows.size()) << std::flush;
    };
    const std::string task = words.empty() ? "" : words.front();
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "default.warning=false"); // The offscreen platform lists all that it lacks.
    if (task == "--generate") {
        words.at(1) == "heavy" ? writeHeavyModel(words.at(2))
                               : writeIrregularModel(words.at(2), std::stoi(words.at(1)));
    } else if (task == "--inputs" || task == "--edit") {
        (task == "--inputs" ? writeInputs : writeEditedCopy)(words.at(1), words.at(2));
    } else if (task == "--running") {
        const Bench bench(argv[0]);
        bench.running(std::span(words).subspan(1));
        bench.running(std::array{bench.generate("heavy").string()});
    } else if (task == "--samples") {
        runOnSamples(words.at(1), words.at(2));
    } else if (task == "--debugging") {
        Bench(argv[0]).debugging(std::span(words).subspan(1));
    } else if (task == "--verifying") {
        const Bench bench(argv[0]);
        bench.verifying(bench.generate("heavy"));
    } else if (task == "--weights") {
        Bench(argv[0]).weightFiles();
    } else if (task == "--growth") {
        Bench(argv[0]).growth();
    } else if (task == "--tools") {
        Bench(argv[0]).againstOtherTools(words.at(1));
    } else if (task == "--opening") {
        for (const std::string& model : std::span(words).subspan(1))
            Bench(argv[0]).opening(model);
    } else if (task == "--simplifying") {
        for (const std::string& model : std::span(words).subspan(1))
            Bench(argv[0]).simplifying(model);
    } else if (task == "--precision") {
        const Bench bench(argv[0]);
        for (const std::string& model : std::span(words).subspan(1))
            bench.quantizing(model);
        bench.halving(bench.generate("heavy"));
    } else if (task == "--start") {
        for (const char* folder : {"XDG_CONFIG_HOME", "XDG_STATE_HOME"})
            qputenv(folder, words.at(2));
        const QApplication application(argc, argv);
        paintFirstScreen(words.at(1));
    } else if (task == "--interaction") {
        const QApplication application(argc, argv);
        interaction(std::span(words).subspan(1));
    } else {
        std::cout << "| Work | Netwright | Baseline | Its figure | Ratio |\n|---|---|---|---|---|\n";
        Bench(argv[0]).generatedModels();
        for (const std::string& model : words)
            inOwnProcess("--tools", {&model, 1});
        inOwnProcess("--opening", words);
        inOwnProcess("--interaction", words);
        inOwnProcess("--running", words);
        inOwnProcess("--debugging", words);
        inOwnProcess("--simplifying", words);
        inOwnProcess("--precision", words);
        inOwnProcess("--weights", {});
        inOwnProcess("--verifying", {});
        inOwnProcess("--growth", {});
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
