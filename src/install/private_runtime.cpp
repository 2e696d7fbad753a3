// Goes with the static library's private copy of libstdc++.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
namespace __gnu_cxx {
void __freeres() noexcept;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// The runtime allocates a reserve for exceptions as it loads, which each dlclose would leak.
[[gnu::destructor(101)]] static void free_reserve() { __gnu_cxx::__freeres(); }
