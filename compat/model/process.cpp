#include "process.h"

#include <unwind.h>

#include <csetjmp>
#include <span>
#include <utility>
#include <vector>

#include "output.h"
#include "weft/model/language.h"
#include "weft/system/error.h"

extern "C" {
extern char** environ;
int program_main(int argc, char** argv, char** environment) __asm__("main");

// From the linker. weftcc moves the program's constructors into a section of their own.
using Constructor = void (*)();
[[gnu::weak, gnu::visibility("hidden")]] extern const Constructor __start_weft_constructors[];
[[gnu::weak, gnu::visibility("hidden")]] extern const Constructor __stop_weft_constructors[];
[[gnu::visibility("hidden")]] extern const char __ehdr_start[];
[[gnu::visibility("hidden")]] extern const char _end[];
}

namespace weft::model {
namespace {

struct ExitHandler {
  void (*function)(void*);
  void* argument;
};

struct Ending {
  std::jmp_buf place{};
  int status = 0;
  std::exception_ptr failure;
};

weftcc::Process* the_process = nullptr;
/// Null until the program starts, and so while this library's own globals are made.
std::vector<ExitHandler>* exit_handlers = nullptr;
Ending* ending = nullptr;

void run_exit_handlers() {
  while (!exit_handlers->empty()) {
    const ExitHandler handler = exit_handlers->back();
    exit_handlers->pop_back();
    handler.function(handler.argument);
  }
}

/// The outermost frame that find_caller() looks for.
[[gnu::noinline]] void run_program(std::vector<char*>& argv) {
  if (setjmp(ending->place) != 0) return;
  for (const Constructor construct :
       std::span(__start_weft_constructors, __stop_weft_constructors)) {
    construct();
  }
  ending->status = program_main(static_cast<int>(argv.size()) - 1, argv.data(), environ);
  run_exit_handlers();
}
/// Called through this, so that the compiler runs no clone of it.
void (*volatile const kRunProgram)(std::vector<char*>&) = run_program;

std::string subject() {
  std::string text = "PE " + std::to_string(pe().rank());
  const device::Thread* const thread = device::layer::current;
  if (thread == nullptr) return text;
  const Dim3& block = thread->block->index;
  const Dim3& grid = thread->block->shape.grid;
  return text + " (block " +
         std::to_string((std::uint64_t{block.z} * grid.y + block.y) * grid.x + block.x) +
         ", thread " + std::to_string(thread->rank) + ")";
}

int run(weftcc::Process& process) {
  the_process = &process;
  exit_handlers = new std::vector<ExitHandler>;
  ending = new Ending;
  std::vector<char*> argv;
  argv.reserve(process.arguments.size() + 1);
  for (std::string& argument : process.arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const Output output;
  try {
    kRunProgram(argv);
    if (ending->failure) std::rethrow_exception(ending->failure);
    const int status = ending->status & 0xff;
    if (status == 0) process.pe.synchronize_all_streams();
    return status;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw RunError(subject() + " did not catch an exception: " + error.what());
  }
}

}  // namespace

const weftcc::Process& process() {
  if (the_process == nullptr) throw RunError("CUDA was called before the program started");
  return *the_process;
}

Caller find_caller() {
  struct Walk {
    bool through_library = false;
    bool reached_main = false;
  } walk;
  const auto visit = [](_Unwind_Context* frame, void* data) {
    Walk& state = *static_cast<Walk*>(data);
    const std::uintptr_t start = _Unwind_GetRegionStart(frame);
    state.reached_main = start == reinterpret_cast<std::uintptr_t>(kRunProgram);
    state.through_library |= start < reinterpret_cast<std::uintptr_t>(__ehdr_start) ||
                             start >= reinterpret_cast<std::uintptr_t>(_end);
    return state.reached_main ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &walk);
  if (!walk.reached_main) return Caller::kOther;
  return walk.through_library ? Caller::kLibrary : Caller::kProgram;
}

void leave(std::exception_ptr failure) {
  if (find_caller() == Caller::kOther) std::rethrow_exception(failure);
  ending->failure = std::move(failure);
  std::longjmp(ending->place, 1);
}

void fail(const std::string& what) {
  // Apart, since leave() may jump over the destructors of these temporaries.
  std::exception_ptr failure = std::make_exception_ptr(RunError(subject() + " " + what));
  leave(std::move(failure));
}

void exit_now(int status) {
  if (find_caller() == Caller::kOther) fail("called exit() outside its main thread");
  ending->status = status;
  std::longjmp(ending->place, 1);
}

void fail_assertion(const char* condition, const char* file, unsigned line,
                    const char* /*function*/) {
  fail("failed the assertion at " + std::string(file) + ":" + std::to_string(line) + ": " +
       condition);
}

}  // namespace weft::model

// The linker sends the program's calls of the C library's functions to these.
extern "C" {

int __wrap___cxa_atexit(void (*function)(void*), void* argument, void* /*module*/) {
  using weft::model::exit_handlers;
  if (exit_handlers != nullptr) exit_handlers->push_back({function, argument});
  return 0;
}

int __wrap_atexit(void (*function)()) {
  return __wrap___cxa_atexit([](void* plain) { reinterpret_cast<void (*)()>(plain)(); },
                             reinterpret_cast<void*>(function), nullptr);
}

void __wrap_exit(int status) {
  weft::model::run_exit_handlers();
  weft::model::exit_now(status);
}
void __wrap__exit(int status) { weft::model::exit_now(status); }
void __wrap__Exit(int status) { weft::model::exit_now(status); }
void __wrap_quick_exit(int status) { weft::model::exit_now(status); }
void __wrap_abort() { weft::model::fail("called abort()"); }

[[gnu::visibility("default")]] int weft_program_main(weft::weftcc::Process& process) {
  return weft::model::run(process);
}
}
