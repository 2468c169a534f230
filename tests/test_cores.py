import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nnlm import cores


@pytest.fixture(autouse=True)
def _three_cores(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 3)
    set_blas_threads(2)
    yield
    set_blas_threads(1)


def set_blas_threads(count):
    """From a thread that then ends, since threadpoolctl obeys only the first that is alive."""
    setter = threading.Thread(target=threadpool_limits, args=(count, "blas"))
    setter.start()
    setter.join()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_pieces_come_back_in_order_even_when_they_spread_their_own():
    with cores.working():
        sums = cores.spread(lambda n: sum(cores.spread(abs, range(n))), range(30))
    assert sums == [n * (n - 1) // 2 for n in range(30)]


def test_every_thread_works_and_has_one_blas_thread():
    together = threading.Barrier(3, timeout=30)
    with cores.working():
        seen = cores.spread(lambda _: (together.wait(), blas_threads())[1], range(3))
    assert seen == [{1}] * 3


def test_a_helpers_error_reaches_the_caller():
    together, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def work(_):
        together.wait()
        return 1 / (threading.current_thread() is caller)

    with cores.working(), pytest.raises(ZeroDivisionError):
        cores.spread(work, range(2))


def test_two_runs_that_overlap_keep_the_limit_until_the_last_has_ended():
    began, first_ended, seen = threading.Event(), threading.Event(), []

    def second():
        with cores.working():
            began.set()
            first_ended.wait(30)
            seen.append(blas_threads())

    before, other = blas_threads(), threading.Thread(target=second)
    with cores.working():
        other.start()
        began.wait(30)
    first_ended.set()
    other.join()
    assert seen == [{1}] and blas_threads() == before


def test_a_limit_of_the_users_own_is_kept():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with cores.working():
            assert blas_threads() == {1}
        assert blas_threads() == before
