#include "packed_decoder.h"

namespace weft::testbench::verify {

const PackedDecoder::Step& PackedDecoder::take(Time time, Flit flit) {
  step_.started.clear();
  step_.ended.clear();
  step_.padded = false;
  if (idle() && flit[0] == 0) fail(time, "unknown type on a lane", "a packed flit is empty");
  for (const std::uint32_t& word : flit) {
    if (step_.padded || (idle() && word == 0)) {
      if (word != 0) fail(time, "hole not zero", "a packed flit has {:#010x} after its end", word);
      step_.padded = true;
      continue;
    }
    packet_.words[words_] = word;
    if (words_++ == 0) {
      if (!is_carried(code_of(packet_.type()))) {
        fail(time, "unknown type on a lane", "a packed packet starts {:#010x}", word);
      }
      step_.started.push_back({packet_, static_cast<unsigned>(&word - flit.data())});
    }
    if (words_ == packet_.size_words()) {
      step_.ended.push_back(packet_);
      words_ = 0;
    }
  }
  return step_;
}

}  // namespace weft::testbench::verify
