// A libFuzzer target for the property that -DPROPERTY names.
#include <cstdint>
#include <cstdlib>

#include "fuzz/properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!properties::PROPERTY({reinterpret_cast<const char*>(data), size})) std::abort();
  return 0;
}
