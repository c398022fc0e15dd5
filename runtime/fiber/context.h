#pragma once
// Boost.Context's bare switch. Its fiber class would unwind each stack on destruction and cannot
// pass a stack from one thread to the next.
#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <span>

#include "sanitizer_fiber.h"

namespace weft::fiber {

/// A place where execution can resume: a fiber, or whatever called into one.
class Context {
 public:
  /// Must never return.
  using Entry = void (*)(void* argument);

  /// The caller's own context, filled in when it first switches away.
  Context() = default;

  Context(std::span<std::byte> stack, Entry entry, void* argument)
      : registers_(boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(),
                                                         &Context::start)),
        entry_(entry),
        argument_(argument),
        sanitizer_(stack) {}

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Called on this context. Returns when another switches back to it.
  void switch_to(Context& target) {
    target_ = &target;
    sanitizer_.leave_for(target.sanitizer_);
    arrive(boost::context::detail::jump_fcontext(target.registers_, this));
  }

  /// Starts loading the top of a suspended stack. With thousands of fibers it is rarely cached.
  void prefetch() const {
    constexpr std::size_t kLineBytes = 64;
    constexpr std::size_t kTopBytes = 6 * kLineBytes;
    for (std::size_t at = 0; at < kTopBytes; at += kLineBytes) {
      __builtin_prefetch(static_cast<const std::byte*>(registers_) + at);
    }
  }

 private:
  static Context& arrive(boost::context::detail::transfer_t from) {
    Context& source = *static_cast<Context*>(from.data);
    source.registers_ = from.fctx;
    source.target_->sanitizer_.arrive_from(source.sanitizer_);
    return *source.target_;
  }

  static void start(boost::context::detail::transfer_t from) {
    const Context& self = arrive(from);
    self.entry_(self.argument_);
  }

  boost::context::detail::fcontext_t registers_ = nullptr;
  Context* target_ = nullptr;
  Entry entry_ = nullptr;
  void* argument_ = nullptr;
  [[no_unique_address]] SanitizerFiber sanitizer_;
};

}  // namespace weft::fiber
