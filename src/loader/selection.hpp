// The ordered list of what may serve an API.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "loader/api_spec.hpp"

namespace latebind::detail::loader {

struct Item {
  enum class Kind { path, soname, provider, automatic, builtin, stub, none };

  Kind kind;
  std::string text;
  const Provider* provider = nullptr;
};

// A list with no items, such as " , ", is as good as unset.
Expected<std::vector<Item>> parse_selection(std::string_view list,
                                            std::span<const Provider> providers);

}  // namespace latebind::detail::loader
