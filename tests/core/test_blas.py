from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from ransac_explorer.core.blas import one_blas_thread


def most_threads():
    return max(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")


def test_the_limit_holds_and_lifts_whichever_thread_comes_first_and_last():
    with one_blas_thread():
        pass
    if (before := most_threads()) == 1:
        pytest.skip("BLAS has one thread here anyway")
    with ThreadPoolExecutor(1) as other:
        for _ in range(2):
            first = one_blas_thread()
            other.submit(first.__enter__).result()
            with one_blas_thread():
                other.submit(first.__exit__, None, None, None).result()
                assert most_threads() == 1
            assert most_threads() == before
            with one_blas_thread():
                assert most_threads() == 1
