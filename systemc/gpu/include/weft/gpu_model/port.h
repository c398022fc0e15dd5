#pragma once
#include <array>
#include <cstdint>
#include <deque>
#include <string>

#include "weft/gpu_model/context.h"
#include "weft/gpu_model/invalidation_mix.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// Names a packet for an error message.
std::string describe(const wire::Packet& packet);

/// The requests that one GPU has in the fabric: hands out tags and matches responses to them.
class Port {
 public:
  Port(Context& context, unsigned gpu);

  /// Sends `packet`, once a tag is free, and calls `(owner.*Method)(item, response)`.
  /// Walks have tags set aside, so they never wait here.
  template <auto Method, typename Owner, typename Item>
  void request(const wire::Packet& packet, Owner& owner, Item& item) {
    const auto call = [](void* self, void* argument, const wire::Packet& response) {
      (static_cast<Owner*>(self)->*Method)(*static_cast<Item*>(argument), response);
    };
    submit(packet, {call, &owner, &item});
    if (mix_.follows_request([this](unsigned bound) { return context_.random(bound); })) {
      invalidate_after(packet);
    }
  }

  /// Throws RunError for a response that reports an error or answers no request.
  void receive(const wire::Packet& response);

  /// Empty if every request has been answered.
  [[nodiscard]] std::string describe_unanswered() const;

 private:
  static constexpr unsigned kTags = wire::kNumTags;

  struct Reply {
    void (*call)(void* owner, void* item, const wire::Packet& response) = nullptr;
    void* owner = nullptr;
    void* item = nullptr;
  };

  struct Waiting {
    wire::Packet packet;
    Reply reply;
  };

  struct Sent {
    Reply reply;  ///< Has no `call` while the tag is free.
    std::uint64_t address = 0;
    wire::PacketType type{};
    std::uint8_t destination = 0;
    std::uint8_t sector = 0;
    bool trim = false;
  };

  void submit(const wire::Packet& packet, const Reply& reply);
  void invalidate_after(const wire::Packet& request);
  void send(wire::Packet packet, const Reply& reply);
  static bool answers(const wire::Packet& response, const Sent& sent);
  static std::string describe_request(const Sent& sent);

  Context& context_;
  unsigned gpu_;
  unsigned tags_for_walks_;
  InvalidationMix mix_;
  /// Oldest first, so that the tags' low bits, which choose ports and lanes, stay evenly spread.
  std::array<std::uint16_t, kTags> free_tags_{};
  unsigned first_free_ = 0;
  unsigned free_count_ = kTags;
  std::array<Sent, kTags> sent_{};
  std::deque<Waiting> waiting_;
};

}  // namespace weft::sim
