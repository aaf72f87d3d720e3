"""scikit-learn's own checks. docs/python.md explains those that cannot apply."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from hexlearn import HexClassifier

QUICK = {"hidden_width": 32, "members": 1, "start": "random", "learning_rate": 0.02}
MAY_FAIL = dict.fromkeys(
    ("check_methods_sample_order_invariance", "check_methods_subset_invariance"),
    "float32 rounds a row by its place in a block; test_classifier.py allows for that",
) | dict.fromkeys(
    (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")),
    "repeated rows fall into other batches, and on both sides of the validation split",
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [HexClassifier(dim=4, epochs=6, settings=QUICK, random_state=0)],
    expected_failed_checks=lambda _: MAY_FAIL,
)
def test_scikit_learn_accepts_the_estimator(estimator, check):
    check(estimator)
