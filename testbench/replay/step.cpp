#include "step.h"

namespace weft::testbench {

using Op = input::TraceAccess::Op;

void Step::add(Stage& stage, input::TraceAccess access) {
  const unsigned word = word_bytes(access);
  while (access.bytes != 0) {
    const input::TraceAccess part = take_page(access);
    const std::uint64_t address = stage.placement.locate(part);
    if (part.op != Op::kAtomic && part.op != Op::kSignal) {
      add_piece(address, part.bytes, part.op);
      continue;
    }
    for (std::uint64_t at = address - address % word; at < address + part.bytes; at += word) {
      add_piece(at, word, part.op);
    }
  }
}

void Step::add_piece(std::uint64_t address, std::uint32_t bytes, Op op) {
  pieces_.push_back({address, data_.size(), bytes, op});
  data_.resize(data_.size() + (bytes + 7) / 8);
}

void Step::start(Stage& stage, sim::MemoryUnit& unit) {
  stage_ = &stage;
  begin(unit);
  for (const Piece& piece : pieces_) {
    const sim::Update add_nothing{.bytes = piece.bytes};
    if (piece.op == Op::kWrite) {
      stage.fill_store(piece.address, data_of(piece));
      write(piece.address, &data_[piece.word], piece.bytes);
    } else if (piece.op == Op::kAtomic) {
      atomic(piece.address, add_nothing, data_[piece.word]);
    } else if (piece.op == Op::kSignal) {
      signal(piece.address, add_nothing);
    } else {
      read(piece.address, &data_[piece.word], piece.bytes,
           piece.op == Op::kFreshRead ? sim::Access::Kind::kFreshRead : sim::Access::Kind::kRead);
    }
  }
  issue();
}

void Step::finished() {
  for (const Piece& piece : pieces_) {
    if (piece.op != Op::kWrite && piece.op != Op::kSignal) {
      stage_->check_load(piece.address, data_of(piece));
    }
  }
  pieces_.clear();
  data_.clear();
  ended();
}

}  // namespace weft::testbench
