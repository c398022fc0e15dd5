#include "model/packer.h"

#include <algorithm>

namespace weft::sim::model {

void Packer::start(Ticket packet) {
  to_take_ = wire::kTypes[packet.type()].words;
  packets_.push() = {packet, to_take_};
  link_.spend_credit(packet);
}

void Packer::step(Cycle now) {
  const unsigned taken = std::min(to_take_, room(now));
  if (link_.next_issue() <= now && (level_ >= flit_words_ || (level_ != 0 && taken == 0))) {
    issue(std::min(level_, flit_words_), now);
  }
  level_ += taken;
  to_take_ -= taken;
}

void Packer::issue(unsigned words, Cycle now) {
  level_ -= words;
  ++counters_[regs::Counter::kFlits];
  const Cycle received = link_.send_packed_flit(now);
  for (; !packets_.empty() && packets_.front().words <= words; packets_.pop()) {
    words -= packets_.front().words;
    link_.hand_over(packets_.front().packet, received, now);
  }
  if (words != 0) packets_.front().words -= words;
}

void Packer::discard(PacketStore& store) {
  counters_[regs::Counter::kFlits] += (level_ + to_take_ + flit_words_ - 1) / flit_words_;
  for (; !packets_.empty(); packets_.pop()) store.remove(packets_.front().packet);
  level_ = to_take_ = 0;
}

}  // namespace weft::sim::model
