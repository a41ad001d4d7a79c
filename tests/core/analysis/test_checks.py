import numpy as np
import pytest

from ufldl_core.analysis.checks import Check, run_checks
from ufldl_core.kernels import autoencoding, responses, smooth_codes
from ufldl_core.models import rica, sparse_textbook
from ufldl_core.solvers import geometry


@pytest.mark.slow
def test_the_kernels_pass():
    checks = run_checks()
    assert len({check.name for check in checks}) == 15
    assert [check for check in checks if not check.passed] == []


@pytest.mark.slow
def test_slight_bugs_fail_every_check(monkeypatch):
    def plant(owner, name, part=None):
        right = getattr(owner, name)

        def wrong(*arguments, **options):
            result = right(*arguments, **options)
            if part is None:
                return result * (1 + 1e-4)
            result[part][...] *= 1 + 1e-4
            return result

        monkeypatch.setattr(owner, name, wrong)

    plant(responses, "response_cost", 1)
    plant(smooth_codes, "feature_cost", 2)
    plant(sparse_textbook, "weight_cost", 2)
    plant(sparse_textbook, "best_atoms")
    plant(rica, "reconstruction_cost", 1)
    plant(autoencoding, "backpropagate", 2)
    plant(geometry.Stiefel, "project")
    assert [check for check in run_checks() if check.passed] == []


def test_nan_does_not_pass():
    assert not Check("", np.nan, 1).passed
