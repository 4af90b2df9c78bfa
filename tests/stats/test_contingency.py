import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from etl.stats.contingency import chi_square, fisher_p, q_values, volume_epsilon
from etl.stats.cutoff import volume_cutoff


def one(function, *counts):
    return function(*(pa.array([count], pa.int64()) for count in counts))[0].as_py()


def cells(both, subject, other, total):
    return [[both, subject - both], [other - both, total - subject - other + both]]


def random_tables():
    random = np.random.default_rng(1)
    for total in (10, 300, 25_000, 3_000_000):
        for _ in range(25):
            subject, other = random.integers(1, total, 2)
            both = random.hypergeometric(subject, total - subject, other) + random.integers(0, 4)
            yield int(min(both, subject, other)), int(subject), int(other), total


def test_chi_square_and_fisher_agree_with_scipy():
    for table in random_tables():
        expected = stats.chi2_contingency(cells(*table), correction=False).statistic
        assert one(chi_square, *table) == pytest.approx(expected, abs=1e-9)
        expected = stats.fisher_exact(cells(*table), alternative="greater").pvalue
        assert one(fisher_p, *table) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("table", [(2, 20, 30, 25_074), (60, 300, 900, 5000), (30, 100, 60, 1000), (90, 400, 500, 900)])
def test_epsilon_is_the_share_of_all_tables_that_are_no_further_from_independence(table):
    _, subject, _, total = table
    with_subject, without = np.meshgrid(np.arange(subject + 1.0), np.arange(total - subject + 1.0))
    other = with_subject + without
    with np.errstate(invalid="ignore"):
        every = total * (with_subject * total - subject * other) ** 2
        every /= subject * other * (total - subject) * (total - other)
    counted = np.mean(np.nan_to_num(every) <= one(chi_square, *table))
    assert one(volume_epsilon, *table) == pytest.approx(counted, abs=0.004)


def test_large_counts_do_not_overflow():
    small, large = (600, 3000, 9000, 250_000), (6_000_000, 30_000_000, 90_000_000, 2_500_000_000)
    assert one(volume_epsilon, *large) == pytest.approx(one(volume_epsilon, *small))
    assert one(fisher_p, *large) == 0


@pytest.mark.parametrize("table", [(5, 10, 5, 10), (0, 0, 5, 10), (7, 5, 9, 10), (None, 5, 5, 10)])
def test_there_is_no_test_without_a_proper_table(table):
    assert one(chi_square, *table) is None
    assert one(volume_epsilon, *table) is None


def test_q_values_count_the_pairs_that_were_dropped():
    p_values = np.random.default_rng(2).random(50) ** 6
    expected = stats.false_discovery_control(np.concatenate([p_values, np.ones(950)]))[:50]
    assert q_values(pa.array([p_values]), pa.array([1000]))[0].as_py() == pytest.approx(expected)


def test_the_cutoff_falls_where_points_leave_the_line():
    on_line, beyond = list(np.linspace(0.002, 0.1, 50)), [0.6, 0.7, 0.8]
    assert volume_cutoff(pa.array([beyond + on_line, [0.9], None])).to_pylist() == [0.1, 0, None]
