"""The workloads `pipeline` and `steal`."""

from harness import WeftTest

NETWORK = "--set transport=ibgda --set nic.provider=model"


def assert_recovers(test, flags, faults=("--fail-after 100", "--stall-after 100")):
    clean = test.result("run pipeline --size tiny")
    test.assertEqual(clean["recovery"], {"restarts": 0, "replayed": 0, "duplicates": 0})
    for fault in faults:
        with test.subTest(f"{flags} {fault}"):
            hurt = test.result(f"run pipeline --size tiny {flags} -- {fault}")
            test.assertEqual(hurt["digest"], clean["digest"])
            test.assertEqual(hurt["messages"], clean["messages"])
            test.assertGreater(hurt["recovery"]["restarts"], 0)
            test.assertGreater(hurt["recovery"]["replayed"], 0)


def assert_counts_t1(test, flags):
    result = test.result(f"run steal {flags}")
    test.assertEqual((result["tree"], result["nodes"]), ("t1", 4_130_071))
    test.assertEqual(result["digest"], "6b332294443eb01c")
    return result


class RingKernels(WeftTest):
    def test_a_kernel_that_stops_or_stalls_leaves_the_digest_alone(self):
        assert_recovers(self, "", ("--fail-after 1", "--fail-after 256", "--stall-after 100"))
        assert_recovers(self, "--craft none --set faults.corrupt_one_in=100")
        assert_recovers(self, NETWORK)
        assert_recovers(self, "--on flow --system frontier -n 4")
        assert_recovers(self, "--on systemc --set transport=proxy")

    def test_a_restart_is_announced(self):
        done = self.weft("run pipeline --size tiny -- --fail-after 9")
        self.assertRegex(
            done.stderr, "actor 'filter 0' on PE 1 has failed: no heartbeat.*restarting"
        )

    def test_a_fault_that_could_never_come_is_refused(self):
        self.assert_refused("run pipeline --size tiny -- --fail-after 257", "gets 256 messages")

    def test_steal_counts_the_published_tree_with_thefts_at_every_distance(self):
        result = assert_counts_t1(self, "--on systemc")
        self.assertGreater(min(result["stolen"].values()), 0)

    def test_steal_gives_one_digest_at_any_shape(self):
        lines = ("", "-n 1 -- --workers 1 --threads 1", f"-n 3 {NETWORK}", "--on flow -- --batch 1")
        digests = {self.result(f"run steal --size tiny {line}")["digest"] for line in lines}
        self.assertEqual(len(digests), 1)

    def test_more_workers_than_fit_are_refused(self):
        self.assert_refused("run steal --size tiny -- --workers 513", "cannot all be resident")


class RingKernelsOnCpu(WeftTest):
    needs = "cpu"

    def test_both_workloads(self):
        assert_recovers(self, "--on cpu", ("--fail-after 100",))
        assert_counts_t1(self, "--on cpu")


class RingKernelsOnGpu(WeftTest):
    needs = "gpu"

    def test_both_workloads(self):
        for flags in ("--on gpu", f"--on gpu {NETWORK}"):
            assert_recovers(self, flags)
            assert_counts_t1(self, flags)
