#include "tests/support/random_tangle.h"

#include "core/base/text.h"
#include "tests/support/models.h"

#include <array>

namespace netwright::test {
namespace {

/// Each takes A, and perhaps B, of batch×4×2×4, and makes Y of that shape. @ stands for a number of its own.
constexpr auto tanglePieces = std::to_array<std::string_view>({
    "t@ = Transpose<perm = [0, 2, 3, 1]>(A)  r@ = Relu(t@)  Y = Transpose<perm = [0, 3, 1, 2]>(r@)",
    "t@ = Transpose<perm = [0, 2, 3, 1]>(A)  Y = Transpose<perm = [0, 2, 1, 3]>(t@)",
    "t@ = Transpose<perm = [0, 2, 3, 1]>(A)  r@ = Softmax<axis = 3>(t@)  Y = Transpose<perm = [0, 3, 1, 2]>(r@)",
    "f@ = Flatten(A)  s@ = Shape(B)  Y = Reshape(f@, s@)",
    "s@ = Shape(A)  n@ = Gather(s@, index0)  u@ = Unsqueeze(n@, first)  c@ = Concat<axis = 0>(u@, rest)  "
    "f@ = Reshape(A, c@)  e@ = Neg(f@)  Y = Reshape(e@, s@)",
    "u@ = Unsqueeze(A, first)  w@ = Unsqueeze(u@, first)  q@ = Squeeze(w@, first)  Y = Squeeze(q@, first)",
    "d@ = Cast<to = 11>(A)  Y = Cast<to = 1>(d@)",
    "d@ = Mul(A, ten)  i@ = Cast<to = 6>(d@)  l@ = Cast<to = 7>(i@)  c@ = Cast<to = 1>(l@)  Y = Tanh(c@)",
    "m@ = Mul(one, A)  Y = Add(m@, zero)",
    "d@ = Sub(zero, A)  Y = Identity(d@)",
    "d@ = Dropout(A)  s@ = Shape(B)  Y = Expand(d@, s@)",
    "p@ = Tanh(A)  q@ = Tanh(A)  Y = Add(p@, q@)",
    "p@ = Elu<alpha = 0.5>(A)  q@ = Elu<alpha = 0.25>(A)  Y = Sub(p@, q@)",
    "p@ = Sub(A, B)  q@ = Sub(B, A)  Y = Max(p@, q@)",
    "k@ = Constant<value = float[4] {1, 2, 3, 4}>()  e@ = Sqrt(k@)  Y = Div(A, e@)",
    "s@ = Shape(A)  n@ = Gather(s@, index1)  c@ = Equal(n@, four)  "
    "Y = If(c@) <then_branch = t@ () => (float[N,4,2,4] p@) { p@ = Sin(A) }, else_branch = e@ () => (float[N,4,2,4] "
    "q@) { q@ = Cos(B) }>",
    "s@ = Shape(A)  n@ = Gather(s@, index0)  c@ = Greater(n@, two)  "
    "Y = If(c@) <then_branch = t@ () => (float[N,4,2,4] p@) { p@ = Identity(A) }, else_branch = e@ () => "
    "(float[N,4,2,4] q@) { m@ = Mul(B, one)  q@ = Neg(m@) }>",
    "Y = Loop(two, yes, A) <body = b@ (int64 i@, bool g@, float[N,4,2,4] v@) => (bool h@, float[N,4,2,4] w@) "
    "{ h@ = Identity(g@)  k@ = Sqrt(ten)  t@ = Tanh(v@)  u@ = Tanh(A)  m@ = Div(t@, k@)  w@ = Add(m@, u@) }>",
    "c@ = Conv(A, filters@)  Y = BatchNormalization(c@, scale, bias, bias, scale)",
    "c@ = ConvTranspose(A, filters@, bias)  m@ = Mul(c@, channels)  Y = Sub(m@, channels)",
    "c@ = Conv(A, filters@)  Y = Mul(c@, bias)",
    "c@ = Conv(A, filters@)  Y = Sub(channels, c@)",
    "c@ = Conv(A, filters@, bias)  n@ = Mul(c@, ten)  t@ = Tanh(n@)  Y = Add(t@, c@)",
    "p@ = Pad(A, pads)  Y = Conv<strides = [1, 1], dilations = [2, 1]>(p@, tall@)",
    "f@ = Reshape(A, rows)  g@ = Gemm(f@, matrix@, bias)  s@ = Shape(A)  Y = Reshape(g@, s@)",
    "g@ = MatMul(A, matrix@)  Y = Mul(g@, bias)",
    "a@ = Add(A, three)  c@ = Clip(a@, zero, six)  m@ = Mul(A, c@)  Y = Div(m@, six)",
    "a@ = Add(A, three)  c@ = Clip(a@, one, six)  m@ = Mul(A, c@)  Y = Div(m@, six)",
    "d@ = Div(A, root)  e@ = Erf(d@)  a@ = Add(e@, one)  m@ = Mul(A, a@)  Y = Mul(m@, half)",
    "m@ = ReduceMean(A, last)  c@ = Sub(A, m@)  q@ = Mul(c@, c@)  v@ = ReduceMean(q@, last)  a@ = Add(v@, half)  "
    "s@ = Sqrt(a@)  d@ = Div(c@, s@)  w@ = Mul(d@, scale)  Y = Add(w@, bias)",
    "m@ = ReduceMean(A, second)  c@ = Sub(A, m@)  q@ = Mul(c@, c@)  v@ = ReduceMean(q@, second)  a@ = Add(v@, half)  "
    "s@ = Sqrt(a@)  Y = Div(c@, s@)",
    "Y = Slice(A, last, lowest, last, last)",
    "c@ = Concat<axis = 1>(A, B)  d@ = Concat<axis = 1>(c@, A)  Y = Gather<axis = 1>(d@, picks)",
    "Y = local.Twice(A)",
});

} // namespace

std::string randomTangle(std::mt19937& random, int pieces) {
    std::string weights =
        "float zero = {0}, float half = {0.5}, float one = {1}, float three = {3}, float six = {6}, float ten = {10}, "
        "float root = {1.41421356}, int64 index0 = {0}, int64 index1 = {1}, int64 two = {2}, int64 four = {4}, "
        "bool yes = {1}, int64[1] first = {0}, int64[1] second = {1}, int64[1] last = {-1}, int64[1] lowest = {-99}, "
        "int64[2] rest = {-1, 2}, int64[2] rows = {-1, 4}, int64[4] picks = {0, 5, 7, 10}, "
        "int64[8] pads = {0, 0, 2, 0, 0, 0, 0, 0}, float[4] scale = {0.5, 1, 1.5, 2}, " +
        someWeight("bias", {4}) + ", " + someWeight("channels", {4, 1, 1});
    std::vector<std::string> values{"x", "z"};
    std::string body;
    for (int number = 0; number < pieces; ++number) {
        std::string piece =
            replaced(std::string(tanglePieces.at(random() % tanglePieces.size())), "@", std::to_string(number));
        for (const auto& [name, sizes] :
             {std::pair("filters", std::vector{4, 4, 1, 1}), std::pair("tall", std::vector{4, 4, 2, 1}),
              std::pair("matrix", std::vector{4, 4})})
            if (piece.contains(name))
                weights += ", " + someWeight(text("{}{}", name, number), sizes);
        const std::string other = values[random() % values.size()];
        for (const auto& [letter, name] : {std::pair("A", values.back()), std::pair("B", other)})
            for (const char* after : {")", ","})
                piece = replaced(piece, text("{}{}", letter, after), text("{}{}", name, after));
        body += replaced(piece, "Y =", values.emplace_back(text("y{}", number)) + " =") + "\n";
    }
    return text(R"(<ir_version: 9, opset_import: ["" : {0}, "local" : 1]>
        g (float[N,4,2,4] x, float[N,4,2,4] z) => (float[N,4,2,4] {1}, float[N,4,2,4] {2}) <{3}> {{ {4} }}
        <domain: "local", opset_import: ["" : {0}]> Twice (p) => (q) {{
            k = Constant<value = float {{4}}>()  r = Sqrt(k)  i = Identity(p)  m = Mul(i, r)  q = Identity(m) }})",
                random() % 2 == 0 ? 18 : 20, values.back(), values[2 + random() % (pieces - 1)], weights, body);
}

} // namespace netwright::test
