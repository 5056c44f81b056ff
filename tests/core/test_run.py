import threading
import time

import pytest

from ransac_explorer.core.run import Run, Stopped, threaded_run


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_results_come_in_order(n_jobs):
    def work(item):
        time.sleep(0.002 * (item % 3))
        return item * item

    assert list(threaded_run(n_jobs).map(work, range(20))) == [item * item for item in range(20)]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_stopped_run_leaves_the_rest_undone(n_jobs):
    run, begun = threaded_run(n_jobs), []
    with pytest.raises(Stopped):
        for _ in run.map(begun.append, range(1000)):
            run.stop.set()
    assert len(begun) < 10


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(threaded_run(2).map(lambda item: 1 / item, [1, 0, 2]))


def test_a_serial_run_shares_the_stop_flag():
    run = Run()
    inner = run.serial()
    run.stop.set()
    with pytest.raises(Stopped):
        inner.check()


def test_no_thread_is_left_to_be_started_by_a_caller_whom_ctrl_c_could_interrupt():
    before = set(threading.enumerate())
    run = threaded_run(5)
    started = {thread for thread in set(threading.enumerate()) - before if "ransac" in thread.name}
    assert len(started) == 5
    assert set(run.map(lambda _: threading.current_thread(), range(50))) <= started
