#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace netwright {

/// What a block is recognised as.
enum class BlockKind : std::uint8_t {
    Unknown,
    TransformerLayer,
    Attention,
    Mlp,
    GatedMlp,
    MixtureOfExperts,
    Embedding,
    SqueezeAndExcite,
    ResidualBlock,
    ResidualBottleneck,
    InvertedResidual,
    SeparableConvolution,
    ShuffleUnit,
    Inception,
    Fire,
    DenseLayer,
    Transition,
    LstmCell,
    GruCell,
    /// These come from where a block lies, and not from what it holds.
    Positions,
    Mask,
    Backbone,
    Neck,
    Head,
    Ending,
    EncoderLevel,
    BottomLevel,
    DecoderLevel,
};

/// What a closed block is coloured by.
enum class Contents : std::uint8_t {
    Convolution,
    Linear,
    Attention,
    Recurrent,
    Embedding,
    Normalization,
    Pooling,
    Other
};

/// How much of a screen a graph may take.
enum class Room : std::uint8_t { Screen, Inset };

/// A stretch of the steps of a Dataflow.
struct Block {
    int begin = 0;
    int end = 0;
    BlockKind kind = BlockKind::Unknown;
    /// If it is a run of alike blocks, where each begins. Its kind is then theirs.
    std::vector<int> repeats;
    /// It is drawn open, with these parts.
    std::vector<Block> shownParts;
    /// Tells it from the other parts of the block around it, and stays the same through edits.
    int number = 0;

    int size() const { return end - begin; }
    bool isRun() const { return !repeats.empty(); }
    /// One of a run.
    Block member(std::size_t index) const {
        return {repeats[index], index + 1 < repeats.size() ? repeats[index + 1] : end, kind};
    }
    bool operator==(const Block&) const = default;
};

using Blocks = std::vector<Block>;

/// A block, with what it takes to find its overview again.
struct BlockInRoom {
    Block block;
    Room room = Room::Screen;

    bool operator==(const BlockInRoom&) const = default;
};

} // namespace netwright
