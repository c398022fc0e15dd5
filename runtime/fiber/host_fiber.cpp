#include "weft/fiber/host_fiber.h"

#include <cxxabi.h>

#include <exception>
#include <utility>

#include "context.h"
#include "stack_slab.h"

namespace weft::fiber {
namespace {

constexpr std::size_t kStackBytes = std::size_t{8} << 20U;

/// The Itanium C++ ABI's __cxa_eh_globals, of which an OS thread has only one.
struct ExceptionState {
  void* caught = nullptr;
  unsigned in_flight = 0;
};

struct Unwind {};

}  // namespace

struct HostFiber::State {
  explicit State(std::function<void()> function) : body(std::move(function)) {}

  static void main(void* argument) {
    State& self = *static_cast<State*>(argument);
    try {
      self.body();
    } catch (...) {
      self.failure = std::current_exception();
    }
    self.finished = true;
    self.context.switch_to(self.caller);
  }

  void enter() {
    auto& thread_state = *reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
    std::swap(thread_state, exceptions);
    started = true;
    caller.switch_to(context);
    std::swap(thread_state, exceptions);
  }

  std::function<void()> body;
  StackMapping stack{kStackBytes};
  Context context{stack.bytes(), &State::main, this};
  Context caller;
  ExceptionState exceptions;
  std::exception_ptr failure;
  bool started = false;
  bool finished = false;
  bool unwinding = false;
};

HostFiber::HostFiber(std::function<void()> body)
    : state_(std::make_unique<State>(std::move(body))) {}

HostFiber::~HostFiber() {
  if (!state_->started || state_->finished) return;
  if (state_->exceptions.in_flight != 0) {
    // A body that sleeps in a destructor during a throw cannot take a second exception.
    abandon_stack(state_->stack.bytes());
    return;
  }
  state_->unwinding = true;
  state_->enter();
}

void HostFiber::resume() {
  if (state_->finished) return;
  state_->enter();
  if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
}

void HostFiber::suspend() {
  State& state = *state_;
  // A destructor may come here while it unwinds, and nothing would resume it.
  if (!state.unwinding) state.context.switch_to(state.caller);
  if (state.unwinding) throw Unwind{};
}

bool HostFiber::finished() const { return state_->finished; }

}  // namespace weft::fiber
