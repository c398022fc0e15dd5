#include "weft/firmware/supervisor.h"

#include "accesses.h"
#include "bus_test.h"

namespace weft::firmware {

Status Supervisor::note(Status status, std::uint32_t where, std::uint32_t found) {
  return log_.note({.status = status,
                    .unit = Fault::Unit::kSwitch,
                    .number = static_cast<std::uint8_t>(config_.cluster),
                    .where = where,
                    .found = found});
}

Status Supervisor::boot(const Config& config) {
  is_booted_ = false;
  config_ = config;
  links_.fill(kUsualLink);
  if (config.timeout_cycles == 0 || config.timeout_cycles > regs::trunk::kTimeoutCycles.max()) {
    return note(Status::kBadTimeout);
  }
  WEFT_TRY(log_.note(test_bus(bus_, Fault::Unit::kSwitch, config.cluster)));
  WEFT_TRY(note(driver_.identify()));
  if (config.cluster >= driver_.identity().clusters) return note(Status::kNoSuchCluster);
  WEFT_TRY(note(configure()));
  is_booted_ = true;
  return Status::kOk;
}

// The lanes start last, so a switch whose lanes are started has all of its settings.
Status Supervisor::configure() {
  logged_ = {};
  polls_down_ = 0;
  WEFT_TRY(driver_.set_policy(config_.policy));
  WEFT_TRY(driver_.set_routes(config_.cluster));
  for (unsigned gpu = 0; gpu < links_.size(); ++gpu) {
    if (links_[gpu] != kUsualLink) WEFT_TRY(driver_.set_route(gpu, links_[gpu]));
  }
  return driver_.start_trunks(config_.timeout_cycles);
}

Status Supervisor::log_news() {
  struct News {
    regs::Counter counter;
    Status status;
  };
  constexpr std::array<News, 4> kNews{{{regs::Counter::kCrcErrors, Status::kCrcErrors},
                                       {regs::Counter::kLinkDowns, Status::kTrunkDown},
                                       {regs::Counter::kPeerResets, Status::kPeerWasReset},
                                       {regs::Counter::kPackets, Status::kPacketDropped}}};
  for (unsigned n = 0; n < kNews.size(); ++n) {
    const auto [counter, status] = kNews[n];
    const bool is_drop = status == Status::kPacketDropped;
    std::uint64_t count = 0;
    WEFT_TRY(is_drop ? driver_.read_counter(driver_.identity().drop_sink(), counter, count)
                     : driver_.read_lanes(counter, count));
    if (count == logged_[n]) continue;
    std::uint32_t header = 0;
    if (is_drop) WEFT_TRY(bus_.read(regs::first_drop::kAddress, header));
    note(status, header, static_cast<std::uint32_t>(count));
    logged_[n] = count;
  }
  return Status::kOk;
}

Status Supervisor::poll() {
  if (!is_booted_) return Status::kNotIdentified;
  std::uint32_t trunk = 0;
  WEFT_TRY(note(bus_.read(regs::trunk::kAddress, trunk), regs::trunk::kAddress));
  if (trunk == ~0U) return note(Status::kAllOnes, regs::trunk::kAddress, trunk);
  if (regs::trunk::kEnable.get(trunk) == 0) {
    note(Status::kSwitchWasReset);
    WEFT_TRY(note(configure()));
  }
  WEFT_TRY(note(log_news()));

  const Status lanes = driver_.wait_for_trunks(/*polls=*/1);
  if (lanes != Status::kTrunkDown) {
    polls_down_ = 0;
    return note(lanes);
  }
  if (config_.restart_after_polls != 0 && ++polls_down_ >= config_.restart_after_polls) {
    polls_down_ = 0;
    WEFT_TRY(note(driver_.stop_trunks()));
    WEFT_TRY(note(driver_.start_trunks(config_.timeout_cycles)));
  }
  return lanes;
}

Status Supervisor::set_policy(const Policy& policy) {
  WEFT_TRY(note(driver_.set_policy(policy)));
  config_.policy = policy;
  return Status::kOk;
}

Status Supervisor::set_route(unsigned gpu, unsigned link) {
  WEFT_TRY(note(driver_.set_route(gpu, link)));
  links_[gpu] = static_cast<std::uint8_t>(link);
  return Status::kOk;
}

}  // namespace weft::firmware
