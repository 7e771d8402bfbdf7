#include "app/command.h"
#include "app/output.h"
#include "core/files/scratch_folder.h"

#include <new>

int main(int argc, char** argv) {
    netwright::removeScratchOnInterrupt();
    try {
        const int status = netwright::runCommandLine(argc, argv);
        netwright::finishOutput();
        return status;
    } catch (const std::bad_alloc&) {
        netwright::printError("There is not enough memory.");
    } catch (const std::exception& error) {
        netwright::printError(error.what());
    }
    return netwright::Refused;
}
