#pragma once
#include <cstdint>

namespace weft::firmware {

/// Values are kept in logs, so new ones go at the end.
enum class Status : std::uint8_t {
  kOk,
  kBusError,
  kNotASwitch,
  kWrongVersion,
  kNotIdentified,
  kNoSuchCluster,
  kNoSuchPort,
  kNoSuchMechanism,
  kWindowTooLong,
  kTypeCannotBeUrgent,
  kBadTimeout,
  kTrunkDown,
  kNoSuchRoute,
  kNoAnswer,
  kAllOnes,
  kStuckBit,
  kNotABoard,
  kErrorNotReported,
  kClockStopped,
  kTrunkClockStopped,
  kLaneDeadInLoopback,
  kCrcErrors,
  kPeerWasReset,
  kSwitchWasReset,
  kPacketDropped,
  kWrongPacket,
  kPacketsMissing,
  kWrongCount,
  kFaultUnnoticed,
  kMechanismIdle,
};

/// A phrase for messages, such as "the register bus answered with an error".
const char* describe(Status status);

}  // namespace weft::firmware
