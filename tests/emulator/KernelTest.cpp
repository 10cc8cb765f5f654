// Memory spaces, control flow and what threads do together, in correct kernels.

#include "tests/emulator/Harness.h"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>
#include <set>

namespace evoc::emulator {
namespace {

class Kernels : public Emulator {
protected:
  /// Checks %r0 in each thread, under several schedules.
  void checkThreads(Snippet snippet, const std::function<uint32_t(uint32_t)> &expected) {
    snippet.body += " st.global.b32 [%own], %r0;";
    Words wanted(64);
    for (uint32_t thread = 0; thread < snippet.threads; ++thread)
      wanted[thread] = expected(thread);
    for (unsigned seed = 0; seed < 8; ++seed)
      EXPECT_EQ(wordsOf(snippet, seed), wanted) << snippet.body;
  }

  /// Runs one block of CubKernels.cu in place.
  static Words runCub(const char *name, unsigned threads, const Words &input,
                      unsigned sharedBytes = 0) {
    std::string text;
    std::getline(std::ifstream(EVOC_CUB_PTX), text, '\0');
    CUdeviceptr buffer = upload(input);
    EXPECT_OK(launch(load(text, name), 1, threads, buffer, nullptr, sharedBytes));
    return download(buffer, input.size());
  }

  static Words randomWords(size_t count) {
    Words words(count);
    std::ranges::generate(words, std::mt19937(count));
    return words;
  }
};

TEST_F(Kernels, VectorsAndNarrowLoads) {
  Words words = wordsOf({R"(st.global.v4.b32 [%buffer], {1, 2, 0x80ff, 4};
      ld.global.v2.b32 {%r0, %r1}, [%buffer]; st.global.v2.b32 [%buffer+16], {%r1, %r0};
      ld.global.s8 %r2, [%buffer+8]; ld.global.u8 %r3, [%buffer+8]; ld.global.s16 %r4, [%buffer+8];
      add.s64 %d0, %buffer, 48; st.global.v4.b32 [%d0+-16], {%r2, %r3, %r4, %r0};)"});
  words.resize(12);
  EXPECT_EQ(words, (Words{1, 2, 0x80ff, 4, 2, 1, 0, 0, ~0U, 0xff, 0xffff80ff, 1}));
}

TEST_F(Kernels, GenericAddressesReachEverySpace) {
  checkThreads(
      {R"(.local .align 4 .b8 depot[8];
      mov.b64 %d0, depot; cvta.local.u64 %d0, %d0; st.b32 [%d0+4], %t; ld.local.b32 %r1, [depot+4];
      mov.b64 %d1, tile; cvta.shared.u64 %d1, %d1; mad.wide.u32 %d1, %t, 4, %d1;
      st.b32 [%d1], 100; cvta.to.shared.u64 %d1, %d1; ld.shared.b32 %r2, [%d1];
      ld.global.b64 %d2, [pointer]; ld.b32 %r3, [%d2+4]; ld.const.b32 %r4, [table+8];
      add.s32 %r0, %r1, %r2; add.s32 %r0, %r0, %r3; add.s32 %r0, %r0, %r4;)",
       40, 1, ".const .align 4 .u32 table[3] = {7, 1000}; .global .u64 pointer = generic(table);"},
      [](uint32_t t) { return t + 1100; });
}

TEST_F(Kernels, SpecialRegistersFollowTheLaunch) {
  CUfunction function = load(Snippet{R"(
      mov.u32 %r0, %ctaid.z; mov.u32 %r1, %nctaid.y; mov.u32 %r2, %ctaid.y;
      mad.lo.u32 %r0, %r0, %r1, %r2; mov.u32 %r1, %ntid.z; mov.u32 %r2, %tid.z;
      mad.lo.u32 %r0, %r0, %r1, %r2; mov.u32 %r1, %ntid.y; mov.u32 %r2, %tid.y;
      mad.lo.u32 %r0, %r0, %r1, %r2; mov.u32 %r1, %ntid.x; mad.lo.u32 %r0, %r0, %r1, %t;
      mad.wide.u32 %d0, %r0, 8, %buffer; mov.u32 %r1, %laneid; mov.u32 %r2, %lanemask_lt;
      st.global.v2.b32 [%d0], {%r1, %r2};)"}
                                 .text());
  Words expected;
  for (uint32_t thread = 0; thread < 6 * 60; ++thread)
    expected.insert(expected.end(), {thread % 60 % 32, (1U << thread % 60 % 32) - 1});
  CUdeviceptr buffer = upload(Words(expected.size()));
  void *argument = &buffer;
  EXPECT_OK(cuLaunchKernel(function, 1, 2, 3, 5, 4, 3, 0, nullptr, &argument, nullptr));
  EXPECT_EQ(download(buffer, expected.size()), expected);
}

TEST_F(Kernels, LoopsOfDifferentLengths) {
  checkThreads({R"(mov.u32 %r0, 0; mov.u32 %r1, %t;
      again: .pragma "nounroll"; setp.eq.u32 %p0, %r1, 0; @%p0 bra done;
      add.u32 %r0, %r0, %r1; sub.u32 %r1, %r1, 1; bra.uni again;
      done: shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;)",
                64},
               [](uint32_t t) { return (t ^ 1) * ((t ^ 1) + 1) / 2; });
}

TEST_F(Kernels, JumpTablesAndScopes) {
  checkThreads({R"(rem.u32 %r1, %t, 3; table: .branchtargets a, b, c; brx.idx %r1, table;
      a: mov.u32 %r0, 10; bra end;
      b: mov.u32 %r0, 11; { .reg .b32 %r0; mov.u32 %r0, 99; bra end; end: } bra end;
      c: mov.u32 %r0, 12; end:)",
                33},
               [](uint32_t t) { return 10 + t % 3; });
}

TEST_F(Kernels, CallsPassValuesBothWays) {
  checkThreads({R"(mov.u32 %r0, %t; setp.ge.u32 %p0, %t, 20; @%p0 bra over;
      { .param .b32 in; .param .align 8 .b8 out[8]; st.param.b32 [in], %t;
        call (out), square, (in); ld.param.b32 %r0, [out+4]; }
      over: setp.gt.u32 %p0, %t, 99; @%p0 call stop;)",
                32, 1, R"(.func stop() { trap; }
      .func (.param .align 8 .b8 y[8]) square(.param .b32 x) {
      .reg .b32 %r<2>; .reg .pred %p; ld.param.b32 %r0, [x]; st.param.b32 [y+4], 77;
      setp.lt.u32 %p, %r0, 5; @%p ret; mul.lo.u32 %r1, %r0, %r0; st.param.b32 [y+4], %r1; ret; })"},
               [](uint32_t t) { return t < 5    ? 77
                                       : t < 20 ? t * t
                                                : t; });
}

TEST_F(Kernels, Shuffles) {
  checkThreads({"shfl.sync.up.b32 %r0|%p0, %t, 3, 0, -1; @!%p0 add.u32 %r0, %r0, 100;", 64},
               [](uint32_t t) { return t % 32 < 3 ? t + 100 : t - 3; });
  checkThreads({"shfl.sync.down.b32 %r0, %t, 2, 0x181f, -1;", 32},
               [](uint32_t t) { return t % 8 < 6 ? t + 2 : t; });
  checkThreads({"shfl.sync.idx.b32 %r0, %t, 19, 0x101f, -1;", 32},
               [](uint32_t t) { return t / 16 * 16 + 3; });
  checkThreads({R"(setp.lt.u32 %p0, %t, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0;
                   shfl.sync.bfly.b32 %r0, %t, 5, 31, %r1;)",
                32},
               [](uint32_t t) { return t ^ 5; });
}

TEST_F(Kernels, VotesMatchesAndReductions) {
  auto uniform = [&](const std::string &code, uint32_t expected) {
    checkThreads({"setp.lt.u32 %p0, %t, 5; " + code, 32}, [=](uint32_t) { return expected; });
  };
  uniform("vote.sync.ballot.b32 %r0, !%p0, -1;", ~31U);
  uniform("vote.sync.any.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1;", 1);
  uniform("vote.sync.all.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1;", 0);
  uniform("setp.gt.u32 %p0, %t, 99; vote.sync.uni.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1;", 1);
  uniform("match.all.sync.b32 %r0|%p1, %b, -1; @!%p1 trap;", ~0U);
  uniform("match.all.sync.b32 %r0|%p1, %t, -1; @%p1 trap;", 0);
  uniform("redux.sync.add.u32 %r0, %t, -1;", 496);
  uniform("sub.s32 %r1, %t, 9; redux.sync.min.s32 %r0, %r1, -1;", -9U);
  uniform("bar.red.popc.u32 %r0, 0, %p0;", 5);
  uniform("bar.red.or.pred %p1, 0, %p0; selp.b32 %r0, 1, 0, %p1;", 1);
  checkThreads({"and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, -1;", 32},
               [](uint32_t t) { return 0x55555555U << t % 2; });
  checkThreads({"activemask.b32 %r0;", 7}, [](uint32_t) { return 127; });
}

TEST_F(Kernels, AtomicMinimumAcrossBlocks) {
  Words words = wordsOf({R"(ld.volatile.global.b64 %d1, [least]; mad.lo.u32 %r0, %b, 64, %t;
      add.u32 %r0, %r0, 5; mov.b64 %d0, {%t, %r0}; atom.global.min.u64 %d1, [least], %d0;
      fence.sc.gpu; atom.relaxed.sys.global.add.u32 %r1, [%buffer+8], 1;
      setp.ne.u32 %p0, %r1, 191; @%p0 ret;
      membar.gl; ld.relaxed.gpu.b64 %d1, [least]; st.global.b64 [%buffer], %d1;)",
                         64, 3, ".global .u64 least = -1;"});
  words.resize(3);
  EXPECT_EQ(words, (Words{0, 5, 192}));
}

TEST_F(Kernels, TheSeedDecidesTheOrderOfBlocksWarpsAndLanes) {
  // Whoever comes first writes its number.
  Snippet race{R"(atom.global.add.u32 %r0, [%buffer], 1; setp.eq.u32 %p0, %r0, 0;
                  @%p0 st.global.v2.b32 [%buffer+8], {%b, %t};)",
               128, 4};
  std::set<uint32_t> blocks, warps, lanes;
  for (unsigned seed = 0; seed < 40; ++seed) {
    Words words = wordsOf(race, seed);
    EXPECT_EQ(wordsOf(race, seed), words);
    blocks.insert(words[2]);
    warps.insert(words[3] / 32);
    lanes.insert(words[3] % 32);
  }
  EXPECT_EQ(blocks.size(), 4U);
  EXPECT_EQ(warps.size(), 4U);
  EXPECT_GT(lanes.size(), 8U);
}

TEST_F(Kernels, CubRadixSort) {
  Words input = randomWords(1024), expected = input;
  std::ranges::sort(expected);
  EXPECT_EQ(runCub("radixSort", 256, input), expected);
}

TEST_F(Kernels, CubMergeSortOfAPartialTile) {
  Words input = randomWords(500), expected = input;
  std::ranges::sort(expected);
  EXPECT_EQ(runCub("mergeSort", 128, input, 513 * 4), expected);
}

TEST_F(Kernels, CubScan) {
  Words input = randomWords(200), expected = input;
  std::exclusive_scan(input.begin(), input.end(), expected.begin(), 0U);
  EXPECT_EQ(runCub("scan", 200, input), expected);
}

} // namespace
} // namespace evoc::emulator
