// Single instructions, against results worked out from the PTX manual.

#include "tests/emulator/Harness.h"

#include <bit>
#include <cfenv>

namespace evoc::emulator {
namespace {

uint64_t bits(float value) { return std::bit_cast<uint32_t>(value); }
uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }

class Arithmetic : public Emulator {
protected:
  /// The result is the first of %p0, %h0, %r0 and %d0 that the code names.
  void check(std::initializer_list<std::pair<std::string, uint64_t>> cases) {
    for (const auto &[code, expected] : cases) {
      const char *store = code.find("%p0") != std::string::npos
                              ? "; selp.b32 %r0, 1, 0, %p0; st.global.b32 [%buffer], %r0;"
                          : code.find("%h0") != std::string::npos ? "; st.b16 [%buffer], %h0;"
                          : code.find("%r0") != std::string::npos ? "; st.b32 [%buffer], %r0;"
                                                                  : "; st.b64 [%buffer], %d0;";
      Words words = wordsOf({code + store});
      EXPECT_EQ(uint64_t{words[1]} << 32 | words[0], expected) << code;
    }
  }
};

TEST_F(Arithmetic, IntegersWrap) {
  check({{"add.s32 %r0, 0x7fffffff, 1", 0x80000000},
         {"sub.u16 %h0, 1, 2", 0xffff},
         {"mul.lo.s64 %d0, -3, 0x100000000", 0xfffffffd00000000},
         {"mad.lo.u32 %r0, 0x10000, 0x10001, 7", 0x10007},
         {"neg.s32 %r0, 5", 0xfffffffb},
         {"abs.s16 %h0, -7", 7},
         {"abs.s32 %r0, 0x80000000", 0x80000000},
         {"add.u32 %r1, 0xffffffff, 2; cvt.u64.u32 %d0, %r1", 1}});
}

TEST_F(Arithmetic, CarriesChain) {
  check({{"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 2, 3", 6},
         {"add.cc.u32 %r1, -1, 0; addc.u32 %r0, 2, 3", 5},
         {"add.cc.s64 %d1, -1, 1; addc.cc.s64 %d1, 7, -1; addc.s64 %d0, 0, 0", 1},
         {"sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 4, 4; subc.u32 %r0, 9, 2", 6},
         {"sub.cc.u32 %r1, 4, 4; subc.u32 %r0, 9, 2", 7}});
}

TEST_F(Arithmetic, ProductsKeepTheirHighHalf) {
  check({{"mul.hi.u32 %r0, 0xffffffff, 0xffffffff", 0xfffffffe},
         {"mul.hi.s32 %r0, -1, 5", 0xffffffff},
         {"mul.hi.u16 %h0, 0x8000, 6", 3},
         {"mul.hi.u64 %d0, -1, 3", 2},
         {"mul.hi.s64 %d0, -1, 3", ~0ULL},
         {"mul.wide.u32 %d0, 0xffffffff, 2", 0x1fffffffe},
         {"mul.wide.s32 %d0, -2, 3", -6ULL},
         {"mul.wide.s16 %r0, -2, 3", 0xfffffffa},
         {"mad.wide.s32 %d0, -2, 3, 0x100000000", 0xfffffffa},
         {"mad.hi.u32 %r0, 0x80000000, 8, 1", 5}});
}

TEST_F(Arithmetic, DivisionAndOrderFollowTheSign) {
  check({{"div.s32 %r0, -7, 2", 0xfffffffd},
         {"div.u32 %r0, -7, 2", 0x7ffffffc},
         {"div.u32 %r0, 7, -1", 0},
         {"div.s64 %d0, 0x8000000000000000, -1", 0x8000000000000000},
         {"rem.s32 %r0, -7, 2", 0xffffffff},
         {"rem.u64 %d0, 17, 5", 2},
         {"min.s32 %r0, -1, 1", 0xffffffff},
         {"min.u32 %r0, -1, 1", 1},
         {"max.s16 %h0, -1, 1", 1},
         {"max.u64 %d0, -1, 1", ~0ULL}});
}

TEST_F(Arithmetic, ShiftsClampTheirCount) {
  check({{"shl.b32 %r0, 3, 31", 0x80000000},
         {"shl.b32 %r0, 1, 32", 0},
         {"shl.b64 %d0, 1, 64", 0},
         {"shr.u32 %r0, -1, 33", 0},
         {"shr.b16 %h0, 0x8000, 15", 1},
         {"shr.s32 %r0, 0x80000000, 99", 0xffffffff},
         {"shr.s64 %d0, -8, 1", -4ULL},
         {"shf.l.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 40", 0xbcdef012},
         {"shf.r.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 8", 0xf0123456},
         {"shf.l.clamp.b32 %r0, 1, 2, 40", 1},
         {"shf.r.clamp.b32 %r0, 1, 2, 40", 2}});
}

TEST_F(Arithmetic, BitFields) {
  check({{"bfe.u32 %r0, 0xabcd, 4, 8", 0xbc},
         {"bfe.s32 %r0, 0xabcd, 4, 8", 0xffffffbc},
         {"bfe.s32 %r0, 0x80000000, 28, 8", 0xfffffff8},
         {"bfe.s32 %r0, -1, 4, 0", 0},
         {"bfe.u64 %d0, 0xf000000000000000, 60, 9", 0xf},
         {"bfi.b32 %r0, 0xf12, 0xaaaaaaaa, 8, 8", 0xaaaa12aa},
         {"bfi.b32 %r0, 1, 6, 32, 8", 6},
         {"bmsk.clamp.b32 %r0, 4, 8", 0xff0},
         {"bmsk.clamp.b32 %r0, 28, 40", 0xf0000000},
         {"bmsk.wrap.b32 %r0, 33, 34", 6},
         {"prmt.b32 %r0, 0x33221100, 0x77665544, 0x0473", 0x00447733},
         {"prmt.b32 %r0, 0x0180, 0, 0x9880", 0x00ffff80},
         {"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a},
         {"popc.b64 %r0, 0xf00000001", 5},
         {"clz.b32 %r0, 0", 32},
         {"clz.b64 %r0, 1", 63},
         {"brev.b32 %r0, 6", 0x60000000},
         {"bfind.u32 %r0, 0", 0xffffffff},
         {"bfind.s32 %r0, -9", 3},
         {"bfind.shiftamt.u32 %r0, 2", 30}});
}

TEST_F(Arithmetic, LogicAndPacking) {
  check({{"and.b32 %r0, 12, 10", 8},
         {"or.b16 %h0, 12, 10", 14},
         {"xor.b64 %d0, 12, 10", 6},
         {"not.b32 %r0, 1", 0xfffffffe},
         {"mov.pred %p1, -1; not.pred %p0, %p1", 0},
         {"mov.pred %p1, 0; not.pred %p2, %p1; xor.pred %p0, %p1, %p2", 1},
         {"mov.b32 %r1, -1; mov.b32 %r2, 2; mov.b64 %d0, {%r1, %r2}", 0x2ffffffff},
         {"mov.b64 %d1, 0x500000003; mov.b64 {_, %r0}, %d1", 5},
         {"mov.b64 %d1, 0x4000300020001; mov.b64 {%h1, %h2, %h0, %h3}, %d1", 3}});
}

TEST_F(Arithmetic, FloatsRoundOnce) {
  check({{"add.rn.f32 %r0, 0f4B800000, 0f3F800000", bits(16777216.0F)},
         {"sub.rn.f64 %d0, 0d3FF0000000000000, 0d4008000000000000", bits(-2.0)},
         {"mul.rn.f32 %r0, 0f00800000, 0f3F000000", 0x00400000},
         // (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, which a rounded product would lose.
         {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", bits(0x1p-46F)},
         {"div.rn.f32 %r0, 0f3F800000, 0f40400000", 0x3eaaaaab},
         {"rcp.rn.f64 %d0, 0d4008000000000000", 0x3fd5555555555555},
         {"sqrt.rn.f32 %r0, 0f40000000", 0x3fb504f3},
         {"sqrt.rn.f32 %r0, 0fBF800000", 0x7fffffff}});
}

TEST_F(Arithmetic, FloatsIgnoreTheHostsRoundingMode) {
  std::fesetround(FE_UPWARD);
  check({{"add.rn.f32 %r0, 0f4B800000, 0f3F800000", 0x4b800000}});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_F(Arithmetic, SignsZerosAndNaNs) {
  check({{"neg.f32 %r0, 0f00000000", 0x80000000},
         {"abs.f64 %d0, 0dC000000000000000", bits(2.0)},
         {"copysign.f32 %r0, 0f80000000, 0f40000000", bits(-2.0F)},
         {"min.f32 %r0, 0f00000000, 0f80000000", 0x80000000},
         {"min.f32 %r0, 0f80000000, 0f00000000", 0x80000000},
         {"max.f32 %r0, 0f80000000, 0f00000000", 0},
         {"min.f32 %r0, 0f7FC00000, 0f40000000", bits(2.0F)},
         {"max.f32 %r0, 0f40000000, 0f7FC00000", bits(2.0F)},
         {"max.NaN.f32 %r0, 0f40000000, 0f7FC00000", 0x7fffffff},
         {"testp.finite.f32 %p0, 0f7F800000", 0},
         {"testp.infinite.f32 %p0, 0fFF800000", 1},
         {"testp.notanumber.f32 %p0, 0f7FC00000", 1},
         {"testp.number.f32 %p0, 0f7F800000", 1},
         {"testp.normal.f32 %p0, 0f00000000", 1},
         {"testp.subnormal.f64 %p0, 0d0000000000000001", 1}});
}

TEST_F(Arithmetic, EveryFloatComparison) {
  // The result for 1 against 2, 1, 0 and NaN.
  const std::pair<std::string, std::string> relations[] = {
      {"eq", "0100"},  {"ne", "1010"},  {"lt", "1000"},  {"le", "1100"},  {"gt", "0010"},
      {"ge", "0110"},  {"equ", "0101"}, {"neu", "1011"}, {"ltu", "1001"}, {"leu", "1101"},
      {"gtu", "0011"}, {"geu", "0111"}, {"num", "1110"}, {"nan", "0001"}};
  const char *others[] = {"0f40000000", "0f3F800000", "0f00000000", "0f7FC00000"};
  for (const auto &[name, truth] : relations)
    for (size_t i = 0; i < 4; ++i)
      check({{"setp." + name + ".f32 %p0, 0f3F800000, " + others[i], truth[i] == '1'}});
}

TEST_F(Arithmetic, OtherComparisons) {
  check({{"setp.lt.s32 %p0, -1, 0", 1},
         {"setp.lt.u32 %p0, -1, 0", 0},
         {"setp.hs.u64 %p0, -1, 0", 1},
         {"setp.ne.b16 %p0, 1, 2", 1},
         {"setp.eq.s32 %p1|%p0, 1, 2", 1},
         {"mov.pred %p1, 0; setp.eq.or.s32 %p0, 1, 2, !%p1", 1},
         {"mov.pred %p1, 0; setp.eq.and.s32 %p2|%p0, 1, 2, %p1", 0},
         {"mov.pred %p1, 1; setp.eq.xor.s32 %p1|%p0, 1, 1, %p1", 1},
         {"mov.pred %p1, 1; @%p1 setp.eq.s32 %p1|%p0, 1, 2", 1},
         {"set.lt.u32.s32 %r0, -1, 0", 0xffffffff},
         {"set.gt.f32.s32 %r0, 1, 0", bits(1.0F)},
         {"set.gt.s32.f32 %r0, 0f00000000, 0f3F800000", 0},
         {"mov.pred %p1, 0; selp.f32 %r0, 0f3F800000, 0f40000000, %p1", bits(2.0F)}});
}

TEST_F(Arithmetic, IntegerConversions) {
  check({{"cvt.s64.s32 %d0, -2", -2ULL},
         {"cvt.u64.s16 %d0, -2", -2ULL},
         {"cvt.s64.u32 %d0, -2", 0xfffffffe},
         {"mov.b32 %r1, 0x1ff; cvt.s32.s8 %r0, %r1", 0xffffffff},
         {"cvt.s8.s32 %r0, 0x180", 0xffffff80},
         {"cvt.u16.u32 %h0, 0x12345", 0x2345},
         {"cvt.sat.u8.s32 %r0, -5", 0},
         {"cvt.sat.s8.s32 %r0, -500", 0xffffff80},
         {"cvt.sat.s32.u64 %r0, -1", 0x7fffffff}});
}

TEST_F(Arithmetic, FloatToIntegerSaturates) {
  check({{"cvt.rni.s32.f32 %r0, 0f40200000", 2},          // 2.5
         {"cvt.rni.s32.f32 %r0, 0f40600000", 4},          // 3.5
         {"cvt.rzi.s32.f32 %r0, 0fC0200000", 0xfffffffe}, // -2.5
         {"cvt.rmi.s32.f32 %r0, 0fC0200000", 0xfffffffd},
         {"cvt.rpi.u32.f32 %r0, 0f40200000", 3},
         {"cvt.rzi.u32.f32 %r0, 0fC0200000", 0},
         {"cvt.rzi.s32.f32 %r0, 0f4F000000", 0x7fffffff}, // 2^31
         {"cvt.rzi.u32.f32 %r0, 0f4F000000", 0x80000000},
         {"cvt.rzi.s64.f32 %d0, 0fFF800000", 0x8000000000000000},
         {"cvt.rzi.u16.f32 %h0, 0f4F000000", 0xffff},
         {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
         {"cvt.rzi.s64.f32 %d0, 0f7FC00000", 0x8000000000000000},
         {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000", 0x80000000}});
}

TEST_F(Arithmetic, ConversionsToFloatRoundAsAsked) {
  check({{"cvt.rn.f32.s32 %r0, 16777217", bits(16777216.0F)},
         {"cvt.rp.f32.s32 %r0, 16777217", bits(16777218.0F)},
         {"cvt.rm.f32.s32 %r0, -16777217", bits(-16777218.0F)},
         {"cvt.rz.f32.s32 %r0, -16777219", bits(-16777218.0F)},
         {"cvt.rn.f32.u32 %r0, -1", bits(0x1p32F)},
         {"cvt.rz.f64.u64 %d0, -1", 0x43efffffffffffff},
         {"cvt.rn.f32.f64 %r0, 0d3FD5555555555555", 0x3eaaaaab},
         {"cvt.rz.f32.f64 %r0, 0d3FD5555555555555", 0x3eaaaaaa},
         {"cvt.rz.f32.f64 %r0, 0d7FE0000000000000", 0x7f7fffff},
         {"cvt.f64.f32 %d0, 0f00000001", bits(0x1p-149)},
         {"cvt.rni.f32.f32 %r0, 0fBF000000", 0x80000000}, // -0.5
         {"cvt.rmi.f64.f64 %d0, 0dBFD5555555555555", bits(-1.0)},
         {"cvt.sat.f32.f32 %r0, 0f40000000", bits(1.0F)},
         {"cvt.sat.f32.f32 %r0, 0f7FC00000", 0}});
}

TEST_F(Arithmetic, AtomicsReturnTheOldValue) {
  for (auto [update, expected] : {std::pair{"add.u32 %r0, [%own], 3", 8U},
                                  {"min.s32 %r0, [%own], -1", ~0U},
                                  {"min.u32 %r0, [%own], -1", 5},
                                  {"relaxed.gpu.max.u32 %r0, [%own], 9", 9},
                                  {"xor.b32 %r0, [%own], 3", 6},
                                  {"exch.b32 %r0, [%own], 3", 3},
                                  {"cas.b32 %r0, [%own], 5, 3", 3},
                                  {"cas.b32 %r0, [%own], 4, 3", 5},
                                  {"inc.u32 %r0, [%own], 5", 0},
                                  {"dec.u32 %r0, [%own], 3", 3}}) {
    Words words = wordsOf(
        {std::string("st.b32 [%own], 5; atom.global.") + update + "; st.b32 [%own+4], %r0;"});
    EXPECT_EQ(words[0], expected) << update;
    EXPECT_EQ(words[1], 5U) << update;
  }
}

} // namespace
} // namespace evoc::emulator
