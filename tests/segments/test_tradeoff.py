"""Efficiency and Pareto status against Table 1 of AttenMLP's paper."""

import pytest

from rillet.evaluation.segments.result import (
    SegmentComparison,
    SegmentRun,
    efficiencies,
    pareto_optimal,
)

# From Wang, Gunnarsson and Hai, arXiv:2510.04660: accuracy, joules, efficiency and Pareto status.
TABLE = {
    "abrupt": {
        "LightGBM": (0.6560, 3165.13, 0.7568, True),
        "TabR": (0.6907, 6983.89, 0.7330, True),
        "ModernNCA": (0.6599, 8813.27, 0.6696, False),
        "MLP": (0.5132, 5625.17, 0.6419, False),
        "RealMLP": (0.4225, 9140.99, 0.5264, False),
        "XGBoost": (0.6770, 14749.36, 0.4822, False),
        "CatBoost": (0.2378, 7279.81, 0.4363, False),
        "TabPFNv2": (0.2317, 11750.05, 0.3567, False),
        "TabM": (0.6874, 20789.53, 0.2592, False),
        "AttenMLP": (0.6532, 6881.35, 0.7130, False),
    },
    "incremental": {
        "LightGBM": (0.6613, 4120.82, 0.7605, True),
        "TabR": (0.6403, 7507.23, 0.7089, False),
        "ModernNCA": (0.6462, 8966.41, 0.6781, False),
        "CatBoost": (0.6701, 10163.78, 0.6562, True),
        "MLP": (0.5183, 6856.02, 0.6407, False),
        "TabPFNv2": (0.7151, 12049.59, 0.6122, True),
        "RealMLP": (0.3891, 9472.86, 0.5136, False),
        "XGBoost": (0.6425, 19844.90, 0.2959, False),
        "TabM": (0.6814, 21041.62, 0.2579, False),
        "AttenMLP": (0.6534, 8034.49, 0.7053, False),
    },
}
WITHOUT_LIGHTGBM = {
    "abrupt": {"TabR": 0.7723, "AttenMLP": 0.7479},
    "incremental": {"TabR": 0.7436, "AttenMLP": 0.7480},
}


@pytest.mark.parametrize("drift", TABLE)
def test_all_rows_of_the_table(drift):
    accuracies, joules, efficiency, pareto = zip(*TABLE[drift].values(), strict=True)
    points = list(zip(accuracies, joules, strict=True))

    assert efficiencies(points) == pytest.approx(efficiency, abs=1e-4)
    assert pareto_optimal(points) == list(pareto)


@pytest.mark.parametrize("drift", TABLE)
def test_the_figures_without_lightgbm(drift):
    rest = {name: row[:2] for name, row in TABLE[drift].items() if name != "LightGBM"}

    found = dict(zip(rest, efficiencies(list(rest.values())), strict=True))

    published = WITHOUT_LIGHTGBM[drift]
    assert {name: found[name] for name in published} == pytest.approx(published, abs=1e-4)


def test_ties():
    assert efficiencies([(1.0, 7), (0.0, 7)]) == pytest.approx([1, 1 - 0.5**0.5])
    assert pareto_optimal([(0.5, 1), (0.5, 1), (0.5, 2), (0.4, 1)]) == [True, True, False, False]


@pytest.mark.parametrize("drift", TABLE)
def test_a_comparison_takes_the_tables_figures_from_the_final_accuracy_of_each_seed(drift):
    runs = [
        SegmentRun(
            learner=name,
            options={},
            seed=seed,
            mean_balanced_accuracy=0.5,
            final_balanced_accuracy=accuracy,
            energy={"joules": joules * seed},
        )
        for name, (accuracy, joules, *_) in TABLE[drift].items()
        for seed in (1, 1000)
    ]
    found = SegmentComparison(
        complete=True, stream=None, segment_rows=1, seeds=(1, 1000), runs=runs
    ).without()

    for group, (*_, efficiency, pareto) in zip(found.groups, TABLE[drift].values(), strict=True):
        for run in group:
            assert run.final_efficiency == pytest.approx(efficiency, abs=1e-4)
            assert run.final_pareto == pareto
            assert run.pareto == (run.learner == "LightGBM")
