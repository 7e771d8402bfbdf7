#pragma once

#include "core/files/file_plan.h"
#include "core/files/read_log.h"

#include "core/base/error.h"
#include "core/formats/format.h"
#include <map>
#include <string>
#include <vector>

namespace netwright {

enum ExitStatus { Done = 0, Found = 1, Refused = 2 };

struct Option {
    enum class Takes { Nothing, One, Repeated, Several };

    /// "FILE" for a positional, or flags such as "--output,-o". Its values are looked up under the first.
    std::string names;
    std::string help;
    Takes takes = Takes::One;
    std::string placeholder;
    bool required = false;
};

/// What was given on the command line.
struct Invocation {
    /// As it was started. Qt finds the files beside it by this.
    std::string program;
    std::map<std::string, std::vector<std::string>> values;
    /// The nested command, such as the edit of `edit`, if one was given.
    std::string nested;
    std::map<std::string, std::vector<std::string>> nestedValues;
    /// The words after --, for a command that takes them.
    std::vector<std::string> trailing;
    /// All that the command has read so far.
    const ReadLog* reads = nullptr;

    bool has(const std::string& name) const { return values.contains(name); }
    std::vector<std::string> all(const std::string& name) const {
        return has(name) ? values.at(name) : std::vector<std::string>();
    }
    std::string one(const std::string& name) const { return has(name) ? values.at(name).front() : ""; }
};

/// Writes a command's outputs, none of which may replace what it has read. Nobody can be asked, so an objection stands.
void writeOutputs(const Invocation& given, const std::function<std::vector<FilePlan>()>& plan);

/// A subcommand, described without the parser's own types, which are slow to compile.
struct Command {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    std::string footer;
    /// Throws a Refusal to exit with status 2.
    ExitStatus (*run)(const Invocation&) = nullptr;
    std::vector<Command> nested;
    /// The words after -- are another program's, and are not parsed.
    bool takesTrailing = false;
};

Command infoCommand();
Command checkCommand();
Command orderCommand();
Command selectCommand();
Command costCommand();
Command editCommand();
Command joinCommand();
Command splitCommand();
Command renderCommand();
Command runCommand();
Command diffCommand();
Command reduceCommand();
Command markCommand();
Command convertCommand();
Command tensorCommand();

/// Opens the window and returns when it is closed. `lent` is the folder of a Loan, or empty.
int runWindow(std::string program, const std::vector<std::string>& files, const Path& lent);

int runCommandLine(int argc, char** argv);

inline Option fileOption() {
    return {"FILE", "The model; its format is told from its content", Option::Takes::One, "", true};
}

inline Option storageOption() {
    return {"--store-weights", "Put the weights inside the ONNX file, or in one beside it; by default where they were",
            Option::Takes::One, "inline|external"};
}

inline WeightStorage storageFor(const Invocation& given) {
    const std::string place = given.one("--store-weights");
    if (given.has("--store-weights") && place != "inline" && place != "external")
        refuse("--store-weights is inline or external, not '{}'.", place);
    return place.empty()       ? WeightStorage::AsBefore
           : place == "inline" ? WeightStorage::Inline
                               : WeightStorage::External;
}

inline Option jsonOption() {
    return {"--json", "Print one JSON object instead of tables", Option::Takes::Nothing};
}

inline Option graphOption() {
    return {"--graph", "A subgraph (NODE>ATTRIBUTE) or a function (@NAME) in place of the main graph",
            Option::Takes::One, "ADDRESS"};
}

inline Option outputOption(std::string help) {
    return {"--output,-o", std::move(help), Option::Takes::One, "OUT", true};
}

} // namespace netwright
