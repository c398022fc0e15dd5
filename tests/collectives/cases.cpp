// The collectives' cases, for the conformance driver's --collectives.
#include "../runtime/conformance/case.h"
#include "error_cases.h"
#include "result_cases.h"

namespace weft::conformance {
namespace {

// Either of the two PEs may be the first to see a difference.
#define WEFT_DISAGREEMENT(usual, odd) \
  "calls " usual ", but PE 1 calls " odd "|PE 1 .*calls " odd ", but PE [0-9] calls " usual
#define WEFT_USUAL_CALL "all_reduce .count 100, float, sum."

const std::array kCases = std::to_array<Case>({
    {"CountsOf0And1AndOneBelowTheMembers", counts_of_0_1_and_one_below_the_members},
    {"EveryPlacementInOneRound", every_placement_in_one_round},
    {"EveryPlacementInManyRounds", every_placement_in_many_rounds},
    {"ShiftedPointers", shifted_pointers},
    {"EveryTypeAndOperator", every_type_and_operator},
    {.name = "LargeCountOf10556587", .run = a_count_of_10556587, .keys = "limits.heap=1GiB"},
    {.name = "OffsetsPast32Bits", .run = offsets_past_32_bits, .keys = "limits.heap=9GiB"},
    {"HalfSumsAreTheSameEverywhere", half_sums_are_the_same_everywhere},
    {"CallsBackToBack", calls_back_to_back},
    {"ASweepAcrossTheProtocols", a_sweep_across_the_protocols},
    {"LettersOutlastTheirStamps", letters_outlast_their_stamps},
    {"TeamsOfAnyShape", teams_of_any_shape},
    {"AWorkspaceServesOneTeamAfterAnother", a_workspace_serves_one_team_after_another},
    {.name = "TwoTeamsOnTwoStreamsInOppositeOrders",
     .run = two_teams_on_two_streams_in_opposite_orders,
     .keys = "limits.heap=32MiB"},
    {"ALimitOnBlocksMayChangeBetweenCalls", a_limit_on_blocks_may_change_between_calls},
    {"CallsInsideAKernel", calls_inside_a_kernel},
#ifdef __CUDACC__
    {"CallsInACudaGraph", calls_in_a_cuda_graph},
#endif
    {"BadCallsAreRefusedAndHarmNothing", bad_calls_are_refused_and_harm_nothing},
    {"ACountPastTheHeap", a_count_past_the_heap, "outside the symmetric heap"},
    {"MembersDisagreeOnTheCount", disagree<count_more>,
     WEFT_DISAGREEMENT(WEFT_USUAL_CALL, "all_reduce .count 100000, float, sum."), 2},
    {"MembersDisagreeWhetherThereIsAny", disagree<count_nothing>,
     WEFT_DISAGREEMENT(WEFT_USUAL_CALL, "all_reduce .count 0, float, sum."), 2},
    {"MembersDisagreeOnTheType", disagree<take_integers>,
     WEFT_DISAGREEMENT(WEFT_USUAL_CALL, "all_reduce .count 100, int32, sum."), 2},
    {"MembersDisagreeOnTheOperator", disagree<take_the_largest>,
     WEFT_DISAGREEMENT(WEFT_USUAL_CALL, "all_reduce .count 100, float, max."), 2},
    {"MembersDisagreeOnTheCollective", disagree<broadcast_instead>,
     WEFT_DISAGREEMENT(WEFT_USUAL_CALL, "broadcast .count 100, float."), 2},
    {"MembersDisagreeOnTheAlgorithm", disagree<take_the_tree>,
     "PE [0-9] .*and PE [0-9] both call " WEFT_USUAL_CALL ", but differ in root, algorithm", 2},
    {"OneMemberStaysAway", one_member_stays_away, "PE 0 waits in a collective for PE 1", 2},
});

}  // namespace
}  // namespace weft::conformance

extern "C" [[gnu::visibility("default")]] void weft_list_cases(
    std::span<const weft::conformance::Case>& cases) {
  cases = weft::conformance::kCases;
}
