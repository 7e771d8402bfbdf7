#include "app/command.h"
#include "app/completion.h"
#include "app/output.h"
#include "core/base/error.h"

#include <CLI/CLI.hpp>

#include <map>

namespace netwright {
namespace {

std::string keyOf(const Option& option) {
    return option.names.substr(0, option.names.find(','));
}

void declare(CLI::App& parent, const Command& command) {
    CLI::App& app = *parent.add_subcommand(command.name, command.summary);
    app.footer(command.footer);
    app.require_subcommand(0, 1);
    // The flags of `edit` itself, such as -o, may follow those of the edit.
    app.fallthrough(parent.get_parent() != nullptr);
    app.group(parent.get_parent() ? "EDITS" : "COMMANDS");
    for (const Option& option : command.options) {
        CLI::Option* added =
            option.takes == Option::Takes::Nothing ? app.add_flag(option.names) : app.add_option(option.names);
        added->description(option.help)->required(option.required)->type_name(option.placeholder);
        if (option.takes == Option::Takes::Repeated)
            added->take_all();
        if (option.takes == Option::Takes::Several)
            added->expected(1, -1)->allow_extra_args()->take_all();
    }
    for (const Command& nested : command.nested)
        declare(app, nested);
}

std::map<std::string, std::vector<std::string>> valuesOf(const CLI::App& app, const Command& command) {
    std::map<std::string, std::vector<std::string>> values;
    for (const Option& option : command.options)
        if (const CLI::Option* parsed = app.get_option(keyOf(option)); parsed->count() > 0) {
            if (option.takes == Option::Takes::One && parsed->count() > 1)
                refuse("{} is given more than once.", keyOf(option));
            values.emplace(keyOf(option), parsed->results());
        }
    return values;
}

Invocation invocationOf(const char* program, const CLI::App& app, const Command& command) {
    Invocation invocation{program, valuesOf(app, command)};
    for (const Command& nested : command.nested)
        if (app.got_subcommand(nested.name)) {
            invocation.nested = nested.name;
            invocation.nestedValues = valuesOf(*app.get_subcommand(nested.name), nested);
        }
    return invocation;
}

std::string suggestCommand(const std::string& word, const std::vector<Command>& commands) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const Command& command : commands)
        names.push_back(command.name);
    return suggestion(word, names);
}

} // namespace

int runCommandLine(int argc, char** argv) {
    const std::vector commands{infoCommand(), checkCommand(),  orderCommand(),   selectCommand(), costCommand(),
                               editCommand(), joinCommand(),   splitCommand(),   renderCommand(), runCommand(),
                               diffCommand(), reduceCommand(), convertCommand(), tensorCommand(), markCommand()};
    if (argc > 1 && argv[1] == std::string_view("--complete")) {
        for (const std::string& offer : completionsOf(commands, std::vector<std::string>(argv + 2, argv + argc)))
            printLine(offer);
        return Done;
    }
    CLI::App app("Netwright views and edits neural-network graphs. With no command, it opens the window.", "netwright");
    app.footer("Exit status: 0 done, 1 a check found something, 2 refused, with no output file touched.");
    app.set_version_flag("--version", "netwright " NETWRIGHT_VERSION);
    app.require_subcommand(0, 1);
    std::vector<std::string> files;
    app.add_option("FILE", files, "Models to open in the window")->type_name("");
    // The Python package gives this, and help leaves it out.
    std::string lent;
    app.add_option("--lent", lent)->group("");
    for (const Command& command : commands)
        declare(app, command);

    const std::span<char*> words(argv, argc);
    const auto named = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Command::name);
    const auto dashes = named != commands.end() && named->takesTrailing
                            ? std::ranges::find(words, std::string_view("--"))
                            : words.end();
    try {
        app.parse(static_cast<int>(dashes - words.begin()), argv);
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        std::string path = "netwright";
        std::string hint;
        for (const Command& command : commands)
            if (app.got_subcommand(command.name)) {
                path += " " + command.name;
                for (const std::string& extra : app.get_subcommand(command.name)->remaining())
                    hint = hint.empty() ? suggestCommand(extra, command.nested) : hint;
            }
        refuse("{}.{} See '{} --help'.", error.what(), hint, path);
    }

    for (const Command& command : commands)
        if (app.got_subcommand(command.name)) {
            if (!files.empty())
                refuse("The command comes first: netwright {} {}", command.name, files.front());
            const ReadLog reads;
            Invocation invocation = invocationOf(argv[0], *app.get_subcommand(command.name), command);
            invocation.reads = &reads;
            invocation.trailing.assign(dashes == words.end() ? dashes : dashes + 1, words.end());
            return command.run(invocation);
        }
    if (!files.empty() && !std::filesystem::exists(files.front()))
        refuse("'{}' is neither a file nor a command.{}", files.front(), suggestCommand(files.front(), commands));
    return runWindow(argv[0], files, lent);
}

} // namespace netwright
