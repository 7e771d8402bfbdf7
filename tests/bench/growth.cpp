#include "core/base/text.h"
#include "core/files/file_plan.h"
#include "core/formats/onnx/onnx.h"
#include "tests/bench/bench.h"

namespace netwright::bench {
namespace {

/// A pattern for each number from 1 up, which it gets as # and the one before as @.
std::string repeated(int count, std::string_view pattern, std::string_view separator = " ") {
    std::vector<std::string> parts;
    for (int number = 1; number <= count; ++number)
        parts.push_back(
            replaced(replaced(std::string(pattern), "#", std::to_string(number)), "@", std::to_string(number - 1)));
    return joined(parts, separator);
}

std::string chain(int count, std::string_view link) {
    return text("g (float[1,4] v0) => (float[1,4] v{}) {{ {} }}", count, repeated(count, link));
}

std::string fan(int count) {
    return text("g (float[1,4] x) => ({}) {{ {} }}", repeated(count, "float[1,4] v#", ", "),
                repeated(count, "[n#] v# = Relu(x)"));
}

std::string calls(int count) {
    return chain(count, "v# = local.F#(v@)") +
           repeated(count, R"(<domain: "local", opset_import: ["" : 18]> F# (a) => (b) { t = Relu(a)  b = Tanh(t) })");
}

} // namespace

std::vector<GrowingJob> writeGrowingJobs(const Path& folder, int size) {
    std::vector<GrowingJob> jobs;
    const auto write = [&](const std::string& graph) {
        const Path path = folder / text("{}-{}.onnx", jobs.size(), size);
        onnx_format::dialect().save(
            onnx_format::parse(R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]> )" + graph), path, {});
        return path.string();
    };
    const std::string result = folder / "result.onnx";
    const auto addRecipe = [&](const std::string& name, const std::string& graph, const std::string& steps) {
        const Path recipe = folder / text("{}-{}.json", jobs.size(), size);
        writeFiles(planFile(recipe, contentFrom("[" + replaced(steps, "'", "\"") + "]")));
        jobs.push_back({name, {"edit", write(graph), "--recipe", recipe, "-o", result}});
    };
    const std::string relus = chain(size, "v# = Relu(v@)");
    const std::string values = repeated(size - 1, "'v#'", ", ");
    addRecipe("`set_batch` on baked Reshapes",
              chain(size, "s# = Constant<value_ints = [1, 4]>()  v# = Reshape(v@, s#)"),
              "{'edit': 'set_batch', 'size': 'n'}");
    addRecipe("Adding outputs", relus, "{'edit': 'add_output', 'values': [" + values + "]}");
    addRecipe("Removing outputs", fan(size), "{'edit': 'remove_output', 'values': [" + values + "]}");
    addRecipe("Bypassing what makes outputs", fan(size),
              "{'edit': 'bypass', 'nodes': [" + repeated(size / 2, "'n#'", ", ") + "]}");
    addRecipe("A recipe with an insertion for each node", relus,
              repeated(size, "{'edit': 'insert', 'after': 'v@', 'op': 'Neg'}", ", "));
    addRecipe("`rewrite` in as many functions", calls(size),
              "{'edit': 'rewrite', 'match': [{'op': 'Relu', 'inputs': ['a'], 'outputs': ['b']}], "
              "'with': [{'op': 'Elu', 'inputs': ['a'], 'outputs': ['b']}]}");
    const std::string functions = write(calls(size));
    jobs.push_back({"`join` of models with as many functions", {"join", functions, functions, "-o", result}});
    const std::string wide = text("g (float[1,4] x) => (float[1,4] y) {{ {} y = Sum({}) }}",
                                  repeated(size, "v# = Tanh(x)"), repeated(size, "v#", ", "));
    jobs.push_back({"The PyTorch export of a wide graph", {"convert", write(wide), "-o", folder / "result.py"}});
    return jobs;
}

} // namespace netwright::bench
