from random import Random

import pytest

from ransac_explorer.core.overlap import while_any


@pytest.mark.parametrize("seed", range(5))
def test_a_setting_holds_exactly_while_it_has_a_user_in_whatever_order_they_leave(seed):
    random, held, users = Random(seed), [], []

    @while_any
    def setting():
        held.append(True)
        yield
        held.pop()

    for _ in range(100):
        if users and random.random() < 0.55:
            failure = random.choice([(None, None, None), (ValueError, ValueError(), None)])
            assert not users.pop(random.randrange(len(users))).__exit__(*failure)
        else:
            users.append(setting())
            users[-1].__enter__()
        assert len(held) == bool(users)
