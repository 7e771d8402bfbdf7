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

} // namespace netwright
