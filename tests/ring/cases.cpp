// The cases of ring kernels, for the conformance driver's --ring. Those named Seeded are small, so
// that they can run under thousands of seeds.
#include "../runtime/conformance/case.h"
#include "barrier_cases.h"
#include "recovery_cases.h"
#include "refusal_cases.h"
#include "task_cases.h"

namespace weft::conformance {
namespace {

const std::array kCases = std::to_array<Case>({
    {"FullRingsHoldTheHostBackAndLoseNothing", full_rings_hold_the_host_back_and_lose_nothing},
    {"StoppingDrainsAndAStartGoesOn", stopping_drains_and_a_start_goes_on},
    {.name = "OtherWorkGoesOnBesideActors",
     .run = other_work_goes_on_beside_actors,
     .keys = "limits.heap=128MiB"},
    {"SeededHaltsLoseNothing", halting_in_mid_stream_loses_nothing},
    {"SeededMessagesArriveOnceAndInOrder", every_message_arrives_once_and_in_order<7, 2>},
    {"ManyMessagesArriveOnceAndInOrder", every_message_arrives_once_and_in_order<300, 64>},
    {"StampsFollowCauseAndTellTheTime", stamps_follow_cause_and_tell_the_time},
    {"WildcardsMatchWholePartsAtAnyDepth", wildcards_match_whole_parts_at_any_depth},
    {"HighPriorityOvertakesWhatWaits", high_priority_overtakes_what_waits},
    {"TheHostSendsAndTakesHighPriorityFirst", the_host_sends_and_takes_high_priority_first},
    {"IdleUrgentRingsStarveNoOther", idle_urgent_rings_starve_no_other},
    {"AnExceptionHaltsTheKernels", an_exception_halts_the_kernels},
    {.name = "ADrainThatTimedOutCanBeRepeated",
     .run = a_drain_that_timed_out_can_be_repeated,
     .min_pes = 2},
    {"SeededTablesChangeWhileMessagesFlow", tables_change_while_messages_flow},

    {"SeededStopsChangeNothing", a_failed_kernel_is_replaced_and_changes_nothing<Harm::kStop, 6>},
    {"SeededStallsChangeNothing", a_failed_kernel_is_replaced_and_changes_nothing<Harm::kStall, 6>},
    {"AWholeBlockRecovers", a_failed_kernel_is_replaced_and_changes_nothing<Harm::kStall, 30, 70>},
    {"DuplicatesNeverReachTheHost", duplicates_never_reach_the_host},
    {"AKernelThatWakesTooLateSendsNothing", a_kernel_that_wakes_too_late_sends_nothing},
    {"ErrorsLeadThroughAllFiveStates", errors_lead_through_all_five_states},
    {"RestartsThatGetFurtherHaveNoLimit", restarts_that_get_further_have_no_limit},
    {.name = "AMessageKillsEverySuccessor",
     .run = a_message_kills_every_successor,
     .failure = "actor 'spout' on PE 0 has failed: no heartbeat for [0-9]+ us, and 2 restarts in"},

    {"BadGraphsAreRefused", bad_graphs_are_refused},
    {"KernelsThatCannotAllBeResidentAreRefused", kernels_that_cannot_all_be_resident_are_refused},
    {"FullTablesAreRefusedAndTheOldOnesStay", full_tables_are_refused_and_the_old_ones_stay},
    {"AMessageHasNoRoute", a_message_has_no_route,
     "actor 'lost' on PE 0 sends to address 9, but has no ring to where that leads"},
    {"AMessageHasNoRing", a_message_has_no_ring, "sends to the host, but has no ring of that prio"},
    {"ATopicIsEmpty", a_topic_is_empty, "actor 'publisher' on PE 0 publishes on an empty Topic"},
    {"ACycleDeadlocks", a_cycle_deadlocks,
     "'left' on PE 0 waits for room in its ring to actor 'right'\n  actor 'right' on PE . waits"},
    {"TheHostNeverReceives", the_host_never_receives},
    {.name = "ActorsIdlePastTheLimitOnAWait",
     .run = actors_idle_past_the_limit_on_a_wait,
     .keys = "limits.wait=1s limits.simulated_time=200us",
     .max_pes = 1},
    {.name = "AnotherKernelHangsBesideActors",
     .run = another_kernel_hangs_beside_actors,
     .failure = "PE 0 waits",
     .runs_forever = true,
     .max_pes = 1},
    {.name = "ActorsOutlastTheJob",
     .run = actors_outlast_the_job,
     .failure = "a persistent kernel runs on; stop it first",
     .runs_forever = true},

    {"ThreadsAndWarpsMeetInABlock", threads_and_warps_meet_in_a_block},
    {"BlocksMeetInAGrid", blocks_meet<Reach::kGpu, 1>},
    {"BlocksOfTwelveKernelsMeet", blocks_meet<Reach::kGpu, 12>},
    {"SeededBlocksMeetAcrossPes", blocks_meet<Reach::kJob, 2>},
    {"OnePartyStaysAway", every_party_sees_the_same_end<Upset::kOneStaysAway>},
    {"OnePartyFailsTheBarrier", every_party_sees_the_same_end<Upset::kOneFailsIt>},
    {"SeededTimeOutsAreSeenAlike", every_party_sees_the_same_end<Upset::kAllComeCloseToTheLimit>},
    {.name = "SeededTimeOutsComeClose",
     .run = no_barrier_passes_a_few_times_and_then_times_out,
     .failure = "not true: no late time-out",
     .is_rare = true},
    {"BarriersThatCouldHangAreRefused", barriers_that_could_hang_are_refused},

    {"SeededTasksRunOnce", few_tasks_run_once},
    {"SeededTasksRunOnceInBatches", few_tasks_run_once_in_batches},
    {"SeededTasksRunOnceByPriority", few_tasks_run_once_by_priority},
#ifndef __CUDACC__
    {.name = "SeededHalfIsStolenWithOneSwap",
     .run = half_is_stolen_with_one_swap,
     .failure = "not true: no task runs twice",
     .is_rare = true},
#endif
    {.name = "ManyTasksRunOnce", .run = many_tasks_run_once, .keys = "limits.heap=512MiB"},
    {"ThievesTakeHalfFromTheNearest", thieves_take_half_from_the_nearest},
    {.name = "PrioritiesAgeAndEqualsGoInClockOrder",
     .run = priorities_age_and_equals_go_in_clock_order,
     .max_pes = 1},
    {.name = "TheftsMakeRoom", .run = thefts_make_room, .max_pes = 1},
    {"TasksCarryAMebibyteAndNoMore", tasks_carry_a_mebibyte_and_no_more},
    {"WorkersThatCannotAllBeResidentAreRefused", workers_that_cannot_all_be_resident_are_refused},
});

}  // namespace
}  // namespace weft::conformance

extern "C" [[gnu::visibility("default")]] void weft_list_cases(
    std::span<const weft::conformance::Case>& cases) {
  cases = weft::conformance::kCases;
}
