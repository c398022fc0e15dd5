// Two persistent kernels: one squares numbers, and one on the last PE keeps their running sum.
//
//   weftcc examples/actors.cu -o actors --for model
//   weft run ./actors -n 2
#include <cstdio>

#include "weft/ring/actors.h"
#include "weft/runtime/init.h"

namespace ring = weft::ring;

enum : ring::Address { kSquarer, kSummer };

struct Squarer {
  __device__ void receive(ring::Context& context, const ring::Message& message) {
    const long number = message.as<long>();
    context.publish(squares, number * number);
  }
  ring::Topic squares;
};

// Its members outlive a crash: they are in every checkpoint.
struct Summer {
  __device__ void receive(ring::Context& context, const ring::Message& message) {
    sum += message.as<long>();
    if (++count == 100) context.send(ring::kHost, sum);
  }
  long sum = 0;
  int count = 0;
};

int main() {
  weft::Pe& pe = weft::init();
  const int last = pe.size() - 1;

  ring::Graph graph;  // The same on every PE.
  graph.add(kSquarer, "squarer", 0, Squarer{graph.topic(kSquarer, "numbers.squares")});
  graph.add(kSummer, "summer", last, Summer{});
  graph.tables.subscriptions = {{kSummer, "numbers.*"}};
  graph.connect(ring::kHost, kSquarer);
  graph.connect(kSummer, ring::kHost);

  ring::Actors actors(pe, graph);
  actors.start();
  for (long number = 1; pe.rank() == 0 && number <= 100; ++number) actors.send(kSquarer, number);
  bool is_right = true;
  if (pe.rank() == last) {
    is_right = actors.receive().as<long>() == 338'350;
    std::printf("actors: %s on %d PEs\n", is_right ? "correct" : "WRONG", pe.size());
  }
  actors.stop();
  weft::finalize();
  return is_right ? 0 : 1;
}
