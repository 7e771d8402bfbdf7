#include "app/completion.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace netwright {

std::vector<std::string> completionsOf(const std::vector<Command>& commands, std::span<const std::string> words) {
    if (words.empty())
        return {};
    const std::vector<Command>* choices = &commands;
    std::vector<Option> options;
    const Option* awaited = nullptr;
    // The file comes before the edit.
    bool wantsFile = false;
    for (const std::string& word : words.first(words.size() - 1)) {
        if (std::exchange(awaited, nullptr))
            continue;
        const auto option = std::ranges::find_if(
            options, [&](const Option& known) { return std::ranges::contains(split(known.names, ','), word); });
        if (word.starts_with('-') && option != options.end()) {
            awaited = option->takes == Option::Takes::Nothing ? nullptr : &*option;
        } else if (const auto command = std::ranges::find(*choices, word, &Command::name); command != choices->end()) {
            wantsFile = choices == &commands;
            options.append_range(command->options);
            choices = &command->nested;
        } else {
            wantsFile = false;
        }
    }

    std::vector<std::string> offers;
    if (awaited) {
        if (awaited->placeholder.contains('|'))
            offers = split(awaited->placeholder, '|');
    } else if (words.back().starts_with('-')) {
        offers = options.empty() ? std::vector<std::string>{"--help", "--version"} : std::vector<std::string>{"--help"};
        for (const Option& option : options)
            offers.push_back(split(option.names, ',').front());
    } else if (!wantsFile && (choices != &commands || words.size() == 1)) {
        for (const Command& command : *choices)
            offers.push_back(command.name);
    }
    std::erase_if(offers, [&](const std::string& offer) { return !offer.starts_with(words.back()); });
    return offers;
}

} // namespace netwright
