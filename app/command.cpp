#include "app/command.h"

namespace netwright {

void writeOutputs(const Invocation& given, const std::function<std::vector<FilePlan>()>& plan) {
    // Planning looks at the files that are to be replaced, which makes them no inputs.
    const FileStamps inputs = given.reads->files();
    try {
        writeFiles(plan(), {.inputs = inputs});
    } catch (const Objection& objection) {
        refuse("{} Choose another name or folder, or move that file away.", objection.what());
    }
}

void leaveToTheSystem(std::shared_ptr<const void> large) {
    static auto& kept = *new std::vector<std::shared_ptr<const void>>;
    kept.push_back(std::move(large));
}

} // namespace netwright
