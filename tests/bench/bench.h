#pragma once

#include "core/files/source_file.h"

#include <chrono>
#include <vector>

namespace netwright::bench {

struct Usage {
    double seconds = 0;
    double megabytes = 0;
    /// False if it was stopped at the time limit, which makes the figures lower bounds.
    bool finished = true;
};

/// The time and peak memory of a whole process. Throws if it fails, which for Netwright status 1 is not.
Usage measure(std::vector<std::string> command, std::chrono::seconds limit, const Path& output = "/dev/null");

/// Drops a file from the system's cache, so that it is next read from the disk.
void evict(const Path& file);

/// A chain of blocks that all differ, and one of MatMuls with 1.6 GB of inline weights.
void writeIrregularModel(const Path& path, int nodes);
void writeHeavyModel(const Path& path);
/// A safetensors file of 1,000 equal tensors, whose data is a hole.
void writeWeightFile(const Path& path, std::int64_t bytes);

/// Generated inputs as an .npz file, and a copy with one node more and with other names for all else.
void writeInputs(const Path& model, const Path& target);
void writeEditedCopy(const Path& model, const Path& target);

/// A Loop of 1,000 iterations through a small recurrent cell, with a NaN near its end.
void writeLongLoop(const Path& path);
/// A folder of generated inputs, and a copy of the model whose weights are rounded to eight bits.
void writeSamples(const Path& model, const Path& folder, int count);
void writeRoundedCopy(const Path& model, const Path& target);
/// Loads the model once, and runs it on each.
void runOnSamples(const Path& model, const Path& folder);

/// A command whose time should grow with the size of its model, and no faster.
struct GrowingJob {
    std::string name;
    std::vector<std::string> arguments;
};
/// Writes their models and recipes, with about `size` nodes each.
std::vector<GrowingJob> writeGrowingJobs(const Path& folder, int size);

/// The boxes and wires of a drawing's JSON as DOT: fixed sizes, no labels, and a wire for each tag too.
std::string wholeGraphDot(const Path& drawing, bool inArgumentOrder);

/// How often wires cross, in a drawing's JSON and in the output of `dot -Tplain`. Wires that share a stretch count
/// once.
std::size_t crossingsOfDrawing(const Path& drawing);
std::size_t crossingsOfPlainDot(const Path& plain);

struct FrameTimes {
    double panned = 0;
    double whole = 0;
};
/// The 95th-percentile time of a 1920x1080 frame of the flat drawing, at the worst of a range of zooms: while panning,
/// and when all of it is painted afresh.
FrameTimes slowFrames(const Path& model);

struct EditTimes {
    double firstDrawing = 0;
    double edit = 0;
};

/// In the whole window: from the file to its drawing, and the median from inserting a node to the next drawing.
EditTimes timeAnEdit(const Path& model, bool flat);

/// Starts the window as the program does, and ends the process once the model's first screen is painted.
[[noreturn]] void paintFirstScreen(const std::string& model);

/// The 95th percentile of moving the timeline to another step and painting the whole window.
double slowPlaybackFrame(const Path& model);

} // namespace netwright::bench
