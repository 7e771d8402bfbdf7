#include "app/command.h"
#include "app/output.h"

#include <csignal>
#include <new>

int main(int argc, char** argv) {
#ifdef SIGXFSZ
    // A write past the user's limit on file size then fails like one to a full disk, and is cleaned up.
    std::signal(SIGXFSZ, SIG_IGN);
#endif
    try {
        return netwright::runCommandLine(argc, argv);
    } catch (const std::bad_alloc&) {
        netwright::printError("There is not enough memory.");
    } catch (const std::exception& error) {
        netwright::printError(error.what());
    }
    return netwright::Refused;
}
