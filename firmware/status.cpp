#include "weft/firmware/status.h"

namespace weft::firmware {

const char* describe(Status status) {
  switch (status) {
    case Status::kOk:
      return "done";
    case Status::kBusError:
      return "the register bus answered with an error";
    case Status::kNotASwitch:
      return "the identity register is not a Weft switch's";
    case Status::kWrongVersion:
      return "the register map has another major version than this firmware";
    case Status::kNotIdentified:
      return "the switch has not been identified";
    case Status::kNoSuchCluster:
      return "the machine has no such cluster";
    case Status::kNoSuchPort:
      return "the switch has no such port";
    case Status::kNoSuchMechanism:
      return "the switch was built without a mechanism that was asked for";
    case Status::kWindowTooLong:
      return "the pooling window does not fit its register";
    case Status::kTypeCannotBeUrgent:
      return "a packet type that is too long for the urgent buffers was marked urgent";
    case Status::kBadTimeout:
      return "the trunk time-out is zero or does not fit its register";
    case Status::kTrunkDown:
      return "the trunk is dead: a lane does not hear the far switch";
    case Status::kNoSuchRoute:
      return "the switch has no such route or link";
    case Status::kNoAnswer:
      return "nothing answered on the register bus";
    case Status::kAllOnes:
      return "the register bus reads all ones";
    case Status::kStuckBit:
      return "a bit of the register bus is stuck";
    case Status::kNotABoard:
      return "the identity register is not that of Weft's FPGA top";
    case Status::kErrorNotReported:
      return "an unmapped register answered without an error";
    case Status::kClockStopped:
      return "the cycle counter stands still";
    case Status::kTrunkClockStopped:
      return "the trunk is dead: its clock has stopped";
    case Status::kLaneDeadInLoopback:
      return "the trunk is dead: a lane does not even hear itself in loopback";
    case Status::kCrcErrors:
      return "slots arrive on the trunk with a bad CRC";
    case Status::kPeerWasReset:
      return "the far switch started afresh";
    case Status::kSwitchWasReset:
      return "the switch was reset";
    case Status::kPacketDropped:
      return "the switch dropped a packet";
    case Status::kWrongPacket:
      return "a packet came out changed";
    case Status::kPacketsMissing:
      return "not as many packets came out as went in";
    case Status::kWrongCount:
      return "a counter differs from the testers' count";
    case Status::kFaultUnnoticed:
      return "a fault that was planted went unnoticed";
    case Status::kMechanismIdle:
      return "a mechanism that is built in never acted";
  }
  return "unknown status";
}

}  // namespace weft::firmware
