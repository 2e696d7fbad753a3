#pragma once

#include <atomic>

#ifdef __x86_64__
#  include <cpuid.h>

namespace latebind::detail {

enum class Vectors { unknown, sse2, avx2, avx512 };

// AVX2 counts only with FMA and F16C, and AVX-512 with BW and VL. Not __builtin_cpu_supports, which
// brings a constructor into the library.
inline Vectors widest_vectors() {
  // CPUID is slow in a virtual machine.
  static constinit std::atomic<Vectors> known = Vectors::unknown;
  if (known != Vectors::unknown) return known;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  constexpr unsigned basics = bit_OSXSAVE | bit_FMA | bit_F16C;
  __cpuid(1, eax, ebx, ecx, edx);
  if ((ecx & basics) != basics) return known = Vectors::sse2;
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  unsigned saved_registers = 0;
  asm("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
  const auto has = [&](unsigned bits, unsigned mask) {
    return (ebx & bits) == bits && (saved_registers & mask) == mask;
  };
  return known = !has(bit_AVX2, 0x06)                                   ? Vectors::sse2
                 : has(bit_AVX512F | bit_AVX512BW | bit_AVX512VL, 0xe6) ? Vectors::avx512
                                                                        : Vectors::avx2;
}

}  // namespace latebind::detail
#endif
