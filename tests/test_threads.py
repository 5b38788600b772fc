from itertools import count, islice

import pytest

from mmorbit.threads import MAX_THREADS, map_ahead


def test_results_come_in_order_and_few_are_made_ahead():
    numbers = count()
    assert list(islice(map_ahead(lambda n: n * n, numbers), 30)) == [n * n for n in range(30)]
    assert next(numbers) <= 31 + 2 * MAX_THREADS


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_ahead(lambda n: 1 / n, [2, 1, 0, 3]))
