#pragma once

#include <memory>

#include "loader/atomic_ptr.hpp"

namespace latebind::detail {

// A value that any thread may read or replace at any time: before main, after it, or across fork.
// There is no lock to be left held, and no value is ever freed, so readers need no protection.
// For things that change a handful of times in a process.
template <class Value>
class CopyOnWrite {
 public:
  // Null until the first change.
  [[nodiscard]] const Value* get() const noexcept {
    const Node* node = newest_.load();
    return node != nullptr ? &node->value : nullptr;
  }

  // `change` edits a copy of the current value, and runs again if another thread got in first.
  template <class Change>
  const Value& update(const Change& change) {
    for (const Node* seen = newest_.load();;) {
      auto node = std::make_unique<Node>(Node{seen != nullptr ? seen->value : Value{}, seen});
      change(node->value);
      if (newest_.replace(seen, node.get())) return node.release()->value;
    }
  }

  const Value& set(const Value& value) {
    return update([&](Value& current) { current = value; });
  }

 private:
  struct Node {
    Value value;
    const Node* previous;  // Keeps old values reachable, for leak checkers.
  };

  AtomicPtr<Node> newest_;
};

}  // namespace latebind::detail
